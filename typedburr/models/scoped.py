"""An instance of the user's model whose fields obey a contract and are copied when reached."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Self

from typedburr.errors import MissingFieldError, MissingKeyError, UndeclaredReadError
from typedburr.state.deltas import Values
from typedburr.values.classes import per_class
from typedburr.values.copying import freeze
from typedburr.values.drafts import Drafts, Sources
from typedburr.values.kinds import ATOMS, shallow_copy
from typedburr.values.pydantic_models import (
    allows_extra,
    assemble_model,
    computed_fields,
    declared_fields,
    extra_of,
    fields_set_of,
    has_post_init,
    private_defaults,
    private_of,
)
from typedburr.values.refreezing import Refreezer, Revise
from typedburr.wording import quoted


class Scope(dict[str, Any]):
    """The ``__dict__`` of a scoped model: the fields within reach, and what may be done to them."""

    __slots__ = (
        "assigned",
        "drafts",
        "editable",
        "hidden",
        "opened",
        "refusal",
        "revise",
        "sources",
        "start",
    )

    def __init__(
        self,
        start: Values,
        editable: Collection[str],
        sources: Sources,
        hidden: Callable[[str], Exception | None] | None = None,
        refusal: Callable[[str], Exception] | None = None,
        revise: Revise | None = None,
    ) -> None:
        self.update(start)
        self.start = start
        """The frozen values that the fields had at first."""
        self.editable = editable
        self.sources = sources
        self.hidden = hidden
        """Gives the error for reading a field that is out of reach."""
        self.refusal = refusal
        """Gives the error for assigning a field that is not editable."""
        self.revise = revise
        """Validates a record that was edited in place."""
        self.assigned: set[str] = set()
        self.drafts: dict[str, Drafts] = {}
        self.opened: Values = {}
        """The draft of each first value. Shallow copies share these, as they would a list."""

    @classmethod
    def of_whole(cls, model: type[Any], values: Values, sources: Sources) -> "Scope":
        """Every field of ``model``, editable, as its validators expect."""
        fields = declared_fields(model)
        return cls(field_values(model, fields, values), fields, sources)

    def instance(
        self, model: type[Any], private: Values | None, extra: Values | None = None
    ) -> Any:
        if extra is None and allows_extra(model):
            extra = {}
        return assemble_model(_scoped_class(model), self, self, private, extra)

    def reach(self, name: str) -> Any:
        """A field's value, which from now on is a private copy if the field is editable."""
        if name not in self.drafts:
            self.drafts[name] = Drafts(self.sources, lazy=True)
        value = self[name]
        if name not in self.start or value is not self.start[name]:
            value = self.drafts[name].convert(value)
        elif name in self.opened:
            value = self.opened[name]
        else:
            value = self.opened[name] = self.drafts[name].convert(value)
        self[name] = value
        return value

    def catch_up(self) -> None:
        """Take over the drafts that were opened through a shallow copy, or its original."""
        for name, draft in self.opened.items():
            if name in self and self[name] is self.start[name]:
                self[name] = draft

    def edits(self) -> Values:
        """The fields that were assigned or reached for editing, with their drafts."""
        if self.opened:
            self.catch_up()
        edits = {}
        for name, value in self.items():
            reached = name in self.assigned or name in self.drafts
            if reached or name not in self.start or self.start[name] is not value:
                edits[name] = value
        return edits

    def exposed(self, name: str) -> bool:
        """Whether a field may have changed even if it looks the same."""
        return name in self.drafts and self.drafts[name].exposed

    def duplicate(self) -> "Scope":
        """The scope of a copy, which is held to the contract only if the action returns it."""
        copy = Scope(self.start, self.editable, self.sources, self.hidden, None, self.revise)
        copy.clear()
        copy.update(self)
        copy.assigned = self.assigned.copy()
        copy.drafts, copy.opened = self.drafts, self.opened
        return copy

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class _Field:
    """Takes the place of one field in a scoped class."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: object = None) -> Any:
        if instance is None or self.name not in instance.__dict__:
            raise AttributeError(self.name)  # _Scoped.__getattr__ explains
        scope: Scope = instance.__dict__
        value = scope[self.name]
        if type(value) in ATOMS or self.name not in scope.editable:
            return value
        return scope.reach(self.name)

    def __set__(self, instance: Any, value: Any) -> None:
        self._change(instance)[self.name] = value
        fields_set_of(instance).add(self.name)

    def __delete__(self, instance: Any) -> None:
        self._change(instance).pop(self.name, None)

    def _change(self, instance: Any) -> Scope:
        scope: Scope = instance.__dict__
        if scope.refusal is not None and self.name not in scope.editable:
            raise scope.refusal(self.name)
        scope.assigned.add(self.name)
        return scope


class _Scoped:
    """The first base of a scoped class. The user's model is the second."""

    __slots__ = ()
    __model__: ClassVar[type[Any]]
    __dict__: Scope

    def __init_subclass__(cls) -> None:
        """Keep the user's model from hearing of this subclass."""

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return cls.__model__(*args, **kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> type[Any]:
        """pydantic compares and copies instances by this."""
        return self.__model__

    def __getattr__(self, name: str) -> Any:
        if name not in declared_fields(self.__model__):
            return self.__model__.__getattr__(self, name)
        hidden = self.__dict__.hidden
        raise (hidden and hidden(name)) or MissingFieldError(
            f"The field {quoted(name)} has no default, and nothing has written it yet",
            key=name,
            remedy="give it a default, or a first value in with_state()",
        )

    def __setattr__(self, name: str, value: Any) -> None:
        model: Any = self.__model__
        if name in declared_fields(model) or isinstance(getattr(model, name, None), property):
            object.__setattr__(self, name, value)
        elif name.startswith("_") or hasattr(model, name):
            model.__setattr__(self, name, value)
        else:
            scope = self.__dict__
            raise scope.refusal(name) if scope.refusal else AttributeError(name)

    def __delattr__(self, name: str) -> None:
        model: Any = self.__model__
        (object if name in declared_fields(model) else model).__delattr__(self, name)

    def __copy__(self) -> Self:
        private, extra = map(shallow_copy, (private_of(self), extra_of(self)))
        copy: Self = self.__dict__.duplicate().instance(self.__model__, private, extra)
        return copy

    def __deepcopy__(self, memo: object = None) -> Self:
        copy = self.__copy__()
        scope = copy.__dict__
        scope.catch_up()
        scope.drafts, scope.opened = scope.drafts.copy(), {}
        scope.editable = declared_fields(self.__model__)
        refreezer, drafts = (
            Refreezer(scope.sources, scope.revise),
            Drafts(scope.sources, lazy=False),
        )
        scope.update({name: drafts.convert(refreezer.convert(scope[name])) for name in scope})
        return copy

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = self.__deepcopy__() if deep else self.__copy__()
        copy.__dict__.update(update or {})
        copy.__dict__.assigned.update(update or {})
        return copy

    def model_dump(self, **options: Any) -> Any:
        return self._dump(self.__model__.model_dump, options)

    def model_dump_json(self, **options: Any) -> Any:
        return self._dump(self.__model__.model_dump_json, options)

    def _dump(self, method: Callable[..., Any], options: Values) -> Any:
        """A dump has the fields within reach. To ask for another by name is to read it."""
        self.__dict__.catch_up()
        hidden, included = self.__dict__.hidden, options.get("include") or ()
        for name in declared_fields(self.__model__).keys() & included:
            if name not in self.__dict__ and hidden and (error := hidden(name)):
                raise error
        if unreachable := dict.fromkeys(self._unreachable_computed(included), True):
            excluded = options.get("exclude") or {}
            excluded = excluded if isinstance(excluded, Mapping) else dict.fromkeys(excluded, True)
            options = options | {"exclude": {**excluded, **unreachable}}
        return method(self, **options)

    def _unreachable_computed(self, included: Collection[str]) -> Iterator[str]:
        """The computed fields that need a field which is out of reach."""
        for name in computed_fields(self.__model__):
            try:
                getattr(self, name)
            except (UndeclaredReadError, AttributeError):  # a field without a value is the latter
                if name in included:
                    raise
                yield name

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return shallow_copy, (shallow_copy(self),)

    def __repr_args__(self) -> Iterable[tuple[str, Any]]:
        """Computed fields are left out, as they may read what is out of reach."""
        fields = declared_fields(self.__model__)
        return [(k, v) for k, v in self.__dict__.items() if k in fields and fields[k].repr]


@per_class
def _scoped_class(model: type[Any]) -> type[Any]:
    members: dict[str, Any] = {name: _Field(name) for name in declared_fields(model)}
    members.update(__model__=model, __module__=model.__module__, __slots__=())
    # type.__new__ skips pydantic's metaclass, which would collect the fields all over again.
    scoped: type[Any] = type.__new__(type(model), model.__name__, (_Scoped, model), members)
    return scoped


def default_values(model: type[Any], names: Iterable[str], values: Values) -> Values:
    """The frozen defaults of those of ``names`` that have one."""
    defaults = {}
    for name in names:
        field = declared_fields(model)[name]
        # A factory may ask for the data, and for a field in it that does not exist yet.
        awaited = (KeyError,) if field.default_factory_takes_validated_data else ()
        if not field.is_required():
            with suppress(*awaited):
                default = field.get_default(call_default_factory=True, validated_data=values.copy())
                defaults[name] = freeze(default, name)
    return defaults


def field_values(model: type[Any], names: Collection[str], values: Values) -> Values:
    """The values of those ``names`` that are fields, with defaults for the absent ones."""
    fields = declared_fields(model)
    found = {}
    for name in names:
        if name not in fields or name in found:
            continue
        if name in values:
            found[name] = values[name]
        else:
            found |= default_values(model, [name], values)
    return found


def private_values(model: type[Any], values: Values) -> Values | None:
    """Private attributes are not state: each instance gets them from ``model_post_init``."""
    if not has_post_init(model):
        return None
    scope = Scope.of_whole(model, values, Sources())
    whole = scope.instance(model, None)
    # A field may have no value yet, and a private attribute's factory gets them as a dict.
    with suppress(MissingKeyError if len(scope) == len(declared_fields(model)) else KeyError):
        whole.model_post_init(None)
    private = private_of(whole)
    return private_defaults(model, scope) if private is None else private
