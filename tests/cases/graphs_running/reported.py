from flows import *

from typedburr.events import StepFinished

HI = {"text": "hi"}


def missing(text):
    straight().step()  # E: missing-input
    straight().run(inputs={"text": text})  # E: missing-input
    rejoining().run(halt_after=["send"], inputs=HI)  # E: missing-input
    straight().run(halt_after=[send], inputs=HI)  # E: missing-input
    asking().stream_result(["end"], inputs=HI)  # E: missing-input
    stored().run(inputs={"tone": "dry"})  # E: missing-input
    for event in straight().events(inputs=HI):  # E: missing-input
        print(event)


def missing_in_a_loop():
    app = straight()
    while input():
        app.run(halt_after=["think"])  # E: missing-input


def missing_later():
    app = straight()
    app.run(halt_before=["send"], inputs=HI)
    app.run(inputs={"copies": [1]})  # E: missing-input


def misfits(app=None):
    branching().run(inputs={"text": 3})  # E: input-type
    branching().run(inputs={"text": "", "tone": "wram"})  # E: input-type
    branching().run(inputs={"text": "", "depth": None})  # E: input-type
    branching().run(inputs={"text": "", "limit": "none"})  # E: input-type
    branching().run(inputs={"text": "", "to": "Paris"})  # E: input-type
    branching().run(inputs={"text": "", "copies": ["two"]})  # E: input-type
    branching().run(inputs=dict(text=["hi"]))  # E: input-type


def waiting(request):
    app = reviewed()
    app.run(inputs={"text": "", "approved": True})  # E: unknown-input
    app.answer(request.id, {"aproved": True})  # E: unknown-input
    app.answer(request.id, {"approved": True, "text": ""})  # E: unknown-input
    app.answer(request.id, {"note": "fine"})  # E: missing-input
    app.answer(request.id, values={"approved": "perhaps"})  # E: input-type


async def sync_calls():
    fetching().run(halt_after=["listen"], inputs=HI)  # E: sync-call
    fetching().step(HI)  # E: sync-call
    fetching(Fetch()).stream_result(["think"], inputs=HI)  # E: sync-call
    list(fetching().events(inputs=HI))  # E: sync-call
    async for event in fetching().aevents(halt_after=["thnik"]):  # E: unknown-action
        print(event)


async def what_is_returned():
    last, result, _ = await straight().arun(halt_after=["think"], inputs=HI)
    print(result["thougts"])  # E: unknown-key
    print(result["text"])  # E: unknown-key
    print(last.name in ("think", "sned"))  # E: unknown-action
    match last.name:
        case "thinks":  # E: unknown-action
            pass
    for step, result, _ in branching().iterate(inputs=HI):
        if step.name != "lsiten":  # E: unknown-action
            print(result["snet"])  # E: unknown-key
    print(branching().get_next_action().name == "lisen")  # E: unknown-action


def states_and_events():
    app = branching()
    _, _, state = app.run(inputs=HI)
    print(state["txet"], app.state["text"])  # E: unknown-key
    for event in app.events():
        match event:
            case StepFinished(action="thinks"):  # E: unknown-action
                print(event.result["thouhgts"])  # E: unknown-key


def after_looking_at_it():
    app = branching()
    app.visualize("graph.svg")
    print(app.uid)
    app.run()  # E: missing-input
