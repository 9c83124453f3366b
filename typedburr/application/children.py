"""What the loop asks of an action that runs other applications."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from typedburr.actions import SingleStepAction
from typedburr.application.step import Step
from typedburr.drivers import Routine
from typedburr.events import Request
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

    @abstractmethod
    def _run_children_(self, state: State[Any], step: Step) -> Routine[tuple[Any, State[Any]]]:
        """The result and the State to commit. It may pass on what the children's runs yield."""

    @abstractmethod
    def _checked_answer_(
        self, request: Request, values: Mapping[str, Any], note: Any
    ) -> Mapping[str, Any]:
        """The validated values of an answer to a child's request, or an ``InputError``."""
