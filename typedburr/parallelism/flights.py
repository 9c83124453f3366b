"""One child that is under way: on the event loop, on a thread, or in another process."""

import asyncio
from concurrent.futures import Executor, Future
from contextvars import Context
from functools import partial
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.parallelism import transport
from typedburr.parallelism.loops import Home
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State


class Flight:
    future: Any
    """An asyncio task, or an executor's future."""
    state: State[Any]
    landed = called_off = False
    error: BaseException | None = None

    def __init__(self, index: int, task: SubGraphTask, parent: ApplicationContext) -> None:
        self.index = index
        self.task = task
        self.parent = parent

    def land(self) -> None:
        """Take in the outcome, once the future is done."""
        try:
            self.state = self._final_state(self.future.result())
        except BaseException as error:
            self.error = error
        self.landed = True
        del self.future  # its callback refers to this, and such cycles would pile up

    def _final_state(self, outcome: Any) -> Any:
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome


class OnLoop(Flight):
    def start(self, home: Home | None) -> None:
        """From the loop's own thread, or else by way of ``home``."""
        work = self._run()
        self.future = home.submit(work, is_child=True) if home else asyncio.create_task(work)

    async def _run(self) -> object:
        try:
            return await self.task.arun(self.parent)
        except (KeyboardInterrupt, SystemExit) as error:  # a task would stop the loop with these
            return error


class InProcess(Flight):
    """It has the parent's context variables, unless an executor that we do not know pickles it."""

    def start(self, executor: Executor | None, variables: Context) -> None:
        """Without an executor it is held back, for its parent to run."""
        self.held_back = executor is None
        self._variables = variables
        self.future = Future() if executor is None else executor.submit(self)

    def __call__(self) -> State[Any]:
        return self._variables.run(self.task.run, self.parent)

    def run_here(self) -> None:
        """Do the work of a future that has been cancelled."""
        self.future = Future()
        try:
            self.future.set_result(self())
        except BaseException as error:
            self.future.set_exception(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (self.task.run, transport.portable(self.parent))


class Remote(Flight):
    def start(self, executor: Executor, dumps: transport.Dumps) -> None:
        self._dumps = dumps
        payload = transport.pack(self.task, self.parent, dumps)
        self.future = executor.submit(transport.serve, payload, dumps)

    def _final_state(self, outcome: Any) -> State[Any]:
        return transport.unpack(outcome, self.task, self._dumps)
