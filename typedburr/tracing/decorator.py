"""``@trace``."""

import inspect
from collections.abc import AsyncGenerator, Callable, Collection, Generator, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import wraps
from typing import Any, Self, TypeVar, cast, overload

from typedburr.actions.annotations import signature_of
from typedburr.actions.parameters import INJECTED
from typedburr.tracing.tracer import ActionSpanTracer, TracerFactory, innermost

Arguments = dict[str, Any]
FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


@overload
def trace(function: FunctionT, /) -> FunctionT: ...
@overload
def trace(
    capture_inputs: bool = True,
    capture_outputs: bool = True,
    input_filterlist: Collection[str] | None = None,
    span_name: str | None = None,
) -> Callable[[FunctionT], FunctionT]: ...
def trace(
    capture_inputs: Any = True,
    capture_outputs: bool = True,
    input_filterlist: Collection[str] | None = None,
    span_name: str | None = None,
) -> Any:
    """Make each call of a function a span. Outside a traced step it is an ordinary call.

    The arguments, except those named in ``input_filterlist``, and the return value are logged as
    attributes. The span of a generator lasts until it ends.
    """
    if callable(capture_inputs):
        return trace()(capture_inputs)
    if isinstance(input_filterlist, str):
        input_filterlist = [input_filterlist]
    left_out = {"self", "cls", *(input_filterlist or ())}

    def decorate(function: FunctionT) -> FunctionT:
        name = span_name or getattr(function, "__name__", type(function).__name__)
        signature = signature_of(function) if capture_inputs else None

        def span(args: tuple[Any, ...], kwargs: Arguments) -> _Call | None:
            place = innermost.get()
            if place is None:
                return None
            inputs = _by_name(signature, args, kwargs, left_out) if signature else {}
            return _Call(place[0], name, inputs, capture_outputs)

        return cast(FunctionT, wraps(function)(_wrapper(function, span)))

    return decorate


class _Call(ActionSpanTracer):
    """The span of one call of a traced function."""

    def __init__(self, tracer: TracerFactory, name: str, inputs: Arguments, output: bool) -> None:
        super().__init__(tracer, name, [])
        self._inputs = inputs
        self._captures_output = output

    def __enter__(self) -> Self:
        super().__enter__()
        try:
            if self._inputs:
                self._tracer.log_in(self.span, self._inputs, captured=True)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self

    def returned(self, value: Any) -> Any:
        if self._captures_output:
            self._tracer.log_in(self.span, {"return": value}, captured=True)
        return value


def _by_name(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: Arguments, left_out: set[str]
) -> Arguments:
    named: Arguments = {}
    with suppress(TypeError):  # the call itself has the better message
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            gathers = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            if name not in left_out:
                named |= value if gathers else {name: value}
    return {k: v for k, v in named.items() if k not in left_out and not k.endswith(INJECTED)}


def _wrapper(function: Callable[..., Any], span: Callable[..., _Call | None]) -> Callable[..., Any]:
    """A function of the same kind as ``function``, since the loop tells the kinds apart."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        if (call := span(args, kwargs)) is None:
            return function(*args, **kwargs)
        with call:
            return call.returned(function(*args, **kwargs))

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        if (call := span(args, kwargs)) is None:
            return await function(*args, **kwargs)
        async with call:
            return call.returned(await function(*args, **kwargs))

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        items, value = function(*args, **kwargs), None
        resume = items.send
        with _Intermittent(span(args, kwargs)) as call:
            while True:
                with call.current():
                    try:
                        item = resume(value)
                    except StopIteration as stop:
                        return stop.value
                try:
                    resume, value = items.send, (yield item)
                except BaseException as error:
                    resume, value = items.throw, error

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        items, value = function(*args, **kwargs), None
        resume = items.asend
        with _Intermittent(span(args, kwargs)) as call:
            while True:
                with call.current():
                    try:
                        item = await resume(value)
                    except StopAsyncIteration:
                        return
                try:
                    resume, value = items.asend, (yield item)
                except BaseException as error:
                    resume, value = items.athrow, error

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.isgeneratorfunction(function):
        return generator
    return coroutine if inspect.iscoroutinefunction(function) else plain


class _Intermittent:
    """The span of a generator, which must not be current in the consumer between items.

    Only the context variables that opening it sets are swapped, ours and those of hooks. The
    generator's own are left alone, as a context manager may be setting them for its caller.
    """

    def __init__(self, call: _Call | None) -> None:
        self._call = call or nullcontext()
        self._context = copy_context()
        self._variables: dict[ContextVar[Any], Any] = {}

    def __enter__(self) -> Self:
        before = self._context.copy()
        self._context.run(self._call.__enter__)
        self._variables = {
            variable: value
            for variable, value in self._context.items()
            if variable not in before or before[variable] is not value
        }
        return self

    def __exit__(self, *exception: Any) -> None:
        self._context.run(self._call.__exit__, *exception)

    @contextmanager
    def current(self) -> Iterator[None]:
        tokens = [variable.set(value) for variable, value in self._variables.items()]
        try:
            yield
        finally:
            for token in tokens:
                self._variables[token.var] = token.var.get()
                with suppress(ValueError):  # an abandoned task is closed from outside its context
                    token.var.reset(token)
