"""Encrypts what pydantic's secrets hold, under the keys in ``TYPEDBURR_SECRET_KEY``."""

import base64
import hmac
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from typedburr.errors import SerializationError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

VARIABLE = "TYPEDBURR_SECRET_KEY"
_SHORTEST_KEY = 32
_PURPOSE = b"typedburr secrets"


class Decrypted(NamedTuple):
    content: bytes
    is_current: bool
    """Whether it was under the key that encrypts today."""


def is_secret(cls: type) -> bool:
    """Only pydantic's count: a vault's client has a ``get_secret_value`` too."""
    types = sys.modules.get("pydantic.types")
    return types is not None and issubclass(cls, (types.SecretStr, types.SecretBytes, types.Secret))


def has_key() -> bool:
    return bool(_keys())


def encrypt(content: bytes) -> str:
    if not (keys := _keys()):
        raise SerializationError(
            "A secret is never stored readable, and there is no key to encrypt it with",
            remedy=f"set {VARIABLE} to a random string of {_SHORTEST_KEY} characters or more, or "
            "keep the secret out of the state and pass it by .bind() or inputs",
        )
    return _cipher(keys[0]).encrypt(content).decode()


def decrypt(token: str) -> Decrypted:
    from cryptography.fernet import InvalidToken

    keys = _keys()
    for key in keys:
        with suppress(InvalidToken):
            return Decrypted(_cipher(key).decrypt(token), key == keys[0])
    fault = "was altered or has another key" if keys else f"is encrypted, and {VARIABLE} is not set"
    raise SerializationError(
        f"A stored secret {fault}",
        remedy=f"put the key that it was saved with in {VARIABLE}; commas separate several",
    )


def _keys() -> list[str]:
    keys = list(filter(None, map(str.strip, os.environ.get(VARIABLE, "").split(","))))
    if any(len(key) < _SHORTEST_KEY for key in keys):
        raise SerializationError(
            f"A key in {VARIABLE} has fewer than {_SHORTEST_KEY} characters",
            remedy='make one with python -c "import secrets; print(secrets.token_urlsafe())"',
        )
    return keys


def _cipher(key: str) -> "Fernet":
    from cryptography.fernet import Fernet  # slow to import, and most programs store no secret

    derived = hmac.digest(_PURPOSE, key.encode("utf-8", "surrogatepass"), "sha256")
    return Fernet(base64.urlsafe_b64encode(derived))
