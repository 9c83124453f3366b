"""Requests and answers without a persister."""

import copy
import datetime
import pickle
import time
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from support.recording import Recorder
from typedburr import ApplicationBuilder, ApplicationContext, Retry, State, action, on_error, when
from typedburr.errors import InputError, RequestError, RequirementError
from typedburr.events import StepFinished, Waiting
from typedburr.testing import run_action
from waiting import claims
from waiting.claims import Claim, drive, in_memory

LOOPS = ["run", "iterate", "stream_result", "stream_iterate", "events"]
STYLES = {
    "function": claims.review,
    "model": claims.model_review,
    "stream": claims.streamed_review,
    "two parts": claims.TwoParts(),
    "one part": claims.OnePart(),
    "async": claims.async_review,
}
WAYS = [
    (style, prefix + method)
    for style in STYLES
    for method in LOOPS
    for prefix in (["a"] if style == "async" else ["", "a"])
]


def waiting(*arguments, **options):
    app = in_memory(*arguments, **options)
    app.run()
    (request,) = app.requests
    return app, request


@pytest.mark.parametrize("entrypoint", ["read", "review"])
@pytest.mark.parametrize(("style", "method"), WAYS)
def test_a_call_stops_before_the_action_until_it_is_answered(style, method, entrypoint):
    app = in_memory(STYLES[style], entrypoint=entrypoint)
    drive(app, method)
    (request,), number = app.requests, app.sequence_id
    drive(app, method)
    assert (app.requests, app.sequence_id, app.state["verdicts"]) == ([request], number, [])
    app.answer(request.id, {"approved": "true"})
    assert app.requests == []
    drive(app, method)
    assert (app.state["verdicts"], app.state["paid"]) == ([True], 480)


def test_run_returns_as_at_halt_before_and_no_hook_hears_of_the_action():
    recorder = Recorder()
    app = claims.graph().with_state(Claim()).with_entrypoint("read").with_hooks(recorder).build()
    upcoming, result, _ = app.run(max_steps=1)
    assert (upcoming.name, result) == ("review", None)
    assert [call["action"].name for call in recorder.of("pre_run_step")] == ["read"]


@pytest.mark.parametrize("method", ["step", "astep"])
def test_step_raises_and_uses_up_no_number(method):
    app = in_memory(entrypoint="review")
    with pytest.raises(InputError, match=r'"review" waits.*app\.answer'):
        drive(app, method)
    assert (len(app.requests), app.sequence_id) == (1, None)


@pytest.mark.parametrize("halt", [{"halt_after": ["read"]}, {"halt_before": ["review"]}])
def test_the_request_is_open_as_soon_as_the_action_is_next(halt):
    app = in_memory()
    app.run(**halt)
    assert [request.action for request in app.requests] == ["review"]


def test_a_request_shows_what_the_action_reads():
    before = datetime.datetime.now(datetime.UTC)
    _, request = waiting()
    assert (request.action, request.path, request.state) == ("review", (), {"amount": 480})
    assert request.state.data.amount == 480
    assert before <= request.since <= datetime.datetime.now(datetime.UTC)
    assert len(request.id) == 32 and request.id != waiting()[1].id
    assert "480" not in repr(request).replace(request.id, "").partition("since")[0]


def test_an_answer_is_never_taken_from_inputs():
    with pytest.raises(InputError, match="from an answer"):
        in_memory().run(inputs={"approved": True})

    @action(reads=[], writes=[])
    def greedy(state, **inputs):
        return state

    app = in_memory(claims.review, ("greedy", "read"), entrypoint="greedy", greedy=greedy)
    app.run(inputs={"approved": True})
    app.answer(app.requests[0].id, {"approved": False})
    assert app.run(inputs={"approved": True})[2]["verdicts"] == [False]


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"approved": "perhaps"}, "valid boolean"),
        ({}, 'needs "approved"'),
        ({"aproved": True}, 'did you mean "approved"'),
        ({"approved": True, "__context": 1}, "takes no"),
        (True, "not a mapping"),
    ],
)
def test_a_bad_answer_leaves_the_request_open(values, complaint):
    app, request = waiting()
    with pytest.raises(InputError, match=complaint) as refusal:
        app.answer(request.id, values)
    assert "perhaps" not in str(refusal.value) and app.requests == [request]


def test_one_delivery_counts():
    app, request = waiting()
    app.answer(request.id, {"approved": False})
    for request_id in request.id, "made up", None:
        with pytest.raises(RequestError):
            app.answer(request_id, {"approved": True})
    app.run()
    with pytest.raises(RequestError):
        app.answer(request.id, {"approved": True})
    assert app.state["verdicts"] == [False]


def test_each_visit_asks_anew():
    app, first = waiting(claims.review, ("review", "review", when(ok=False)))
    app.answer(first.id, {"approved": False})
    app.run()
    assert app.state["verdicts"] == [False] and app.requests[0].id != first.id


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda app: app.update_state(app.state.update(amount=9000)),
        lambda app: [app.update_state(app.state.update(amount=n)) for n in (9000, 480)],
        lambda app: app.update_state(State(app.state.get_all())),
        lambda app: app.reset_to_entrypoint(),
    ],
)
def test_a_change_to_what_was_shown_withdraws_the_request_and_its_answer(change, is_answered):
    app, request = waiting()
    if is_answered:
        app.answer(request.id, {"approved": True})
    change(app)
    with pytest.raises(RequestError):
        app.answer(request.id, {"approved": True})
    app.run()
    (again,) = app.requests
    assert again.id != request.id and again.state["amount"] == app.state["amount"]
    assert app.state["paid"] == 0


def test_a_change_to_another_key_keeps_both():
    app, request = waiting()
    app.update_state(app.state.update(note="urgent", amount=480))
    app.answer(request.id, {"approved": True})
    app.update_state(app.state.update(note="very urgent"))
    assert app.run()[2]["paid"] == 480


def test_an_answer_lasts_through_failures_and_each_attempt_gets_it_whole():
    seen = []

    @action(reads=[], writes=[], waits=True, retry=Retry(attempts=2, backoff=0))
    def flaky(state, names: list[str], *, __context):
        seen.append((names.pop(), __context.step_key))
        if len(seen) < 3:
            raise OSError
        return state

    app, request = waiting(flaky)
    names = ["a"]
    app.answer(request.id, {"names": names})
    names.append("later")
    with pytest.raises(OSError):
        app.run()
    app.run()
    assert seen == [("a", seen[0][1])] * 3


@action(reads=[], writes=["note"])
def give_up(state, *, __context: ApplicationContext):
    return state.update(note=type(__context.error).__name__)


def test_a_timeout_fails_the_step_and_an_error_edge_can_route_it():
    late = claims.review.with_name("review").with_timeout(0.02)
    app, request = waiting(late, ("review", "give_up", on_error(TimeoutError)), give_up=give_up)
    assert request.expires == request.since + datetime.timedelta(seconds=0.02)
    time.sleep(0.03)
    assert app.run()[2]["note"] == "TimeoutError"
    with pytest.raises(RequestError):
        app.answer(request.id, {"approved": True})


def test_without_an_error_edge_a_late_answer_still_counts():
    app, request = waiting(claims.TwoParts().with_timeout(0.02))
    time.sleep(0.03)
    with pytest.raises(TimeoutError, match='"review" had no answer'):
        app.run()
    app.answer(request.id, {"approved": True})
    assert app.run()[2]["paid"] == 480


def test_nobody_is_asked_if_a_requirement_is_unmet():
    act = action(reads=[], writes=[], requires=["plan"], waits=True)(lambda state: state)
    app = ApplicationBuilder().with_actions(act=act).with_entrypoint("act").build()
    with pytest.raises(RequirementError):
        app.run()
    assert app.requests == []


class Edit(BaseModel):
    line: int


def test_the_schema_describes_the_answer_and_values_arrive_converted():
    @action(reads=[], writes=[], waits=True)
    def decide(
        state,
        client: object,
        verdict: Literal["yes", "no"],
        edits: list[Edit],
        due: datetime.date,
        grade: Annotated[int, Field(le=5)] = 3,
        anything=None,
        *,
        __context,
    ):
        return {"got": (client, verdict, edits, due, grade)}, state

    app, request = waiting(decide.bind(client="bound"))
    good = {"verdict": "yes", "edits": [{"line": 1}], "due": "2030-01-31"}
    jsonschema.validate(good, request.schema)
    for bad in {"verdict": "maybe"}, {"edits": [{}]}, {"grade": 6}, {"client": 1}:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(good | bad, request.schema)
        with pytest.raises(InputError):
            app.answer(request.id, good | bad)
    assert request.schema["required"] == ["verdict", "edits", "due"]
    app.answer(request.id, good)
    due = datetime.date(2030, 1, 31)
    assert app.step()[1]["got"] == ("bound", "yes", [Edit(line=1)], due, 3)


def test_an_answer_to_kwargs_is_validated_by_their_annotation():
    @action(reads=[], writes=[], waits=True)
    def tick(state, **boxes: bool):
        return boxes, state

    (app := in_memory(tick)).run()
    with pytest.raises(InputError, match="terms"):
        app.answer(app.requests[0].id, {"terms": "perhaps"})
    app.answer(app.requests[0].id, {"terms": "false"})
    assert app.step()[1] == {"terms": False}


def test_a_request_can_be_answered_as_its_event_arrives():
    app = in_memory()
    events = []
    for event in app.events():
        events.append(type(event))
        if isinstance(event, Waiting):
            assert (event.action, event.sequence_id, event.path) == ("review", 1, ())
            app.answer(event.request.id, {"approved": True})
    assert events[-2:] == [StepFinished, Waiting]
    assert app.run()[2]["paid"] == 480


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda app: pickle.loads(pickle.dumps(app))])
def test_a_copy_keeps_the_request(duplicate):
    app, request = waiting()
    twin = duplicate(app)
    twin.answer(request.id, {"approved": True})
    assert (twin.run()[2]["paid"], app.requests) == (480, [request])


def test_run_action_takes_its_inputs_as_the_answer():
    assert run_action(claims.review, Claim(), {"approved": "no"}).state["verdicts"] == [False]
