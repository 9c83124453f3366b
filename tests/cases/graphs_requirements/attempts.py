"""Paths that the text has, and that no run takes."""

from steps import Job, idle, llm, use

from typedburr import ApplicationBuilder, State, action, expr, streaming_action, when


def after(first):
    builder = ApplicationBuilder().with_state(Job()).with_entrypoint("first")
    return builder.with_actions(first=first).with_transitions(("first", "use"))


@action(reads=[], writes=["plan"])
def preset(state: State[Job], plan: str | None = None) -> State[Job]:
    return state if plan is None else state.update(plan=plan)


@action(reads=[], writes=["plan"])
def raises_at_last(state: State[Job], attempts: int = 3) -> State[Job]:
    plan = None
    for attempt in range(attempts):
        try:
            plan = llm("plan")
            break
        except TimeoutError:
            if attempt == attempts - 1:
                raise
    return state.update(plan=plan)


@action(reads=[], writes=["plan"])
def gives_up(state: State[Job], attempts: int = 3) -> State[Job]:
    plan = None
    for _ in range(attempts):
        try:
            plan = llm("plan")
            break
        except TimeoutError:
            pass
    return state.update(plan=plan)


@streaming_action(reads=[], writes=["plan"])
def keeps_the_last_chunk(state: State[Job]):
    last = None
    for chunk in llm("plan"):
        last = chunk
        yield {"chunk": chunk}, None
    yield {}, state.update(plan=last)


after(preset.bind(plan="tea")).with_actions(use).build()
after(preset.bind(plan=llm("plan"))).with_actions(use).build()
after(preset.bind(plan=None)).with_actions(use).build()  # E: unmet-requirement
after(preset).with_actions(use).build()  # E: unmet-requirement
after(raises_at_last).with_actions(use).build()
after(gives_up).with_actions(use).build()  # E: unmet-requirement
after(keeps_the_last_chunk).with_actions(use).build()


@action(reads=[], writes=["plan", "tries"])
def revise(state: State) -> State:
    return state.update(plan=llm("plan")).increment(tries=1)


def a_counter_below_a_limit_in_the_state():
    builder = ApplicationBuilder().with_state(plan=None, tries=0, limit=3).with_entrypoint("route")
    builder.with_actions(revise, use, route=idle)
    builder.with_transitions(("route", "revise", expr("tries < limit")), ("route", "use"))
    builder.with_transitions(("revise", "route")).build()


LIMIT = 3


@action(reads=["tries"], writes=["route"])
def by_the_count(state: State[Job]) -> State[Job]:
    return state.update(route="use" if state["tries"] >= LIMIT else "revise")


@action(reads=["tries"], writes=["route"])
def by_a_model(state: State[Job]) -> State[Job]:
    return state.update(route=llm(state["tries"]))


def routed(router):
    builder = ApplicationBuilder().with_state(Job()).with_actions(revise, router=router)
    builder.with_transitions(("router", "use", when(route="use")), ("router", "revise"))
    return builder.with_transitions(("revise", "router")).with_entrypoint("router")


routed(by_the_count).with_actions(use).build()
routed(by_a_model).with_actions(use).build()  # E: unmet-requirement


@action(reads=["history"], writes=["plan"])
def first_if_any(state: State[Job]) -> State[Job]:
    return state.update(plan=next((each for each in state["history"] if each), None))


after(first_if_any).with_actions(use).build()  # E: unmet-requirement


def refuse_none(plan):
    if plan is None:
        raise ValueError("no plan")


@action(reads=[], writes=["plan"])
def checked_by_a_helper(state: State[Job], idea: str) -> State[Job]:
    plan = llm(idea) if idea else None
    refuse_none(plan)
    return state.update(plan=plan)


@action(reads=["tries"], writes=["plan", "tries"])
def at_the_third_try(state: State) -> State:
    state = state.increment(tries=1)
    return state.update(plan="tea") if state["tries"] >= 3 else state


def a_count_that_the_action_and_its_edge_both_test():
    builder = ApplicationBuilder().with_state(plan=None, tries=0).with_entrypoint("first")
    builder.with_actions(use, first=at_the_third_try)
    builder.with_transitions(("first", "first", when(tries__lt=3)), ("first", "use")).build()


after(checked_by_a_helper).with_actions(use).build()
