"""State values as JSON data. A value comes back equal and of the same type, or is refused."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, ParamSpec, TypeVar

from typedburr.analysis.conditions import POSITION_KEYS
from typedburr.codec.annotations import ANYTHING
from typedburr.codec.decoder import NESTED, ClassesChanged, Decoder
from typedburr.codec.encoder import Encoder, is_plain, placeholder
from typedburr.codec.forms import KIND, SHARED, Data, kind_in
from typedburr.codec.opening import Opener, Outliner
from typedburr.codec.options import NO_CONTENTS, Contents, Options
from typedburr.codec.paths import Place, located, path_to
from typedburr.codec.registry import registry
from typedburr.codec.restoring import Restorer
from typedburr.codec.stored import BurrValue, Undecoded
from typedburr.errors import SerializationError, StateTypeError, StoredStateTypeError, add_note
from typedburr.values.copying import MAX_DEPTH, thaw
from typedburr.values.frozen import Frozen
from typedburr.values.measures import height
from typedburr.wording import kind_in_words

P = ParamSpec("P")
T = TypeVar("T")

MALFORMED = "The data is malformed"
_TOO_DEEP = "A value contains itself or is nested too deeply"

_is_deferring = ContextVar("typedburr_is_deferring", default=False)


@contextmanager
def deferring() -> Iterator[None]:
    """Within this, all decoding is with ``defer``.

    A user's own persister calls ``State.deserialize``, which no argument of the builder can reach.
    """
    token = _is_deferring.set(True)
    try:
        yield
    finally:
        _is_deferring.reset(token)


@dataclass(frozen=True)
class Coding(Options):
    """Encodes and decodes the value of one key. What it decodes is frozen."""

    def encode(self, key: str | None, value: Any) -> Data:
        return self.encoded(key, value)[0]

    def decode(self, key: str | None, data: Data) -> Any:
        return self.decoded(key, data)[0]

    def encoded(self, key: str | None, value: Any) -> tuple[Data, Contents]:
        if is_plain(value) and key not in registry.fields:
            return value, NO_CONTENTS
        encoder = Encoder(self)
        try:
            data = naming(None, "A value cannot be taken apart", encoder.whole, key, value)
            if kind_in(data) == SHARED:  # only unfolding shows whether it is within the limits
                outline(data)
        except SerializationError as error:
            if self.lenient:
                return placeholder(value), Contents(is_repeatable=False, unstored={type(value)})
            if error.args[0] != _TOO_DEEP:
                path = next(filter(None, (path_to(value, at) for at in encoder.failed_at)), "")
                error.args = (error.args[0] + located(key, path),)
            error.name_key(key)
            raise
        return data, encoder.contents

    def decoded(self, key: str | None, data: Data) -> tuple[Any, Contents]:
        if type(data) not in NESTED:
            return data, NO_CONTENTS
        decoder = Decoder(key, self)
        return self.decoded_by(decoder, key, data), decoder.contents

    def decoded_by(self, decoder: Decoder, key: str | None, data: Data) -> Any:
        value = naming(key, MALFORMED, _as_stored, decoder, data)
        if value is not _CHANGED:
            return value
        decoder.contents = Contents(is_stale=True)
        if self.defer or _is_deferring.get():
            return Undecoded(data, replace(self, defer=False))
        restore = Restorer(lenient=self.lenient).restore
        try:
            return naming(key, MALFORMED, restore, opened(key, data, self), ANYTHING, Place(key))
        except StateTypeError as error:
            failure = StoredStateTypeError(error.args[0], key=key, remedy=error.remedy)
        add_note(failure, "No migration has run: load a changed class through initialize_from()")
        raise failure


EXACT = Coding()
_CHANGED = object()


def _as_stored(decoder: Decoder, data: Data) -> Any:
    try:
        return decoder.whole(data)
    except ClassesChanged:
        return _CHANGED


def opened(key: str | None, data: Data, options: Options) -> Any:
    """Ordinary, editable data, with a ``StoredObject`` for each model and dataclass."""
    return naming(key, MALFORMED, Opener(key, options).whole, data)


def outline(data: Data) -> Any:
    """``opened``, for showing: it needs no class, codec or secret key, and imports nothing."""
    return naming(None, MALFORMED, Outliner(None, Options(lenient=True)).whole, data)


def naming(
    key: str | None, fault: str, convert: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Calls ``convert``. Any failure is one of our errors, which names ``key`` and no value."""
    try:
        return convert(*args, **kwargs)
    except SerializationError as error:
        failure = error
    except StateTypeError as error:
        if error.key is not None:
            raise
        failure = SerializationError(error.args[0], remedy=error.remedy)
    except RecursionError:
        failure = SerializationError(_TOO_DEEP)
    except Exception as cause:
        failure = SerializationError(f"{fault} ({type(cause).__name__})")
    if failure.key is None:
        failure.name_key(key)
    raise failure  # outside the handlers: the cause may quote the value


def encode_values(values: Mapping[str, Any], coding: Coding = EXACT) -> dict[str, Data]:
    return {key: coding.encode(key, value) for key, value in values.items()}


def decode_values(data: object, coding: Coding = EXACT) -> dict[str, Any]:
    """The values of a State, from what our ``serialize`` or Burr's gave."""
    if not isinstance(data, Mapping):
        raise SerializationError(f"Expected a dict of keys and values, not {kind_in_words(data)}")
    for key in data:
        if not isinstance(key, str) or (key.startswith("__") and key not in POSITION_KEYS):
            raise SerializationError("The data has a key that no State can have")
    return {key: decode_either(key, each, coding) for key, each in data.items()}


def decode_either(key: str | None, data: Data, coding: Coding) -> Any:
    """Of data that a user has kept, which may be Burr's."""
    data = thaw(data) if isinstance(data, Frozen) else data
    is_of_a_field_codec = key in registry.fields and type(data) is dict and KIND not in data
    decoder = Decoder(key, coding)
    value = None if is_of_a_field_codec else coding.decoded_by(decoder, key, data)
    if is_of_a_field_codec or decoder.is_burrs:
        return coding.decode(key, EXACT.encode(None, BurrValue(data)))
    if decoder.height >= MAX_DEPTH and naming(key, MALFORMED, height, value) > MAX_DEPTH:
        error = SerializationError(_TOO_DEEP)
        error.name_key(key)
        raise error
    return value
