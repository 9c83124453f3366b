"""What a user's method gives, as one kind of generator, whichever way the method is written."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Generator, Iterable, Mapping
from contextlib import aclosing
from typing import Any, TypeAlias, TypeVar

from typedburr.actions.base import is_async_function
from typedburr.errors import ActionError
from typedburr.values.pydantic_models import is_model_type

T = TypeVar("T")
Several: TypeAlias = Iterable[T] | AsyncIterable[T] | Awaitable[Iterable[T]]


def is_async_method(function: Any) -> bool:
    """Also under a plain decorator, which hands on the coroutine or generator."""
    return callable(function) and is_async_function(
        inspect.unwrap(function, stop=is_async_function)
    )


def each(given: Any) -> Generator[Any, None, None]:
    """The items of ``given``, or else itself. A State and a model are single items."""
    if isinstance(given, (Awaitable, AsyncIterable)):
        if inspect.iscoroutine(given):
            given.close()
        remedy = "use arun(), astep() or aiterate()"
        raise ActionError("A sync call cannot wait for async tasks", remedy=remedy)
    if isinstance(given, (Mapping, str)) or is_model_type(type(given)):
        yield given
    else:
        yield from given if isinstance(given, Iterable) else [given]


async def each_async(given: Any) -> AsyncGenerator[Any, None]:
    """``each``, also of what is to be awaited and of an async iterable."""
    if isinstance(given, Awaitable):
        given = await given
    try:
        if isinstance(given, AsyncIterable):
            async for item in given:
                yield item
        else:
            for item in each(given):
                yield item
    finally:
        if isinstance(given, AsyncGenerator):
            await given.aclose()


def closing_each(given: Any) -> aclosing[AsyncGenerator[Any, None]]:
    """``each_async``, closed on the way out: nothing else would do so in time."""
    return aclosing(each_async(given))
