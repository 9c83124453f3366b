from keys import DOCS, QUERY


def context(state):
    return "\n".join(state[DOCS])


def prompt(state, *, with_context=True):
    return (context(state) if with_context else "") + state[QUERY]


def fetch(state, key, default=None):
    return state.get(key, default)


def record(state, **values):
    return state.update(**values)


def audited(state):
    return state.append(audit="step")


def parsed(text):
    return {"answer": text, "confidence": 1.0}


def add_turn(history, text):
    history.append(text)
    return history


def with_turn(history, text):
    return [*history, text]


def refuse(reason):
    raise ValueError(reason)


class Renderer:
    def __init__(self, state):
        self.state = state

    @staticmethod
    def title(state):
        return state["title"]

    def body(self, state):
        return state["body"]
