"""A support bot that answers from its help pages, and hands over to a person when it cannot."""

from typing import Literal

from pydantic import BaseModel, Field

from typedburr import Application, ApplicationBuilder, State, action, default, when

HELP_PAGES = {
    "refund": "Refunds reach your account within five working days.",
    "password": "Choose 'Forgot password' on the sign-in page to get a reset link.",
}


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Support(BaseModel):
    history: list[Message] = []
    topic: str | None = None
    reply: str = ""
    handovers: int = Field(default=0, ge=0)


@action(reads=[], writes=["history"])
def listen(state: State[Support], question: str) -> State[Support]:
    return state.append(history=Message(role="user", content=question))


@action(reads=["history"], writes=["topic"])
def classify(state: State[Support], pages: dict[str, str]) -> State[Support]:
    """A real bot would ask a language model here, through a client given to .bind()."""
    question = state["history"][-1].content.lower()
    topic = next((topic for topic in pages if topic in question), None)
    return state.update(topic=topic)


@action(reads=[], writes=["reply"], requires=["topic"])
def answer(state: State[Support], pages: dict[str, str]) -> State[Support]:
    return state.update(reply=pages[state["topic"]])


@action(reads=["handovers"], writes=["reply", "handovers"])
def hand_over(state: State[Support]) -> State[Support]:
    ticket = state["handovers"] + 1
    return state.update(reply=f"A colleague will write to you (ticket {ticket}).", handovers=ticket)


@action.pydantic(reads=["reply"], writes=["history"])
def remember(state: Support) -> Support:
    state.history.append(Message(role="assistant", content=state.reply))
    return state


def build() -> Application[Support]:
    return (
        ApplicationBuilder()
        .with_state(Support())
        .with_actions(listen, hand_over, remember)
        .with_actions(classify.bind(pages=HELP_PAGES), answer.bind(pages=HELP_PAGES))
        .with_transitions(
            ("listen", "classify"),
            ("classify", "hand_over", when(topic=None)),
            ("classify", "answer", default),
            (["answer", "hand_over"], "remember"),
            ("remember", "listen"),
        )
        .with_entrypoint("listen")
        .build()
    )


if __name__ == "__main__":
    app = build()
    for question in ("When do I get my refund?", "Do you ship to the Moon?"):
        app.run(halt_after=["remember"], inputs={"question": question})
    for message in app.state.data.history:
        print(f"{message.role:>9}: {message.content}")
