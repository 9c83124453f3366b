import trip_actions as steps
from trip_models import Intent, Search, Trip

from typedburr import Application, ApplicationBuilder, GraphBuilder, expr, on_error, subgraph, when
from typedburr.persistence import InMemoryPersister

STORE = InMemoryPersister()


def build(client: steps.Client, user: str) -> Application[Trip]:
    searching = (
        GraphBuilder()
        .with_actions(steps.query.bind(client=client), steps.rank)
        .with_transitions(
            ("query", "query", expr("len(offers) < 3 and attempts < 3")),
            ("query", "rank"),
        )
        .build()
    )
    search = subgraph(
        searching, "query", model=Search, reads={"city": "place"}, writes={"offer": "best"}
    )
    return (
        ApplicationBuilder()
        .with_actions(steps.listen, steps.approve, search=search)
        .with_actions(steps.understand.bind(client=client), steps.respond.bind(client=client))
        .with_actions(steps.book.bind(client=client), steps.cancel.bind(client=client))
        .with_transitions(
            ("listen", "understand"),
            ("understand", "search", when(intent=Intent.BOOK)),
            ("understand", "cancel", when(intent=Intent.CANCEL) & when(booking__isnot=None)),
            ("understand", "respond"),
            ("search", "respond", on_error(TimeoutError)),
            ("search", "respond", when(offer=None)),
            ("search", "approve", expr("offer.price > 200")),
            ("search", "book"),
            ("approve", "book", when(verdict="approved")),
            (["approve", "@tag:paid"], "respond"),
            ("respond", "listen"),
        )
        .with_identifiers(app_id=user)
        .with_state_persister(STORE)
        .initialize_from(STORE, True, Trip(), "listen")
        .build()
    )
