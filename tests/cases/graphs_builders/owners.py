from abc import ABC, abstractmethod

from steps import publish, review, write

from typedburr import ApplicationBuilder, State, action


class Assembled:
    def __init__(self):
        self.builder = ApplicationBuilder().with_actions(write)
        self.edges = [("write", "review")]

    def add_review(self):
        self.builder.with_actions(review, publish)
        self.edges.append(("review", "publish"))

    def build(self):
        return self.builder.with_transitions(*self.edges).with_entrypoint("write").build()


class Template(ABC):
    def actions(self):
        return {}

    @abstractmethod
    def edges(self): ...

    def build(self):
        builder = ApplicationBuilder().with_actions(**self.actions())
        return builder.with_transitions(*self.edges()).with_entrypoint("start").build()


class Service:
    def __init__(self):
        self.app = self._build()

    def _build(self):
        return (
            ApplicationBuilder()
            .with_actions(write, review)
            .with_transitions(("write", "review"))
            .with_entrypoint("write")
            .build()
        )

    def right(self, topic):
        return self.app.run(halt_after=["review"], inputs={"topic": topic})

    def wrong(self, topic):
        return self.app.run(
            halt_after=["reviewed"],  # E: unknown-action
            inputs={"subject": topic},  # E: unknown-input
        )


class Replaced:
    def __init__(self):
        self.app = ApplicationBuilder().with_actions(write).with_entrypoint("write").build()

    def switch(self, app):
        self.app = app

    def run(self):
        return self.app.run(halt_after=["other"])


class Agent:
    @action(reads=[], writes=["reply"])
    def answer(self, state: State, question: str) -> State:
        return state.update(reply=question)

    def ask(self):
        app = ApplicationBuilder().with_actions(self.answer).with_entrypoint("answer").build()
        return app.run(halt_after=["answer"], inputs={"question": "why"})
