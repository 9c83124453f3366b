"""The base classes of class-based actions.

What the loop asks of an action is named ``_like_this_``, so that a subclass is free to have a
``_timeout`` or a ``_prepare`` of its own.
"""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias, overload
from weakref import WeakKeyDictionary

from typedburr.actions.declaration import Declaration, checked_keys, declare
from typedburr.actions.parameters import Parameters
from typedburr.actions.recovery import Retry
from typedburr.errors import ActionError
from typedburr.state import State
from typedburr.state.view import View
from typedburr.wording import kind_in_words, quoted

ResultDict = dict[str, Any]
AnyState: TypeAlias = Any
"""A State, where an override may narrow it to a generated view."""

# `reads`, `writes`, `tags` and `inputs` may be properties, class variables or instance attributes.
# mypy accepts all of those overrides under one declaration only, and pyright under another.
# Of two definitions, mypy keeps the first and pyright the last.
if TYPE_CHECKING:

    def _any_form(declaration: Callable[[Any], object]) -> Any: ...

    class _Declarations:
        @_any_form
        def reads(self) -> None: ...
        @_any_form
        def writes(self) -> None: ...
        @_any_form
        def tags(self) -> None: ...
        @_any_form
        def inputs(self) -> None: ...

    class _Declarations:  # type: ignore[no-redef]
        @overload  # pyright looks at the name only if there are overloads
        def __getattr__(self, name: Literal["reads", "writes"]) -> Any: ...  # type: ignore[misc]
        @overload
        def __getattr__(self, name: Literal["tags", "inputs"]) -> Any: ...  # type: ignore[misc]
        def __getattr__(self, name: str) -> Any: ...

else:

    class _InputsFromSignature:
        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            parameters = instance._signature_()
            return list(parameters.required), list(parameters.optional)

    class _NoTags:
        def __get__(self, instance, owner=None):
            return () if instance is None else []  # a dataclass takes the first as a default

    class _Declarations:
        tags = _NoTags()
        inputs = _InputsFromSignature()


class Function(_Declarations, ABC):
    """Computes a result from the keys in ``reads``.

    The parameters of ``run`` after the state are its inputs. To list them instead, set
    ``inputs`` to the required names, or to ``(required, optional)``.
    """

    @abstractmethod
    def run(
        self, state: AnyState, /, *args: Any, **kwargs: Any
    ) -> Mapping[str, Any] | Awaitable[Mapping[str, Any]]: ...

    @property
    def optional_and_required_inputs(self) -> tuple[set[str], set[str]]:
        """The names of the required inputs, and of the optional ones."""
        parameters = self._parameters_()
        return set(parameters.required), set(parameters.optional)

    def is_async(self) -> bool:
        return is_async_function(self._entry_())

    def _entry_(self) -> Callable[..., Any]:
        """What a step calls with the state and the inputs."""
        return self.run

    def _annotated_(self) -> Callable[..., Any]:
        """The function whose annotations are the types of the inputs."""
        return self._entry_()

    def _signature_(self) -> Parameters:
        entry = self._entry_()
        if inspect.ismethod(entry):
            return _method_parameters(entry.__func__)
        return Parameters.of(entry)

    def _parameters_(self) -> Parameters:
        if type(self).inputs is Function.inputs and "inputs" not in vars(self):
            return self._signature_()
        inputs = self.inputs
        if not (isinstance(inputs, (tuple, list)) and inputs and not isinstance(inputs[0], str)):
            inputs = inputs, ()
        name = getattr(self, "name", "") or type(self).__name__
        required, optional = (checked_keys(names, "inputs", name) for names in inputs)
        return self._signature_().declared(required, optional)


def is_async_function(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


_parameters_by_method: WeakKeyDictionary[Callable[..., Any], Parameters] = WeakKeyDictionary()


def _method_parameters(method: Callable[..., Any]) -> Parameters:
    if method not in _parameters_by_method:
        _parameters_by_method[method] = Parameters.of(MethodType(method, object()))
    return _parameters_by_method[method]


class Reducer(_Declarations, ABC):
    """Folds a result into the keys in ``writes``."""

    @abstractmethod
    def update(self, result: Any, state: AnyState) -> State[Any]: ...


class Action(Function, Reducer):
    """An action in two parts, ``run`` and ``update``. Both are held to ``reads`` and ``writes``.

    A class may also set ``tags``, ``requires``, ``retry``, ``waits`` and ``blocking``.
    """

    streaming: bool = False
    _name = ""
    _timeout_: float | None = None
    _may_return_state_: ClassVar[bool] = False
    """Whether a State alone is all that ``_entry_`` has to return."""
    _runs_children_: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """The name that the action is registered under; empty until then."""
        return self._name

    def with_name(self, name: str) -> Self:
        """A copy of this action under ``name``."""
        named = copy.copy(self)
        object.__setattr__(named, "_name", name)  # the subclass may be a frozen dataclass
        return named

    @property
    def single_step(self) -> bool:
        return isinstance(self, SingleStepAction)

    def with_timeout(self, seconds: float | None) -> Self:
        """A copy that raises ``TimeoutError`` if an async attempt, or an answer, takes longer."""
        timed = self.with_name(self.name)
        object.__setattr__(timed, "_timeout_", seconds)
        timed._declaration_()
        return timed

    def get_source(self) -> str:
        """The source of the function or the class; empty if Python cannot find it."""
        try:
            return inspect.getsource(self._definition_())
        except (OSError, TypeError):
            return ""

    def __repr__(self) -> str:
        reads, writes = (", ".join(getattr(self, role, ())) or "{}" for role in ("reads", "writes"))
        return f"{self.name or type(self).__name__}: {reads} -> {writes}"

    def _definition_(self) -> Callable[..., Any]:
        return type(self)

    def _declaration_(self) -> Declaration:
        # A class may have its own use for these names, such as a method called retry.
        retry, requires = self._attribute_("retry"), self._attribute_("requires")
        return declare(
            self.name or type(self).__name__,
            self.is_async(),
            reads=self._attribute_("reads"),
            writes=self._attribute_("writes"),
            tags=self._attribute_("tags"),
            requires=None if callable(requires) else requires,
            waits=self._attribute_("waits") is True,
            blocking=self._attribute_("blocking") is True,
            retry=retry if isinstance(retry, Retry) else None,
            timeout=self._timeout_,
        )

    def _attribute_(self, name: str) -> object:
        # A property's own AttributeError is the user's to see.
        return getattr(self, name) if hasattr(type(self), name) else vars(self).get(name)

    def _finish_(self, state: State[Any], outcome: Any) -> tuple[ResultDict, State[Any]]:
        """The result and the new State, given what ``_entry_`` returned for ``state``."""
        result = self._as_result_(outcome)
        return result, self._as_state_(self.update(result, state), "from update()")

    def _as_result_(self, result: Any) -> Any:
        if type(result) is not dict and not isinstance(result, Mapping):
            raise self._wrong_return_(result, "as its result", "return a dict, which may be empty")
        return result

    def _as_state_(self, state: Any, where: str) -> State[Any]:
        if type(state) is not View and not isinstance(state, State):
            raise self._wrong_return_(
                state, where, "return state.update(...), or the state as it is"
            )
        return state

    def _wrong_return_(self, value: object, where: str, remedy: str) -> ActionError:
        if inspect.iscoroutine(value):
            value.close()
            remedy = "use astep(), aiterate() or arun(); only the action or its run() may be async"
        elif inspect.isgenerator(value) or inspect.isasyncgen(value):
            remedy = "an action that yields is a @streaming_action, or a StreamingAction"
        problem = f"Action {quoted(self.name)} returned {kind_in_words(value)} {where}"
        return ActionError(problem, action=self.name, remedy=remedy)


class SingleStepAction(Action):
    """An action in one part, ``run_and_update``."""

    _may_return_state_: ClassVar[bool] = True

    @abstractmethod
    def run_and_update(
        self, state: AnyState, /, *args: Any, **kwargs: Any
    ) -> tuple[Mapping[str, Any], State[Any]] | Awaitable[tuple[Mapping[str, Any], State[Any]]]: ...

    def run(self, state: AnyState, /, *args: Any, **kwargs: Any) -> ResultDict:
        raise self._indivisible_()

    def update(self, result: Any, state: AnyState) -> State[Any]:
        raise self._indivisible_()

    def _indivisible_(self) -> ActionError:
        problem = f"Action {quoted(self.name or type(self).__name__)} runs and updates in one go"
        return ActionError(problem, remedy="call run_and_update()")

    def _entry_(self) -> Callable[..., Any]:
        return self.run_and_update

    def _finish_(self, state: State[Any], outcome: Any) -> tuple[ResultDict, State[Any]]:
        result: ResultDict = {}
        if isinstance(outcome, tuple) and len(outcome) == 2:
            if type(outcome[1]) is dict and isinstance(outcome[0], State):
                raise self._wrong_return_(outcome[1], "after the State", "return (result, state)")
            result, outcome = self._as_result_(outcome[0]), outcome[1]
        return result, self._as_state_(outcome, "in the place of a State")
