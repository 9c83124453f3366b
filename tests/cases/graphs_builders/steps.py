from typedburr import State, action


@action(reads=[], writes=["draft"], tags=["author"])
def write(state: State, topic: str = "") -> State:
    return state.update(draft=topic)


@action(reads=["draft"], writes=["verdict"], tags=["critic"])
def review(state: State, strict: bool = False) -> State:
    return state.update(verdict=bool(state["draft"]))


@action(reads=[], writes=[])
def publish(state: State) -> State:
    return state
