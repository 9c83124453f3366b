"""``Roster``: what a step has to know of its children in order to go on after an answer.

The step then runs again, and has to meet the same children. ``Note`` is stored for that, and
``Memory`` has what cannot be.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import Any, TypedDict

from typedburr.application.children import ChildrenWaiting
from typedburr.application.starting import Start
from typedburr.errors import ActionError
from typedburr.events import Request
from typedburr.parallelism.child import Child
from typedburr.parallelism.graphs import RunnableGraph, SubgraphType
from typedburr.parallelism.inputs import restored_inputs, stored_inputs, watched
from typedburr.parallelism.states import blank_state, name_of_model
from typedburr.state import State
from typedburr.wording import quoted

_SPARE_PLACES = 256
"""How many finished children to remember, in case a later one has a graph that waits."""
_ABSENT = object()


class Note(TypedDict, total=False):
    """A parent's ``Waits.note``."""

    key: str
    """That of the step when it first ran, as a migration may rename its action."""
    children: int
    askers: dict[str, str]
    """By the id of each request, the name of the function that asks."""
    migrated: list[str]
    """The parent's keys that migrations have changed since."""
    model: str
    """Of the children's states, if they all have the same."""
    are_stored: bool
    inputs: dict[str, Any]
    labels: list[str]
    """What tells each task from the others, if anything but its first state does."""


@dataclass
class Memory:
    """A parent's ``Standing.children``."""

    inputs: Mapping[str, Any]
    """Those that its tasks were made from, clients and credentials included."""
    places: dict[int, Start] = field(default_factory=dict)
    """By index, for the children that no persister stores."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, ({}, self.places)


class Roster:
    def __init__(
        self, inputs: Mapping[str, Any], note: Note | None = None, memory: Memory | None = None
    ) -> None:
        """``inputs`` are this call's. With a ``note``, the step has waited before."""
        self.note = note or Note()
        self.started_before = self.note.get("children", 0)
        self.may_wait = False
        """Whether any child so far has a graph that waits."""
        self._labels = [(0, "")]
        """Each with the index of the first child that has it, as most have the one before."""
        kept = memory if note and memory else Memory({})
        self.places = kept.places
        self._inputs = inputs
        self._earlier = kept.inputs or {**inputs, **restored_inputs(self.note.get("inputs", {}))}
        self._looked_up: set[str] = set()
        self._looked_up_for_the_graph: set[str] | None = None
        self._expected: Iterable[RunnableGraph] = ()
        self._spare_places, self._has_forgotten = _SPARE_PLACES, False
        self._models: set[str | None] = set()
        self._requests: list[Request] = []
        self._askers: dict[str, str] = {}
        self.has_first_states = True

    def inputs_for_tasks(self) -> dict[str, Any]:
        """After a wait they are the earlier call's, so that the same children are made again."""
        return watched({**self._inputs, **self._earlier}, self._looked_up)

    def is_passed_on(self, name: str, value: object) -> bool:
        """Whether a task's input is just that of the call, rather than the task's own."""
        return self._earlier.get(name, self._inputs.get(name, _ABSENT)) is value

    def renewed(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """A child's later steps get this call's inputs, such as a new client."""
        return {
            name: self._inputs.get(name, value) if self.is_passed_on(name, value) else value
            for name, value in inputs.items()
        }

    def expect(self, graphs: Iterable[SubgraphType]) -> None:
        """All that the children will run, if that is known before the first starts."""
        self._expected = map(RunnableGraph.create, graphs)

    def blank_states(self) -> Iterator[State[Any]] | None:
        """For an action that has made its one graph, and is about to make first states: what to
        take in their place, if each child has a record to go on from after a wait."""
        self._spare_places, self._looked_up_for_the_graph = 0, set(self._looked_up)
        note, is_kept = self.note, len(self.places) == self.started_before
        if "model" not in note or not (note["are_stored"] or is_kept):
            return None
        if (blank := blank_state(note["model"])) is None:
            return None
        self.has_first_states = False
        return repeat(blank, self.started_before)

    def add(self, runnable: RunnableGraph, state: State[Any]) -> None:
        self.may_wait |= runnable.checked.may_wait
        if self.may_wait:
            self._models.add(name_of_model(state))

    def add_label(self, index: int, label: str) -> None:
        if label != self._labels[-1][1]:
            self._labels.append((index, label))

    def remember(self, child: Child) -> None:
        """Once it has stopped. If a sibling waits, ``reduce`` will need its state again."""
        if child.place is None or child.is_stored:
            return
        if child.index >= self._spare_places and not self.may_wait:
            self.may_wait = any(each.checked.may_wait for each in self._expected)
        if self.may_wait or self.started_before or child.index < self._spare_places:
            self.places[child.index] = child.place
        else:
            self._has_forgotten = True

    def add_requests(self, waiting: ChildrenWaiting) -> None:
        self._requests += waiting.requests
        self._askers |= {each.id: waiting.note[each.id] for each in waiting.requests}

    def suspension(self, key: str | None, count: int) -> BaseException:
        """What to raise once each child has finished or is waiting. ``key`` is the step's."""
        problem = f"Action {quoted(self._requests[0].action)} cannot wait for an answer here"
        if key is None:
            return ActionError(problem, remedy="run it in a sub-graph or parallel action's step")
        if self._has_forgotten:
            problem += f": no result is kept after {_SPARE_PLACES} children that cannot wait"
            remedy = "add a persister, or return the tasks or actions as a list"
            return ActionError(problem, remedy=remedy)
        note = Note(key=key, children=count, askers=self._askers)
        if "migrated" in self.note:
            note["migrated"] = self.note["migrated"]
        if len(self._models) == 1 and (model := self._models.pop()) is not None:
            note["model"], note["are_stored"] = model, not self.places
        needed = self._looked_up_for_the_graph
        if needed is None or not note.get("are_stored"):
            needed = self._looked_up
        if inputs := stored_inputs({**self._inputs, **self._earlier}, needed):
            note["inputs"] = inputs
        spans = pairwise([*self._labels, (count, "")])
        labels = [label for (first, label), (end, _) in spans for _ in range(first, end)]
        if len(set(labels)) > 1:
            note["labels"] = labels
        return ChildrenWaiting(tuple(self._requests), note, Memory(self._earlier, self.places))
