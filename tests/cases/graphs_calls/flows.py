from typedburr import Action, ApplicationBuilder, Input, Result, State, action


@action(reads=[], writes=["reply"], tags=["talks"])
def ask(state: State, prompt: str, client: object = None, *, __context: object = None) -> State:
    return state.update(reply=prompt)


@action(reads=[], writes=[])
def log(state: State, **details: object) -> State:
    return state


class Score(Action):
    reads = ["reply"]
    writes = ["score"]
    inputs = ["weight"]

    def run(self, state: State, weight: int) -> dict:
        return {"score": weight * len(state["reply"])}

    def update(self, result: dict, state: State) -> State:
        return state.update(**result)


def chat(client: object = None):
    return (
        ApplicationBuilder()
        .with_actions(ask.bind(client=client), score=Score(), rate=Input("stars"), end=Result())
        .with_transitions(("ask", "score"), ("score", "rate"), ("rate", "end"))
        .with_entrypoint("ask")
        .build()
    )


def logging():
    return ApplicationBuilder().with_actions(log).with_entrypoint("log").build()


def run_until(app, name):
    return app.run(halt_after=[name])


APP = chat()
