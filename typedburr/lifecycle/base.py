"""The two kinds of adapter: those with hooks, and those that subscribe to events themselves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

from typedburr.lifecycle.context import ApplicationInfo

if TYPE_CHECKING:
    from concurrent.futures import Future

Failure: TypeAlias = Any
"""``BaseException | None``. Left open, so that an override may also say ``Exception | None``."""
Handlers = Mapping[type, Callable[[Any, Any], object]]
"""For each class of event, a sync function of the event and of its application or step."""


class OnAThread(NamedTuple):
    """A handler returns this if its work goes on in a thread. The application waits for its end."""

    work: "Future[None]"


class LifecycleAdapter(ABC):  # noqa: B024
    """The base of every hook class. One adapter may derive from several of them."""

    follows_children: ClassVar[bool] = False
    """Whether sub-graphs and the children of parallel actions get this adapter too."""


class Subscriber(LifecycleAdapter):
    """An adapter that keeps something for each application, as the tracker does."""

    @abstractmethod
    def subscribe(self, application: ApplicationInfo) -> Handlers:
        """Called once for each ``Application`` object."""
