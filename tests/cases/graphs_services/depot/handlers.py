from depot import shared


def handle():
    """One module has the variables, another sets them, and this one runs them."""
    shared.current.run(halt_after=["send"])
    shared.current.run(halt_after=["sned"])  # E: unknown-action
    shared.slot.app.run(halt_after=["sned"])  # E: unknown-action


def arguments_of_a_factory() -> None:
    shared.make("send", "large").run()
    shared.make("sned").run()  # E: unknown-action
    shared.make(size="lrage").run()  # T
    shared.make(edges=[("pack", "sned")]).run()  # E: unknown-action
