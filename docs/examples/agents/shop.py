"""What the agents in this folder share: their one tool, and the command line."""

import sys
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from typedburr import ApplicationBuilder, Graph
from typedburr.persistence import SQLitePersister

DESCRIPTION = "Say where an order is."
PARAMETERS: dict[str, Any] = {
    "type": "object",
    "properties": {"number": {"type": "integer"}},
    "required": ["number"],
}


def order_status(number: int) -> str:
    """Say where an order is."""
    return f"Order {number} arrives in {number % 5 + 1} days."


def chat(name: str, graph: Callable[[], Graph], empty: BaseModel) -> None:
    """Answer the question on the command line. Each run goes on with the chat in chats.db."""
    with SQLitePersister("chats.db") as persister:
        app = (
            ApplicationBuilder()
            .with_graph(graph())
            .with_identifiers(app_id=name)
            .with_state_persister(persister)
            .initialize_from(persister, True, empty, "listen")
            .build()
        )
        question = " ".join(sys.argv[1:]) or "Where is order 7?"
        _, _, state = app.run(halt_before=["listen"], inputs={"question": question})
    print(f"{state['answer']} ({len(state['messages'])} messages so far)")
