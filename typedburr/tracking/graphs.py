"""A graph as data: what the UI draws, each action's source, and the code that makes it again."""

import ast
import hashlib
import inspect
import linecache
import re
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from typedburr.actions import Action, Input, Result
from typedburr.actions.decorator import ActionFunction
from typedburr.actions.functions import FunctionAction
from typedburr.graph import ApplicationGraph, Graph
from typedburr.graph.failures import ErrorCondition
from typedburr.masking import Mask, is_credential
from typedburr.masking.steps import MANY, bound_to
from typedburr.storage.records import to_json
from typedburr.tracking.schema import Note
from typedburr.values.pydantic_models import is_model_type

_MOST_REMEMBERED = 256


class Described(NamedTuple):
    digest: str
    text: str


_described: dict[object, Described] = {}
"""A web server builds an application of the same graph for each request."""


def describe(graph: ApplicationGraph, state_type: type) -> Described:
    plans = graph.plans.items()
    actions = [(n, _code_of(p.action), p.contract.reads, p.contract.writes) for n, p in plans]
    edges = [(source, target, condition.name) for source, target, condition in graph.edges]
    key = graph.entrypoint.name, state_type, *actions, *edges
    if (described := _described.get(key)) is None:
        text = to_json(_Describer().graph(graph, state_type))
        if len(_described) >= _MOST_REMEMBERED:
            _described.clear()
        described = _described[key] = Described(
            hashlib.sha256(text.encode()).hexdigest()[:32], text
        )
    return described


def _code_of(action: Action) -> object:
    """What tells its definition from others, without keeping a closure alive."""
    definition = action._definition_()
    constants = [(k, v) for k, v in bound_to(action).items() if _is_written_in(definition, k, v)]
    return getattr(inspect.unwrap(definition), "__code__", type(action)), *constants


def _is_written_in(definition: object, name: str, value: object) -> bool:
    """Whether a bound argument is a constant of the source. No other is recorded."""
    if type(value) not in (str, int, float, bool, type(None)) or is_credential(name, value):
        return False
    spellings = f"{name}={value!r}", f'{name}="{value}"'
    modules = inspect.getmodule(definition), sys.modules.get("__main__")
    is_short = re.search(r"\w{20}", str(value)) is None
    return is_short and any(each in _text_of(module) for module in modules for each in spellings)


def _text_of(module: ModuleType | None) -> str:
    return "".join(linecache.getlines(getattr(module, "__file__", None) or ""))


class _Describer:
    def __init__(self) -> None:
        self._mask = Mask()
        self._modules: dict[str, str | None] = {}
        """Those that the code names, with the folder that has to be on ``sys.path`` for each."""
        self._homes: list[ModuleType] = []
        """Where the graph's names are looked for: the actions' modules, and the script."""

    def graph(self, graph: ApplicationGraph, state_type: type) -> Note:
        definitions = [plan.action._definition_() for plan in graph.plans.values()]
        homes = [*map(inspect.getmodule, definitions), sys.modules.get("__main__")]
        self._homes = [
            m for m in dict.fromkeys(homes) if m and m.__package__ != "typedburr.actions"
        ]
        for plan in graph.plans.values():
            self._mask.search(bound_to(plan.action), MANY)
        model = state_type if is_model_type(state_type) else None
        return {
            "model": model and model.__name__,
            "model_code": model and self._named(model, model.__name__),
            "entrypoint": graph.entrypoint.name,
            "actions": [
                {"name": name, "reads": plan.contract.reads, "writes": plan.contract.writes}
                | {"code": self._action(plan.action), **self._source(plan.action)}
                for name, plan in graph.plans.items()
            ],
            "transitions": [
                {
                    "source": source,
                    "target": target,
                    "condition": self._mask.text(condition.name),
                    "error": isinstance(condition, ErrorCondition),
                    "code": self._mask.text(condition.code(self._constant)),
                }
                for source, target, condition in graph.edges
            ],
            "code": self._global(lambda value: _is_like(value, graph)),
            "script": _import_name(sys.modules.get("__main__")),
            "script_is_guarded": "__name__" in _text_of(sys.modules.get("__main__")),
            "modules": self._modules,
        }

    def _source(self, action: Action) -> Note:
        with suppress(OSError, TypeError, ValueError):  # typed at a prompt, or built in
            definition = inspect.unwrap(action._definition_())
            lines, line = inspect.getsourcelines(definition)
            source = self._mask.text(inspect.cleandoc("\n" + "".join(lines)))
            return {"file": inspect.getfile(definition), "line": line, "source": source}
        return {}

    def _action(self, action: Action) -> str | None:
        if isinstance(action, (Result, Input)):
            keys = ", ".join(map(repr, action.reads or action.writes))
            return f"typedburr.{type(action).__name__}({keys})"
        if not isinstance(action, FunctionAction):
            takes_nothing = type(action).__init__ is Action.__init__
            named = takes_nothing and self._named(type(action), type(action).__name__)
            return f"{named}()" if named else self._global(lambda each: _is_renamed(each, action))
        code = self._global(lambda value: _stands_for(value, action))
        bound = [
            f"{name}={value!r}"
            if _is_written_in(action.fn, name, value)
            else f"{name}={self._global(lambda each: each is value) or '...'}"  # noqa: B023
            for name, value in action.bound.items()
        ]
        return f"{code}.bind({', '.join(bound)})" if code and bound else code

    def _constant(self, value: Any) -> str:
        """An operand or the function of a condition, or the class of an error."""
        if isinstance(value, type) or inspect.isfunction(value):
            return self._named(value, value.__name__) or "..."
        with suppress(ValueError, SyntaxError):
            if ast.literal_eval(repr(value)) == value:
                return repr(value)
        if isinstance(value, Enum) and (named := self._named(type(value), type(value).__name__)):
            return f"{named}.{value.name}"
        return "..."

    def _global(self, fits: Callable[[Any], bool]) -> str | None:
        for module in self._homes:
            for name, value in list(vars(module).items()):
                if fits(value) and _is_there_on_import(module, name):
                    return self._in(module, name)
        return None

    def _named(self, value: object, name: str) -> str | None:
        module = inspect.getmodule(value)
        if module is None or vars(module).get(name) is not value:
            return None
        return name if module.__name__ == "builtins" else self._in(module, name)

    def _in(self, module: ModuleType, name: str) -> str:
        if (imported := _import_name(module)) is None:  # a notebook, where the code is pasted too
            return name
        self._modules[imported] = _root(module, imported)
        return f"{alias(imported)}.{name}"


def alias(module: str) -> str:
    """What code calls a module. A script's name may be no identifier."""
    return module if all(map(str.isidentifier, module.split("."))) else "script"


def _import_name(module: ModuleType | None) -> str | None:
    if module is not None and module.__spec__ is not None:
        return module.__spec__.name
    file = getattr(module, "__file__", None)
    return Path(file).stem if file and file.endswith(".py") else None


def _root(module: ModuleType, name: str) -> str | None:
    """``None`` if it is installed."""
    file = getattr(module, "__file__", None)
    if file is None or file.startswith(tuple(map(sysconfig.get_path, ("stdlib", "purelib")))):
        return None
    parents, depth = (
        Path(file).absolute().parents,
        name.count(".") + (Path(file).stem == "__init__"),
    )
    return str(parents[depth]) if depth < len(parents) else None


def _is_there_on_import(module: ModuleType, name: str) -> bool:
    """A script's names under ``if __name__ == "__main__":`` are not."""
    if module.__name__ != "__main__" or not (text := _text_of(module)):
        return not name.startswith("_") or module.__name__ != "__main__"
    return (
        re.search(rf"^((async )?def |class )?{re.escape(name)}\b", text, re.MULTILINE) is not None
    )


def _stands_for(value: object, action: FunctionAction) -> bool:
    declared = value.action_function if type(value) is ActionFunction else None
    return declared is not None and declared.fn is action.fn and not declared.bound


def _is_renamed(value: object, action: Action) -> bool:
    """Whether ``action`` is the copy of ``value`` that a graph has given a name."""
    if type(value) is not type(action):
        return False
    theirs, ours = bound_to(value), bound_to(action)
    return all(name in ours and ours[name] is theirs[name] for name in theirs.keys() - {"_name"})


def _is_like(value: object, graph: ApplicationGraph) -> bool:
    return type(value) is Graph and value.plans.keys() == graph.plans.keys()
