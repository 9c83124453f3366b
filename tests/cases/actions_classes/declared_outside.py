"""Declarations that are replaced from outside the class."""

from typedburr import ApplicationBuilder, Result, SingleStepAction, when


class Stamp(SingleStepAction):
    reads = []
    writes = []

    def run_and_update(self, state):
        print(state["ink"])  # E: undeclared-read
        return {}, state.update(stamped=True)


stamp = Stamp()
stamp.writes = ["stamped"]
stamp.tags = ["office"]
(
    ApplicationBuilder()
    .with_actions(stamp=stamp, file=Result())
    .with_transitions(("@tag:office", "file", when(stamped=True)))
    .with_entrypoint("stamp")
    .build()
)
