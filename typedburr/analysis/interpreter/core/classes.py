"""A class of the user's: its ancestors, its attributes, and what kind of class it is."""

import ast
import re
from collections.abc import Callable
from functools import cached_property

from typedburr.analysis.api import ACTION_CLASSES
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.values import Applied, Const, External, LibraryCall
from typedburr.analysis.walking import last_name, walk

_ADD_NOTHING = frozenset(
    {
        "builtins.object",
        "abc.ABC",
        "typing.Generic",
        "typing.Protocol",
        "typing.TypedDict",
        "pydantic.BaseModel",
    }
)
_ENUMS = frozenset({"enum.Enum", "enum.StrEnum", "enum.IntEnum"})
_SHIFTS_FIELDS = re.compile(r"ClassVar|KW_ONLY|kw_only|init\s*=")
_MUTATORS = frozenset("add append clear extend insert pop remove setdefault update".split())


class Class(Value):
    def __init__(
        self,
        node: ast.ClassDef,
        frame: Frame,
        bases: tuple[Value, ...],
        decorators: tuple[Value, ...],
        read: Callable[[Frame, str], Value],
        force: Callable[[Value], Value],
    ) -> None:
        """``read`` gives a variable of a frame, and ``force`` works a lazy value out."""
        self.node = node
        self.frame = frame
        self.decorators = decorators
        self.annotations: dict[str, ast.AnnAssign] = {}
        self.overridden: set[str] = set()
        """What the subclasses in its own module define anew."""
        self._bases = bases
        self._read, self._force = read, force

    @cached_property
    def qualified_name(self) -> str:
        outer = self.frame.parent
        if outer is not None and outer.owner is not None:
            return f"{outer.owner.qualified_name}.{self.node.name}"
        local = "" if outer is None or outer.kind == "module" else f"@{self.node.lineno}"
        return f"{self.frame.module.source.module}.{self.node.name}{local}"

    @cached_property
    def text(self) -> str:
        return "\n".join(self.frame.module.lines[self.node.lineno - 1 : self.node.end_lineno])

    @property
    def ancestors(self) -> list[Value]:
        """The method resolution order, with a library's class or ``UNKNOWN`` at its ends."""
        order: list[Value] = self.frame.module.project.once(
            (self, "ancestors"), self._linearise, [self]
        )
        return order

    def _linearise(self) -> list[Value]:
        order: list[Value] = [self]
        for base in map(self._force, self._bases):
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
        return self._read(self.frame, name) if name in self.frame.names else None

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

    @cached_property
    def setters(self) -> dict[str, set[str]]:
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

    @property
    def is_model(self) -> bool:
        return "pydantic.BaseModel" in self.library_bases

    @property
    def is_action(self) -> bool:
        return not self.library_bases.isdisjoint(f"api.{name}" for name in ACTION_CLASSES)

    @property
    def is_typed_dict(self) -> bool:
        return "typing.TypedDict" in self.library_bases

    @property
    def is_dataclass(self) -> bool:
        return any(
            type(each) is External and each.name.endswith(".dataclass") for each in self.decorators
        )

    @cached_property
    def row_fields(self) -> list[str]:
        """Of a dataclass or a ``NamedTuple`` whose constructor only stores its arguments."""
        classes = self.own_ancestors[::-1]
        names = {name for each in classes for name in each.frame.names}
        is_plain = self.is_named_tuple or (self.is_dataclass and self.is_fully_known)
        if not is_plain or not names.isdisjoint({"__init__", "__new__", "__post_init__"}):
            return []
        if any(_SHIFTS_FIELDS.search(each.text) for each in classes):
            return []
        return list(dict.fromkeys(name for each in classes for name in each.annotations))

    @property
    def is_named_tuple(self) -> bool:
        return "typing.NamedTuple" in self.library_bases

    @cached_property
    def is_frozen(self) -> bool:
        decorators = map(ast.unparse, self.node.decorator_list)
        return self.is_named_tuple or any("frozen=True" in each for each in decorators)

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
            value = self._force(self.own(name) or UNKNOWN)
            if type(value) is LibraryCall and value.name == "auto":
                automatic = (
                    name.lower() if "enum.StrEnum" in self.library_bases else len(members) + 1
                )
                value = Const(automatic, value.site)
            if type(value) is not Const:
                return None
            members[name] = Const(value.value, value.site, self)
        return members


def _adds_nothing(base: Value) -> bool:
    """Whether a library's class defines nothing that would hide what the user's classes do."""
    return type(base) is External and (base.name in _ADD_NOTHING or base.in_api)


def _is_abstract(node: ast.stmt, unless: set[str]) -> bool:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) or node.name in unless:
        return False
    return "abstractmethod" in map(last_name, node.decorator_list)
