"""``@action``, ``@streaming_action`` and their ``.pydantic`` forms."""

from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
)
from functools import partial, update_wrapper
from types import FunctionType, MethodType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    overload,
)

from typedburr.actions.base import Action
from typedburr.actions.functions import FunctionAction, ModelAction, published_as
from typedburr.actions.recovery import Retry
from typedburr.actions.streaming import FunctionStream, ModelStream
from typedburr.errors import ActionError
from typedburr.state import State
from typedburr.wording import quoted

if TYPE_CHECKING:
    from pydantic import BaseModel

    ModelOutcome = BaseModel | tuple[Mapping[str, Any], BaseModel]
    Ending = State[Any] | BaseModel

P = ParamSpec("P")
Rest = ParamSpec("Rest")
R_co = TypeVar("R_co", covariant=True)
StateOutcome = State[Any] | tuple[Mapping[str, Any], State[Any]]
StateOutcomeT = TypeVar("StateOutcomeT", bound=StateOutcome | Awaitable[StateOutcome])
ModelOutcomeT = TypeVar("ModelOutcomeT", bound="ModelOutcome | Awaitable[ModelOutcome]")
ItemT = TypeVar("ItemT")
Stream = Iterator[ItemT] | AsyncIterator[ItemT]
StreamT = TypeVar("StreamT", bound=Iterable[Any] | AsyncIterable[Any])


class Yields(Protocol[R_co]):
    """A decorated function, by the type of the items that it streams."""

    def _item(self) -> R_co: ...

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


if TYPE_CHECKING:
    _Callable = object
else:
    _Callable = partial  # inspect sees through a partial to an async function


class ActionFunction(_Callable, Generic[P, R_co]):
    """A decorated function. Calling it runs the function alone, outside any contract."""

    action_function: FunctionAction
    __name__: str
    __qualname__: str

    if TYPE_CHECKING:

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

        # What makes it a `Yields`. The first form that fits its annotation gives the item type.
        @overload
        def _item(
            self: "ActionFunction[..., Stream[tuple[ItemT, None] | tuple[object, Ending]]]",
        ) -> ItemT: ...
        @overload
        def _item(self: "ActionFunction[..., Stream[tuple[ItemT, Ending | None]]]") -> ItemT: ...
        @overload
        def _item(self: "ActionFunction[..., Stream[ItemT | tuple[object, Ending]]]") -> ItemT: ...
        @overload
        def _item(self) -> Any: ...
        def _item(self) -> Any: ...

    else:

        def __setattr__(self, name, value):
            """What a user attaches to the function is also found on each action's ``fn``."""
            super().__setattr__(name, value)
            is_made = name != "action_function" and "action_function" in vars(self)
            if is_made and not name.startswith("__") and isinstance(self.func, FunctionType):
                setattr(self.func, name, value)

    def bind(self, /, **params: Any) -> "ActionFunction[..., R_co]":
        """The same action with ``params`` fixed, so that they are no longer inputs."""
        return _wrap(self.action_function.with_params(**params))

    def with_name(self, name: str) -> FunctionAction:
        """The action under ``name``, as for a child of a parallel action."""
        return self.action_function.with_name(name)

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(
        self: "ActionFunction[Concatenate[Any, Rest], R_co]", instance: object, owner: type, /
    ) -> "ActionFunction[Rest, R_co]": ...
    @overload  # for the checkers that cannot follow Concatenate here
    def __get__(self, instance: object, owner: type, /) -> "ActionFunction[..., R_co]": ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        if instance is None:
            return self
        declared = self.action_function
        return _wrap(declared.with_function(MethodType(declared.fn, instance)))

    def __reduce__(self) -> str | tuple[Any, ...]:
        """By name, as a function is, unless it is bound or local."""
        return self.__qualname__ if published_as(self) is self else (_wrap, (self.action_function,))

    def __repr__(self) -> str:
        return f"<action {self.__name__}>"


def _wrap(declared: FunctionAction) -> ActionFunction[Any, Any]:
    make: Any = ActionFunction
    function: ActionFunction[..., Any] = make(declared.fn, **declared.bound)
    function.__name__ = function.__qualname__ = declared.label
    update_wrapper(function, declared.fn)
    function.action_function = declared
    return function


class _Decorator:
    def __init__(
        self,
        reads: Collection[str],
        writes: Collection[str],
        tags: Collection[str] | None = None,
        *,
        requires: Collection[str] = (),
        waits: bool = False,
        blocking: bool = False,
        retry: Retry | None = None,
        timeout: float | None = None,
    ) -> None:
        self.settings: dict[str, Any] = {
            "reads": reads,
            "writes": writes,
            "tags": tags,
            "requires": requires,
            "waits": waits,
            "blocking": blocking,
            "retry": retry,
            "timeout": timeout,
        }


def _in_model_style(
    kind: type[ModelAction],
    model: type | None,
    settings: dict[str, Any],
    fn: Callable[..., Any],
) -> ActionFunction[Any, Any]:
    declared = kind(fn, **settings)
    declared.declared_model = model or declared.model  # or each build's copy would look for it
    return _wrap(declared)


class action(_Decorator):  # noqa: N801
    """Make an action of a function that returns a State, or ``(result, State)``.

    The function sees only the keys in ``reads`` and may change only those in ``writes``.
    Its other parameters are inputs. The keys in ``requires`` can be read too, and are never
    missing or ``None``.

    With ``waits``, the application stops before it until ``answer`` has given its inputs. With
    ``blocking``, an async call runs it on a thread. ``timeout`` is in seconds: for that answer, or
    for each attempt of an async function.
    """

    def __call__(self, fn: Callable[P, StateOutcomeT]) -> ActionFunction[P, StateOutcomeT]:
        return _wrap(FunctionAction(fn, **self.settings))

    @staticmethod
    def pydantic(
        reads: Collection[str],
        writes: Collection[str],
        state_input_type: "type[BaseModel] | None" = None,
        state_output_type: "type[BaseModel] | None" = None,
        tags: Collection[str] | None = None,
        *,
        requires: Collection[str] = (),
        waits: bool = False,
        blocking: bool = False,
        retry: Retry | None = None,
        timeout: float | None = None,
    ) -> Callable[[Callable[P, ModelOutcomeT]], ActionFunction[P, ModelOutcomeT]]:
        """Make an action of a function that takes the state as a model, and returns a model.

        Fields in ``writes`` are private copies, to assign or to edit in place. The model comes
        from the first parameter's annotation unless a type is passed.
        """
        model = state_input_type or state_output_type
        plain = _Decorator(
            reads,
            writes,
            tags,
            requires=requires,
            waits=waits,
            blocking=blocking,
            retry=retry,
            timeout=timeout,
        )
        return partial(_in_model_style, ModelAction, model, plain.settings)


class streaming_action(_Decorator):  # noqa: N801
    """``@action`` for a generator, which yields its items and then ``(result, State)``.

    An item is yielded as it is, or as ``(item, None)``.
    """

    def __call__(self, fn: Callable[P, StreamT]) -> ActionFunction[P, StreamT]:
        return _wrap(FunctionStream(fn, **self.settings))

    @staticmethod
    def pydantic(
        reads: Collection[str],
        writes: Collection[str],
        state_input_type: "type[BaseModel] | None" = None,
        state_output_type: "type[BaseModel] | None" = None,
        stream_type: object = None,
        tags: Collection[str] | None = None,
        *,
        requires: Collection[str] = (),
        waits: bool = False,
        blocking: bool = False,
        retry: Retry | None = None,
        timeout: float | None = None,
    ) -> Callable[[Callable[P, StreamT]], ActionFunction[P, StreamT]]:
        """``@action.pydantic`` for a generator, which ends with ``(result, model)``.

        Items are handed on as they are, so ``stream_type`` only documents them.
        """
        model = state_input_type or state_output_type
        plain = _Decorator(
            reads,
            writes,
            tags,
            requires=requires,
            waits=waits,
            blocking=blocking,
            retry=retry,
            timeout=timeout,
        )
        return partial(_in_model_style, ModelStream, model, plain.settings)


def named_action(given: object, name: str | None) -> Action:
    """The action to register for one argument of ``with_actions``."""
    name = name and str.__str__(name)  # an enum's value
    if name and name.startswith("@tag:"):
        problem = f"Action {quoted(name)} has a name that stands for a tag"
        raise ActionError(problem, action=name, remedy="give it another, and pass tags=[...]")
    declared = getattr(given, "action_function", given)
    if declared is not given and isinstance(declared, FunctionAction):
        if type(given) is not ActionFunction and callable(given):
            declared = declared.with_function(given)  # a decorator above @action still runs
        return declared.with_name(name or getattr(given, "__name__", declared.label))
    if not isinstance(given, Action):
        raise _not_an_action(given, name)
    kind = type(given).__name__
    if not (name := name or given.name):
        raise ActionError(f"The {kind} action has no name", remedy=f"pass it as name={kind}(...)")
    named = given.with_name(name)
    if named.name != name:
        problem = f"Action {quoted(name)} cannot take that name, as {kind} defines its own"
        raise ActionError(problem, action=name, remedy='call that attribute other than "name"')
    return named


def _not_an_action(given: object, name: str | None) -> ActionError:
    what = getattr(given, "__name__", f"A {type(given).__name__}")
    remedy = "decorate the function with @action(reads=..., writes=...)"
    if isinstance(given, type) and issubclass(given, Action):
        remedy = f"pass an instance, {what}()"
    elif isinstance(given, partial):
        remedy = "fix an action's parameters with its .bind()"
    elif isinstance(given, (list, tuple, dict)):
        remedy = "unpack it, as in with_actions(*actions) or with_actions(**actions)"
    return ActionError(f"{what} is not an action", action=name, remedy=remedy)
