"""Ray's pickler, taught to send the actions and classes of a script, which no worker can import."""
# mypy: allow-untyped-calls

import io
import sys
from typing import Any

import ray
from ray.cloudpickle import CloudPickler, list_registry_pickle_by_value

from typedburr.actions.decorator import ActionFunction, _wrap
from typedburr.actions.functions import FunctionAction, published_as


class _Pickler(CloudPickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.classes: list[type] = []

    def reducer_override(self, obj: Any) -> Any:
        # Left to themselves, these two refer to the decorated function by its name.
        if type(obj) is ActionFunction and _goes_by_value(obj):
            return _wrap, (obj.action_function,)
        if isinstance(obj, FunctionAction) and _goes_by_value(obj.fn):
            return object.__new__, (type(obj),), obj.__getstate__() | {"fn": obj.fn}
        if isinstance(obj, type) and obj.__module__ == "__main__" and published_as(obj):
            self.classes.append(obj)
        return super().reducer_override(obj)


def _goes_by_value(function: object) -> bool:
    module = str(getattr(function, "__module__", None))
    packages = ("__main__", *list_registry_pickle_by_value())
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


class _Parcel:
    def __init__(self, content: object, classes: list[type]) -> None:
        self._arguments = content, classes  # the list fills while the content is pickled

    def __reduce__(self) -> tuple[Any, ...]:
        return _unwrap, self._arguments


def dumps(content: object) -> bytes:
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump(_Parcel(content, pickler.classes))
    return file.getvalue()


def _unwrap(content: object, classes: list[type]) -> object:
    if classes and in_a_worker():  # a persister finds a value's class by its name
        vars(sys.modules["__main__"]).update({cls.__qualname__: cls for cls in classes})
    return content


def in_a_worker() -> bool:
    return bool(ray.get_runtime_context().worker.mode == ray.WORKER_MODE)
