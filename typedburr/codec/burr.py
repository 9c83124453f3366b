"""Reads what Apache Burr's ``State.serialize`` wrote. Nothing is imported or unpickled for it.

Burr marks what a codec wrote with ``__burr_serde__``, and leaves a field codec's dict unmarked.
"""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from typedburr.codec.classes import imported_class
from typedburr.codec.forms import BURR_KEY, Data
from typedburr.codec.registry import Kwargs, registry
from typedburr.codec.stored import BurrValue, Origin, StoredObject
from typedburr.errors import SerializationError
from typedburr.wording import quoted

_CLASS = "__pydantic_class"
_UNREADABLE = {
    "pickle": "a pickle, which is never loaded here",
    "pandas.DataFrame": "the path of a Parquet file, which is not opened here",
}


def imported(row: Mapping[str, Data]) -> dict[str, Any]:
    """The values of a row of Burr's, ready to be stored. None of the user's classes is needed.

    What a codec may have written stays as it is, and is decoded when an application loads it.
    Keys that start with ``__`` are left out.
    """
    values = {key: data for key, data in row.items() if not key.startswith("__")}
    return {
        key: BurrValue(data) if type(data) is dict or _has_marks(data) else data
        for key, data in values.items()
    }


def _has_marks(data: Data) -> bool:
    pending = [data]
    while pending:
        if type(data := pending.pop()) is list:
            pending += data
        elif type(data) is dict and data.get(BURR_KEY) is not None:
            return True
        elif type(data) is dict:
            pending += data.values()
    return False


def opened_from_burr(key: str | None, data: Data, kwargs: Kwargs) -> Any:
    if key in registry.fields and type(data) is dict:
        return registry.fields[key][1](data, **kwargs)
    return _opened(data, kwargs)


def _opened(data: Data, kwargs: Kwargs) -> Any:
    if type(data) is list:
        return [_opened(item, kwargs) for item in data]
    if type(data) is not dict:
        return data
    if (codec := data.get(BURR_KEY)) is None:
        return {name: _opened(item, kwargs) for name, item in data.items()}
    if codec in registry.deserializers:
        return registry.deserializers[codec](data, **kwargs)
    if codec not in _READERS:
        what = _UNREADABLE.get(codec, f"with the codec {quoted(str(codec))}")
        raise SerializationError(
            f"Burr serialized a value {'as ' * (codec in _UNREADABLE)}{what}",
            remedy=f"register a reader with @serde.deserializer.register({quoted(str(codec))})",
        )
    return _READERS[codec]({name: item for name, item in data.items() if name != BURR_KEY})


def _dump(name: str, fields: Mapping[str, Any]) -> StoredObject:
    return StoredObject.of(Origin(name, imported_class(name), is_dump=True), fields)


def _model(data: dict[str, Any]) -> StoredObject:
    path, bracket, parameters = data.pop(_CLASS).partition("[")
    module, _, name = path.rpartition(".")
    return _dump(f"{module}:{name}{bracket}{parameters}", data)


def _langchain(module: str) -> Any:
    if (name := f"langchain_core.{module}") not in sys.modules:
        raise SerializationError(
            "Burr serialized one of LangChain's objects", remedy=f"import {name} before loading"
        )
    return sys.modules[name]


def _document(data: dict[str, Any]) -> Any:
    if data["id"][-1] != "Document":
        raise SerializationError(
            "Burr serialized a subclass of LangChain's Document",
            remedy='register a reader with @serde.deserializer.register("lc_document")',
        )
    return _langchain("documents").Document(**data["kwargs"])


_READERS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "pydantic": _model,
    "lc_message": lambda data: _langchain("messages").messages_from_dict([data])[0],
    "lc_message_hack": lambda data: _langchain("messages").BaseMessage(
        content=data["value"], type=data["type"]
    ),
    "lc_document": _document,
    "lc_document_hack": lambda data: _langchain("documents").Document(data["value"]),
}
