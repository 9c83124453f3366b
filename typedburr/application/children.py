"""What the loop asks of an action that runs other applications."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from typedburr.actions import SingleStepAction
from typedburr.application.context import Services
from typedburr.application.standing import Standing
from typedburr.application.step import Step
from typedburr.drivers import Routine
from typedburr.events import Request
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.migrations.children import Kinship
from typedburr.state import State


class ChildrenWaiting(BaseException):
    """Suspends the step. It is no ``Exception``, so that a user's ``reduce`` lets it through."""

    def __init__(self, requests: tuple[Request, ...], note: Any, children: Any = None) -> None:
        """``requests`` are all that are still open.

        ``note`` is stored, and comes back as ``Waits.note``; ``children`` is only kept in memory,
        as ``Standing.children``.
        """
        super().__init__(requests, note)
        self.requests = requests
        self.note = note
        self.children = children


class ActionWithChildren(SingleStepAction):
    _runs_children_: ClassVar[bool] = True

    def _kinship_(self, name: str) -> Kinship:
        """What is known of its children before any is started, for their migrations."""
        return Kinship(name)

    def _stored_child_(
        self, parent: ApplicationInfo, services: Services, standing: Standing, can_wait: bool
    ) -> Routine[tuple[ApplicationInfo, Standing] | None]:
        """The child that the step waits for, if its graph is known without running user code."""
        yield from ()
        return None

    @abstractmethod
    def _note_for_(self, note: Any, child: Standing) -> Any:
        """The step's ``note``, given where a child at any depth stands under today's code."""

    @abstractmethod
    def _run_children_(self, state: State[Any], step: Step) -> Routine[tuple[Any, State[Any]]]:
        """The result and the State to commit. It may pass on what the children's runs yield."""

    @abstractmethod
    def _checked_answer_(
        self, request: Request, values: Mapping[str, Any], note: Any
    ) -> Mapping[str, Any]:
        """The validated values of an answer to a child's request, or an ``InputError``."""


def innermost(
    application: ApplicationInfo, services: Services, standing: Standing, can_wait: bool
) -> Routine[Standing]:
    """Where the deepest of the sub-graphs that wait stands. Raises what going on would."""
    while standing.waits.note:
        child = yield from _parent(standing)._stored_child_(
            application, services, standing, can_wait
        )
        if child is None:
            break
        application, standing = child
    return standing


def with_current_requests(
    application: ApplicationInfo, services: Services, standing: Standing, can_wait: bool
) -> Routine[Standing]:
    """A parent stores a copy of each request, which may be older than the child's code."""
    try:
        inner = yield from innermost(application, services, standing, can_wait)
    except Exception:  # it is raised again if the child goes on; the parent may be sent elsewhere
        return standing
    if inner is standing or not inner.waits.requests:
        return standing
    waits, current = standing.waits, {each.id: each for each in inner.waits.requests}
    requests = tuple(current.get(each.id, each) for each in waits.requests)
    note = _parent(standing)._note_for_(waits.note, inner)
    return standing.but(waits=replace(waits, requests=requests, note=note))


def _parent(standing: Standing) -> ActionWithChildren:
    assert standing.plan is not None and isinstance(standing.plan.action, ActionWithChildren)
    return standing.plan.action
