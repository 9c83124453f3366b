"""The timeout of an async action."""

from collections.abc import Awaitable
from typing import Any

from typedburr.actions.plan import Plan
from typedburr.wording import quoted


class Allowance:
    """What is left of an action's timeout. A stream's consumer does not use it up."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._seconds = plan.timeout or 0.0

    async def spend_on(self, work: Awaitable[Any]) -> Any:
        import asyncio

        clock = asyncio.get_running_loop().time
        deadline = clock() + self._seconds
        try:
            async with asyncio.timeout_at(deadline) as limit:
                return await work
        except TimeoutError as error:
            if limit.expired():
                name, seconds = quoted(self._plan.name), self._plan.timeout
                error.args = (f"Action {name} took longer than its timeout of {seconds} s",)
            raise
        finally:
            self._seconds = deadline - clock()
