"""A class of the user's: its ancestors, its attributes, and what kind of class it is."""

import ast
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from typedburr.analysis.facts import Model
from typedburr.analysis.interpreter import frames
from typedburr.analysis.interpreter.values import (
    ANY_ARGUMENTS,
    UNKNOWN,
    Applied,
    Builder,
    Const,
    Entries,
    External,
    Function,
    Instance,
    Made,
    Value,
)
from typedburr.analysis.walking import last_name, walk

if TYPE_CHECKING:
    from typedburr.analysis.interpreter.frames import Frame

_ADD_NOTHING = frozenset(
    {"builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol", "pydantic.BaseModel"}
)
_ENUMS = frozenset({"enum.Enum", "enum.StrEnum", "enum.IntEnum"})
_MUTATORS = frozenset("add append clear extend insert pop remove setdefault update".split())


class Class(Value):
    def __init__(
        self,
        node: ast.ClassDef,
        frame: "Frame",
        bases: tuple[Value, ...],
        decorators: tuple[Value, ...],
    ) -> None:
        self.node = node
        self.frame = frame
        self.decorators = decorators
        self.annotations: dict[str, ast.AnnAssign] = {}
        self._bases = bases
        self._run = frame.run.apart(frame)

    @cached_property
    def qualified_name(self) -> str:
        outer = self.frame.parent
        if outer is not None and outer.owner is not None:
            return f"{outer.owner.qualified_name}.{self.node.name}"
        local = "" if outer is None or outer.kind == "module" else f"@{self.node.lineno}"
        return f"{self.frame.module.source.module}.{self.node.name}{local}"

    @property
    def ancestors(self) -> list[Value]:
        """The method resolution order, with a library's class or ``UNKNOWN`` at its ends."""
        order: list[Value] = self._run.project.once((self, "ancestors"), self._linearise, [self])
        return order

    def _linearise(self) -> list[Value]:
        order: list[Value] = [self]
        for base in map(self._run.force, self._bases):
            base = base.origin if type(base) is Applied else base
            order += base.ancestors if isinstance(base, Class) else [base]
        # Keeping the last of each duplicate gives Python's order for the usual diamonds.
        return list(reversed(dict.fromkeys(reversed(order))))

    @property
    def library_bases(self) -> set[str]:
        return {each.name for each in self.ancestors if type(each) is External}

    @property
    def own_ancestors(self) -> list["Class"]:
        return [each for each in self.ancestors if isinstance(each, Class)]

    @property
    def is_fully_known(self) -> bool:
        return all(isinstance(each, Class) or _adds_nothing(each) for each in self.ancestors)

    @property
    def is_abstract(self) -> bool:
        """Whether a method that one of the user's classes declares abstract is still missing."""
        defined: set[str] = set()
        for each in self.own_ancestors:
            if any(_is_abstract(node, unless=defined) for node in each.node.body):
                return True
            defined |= each.frame.names
        return False

    def own(self, name: str) -> Value | None:
        """What the class body itself binds to ``name``."""
        return frames.variable(self._run, self.frame, name) if name in self.frame.names else None

    def look_up(self, name: str, after: "Class | None" = None) -> Value | None:
        """``None`` if none of the user's classes defines it."""
        order = self.ancestors
        for each in order[order.index(after) + 1 :] if after in order else order:
            if isinstance(each, Class):
                if (value := each.own(name)) is not None:
                    return value
            elif not _adds_nothing(each):
                return UNKNOWN
        return None

    def instance_attribute(self, name: str) -> Value | None:
        """The attribute of any instance; ``None`` if instances have none of their own."""
        ancestors = self.own_ancestors
        generated = any(each.decorators for each in ancestors) or not self.is_fully_known
        if (generated or self.as_model()) and any(name in each.annotations for each in ancestors):
            return UNKNOWN  # a dataclass's attribute is only a default
        setters = {method for each in ancestors for method in each._setters.get(name, ())}
        if not setters:
            return None
        initial = self._run.project.once((self, "initial"), self._initialise, {})
        value: Value = initial.get(name, UNKNOWN) if setters == {"__init__"} else UNKNOWN
        if type(value) is Builder:
            return replace(value, complete=False)
        if type(value) is Entries:  # any method may fill it, under any name
            return Entries(rest=UNKNOWN)
        return replace(value, settable=True) if type(value) is Const else value

    @cached_property
    def _setters(self) -> dict[str, set[str]]:
        """For each attribute name, the methods that may assign or change one of that name."""
        setters: dict[str, set[str]] = {}
        for method in self.node.body:
            for node in walk(method):
                changed = None
                if (
                    isinstance(node, (ast.Attribute, ast.Subscript))
                    and type(node.ctx) is not ast.Load
                ):
                    changed = node if isinstance(node, ast.Attribute) else node.value
                elif isinstance(node, ast.Attribute) and node.attr in _MUTATORS:
                    changed = node.value
                if isinstance(changed, ast.Attribute):
                    name = getattr(method, "name", "") if changed is node else ""
                    setters.setdefault(changed.attr, set()).add(name)
        return setters

    def _initialise(self) -> dict[str, Value]:
        """What ``__init__`` assigns, whatever its arguments are."""
        initialiser = self.look_up("__init__")
        if type(initialiser) is not Function:
            return {}
        run = self._run.apart(self.frame)
        run.initialising = self
        assignable = {name for each in self.own_ancestors for name in each._setters}
        run.store.update({(self, name): self.look_up(name) or UNKNOWN for name in assignable})
        run.call(replace(initialiser, receiver=Instance(self)), ANY_ARGUMENTS, self.node)
        return {name: run.snapshot(run.store[self, name]) for name in assignable}

    @property
    def is_str(self) -> bool:
        return not self.library_bases.isdisjoint({"builtins.str", "enum.StrEnum"})

    @cached_property
    def members(self) -> dict[str, Const] | None:
        """The members, if this is an enum and all their values are known."""
        if self.library_bases.isdisjoint(_ENUMS):
            return None
        members: dict[str, Const] = {}
        for statement in self.node.body:
            targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
            name = getattr(targets[0], "id", "_")
            if name.startswith("_"):
                continue
            value = self._run.force(self.own(name) or UNKNOWN)
            if type(value) is Made and value.maker == "auto":
                automatic = (
                    name.lower() if "enum.StrEnum" in self.library_bases else len(members) + 1
                )
                value = Const(automatic, value.site)
            if type(value) is not Const:
                return None
            members[name] = Const(value.value, value.site, self)
        return members

    def as_model(self) -> Model | None:
        """Its fields, if this is a pydantic model."""
        model: Model | None = self._run.project.once((self, "model"), self._read_model)
        return model

    def _read_model(self) -> Model | None:
        from typedburr.analysis.interpreter.models import read_model

        model = read_model(self)
        if model is not None:  # the way back, for a field that is known by its model alone
            self._run.project.once((model, "class"), lambda: self)
        return model


def _adds_nothing(base: Value) -> bool:
    """Whether a library's class defines nothing that would hide what the user's classes do."""
    return type(base) is External and (base.name in _ADD_NOTHING or base.in_api)


def _is_abstract(node: ast.stmt, unless: set[str]) -> bool:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) or node.name in unless:
        return False
    return "abstractmethod" in map(last_name, node.decorator_list)
