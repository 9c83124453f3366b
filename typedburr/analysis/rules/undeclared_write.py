"""``undeclared-write``."""

from collections.abc import Iterator

from typedburr.analysis.facts import ActionFacts, Finding
from typedburr.analysis.layout import Layout
from typedburr.analysis.presence import Presence
from typedburr.analysis.rules.base import Rule, subject, texts, where
from typedburr.wording import near_match, undeclared

NAME = "undeclared-write"


def on_action(action: ActionFacts) -> Iterator[Finding]:
    if action.declaration.writes is None:
        return
    reads, writes = texts(action.declaration.readable), texts(action.declaration.writes)
    fields = action.model.fields if action.model else {}
    for access in action.effects.writes:
        key, carried_over = access.key, access.verb == "returns"
        # A State that is not the action's own may just repeat what the action read.
        if key in writes or (
            carried_over and (key in reads or action.declaration.readable is None)
        ):
            continue
        verb = "writes" if carried_over else access.verb
        problem = undeclared(subject(action), verb, key, "writes", writes) + where(access)
        suggestion = None if key in reads or key in fields else near_match(key, writes)
        remedy = "add it to writes"
        yield Finding(
            NAME, problem, access.site, suggestion, remedy, action.name, key, inferred=carried_over
        )
    if action.effects.wipes:
        yield from _wiped(action, _evident_keys(action))


def _evident_keys(action: ActionFacts) -> list[str]:
    """Those that the action's own source shows the state to have."""
    fields = action.model.fields if action.model else {}
    defaults = [name for name, field in fields.items() if field.has_default]
    return [*defaults, *texts(action.declaration.readable)]


def on_graph(layout: Layout) -> Iterator[Finding]:
    """What ``wipe(keep=...)`` removes of the first keys, and of those that are written by then."""
    actions = {node.name.text: node.action for node in layout.graph.nodes if node.action}
    wipers = {name: action for name, action in actions.items() if action.effects.wipes}
    if wipers:
        presence = Presence(layout)
        for name, action in wipers.items():
            reported = set(_evident_keys(action))  # in the action's own module
            yield from _wiped(action, [k for k in presence.on_some_way(name) if k not in reported])


def _wiped(action: ActionFacts, present: list[str]) -> Iterator[Finding]:
    writes = texts(action.declaration.writes)
    for kept, access in action.effects.wipes if action.declaration.writes is not None else ():
        for key in dict.fromkeys(present):
            if key not in kept and key not in writes and not key.startswith("__"):
                problem = undeclared(subject(action), "deletes", key, "writes", writes)
                remedy = "add it to writes, or keep it"
                yield Finding(
                    NAME,
                    problem + where(access),
                    access.site,
                    None,
                    remedy,
                    action.name,
                    key,
                    inferred=True,
                    about=action,
                )


RULE = Rule(
    NAME,
    summary="An action changes or deletes a key outside `writes`.",
    explanation="""\
Setting, appending, extending, incrementing and deleting all need the key in `writes`; in the model
style so does an edit in place. Only the State that the action returns counts. `**` of a
`TypedDict` or of a `model_dump()` writes each of its keys. `wipe(keep=...)` is reported for each
key that `reads`, the model, the initial state or an earlier action shows it to remove.""",
    reported="""\
@action(reads=[], writes=["reply"])
def answer(state: State[Chat]) -> State[Chat]:
    return state.update(reply="Hello").increment(turns=1)  # E: undeclared-write
""",
    silent="""\
@action(reads=[], writes=["history"])
def remember(state: State[Chat], text: str) -> State[Chat]:
    print(state.update(reply="only a preview"))
    return state.append(history=text)
""",
    on_action=on_action,
    on_graph=on_graph,
)
