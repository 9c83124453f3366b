"""The fields of a pydantic model, read from its class."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from typedburr.analysis.facts import UNKNOWN_SHAPE, Content, Field, Literal, Model, Shape
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.frames import Frame
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Applied,
    Const,
    External,
    LibraryCall,
    is_none,
)
from typedburr.analysis.interpreter.framework import annotations
from typedburr.analysis.walking import last_name, walk

_KINDS = {
    **{f"builtins.{kind}": kind for kind in "bool bytes dict float int list set str tuple".split()},
    **dict.fromkeys(("typing.List", "typing.Sequence", "typing.MutableSequence"), "list"),
    **dict.fromkeys(("typing.Dict", "typing.Mapping", "typing.MutableMapping"), "dict"),
    **dict.fromkeys(("collections.deque", "typing.Deque"), "deque"),
    **dict.fromkeys(("collections.OrderedDict", "collections.defaultdict"), "dict"),
    **dict.fromkeys(("typing.OrderedDict", "typing.DefaultDict"), "dict"),
    "typing.Set": "set",
    "typing.Tuple": "tuple",
    "typing.Any": "unknown",
    "builtins.object": "unknown",
}
_BOUNDS = ("gt", "ge", "lt", "le", "min_length", "max_length")
_DEEPEST = 8
_EXTRA = re.compile(r"\ballow\b|model_config\s*=\s*[\w.]+\s*(#|$)", re.MULTILINE)
"""Settings that allow extra attributes, or that are written somewhere else."""
_WRAPPERS = frozenset(
    [
        *(f"typing.{name}" for name in ("Final", "NotRequired", "ReadOnly", "Required")),
        "pydantic.SerializeAsAny",
    ]
)


class _Validator(NamedTuple):
    fields: frozenset[object] | None
    """``None`` for all of them."""
    converts: bool = True
    """Whether it may see a value before the value's type is checked."""


def model_of(interp: Interpreter, cls: Class | None) -> Model | None:
    """The fields of ``cls``, if it is a pydantic model, a ``TypedDict`` or a dataclass."""
    if cls is None:
        return None
    model: Model | None = interp.project.once((cls, "model"), lambda: _read_model(interp, cls))
    return model


def has_fields(cls: Class) -> bool:
    return cls.is_model or cls.is_typed_dict or cls.is_dataclass


def class_of(interp: Interpreter, shape: Shape) -> Class | None:
    """The way back, for a field whose type is a model."""
    model = shape.model() if shape.model else None
    cls: Class | None = interp.project.once((model, "class"), lambda: None)
    return cls


def as_field(interp: Interpreter, cls: Class | None, key: str, value: Value) -> Value:
    """``value`` as the model stores it: a constant may stand for a member of an enum."""
    model = model_of(interp, cls)
    for member in model.shape(key).members if model else ():
        for choice in member.choices:
            if type(value) is Const and choice.enum and choice.value == value.value:
                return constant_for(interp, choice)
    return value


def constant_for(interp: Interpreter, choice: Literal) -> Const:
    """The way back, for a value of a ``Literal`` or a member of an enum."""
    return Const(choice.value, choice.site, interp.project.once((choice, "enum"), lambda: None))


def _read_model(interp: Interpreter, cls: Class) -> Model | None:
    if not has_fields(cls):
        return None
    classes = cls.own_ancestors[::-1]
    validators = [validator for each in classes for validator in _validators(each)]
    converted = [each.fields for each in validators if each.converts]
    custom = _defines(cls, "__get_pydantic_core_schema__")
    coerces = any(map(_may_coerce_numbers, classes))
    is_known_model = cls.is_model and cls.is_fully_known
    may_use_enum_values = not is_known_model or any(map(_is_configured, classes))
    type_arguments = _type_arguments(interp, cls)
    fields: dict[str, Field] = {}
    for each in classes:
        for name, field in _fields(interp, each, type_arguments.get(each, {})):
            validated = any(names is None or name in names for names in converted)
            if custom or validated or (coerces and _holds_text(field.shape)):
                field = field._replace(shape=replace(field.shape, converts=True))
            if may_use_enum_values:
                field = field._replace(shape=_with_enum_values(field.shape))
            if not cls.is_model:  # nothing gives a State the defaults of any other class
                field = Field(field.shape, False, field.site)
            fields[name] = field
    derives = custom or _defines(cls, "model_post_init", "__init__")
    derives = derives or any(validator.fields is None for validator in validators)
    rewritten = any(_is_rewritten(each) for each in classes)
    closed = cls.is_fully_known and not rewritten
    aliased = any(_may_have_aliases(each) for each in classes)
    model = Model(
        cls.node.name,
        fields,
        closed,
        derives,
        cls.qualified_name,
        aliased,
        cls.frame.site(cls.node),
        _derived(cls) if derives else frozenset(),
        _attributes(cls),
    )
    interp.project.once((model, "class"), lambda: cls)
    return model


def _derived(cls: Class) -> frozenset[str]:
    """The attributes that its methods set, and the strings and keywords in them."""
    methods = (node for each in cls.own_ancestors for node in each.node.body)
    nodes = [node for each in methods if isinstance(each, ast.FunctionDef) for node in walk(each)]
    return frozenset(
        [
            *(n.attr for n in nodes if type(n) is ast.Attribute and type(n.ctx) is ast.Store),
            *(n.value for n in nodes if type(n) is ast.Constant and type(n.value) is str),
            *(n.arg for n in nodes if type(n) is ast.keyword and n.arg),
        ]
    )


def _attributes(cls: Class) -> frozenset[str] | None:
    names = frozenset(
        name for each in cls.own_ancestors for name in (*each.frame.names, *each.annotations)
    )
    is_configured = any(_EXTRA.search(each.text) for each in cls.own_ancestors)
    return None if is_configured or "__getattr__" in names else names


def _is_configured(cls: Class) -> bool:
    return bool(cls.node.keywords) or not cls.frame.names.isdisjoint({"model_config", "Config"})


def _may_have_aliases(cls: Class) -> bool:
    return _is_configured(cls) or "alias" in cls.frame.module.source.text


def _with_enum_values(shape: Shape) -> Shape:
    return replace(shape, is_plain_enum=False, parts=tuple(map(_with_enum_values, shape.parts)))


def _defines(cls: Class, *methods: str) -> bool:
    return any(method in each.frame.names for each in cls.own_ancestors for method in methods)


def _is_rewritten(cls: Class) -> bool:
    """Whether a decorator or a metaclass may have changed the fields."""
    plain = len(cls.decorators) == 1 and cls.is_dataclass
    decorated = not plain and any(each != External("typing.final") for each in cls.decorators)
    return decorated or any(keyword.arg == "metaclass" for keyword in cls.node.keywords)


def _validators(cls: Class) -> Iterator[_Validator]:
    """Told by their names, which takes in those of pydantic 1 and the user's own wrappers."""
    if "validator" not in cls.frame.module.source.text:
        return
    for node in walk(cls.node):
        if any(
            last_name(each).endswith("validator") for each in getattr(node, "decorator_list", ())
        ):
            yield _Validator(None)
        if not (isinstance(node, ast.Call) and last_name(node.func).endswith("validator")):
            continue
        names = frozenset(
            each.value if isinstance(each, ast.Constant) else "*" for each in node.args
        )
        modes = [getattr(each.value, "value", None) for each in node.keywords if each.arg == "mode"]
        if last_name(node.func) == "model_validator":
            yield _Validator(None, converts=modes != ["after"])
        else:
            yield _Validator(names if names and "*" not in names else None)


def _may_coerce_numbers(cls: Class) -> bool:
    """Whether its settings may let a number pass for a ``str``."""
    text = cls.frame.module.source.text
    if "coerce_numbers_to_str" not in text and "model_config" not in text:
        return False
    for node in walk(cls.node):
        match node:
            case ast.keyword("coerce_numbers_to_str") | ast.Constant("coerce_numbers_to_str"):
                return True
            case ast.Assign([ast.Name("model_config")], ast.Name() | ast.Attribute()):
                return True  # they are written elsewhere
    return False


def _holds_text(shape: Shape) -> bool:
    return shape.kind == "str" or any(map(_holds_text, shape.parts))


def _type_arguments(interp: Interpreter, cls: Class) -> dict[Class, dict[str, Value]]:
    """For each generic ancestor, the types that its subclass gives its parameters."""
    found: dict[Class, dict[str, Value]] = {}
    for each in cls.own_ancestors:
        for node in each.node.bases:
            base = annotations.evaluate(interp, each.frame, node, found.get(each))
            if type(base) is Applied and isinstance(base.origin, Class):
                parameters = _type_parameters(base.origin.node)
                if len(parameters) == len(base.arguments):
                    found[base.origin] = dict(zip(parameters, base.arguments, strict=True))
    return found


def _type_parameters(node: ast.ClassDef) -> list[str]:
    for base in node.bases:
        if isinstance(base, ast.Subscript) and last_name(base.value) == "Generic":
            return [last_name(each) for each in getattr(base.slice, "elts", [base.slice])]
    return [each.name for each in getattr(node, "type_params", ())]


def _fields(
    interp: Interpreter, cls: Class, type_arguments: dict[str, Value]
) -> Iterator[tuple[str, Field]]:
    """The fields that the class itself declares."""
    # An annotation sees nested classes and aliases, and is not hidden by a field's default.
    inner = {name: cls.own(name) or UNKNOWN for name in cls.frame.names - cls.annotations.keys()}
    types = {name: value for name, value in inner.items() if isinstance(value, (Class, Applied))}
    parameters = dict.fromkeys(_type_parameters(cls.node), UNKNOWN)
    for name, node in cls.annotations.items():
        annotation = annotations.evaluate(
            interp, cls.frame, node.annotation, parameters | type_arguments | types
        )
        is_class_variable = annotations.library_name(annotation) == "typing.ClassVar"
        if not (name.startswith("_") or name == "model_config" or is_class_variable):
            yield name, _field(interp, cls, name, annotation)


def _field(interp: Interpreter, cls: Class, name: str, annotation: Value) -> Field:
    shape = _shape(interp, cls.frame, annotation, 0)
    default = cls.own(name)
    if type(default) is LibraryCall and default.name == "Field":
        shape = _bounded(shape, default)
    notes: tuple[Value, ...] = ()
    if type(annotation) is Applied and annotations.library_name(annotation) == "typing.Annotated":
        notes = annotation.arguments[1:]
    # An alias that we cannot see through may stand for an Annotated with a default.
    defaults = [default, *(note for note in notes if type(note) is not Const)]
    return Field(
        shape,
        annotation is UNKNOWN or any(map(_gives_default, defaults)),
        cls.frame.site(cls.annotations[name]),
        Content.UNKNOWN if "validate_default" in cls.text else _constant_default(defaults),
    )


def _gives_default(value: Value | None) -> bool:
    if type(value) is LibraryCall and value.name == "Field":
        arguments = value.arguments
        return arguments.get(None, "default_factory") is not None or _gives_default(
            arguments.get(0, "default")
        )
    return value is not None and not (type(value) is Const and value.value is ...)


def _constant_default(candidates: list[Value | None]) -> object:
    for value in candidates:
        if type(value) is LibraryCall and value.name == "Field":
            value = value.arguments.get(0, "default")
        if type(value) is Const and value.value is not ...:
            return value.value
    return Content.UNKNOWN


def _bounded(shape: Shape, field: LibraryCall) -> Shape:
    """``shape`` under the constraints of a ``Field(...)``, which replace any of the same name."""
    bounds = dict(shape.bounds)
    for key, value, *_ in field.arguments.keywords:
        bounds.pop(str(key), None)
        if key in _BOUNDS and type(value) is Const and isinstance(value.value, (int, float)):
            bounds[str(key)] = value.value
    return replace(shape, bounds=tuple(bounds.items()))


def shape_of(interp: Interpreter, frame: Frame, annotation: ast.expr) -> Shape:
    return _shape(interp, frame, annotations.evaluate(interp, frame, annotation), 0)


def _shape(interp: Interpreter, frame: Frame, annotation: Value, depth: int) -> Shape:
    annotation = annotations.resolve(interp, frame, annotation)
    origin, name = annotations.origin(annotation), annotations.library_name(annotation)
    arguments = annotation.arguments if type(annotation) is Applied else ()
    if is_none(annotation):
        return Shape("none")
    if isinstance(origin, Class):
        return _class_shape(interp, origin)
    if not name or depth > _DEEPEST:
        return UNKNOWN_SHAPE
    if name == "typing.Literal":
        return _choice([interp.apart(frame).force(argument) for argument in arguments])
    if name == "typing.Annotated" and arguments:
        return _annotated(_shape(interp, frame, arguments[0], depth + 1), arguments[1:])
    if name in _WRAPPERS and arguments:
        return _shape(interp, frame, arguments[0], depth + 1)
    if name == "pydantic.SkipValidation" and arguments:
        return replace(_shape(interp, frame, arguments[0], depth + 1), converts=True)
    parts = [_shape(interp, frame, argument, depth + 1) for argument in arguments]
    if name == "typing.Union":
        return _union(parts)
    if name == "typing.Optional":
        return _union([*parts, Shape("none")])
    kind = _KINDS.get(name, "other")
    if kind == "tuple":
        return Shape(kind, (UNKNOWN_SHAPE,))
    return Shape(kind, tuple(parts[-1:]) if kind in ("list", "deque", "dict", "set") else ())


def _annotated(shape: Shape, notes: tuple[Value, ...]) -> Shape:
    for note in notes:
        if type(note) is LibraryCall and note.name == "Field":
            shape = _bounded(shape, note)
        elif type(note) is not Const:
            shape = replace(shape, converts=True)
    return shape


def _union(parts: list[Shape]) -> Shape:
    members = [each for part in parts for each in (part.parts if part.kind == "union" else [part])]
    return Shape("union", tuple(members), converts=any(part.converts for part in parts))


def _class_shape(interp: Interpreter, cls: Class) -> Shape:
    if cls.members:
        lenient = _defines(cls, "_missing_", "__get_pydantic_core_schema__", "__new__", "__eq__")
        shape = replace(_choice(list(cls.members.values())), converts=lenient)
        shape = replace(shape, is_plain_enum=cls.library_bases == {"enum.Enum"})
        for choice in shape.choices:
            interp.project.once((choice, "enum"), lambda: cls)
        return shape
    if not (cls.is_model or cls.is_typed_dict or _is_plain_dataclass(cls)):
        return Shape("other")
    read = interp.project.once((cls, "reader"), lambda: partial(model_of, interp, cls))
    kind = "model" if cls.is_model else "dict" if cls.is_typed_dict else "dataclass"
    return Shape(kind, model=read)


def _is_plain_dataclass(cls: Class) -> bool:
    """Whether a State freezes its instances. It holds an ORM's row or a graph's node as it is."""
    if not (cls.is_dataclass and cls.is_fully_known) or _defines(cls, "__del__"):
        return False
    decorators = (node for each in cls.own_ancestors for node in each.node.decorator_list)
    options = {word.arg for node in decorators for word in getattr(node, "keywords", ())}
    return "eq" not in options and not any(map(_is_rewritten, cls.own_ancestors))


def _choice(values: list[Value]) -> Shape:
    choices: list[Literal] = []
    for value in values:
        if type(value) is Applied and annotations.library_name(value) == "typing.Literal":
            inner = _choice(list(value.arguments))
            if inner.kind != "choice":
                return inner
            choices += inner.choices
        elif type(value) is Const:
            enum = value.enum.qualified_name if value.enum else None
            choices.append(Literal(value.value, value.site, enum))
        else:
            return Shape("other")
    return Shape("choice", choices=tuple(choices))
