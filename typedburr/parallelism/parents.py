"""What a sub-graph and a parallel action have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

from typedburr.application.children import ActionWithChildren
from typedburr.application.standing import Standing
from typedburr.events import Request
from typedburr.parallelism.answers import askers_of, checked_answer


class ParentAction(ActionWithChildren):
    _may_return_state_: ClassVar[bool] = False

    def _checked_answer_(
        self, request: Request, values: Mapping[str, Any], note: Any
    ) -> Mapping[str, Any]:
        return checked_answer(request, values, note["askers"][request.id])

    def _note_for_(self, note: Any, child: Standing) -> Any:
        return note | {"askers": note["askers"] | askers_of(child)}
