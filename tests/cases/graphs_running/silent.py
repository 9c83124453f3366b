import pytest
from flows import *

from typedburr.errors import InputError

HI = {"text": "hi"}


def not_sure_to_be_reached(text, more, halt):
    branching().run(inputs=HI)
    recovering().run(inputs=HI)
    reviewed().run(inputs=HI)
    straight().step(HI)
    straight().run(halt_before=["send"], inputs=HI)
    straight().run(halt_after=[think], inputs=HI)
    straight().run(halt_after=[halt], inputs=HI)
    straight().run(inputs=HI, max_steps=2)
    straight().run(inputs={"text": text, **more})
    stored().run()
    next(straight().iterate(inputs=HI))
    for step, _, _ in straight().iterate(inputs=HI):
        if step.name == "think":
            break


def bound(options):
    chain(("think", "send"), send=send.bind(to=Address(town=""))).run(inputs=HI)
    chain(("think", "send"), send=send.bind(**options)).run(inputs=HI)


def going_on():
    app = straight()
    app.step(HI)
    app.step()
    app.run(inputs={"to": {"town": "Paris"}})


def another_branch_goes_first(turns):
    app = branching()
    for turn in turns:
        if turn:
            app.step()
        else:
            app.step(HI)


def moved_by_unknown_code(prepare):
    app = branching()
    prepare(app)
    app.run()


def expected():
    with pytest.raises(InputError):
        straight().run()
    with pytest.raises(InputError):
        branching().run(inputs={"text": 3})


def fits(text):
    branching().run(inputs={"text": text, "tone": "dry", "depth": "3", "limit": None})
    branching().run(inputs={"text": "", "limit": 3, "copies": None})
    branching().run(inputs={"text": "", "copies": [1, "2", len(text)], "to": {"town": text}})


async def waiting(request, values):
    app = reviewed()
    app.answer(request.id, {"approved": "yes"})
    app.answer(request.id, values)
    await app.aanswer(request.id, {"approved": True, "note": ""})


async def async_calls(other):
    await fetching().arun(inputs=HI)
    await fetching(Fetch()).astep({"text": "", "url": ""})
    fetching(other).run(inputs=HI)
    print(fetching().get_next_action(), fetching().state)


def what_is_returned(halt):
    last, result, _ = branching().run(halt_after=["think"], inputs=HI)
    print(result["thoughts"], result.get("other"), last.name == "send")
    _, result, _ = branching().run(halt_after=[halt], inputs=HI)
    print(result["thoughts"], result["sent"])
    if "cost" in result:
        print(result["cost"])
    _, result, _ = asking().run(inputs={"text": "", "age": 3})
    print(result["age"])
    result["mine"] = 1
    print(result["mine"])


def states_and_events():
    app = branching()
    _, _, state = app.run(inputs=HI)
    print(state["text"], state.get("other"), state.update(mine=1)["mine"], state["__PRIOR_STEP"])
    if "legacy" in app.state:
        print(app.state["legacy"])
    for event in app.events():
        if event.action == "send":
            print(event.result["sent"])


def arguments_that_change_later():
    inputs = {"text": ""}
    branching().run(inputs=inputs)
    inputs["other"] = 1


def after_asking_where_it_is():
    app = branching()
    if app.get_next_action().name != "listen":
        app.step()


def stand_ins_and_stored_keys():
    send.bind(to="a stand-in")
    print(stored().state["from_an_earlier_version"])
