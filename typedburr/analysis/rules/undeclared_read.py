"""``undeclared-read``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding, Survey
from typedburr.analysis.layout import Layout
from typedburr.analysis.rules.base import Rule, subject, texts, where
from typedburr.wording import near_match, undeclared

NAME = "undeclared-read"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    declared = action.declaration
    if declared.readable is None or (action.model_style and declared.writes is None):
        return
    reads, writes = texts(declared.reads), texts(declared.writes)
    for access in action.effects.reads:
        key = access.key
        if key in texts(declared.requires):
            continue
        if key in reads or key.startswith("__") or (action.model_style and key in writes):
            continue
        is_real = key in writes or (action.model is not None and key in action.model.fields)
        role = "state_keys" if action.is_condition else "reads"
        problem = undeclared(subject(action), "reads", key, role, reads) + where(access)
        suggestion = None if is_real else near_match(key, texts(declared.readable))
        yield Finding(NAME, problem, access.site, suggestion, f"add it to {role}", action.name, key)


def on_graph(layout: Layout) -> Iterator[Finding]:
    """A lambda names no model, so only its graph tells a field from a property."""
    model = layout.graph.model
    for edge in layout.graph.edges:
        keys = texts(edge.test.keys)
        for key, site in edge.test.of_data:
            if model is not None and key in model.fields and key not in keys:
                problem = undeclared("The condition", "reads", key, "state_keys", keys)
                finding = Finding(NAME, problem, site, None, "add it to state_keys", key=key)
                yield finding.brought_to(edge.site)


def on_module(found: Survey) -> Iterator[Finding]:
    for condition in found.conditions:
        for finding in on_action(condition):
            yield finding._replace(action=None).brought_to(condition.site)


RULE = Rule(
    NAME,
    summary="An action reads a key that it cannot see.",
    explanation="""\
An action sees the keys in `reads` and `requires`, and those that it has itself set in this step; in
the model style also the fields in `writes`. Any other key raises `UndeclaredReadError`, also
through `.get` and `in`. A read in a helper is reported at the call. The function of a `lmda` sees
only the keys that are listed with it.""",
    reported="""\
@action(reads=["reply"], writes=["turns"])
def count(state: State[Chat]) -> State[Chat]:
    return state.update(turns=len(state["history"]))  # E: undeclared-read
""",
    silent="""\
@action(reads=[], writes=["reply", "turns"])
def count(state: State[Chat]) -> State[Chat]:
    state = state.update(reply="Hello")
    return state.update(turns=len(state["reply"]))
""",
    on_action=on_action,
    on_graph=on_graph,
    on_module=on_module,
)
