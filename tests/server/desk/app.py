from models import Ticket
from steps import listen, send, write

from typedburr import ApplicationBuilder, expr, when

app = (
    ApplicationBuilder()
    .with_state(Ticket(draft=None))
    .with_actions(listen, write, deliver=send)
    .with_transitions(
        ("listen", "write"),
        ("write", "write", expr("len(draft) < 9 and rounds < 3")),
        ("write", "deliver", when(draft__isnot=None)),
    )
    .with_entrypoint("listen")
    .build()
)

if __name__ == "__main__":
    last, _, state = app.run(halt_after=["write", "deliver"], inputs={"text": "Why?"})
    print(last.name == "write", state["draft"], app.state.data.draft)
