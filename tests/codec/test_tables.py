"""numpy's and pandas' values come back exactly, and neither is imported without need."""

import datetime as dt
import subprocess
import sys
import threading
from decimal import Decimal
from importlib.util import find_spec

import numpy
import pandas
import pytest

from state.kit import through_json
from support.needs import unmet
from typedburr import State
from typedburr.errors import SerializationError


def back(value):
    loaded = through_json(State({"k": [value]}))["k"][0]
    assert type(loaded) is type(value)
    return loaded


def objects(*items):
    return numpy.fromiter(items, object)


SCALARS = [
    *(cls(1) for cls in set(numpy.sctypeDict.values()) if issubclass(cls, numpy.inexact)),
    *(numpy.dtype(code).type(1) for code in "?bBhHiIlLqQ"),
    *(numpy.float32(0.1), numpy.float64("nan"), numpy.uint64(2**64 - 1), numpy.longdouble(1) / 3),
    *(numpy.str_("é"), numpy.bytes_(b"a"), numpy.void(b"ab"), numpy.timedelta64(3, "h")),
    *(numpy.datetime64("2030-01-31T01:02:03.000000004"), numpy.datetime64("NaT", "s")),
    *(pandas.NA, pandas.NaT, pandas.Timedelta(5), pandas.Period("2030Q1"), pandas.Interval(0, 1)),
    pandas.Timestamp("2030-01-31 00:00:00.000000001"),
    pandas.Timestamp("2030-10-27 01:30", tz="UTC").tz_convert("Europe/Paris"),
    pandas.Timestamp("2030-01-31T00:00+05:30"),
]


@pytest.mark.parametrize("scalar", SCALARS, ids=lambda each: "")
def test_a_scalar(scalar):
    assert repr(back(scalar)) == repr(scalar)


@pytest.mark.parametrize(
    "array",
    [
        numpy.linspace(0, 1, 12, dtype="float32").reshape(3, 4).T,
        numpy.arange(10, dtype=">i4")[::3],
        numpy.array(5),
        numpy.empty((0, 3)),
        numpy.array(["a", "bé"]),
        numpy.array(["a", None], numpy.dtypes.StringDType(na_object=None)),
        numpy.array(["2030-01-31", "NaT"], "datetime64[D]"),
        numpy.array([(1, (2.5, 3))], [("a", "i2"), ("b", "f8", (2,))]),
        objects([1], (2,), Decimal(3), None).reshape(2, 2),
    ],
    ids=lambda array: str(array.dtype),
)
def test_an_array(array):
    loaded = back(array)
    assert (repr(loaded), loaded.dtype, loaded.shape) == (repr(array), array.dtype, array.shape)
    assert loaded.flags.writeable


DAYS = pandas.date_range("2030-03-30", periods=3, tz="Europe/Paris")
COLUMNS = {
    "int": [1, 2, 3],
    "float": [0.1, None, float("inf")],
    "text": ["a", None, "é"],
    "string": pandas.array(["a", None, "c"], "string"),
    "objects": objects("a", [1], dt.date(2030, 1, 1)),
    "object text": pandas.Series(["a", "b", "c"], dtype=object),
    "nullable": pandas.array([2**60, None, 3], "Int64"),
    "boolean": pandas.array([True, None, False]),
    "category": pandas.Categorical(["b", None, "a"], ["b", "a", "z"], ordered=True),
    "zoned": DAYS,
    "naive": pandas.to_datetime(["2030-01-01", None, "2030-01-03"]),
    "spans": pandas.to_timedelta([1, 2, None], "h"),
    "periods": pandas.period_range("2030-01", periods=3, freq="M"),
    "bins": pandas.cut([1, 2, 3], 2),
    "intervals": pandas.interval_range(0, 3),
    "sparse": pandas.arrays.SparseArray([0, 0, 1]),
}
FRAME = pandas.DataFrame(COLUMNS)
NOTED = FRAME[["int"]].copy()
NOTED.attrs["source"] = ("survey", 1)


@pytest.mark.parametrize(
    "frame",
    [
        *(FRAME, FRAME.iloc[:0], FRAME[[]], pandas.DataFrame(), FRAME[["int", "int"]], NOTED),
        *(FRAME.set_index(["text", "int"]), FRAME.set_index(DAYS), FRAME.iloc[[2, 0, 0]]),
        FRAME.groupby("text").agg({"int": ["min", "max"]}),
        pandas.DataFrame(numpy.eye(2)),
    ],
    ids=lambda frame: "",
)
def test_a_frame(frame):
    loaded = back(frame)
    pandas.testing.assert_frame_equal(loaded, frame, check_exact=True, check_index_type=True)
    assert loaded.attrs == frame.attrs


@pytest.mark.parametrize("name", COLUMNS)
def test_a_series_and_an_index(name):
    series = FRAME[name].set_axis(DAYS)
    pandas.testing.assert_series_equal(back(series), series, check_exact=True)
    index = pandas.Index(FRAME[name])
    pandas.testing.assert_index_equal(back(index), index, exact=True)


@pytest.mark.parametrize(
    "value",
    [numpy.ma.array([1], mask=[True]), pandas.Series([threading.Lock()])],
    ids=["masked array", "lock in a series"],
)
def test_what_would_not_come_back_is_refused_with_its_path(value):
    with pytest.raises(SerializationError, match=r'at k\["table"\]'):
        State({"k": {"table": value}}).serialize()


def test_each_is_imported_only_for_data_that_needs_it():
    data = State({"k": numpy.arange(2)}).serialize()
    program = f"""
import sys
from typedburr import State
State.deserialize(State({{"k": [1.5, (2,)]}}).serialize())
assert not {{"numpy", "pandas", "cryptography"}} & set(sys.modules)
assert State.deserialize({data})["k"].tolist() == [0, 1] and "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("storage", ["string[pyarrow]", "utf8[pyarrow]", "large_string[pyarrow]"])
def test_a_column_of_arrows_strings(storage):
    if find_spec("pyarrow") is None:
        unmet("pyarrow is not installed")
    series = pandas.Series(["a", None, "é"], dtype=storage)
    pandas.testing.assert_series_equal(back(series), series)
