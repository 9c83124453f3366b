import flows
from flows import APP, ask, chat, run_until

from typedburr import ApplicationBuilder

STOP = "ned"


def halts():
    app = chat()
    app.run(halt_after=["ned"])  # E: unknown-action
    app.run(halt_before=("end", "@tag:tlks"))  # E: unknown-action
    app.run(
        halt_after=[
            "end",
            STOP,  # E: unknown-action
        ],
    )
    for _ in app.iterate(halt_before=["scor"]):  # E: unknown-action
        pass
    APP.run(halt_after=["finish"])  # E: unknown-action
    flows.chat().run(halt_after=["finish"])  # E: unknown-action


def halts_in_a_helper():
    app = ApplicationBuilder().with_actions(ask).with_entrypoint("ask").build()
    run_until(app, "finish")  # E: unknown-action


def inputs(text: str):
    app = chat()
    app.step({"promt": text})  # E: unknown-input
    app.step(inputs=dict(star=5))  # E: unknown-input
    app.run(halt_after=["end"], inputs={"prompt": text, "client": None})  # E: unknown-input
    given = {
        "prompt": text,
        "wieght": 2,  # E: unknown-input
    }
    app.run(halt_after=["end"], inputs=given)
    ask.bind(clint=None)  # E: unknown-input


async def asynchronously(text: str):
    app = chat()
    await app.astep(inputs={"promt": text})  # E: unknown-input
    await app.arun(halt_after=["ned"])  # E: unknown-action
    async for _ in app.aiterate(halt_after=["ned"]):  # E: unknown-action
        pass
