"""Class-based actions."""

from dataclasses import dataclass, field

from bases import Audited, Prompted

from typedburr import Action, SingleStepAction, State


class Ask(Prompted):
    reads = ["query"]

    def template(self) -> str:
        return "Answer {}"


class AskTwice(Ask):
    def run(self, state: State) -> dict:
        first = super().run(state)
        return {"answer": first["answer"] + state["hint"]}  # E: undeclared-read


class Forgetful(Prompted):  # E: undeclared-read
    def template(self) -> str:
        return "{}"


class Search(Audited, SingleStepAction):
    @property
    def reads(self) -> list[str]:
        return ["query"]

    @property
    def writes(self) -> list[str]:
        return ["docs", "hits"]  # E: missing-write

    def _filters(self, state: State) -> dict:
        return state.get("filters", {})

    def run_and_update(self, state: State, **inputs) -> tuple[dict, State]:
        result = {"docs": [state["query"], self._filters(state)]}  # E: undeclared-read
        return result, self.audit(state.update(**result))  # E: undeclared-write


class Count(Action):
    @property
    def reads(self):
        return ["docs"]

    @property
    def writes(self):
        return ["count"]

    def run(self, state):
        return {"count": len(state["docs"]), "note": "for the caller"}

    def update(self, result, state):
        return state.update(count=result["count"])


class CountWords(Count):
    @property
    def reads(self):
        return super().reads + ["stop_words"]

    def run(self, state):
        print(state["stop_words"], state["language"])  # E: undeclared-read
        return super().run(state)

    def update(self, result, state):
        return state.update(**result)  # E: undeclared-write


class Copy(Action):
    def __init__(self, source: str = "a", target: str = "b"):
        super().__init__()
        self.source, self.target = source, target

    @property
    def reads(self):
        return [self.source]

    @property
    def writes(self):
        return [self.target]

    def run(self, state):
        return {self.target: state[self.source] + state["suffix"]}

    def update(self, result, state):
        return state.update(**result)


class Fixed(SingleStepAction):
    OUTPUT = "summary"

    def __init__(self):
        super().__init__()
        self._reads = ["text"]

    @property
    def reads(self):
        return self._reads

    @property
    def writes(self):
        return [self.OUTPUT]

    def run_and_update(self, state):
        return {}, state.update(**{self.OUTPUT: state["title"]})  # E: undeclared-read


class Extensible(SingleStepAction):
    writes = []

    def __init__(self, extra=()):
        super().__init__()
        self.reads = ["text"]
        self.reads.extend(extra)

    def run_and_update(self, state):
        return {"title": state["title"]}, state


@dataclass
class Configured(SingleStepAction):
    reads: list[str] = field(default_factory=list)
    key: str = "text"
    writes = []

    def run_and_update(self, state):
        return {"value": state[self.key]}, state


class KeepsTheState(SingleStepAction):
    reads = []
    writes = ["done"]

    def run_and_update(self, state):
        self.state = state
        self._finish()
        return {}, self.state

    def _finish(self):
        self.state = self.state.update(done=True)


class KeepsTheResult(Action):
    reads = []
    writes = ["done", "cost"]

    def __init__(self):
        super().__init__()
        self.totals = {"done": True}

    def run(self, state):
        totals = self.totals
        totals["cost"] = 1
        return {}

    def update(self, result, state):
        return state.update(**self.totals)


class Fetch(Action):
    reads = ["url"]
    writes = ["page"]

    async def run(self, state, client):
        if not state["url"]:
            return {"error": "no address"}
        return {"page": await client.get(state["url"], state["token"])}  # E: undeclared-read

    def update(self, result, state):
        if "error" in result:
            return state
        state.update(**result)  # E: discarded-update
        return state.update(**result)


class NotAnAction:
    reads = []
    writes = []

    def run(self, state):
        return state["anything"]
