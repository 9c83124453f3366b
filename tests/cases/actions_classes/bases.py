from abc import abstractmethod

from typedburr import Action, State


class Prompted(Action):
    """Abstract: the subclasses say what they read."""

    reads = []
    writes = ["answer"]

    @abstractmethod
    def template(self) -> str: ...

    def run(self, state: State) -> dict:
        return {"answer": self.template().format(state["query"])}

    def update(self, result: dict, state: State) -> State:
        return state.update(**result)


class Audited:
    def audit(self, state: State) -> State:
        return state.append(audit=type(self).__name__)
