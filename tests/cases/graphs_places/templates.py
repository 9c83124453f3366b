"""A base class whose graph is whole only with what a subclass defines."""

from typedburr import ApplicationBuilder, Result


class Template:
    first = ""

    def steps(self):
        return {"greet": Result()}

    def build(self):
        builder = ApplicationBuilder().with_actions(**self.steps())
        return builder.with_transitions(("greet", "work")).with_entrypoint(self.first).build()


class Worker(Template):
    first = "greet"

    def steps(self):
        return {**super().steps(), "work": Result()}


Worker().build().run(halt_after=["work"])
Worker().build().run(halt_after=["wrok"])  # E: unknown-action
