"""``Job``: a child as an executor or the event loop is given it."""

import copy
from dataclasses import dataclass, replace
from typing import Any

from typedburr.application import ApplicationContext
from typedburr.application.context import thread_pool
from typedburr.drivers import awaited_result_of, result_of
from typedburr.parallelism.child import Child, Inheritance
from typedburr.parallelism.tasks import SubGraphTask
from typedburr.state import State


@dataclass(slots=True)
class Job:
    child: Child
    task: SubGraphTask | None
    """Only a subclass's, which may have a ``run`` of its own."""
    context: ApplicationContext

    @classmethod
    def of(cls, child: Child, task: SubGraphTask, context: ApplicationContext) -> "Job":
        return cls(child, None if type(task) is SubGraphTask else _tied(task, child), context)

    def run(self) -> State[Any]:
        if self.task is not None:
            return self.task.run(self.context)
        return result_of(self.child.run(can_wait=False))

    async def arun(self) -> State[Any]:
        if self.task is not None:
            return await self.task.arun(self.context)
        return await awaited_result_of(self.child.run(can_wait=True))

    def portable(self) -> "Job":
        """Without what only this process has. Children of its own will run on threads."""
        child, context = self.child, self.context
        services = child.services._replace(parallel_executor_factory=thread_pool, child_hooks=())
        inheritance = Inheritance(child.inheritance.is_first_attempt)
        child = replace(child, services=services, inheritance=inheritance, events=None)
        ids = context.app_id, context.partition_key, context.sequence_id, context.action_name
        return Job(child, self.task and _tied(self.task, child), ApplicationContext(*ids))


def _tied(task: SubGraphTask, child: Child) -> SubGraphTask:
    tied, services = copy.copy(task), child.services
    tied.graph, tied.state, tied.inputs = child.runnable, child.state, child.inputs
    tied.application_id, tied.tracker, tied._child_ = child.app_id, services.tracker, child
    tied.state_persister = services.state_persister
    tied.state_initializer = services.state_initializer
    return tied
