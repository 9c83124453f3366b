"""Everyday slips in a whole agent, whose graph, actions and service are in different modules."""

import shutil
from pathlib import Path

import pytest

from support.markers import lint

AGENT = Path(__file__).parent / "travel_agent"

# For each rule: the module, the right text, and the slip.
SLIPS = {
    "unmet-requirement": [
        ("graph", " & when(booking__isnot=None)", ""),
        (
            "graph",
            '("search", "respond", when(offer=None)),',
            '("search", "book", when(offer=None)),',
        ),
        ("graph", '"respond", on_error(TimeoutError)', '"book", on_error(TimeoutError)'),
        ("graph", 'reads={"city": "place"}, ', ""),
        (
            "graph",
            '("listen", "understand"),',
            '("listen", "search", when(verdict="open")), ("listen", "understand"),',
        ),
        ("graph", 'Trip(), "listen"', 'Trip(), "search"'),
        (
            "actions",
            'update(verdict="approved" if accepted else "declined")',
            'update(verdict="approved", offer=None)',
            'writes=["verdict"]',
            'writes=["verdict", "offer"]',
        ),
    ],
    "unknown-action": [
        (
            "actions",
            "def rank(",
            "def rank_offers(",
            "    return state\n\n",
            "    return state\nrank = rank_offers\n",
        ),
        ("graph", "search=search", "find=search"),
        ("graph", "@tag:paid", "@tag:payment"),
        ("graph", 'searching, "query"', 'searching, "search"'),
        ("service", 'halt_after=["respond"]', 'halt_after=["reply"]'),
        ("service", 'halt_before=["listen"]', 'halt_before=["wait"]'),
        ("service", 'stream_result(["respond"]', 'stream_result(["response"]'),
        ("service", 'last.name == "approve"', 'last.name == "approval"'),
        ("service", 'event.action == "book"', 'event.action == "booking"'),
    ],
    "unknown-key": [
        ("models", "    attempts: int", "    tries: int"),
        ("models", "    price: float", "    cost: float"),
        ("models", "    best: Offer", "    cheapest: Offer"),
        ("graph", "when(offer=None)", "when(offers=None)"),
        ("graph", "len(offers)", "len(hotels)"),
        ("graph", '{"city": "place"}', '{"place": "city"}'),
        ("actions", '{"charged": offer.price}', '{"paid": offer.price}'),
        ("actions", 'yield {"reply": reply}', 'yield {"text": reply}'),
        ("service", 'state["reply"]', 'state["answer"]'),
        ("service", 'state["traveller"]', 'state["traveler"]'),
    ],
    "unknown-input": [
        ("actions", "text: str", "message: str", "messages=text", "messages=message"),
        ("actions", "accepted: bool", "ok: bool"),
        ("actions", ", stars: int = 3", ""),
        ("actions", ", waits=True", ""),
        ("graph", "steps.book.bind(client=", "steps.book.bind(llm="),
        ("service", '"stars": 4', '"accepted": True'),
    ],
    "missing-input": [
        ("actions", "text: str) -> State[Trip]", "text: str, channel: str) -> State[Trip]"),
        ("actions", "accepted: bool", "accepted: bool, reviewer: str"),
        ("graph", "steps.understand.bind(client=client)", "steps.understand"),
        ("graph", "steps.query.bind(client=client)", "steps.query"),
    ],
    "input-type": [("service", '"stars": 4', '"stars": "four"')],
    "sync-call": [
        ("actions", "def understand", "async def understand"),
        ("actions", "def query", "async def query"),
    ],
    "condition-operator": [("graph", ") & when(booking", ") and when(booking")],
    "state-type": [
        ("models", '"approved", "declined"]', '"accepted", "declined"]'),
        ("graph", "offer.price > 200", "offer.price > '200'"),
        ("graph", "when(intent=Intent.BOOK)", 'when(intent="booking")'),
        ("graph", '{"offer": "best"}', '{"offer": "best", "reply": "attempts"}'),
        ("graph", '{"offer": "best"}', '{"offer": "offers"}'),
    ],
    "shadowed-transition": [
        (
            "graph",
            '("listen", "understand"),',
            '("listen", "understand"), ("understand", "respond"),',
        ),
        (
            "graph",
            '("search", "book"),',
            '("search", "book", expr("offer.price <= 200")), ("search", "respond"),',
        ),
    ],
    "unreachable-action": [("graph", '("query", "rank"),', "")],
    "undeclared-read": [
        ("actions", '["messages", "traveller"]', '["traveller"]'),
        ("actions", 'requires=["booking"], ', ""),
    ],
    "undeclared-write": [("actions", '["offers", "attempts"]', '["offers"]')],
    "state-mutation": [
        (
            "actions",
            "    intent = Intent(",
            '    state["traveller"].wishes.append("")\n    intent = Intent(',
        ),
    ],
}


def test_the_agent_has_no_findings():
    assert lint(AGENT) == []


@pytest.mark.parametrize(
    ("rule", "slip"),
    [
        pytest.param(rule, slip, id=f"{rule}-{number}")
        for rule, slips in SLIPS.items()
        for number, slip in enumerate(slips)
    ],
)
def test_a_slip_is_reported(rule, slip, tmp_path):
    module, *edits = slip
    folder = shutil.copytree(AGENT, tmp_path / "agent")
    path = folder / f"trip_{module}.py"
    text = path.read_text()
    for right, wrong in zip(edits[::2], edits[1::2], strict=True):
        assert text.count(right) == 1
        text = text.replace(right, wrong)
    path.write_text(text)
    assert rule in {each.rule for each in lint(folder)}
