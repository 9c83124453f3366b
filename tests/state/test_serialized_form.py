"""What ``State.serialize`` has written, and users may have kept, must always load."""

import datetime
from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pytest
from pydantic import BaseModel, SecretStr

from typedburr import State


class Login(BaseModel):
    password: SecretStr
    tries: int = 0


SECRET = {"__kind__": "pydantic.types:SecretStr", "value": "x"}
FORMS = [
    ("int", "0x100000000000000000000", 2**80),
    ("float", "inf", float("inf")),
    ("complex", "1j", 1j),
    ("bytes", "eA==", b"x"),
    ("bytearray", "YQ==", bytearray(b"a")),
    ("set", [1, 2], {1, 2}),
    ("frozenset", [{"__kind__": "tuple", "value": [1]}], frozenset({(1,)})),
    ("dict", ["__kind__", 1, 2, 3], {"__kind__": 1, 2: 3}),
    ("OrderedDict", ["a", 1], OrderedDict(a=1)),
    ("Counter", ["a", 2], Counter("aa")),
    ("defaultdict", ["list", "a", [1]], defaultdict(list, a=[1])),
    ("deque", [3, 1], deque([1], 3)),
    ("date", "2020-01-01", datetime.date(2020, 1, 1)),
    ("time", ["01:00:00", 0, None], datetime.time(1)),
    ("datetime", ["2020-01-01T00:00:00", 0, None], datetime.datetime(2020, 1, 1)),
    ("timedelta", [1, 0, 0], datetime.timedelta(1)),
    ("Decimal", "1.10", Decimal("1.10")),
    ("Fraction", "1/3", Fraction(1, 3)),
    ("UUID", "00000000-0000-0000-0000-000000000001", UUID(int=1)),
    (
        f"{__name__}:Login",
        [{"password": SECRET, "tries": 0}, ["password"], None, None],
        Login(password="x"),
    ),
]


@pytest.mark.parametrize(("kind", "data", "value"), FORMS, ids=[form[0] for form in FORMS])
def test_the_stored_form_gives_its_value(kind, data, value):
    loaded = State.deserialize({"key": {"__kind__": kind, "value": data}}).get_all()["key"]
    assert (loaded, type(loaded)) == (value, type(value))
