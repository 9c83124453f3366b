"""Imports the view of its own model, above the model."""

from pydantic import BaseModel
from together_views import TallyView

from typedburr import ApplicationBuilder, action

print("started")


class Tally(BaseModel):
    total: int = 0


@action(reads=[], writes=["total"])
def add(state: TallyView) -> TallyView:
    return state.increment(total=1)


def mistake(state: TallyView) -> None:
    print(state["totl"])  # E: unknown-key


app = ApplicationBuilder().with_state(Tally()).with_actions(add).with_entrypoint("add").build()
print(app.run(halt_after=["add"])[2]["total"])
