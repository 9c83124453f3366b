"""numpy's arrays and scalars. This is imported only for a value or data that is numpy's."""

from typing import Any

import numpy
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from typedburr.codec.forms import Codec
from typedburr.codec.scalars import from_base64, to_base64
from typedburr.errors import SerializationError

_TEXT = "T"
"""The kind of ``StringDType``, whose items are not in the array's own bytes."""
_EXACT_AS_PYTHON = "?bBhHiIlLqQefdFDSU"
"""The codes of the scalar types that lose nothing to ``item()``."""


def kind_name(cls: type) -> str | None:
    if cls is numpy.ndarray:
        return "numpy.ndarray"
    return "numpy.scalar" if cls in numpy.sctypeDict.values() else None


def _split_array(array: Any) -> list[Any]:
    dtype, shape = array.dtype, list(array.shape)
    if dtype.kind == _TEXT:
        missing = [dtype.na_object] if hasattr(dtype, "na_object") else []
        return [_TEXT, shape, array.ravel().tolist(), *missing]
    if dtype.kind == "O":
        return [dtype.str, shape, list(array.flat)]
    if dtype.hasobject or dtype.metadata:
        raise SerializationError(
            "A numpy array with objects in its fields, or with metadata, cannot be serialized",
            remedy="store its fields as separate arrays",
        )
    return [dtype_to_descr(dtype), shape, to_base64(array.tobytes())]


def _join_array(content: list[Any]) -> Any:
    description, shape, items, *missing = content
    if description == _TEXT:
        options = {"na_object": missing[0]} if missing else {}
        return numpy.array(items, numpy.dtypes.StringDType(**options)).reshape(shape)
    dtype = descr_to_dtype(description)
    if dtype.kind == "O":
        return numpy.fromiter(items, dtype, len(items)).reshape(shape)
    return numpy.frombuffer(from_base64(items), dtype).reshape(shape).copy()


def _split_scalar(scalar: Any) -> list[Any]:
    if scalar.dtype.char in _EXACT_AS_PYTHON:
        return [type(scalar).__name__, scalar.item()]
    return [None, numpy.asarray(scalar)]


def _join_scalar(content: list[Any]) -> Any:
    name, held = content
    if name is None:
        return held[()]
    cls: Any = numpy.dtype(name).type
    if cls is numpy.void:  # which would take a number for a size
        raise TypeError
    return cls(held)


CODECS = {
    "numpy.ndarray": Codec(_split_array, _join_array),
    "numpy.scalar": Codec(_split_scalar, _join_scalar),
}
