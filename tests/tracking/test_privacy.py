"""What must not reach the disk, or other users."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import AnyUrl, BaseModel, Field, SecretBytes, SecretStr

from tracking.kit import all_bytes, command, entries, page_of, resumed, runs, take, tracked
from typedburr import GraphBuilder, action, subgraph
from typedburr.masking import Mask
from typedburr.persistence import InMemoryPersister
from typedburr.tracing import trace
from typedburr.tracking import LocalTrackingClient

SECRET = "correct-horse-battery"


class Account(BaseModel):
    user: str
    pin: SecretStr


@dataclass
class Client:
    host: str
    api_key: str


@action(reads=[], writes=[])
def anything(state, **inputs):
    return state


def assert_no_trace(tracker):
    assert "placeholder" in page_of(tracker).read_text("utf-8")
    assert SECRET.encode() not in all_bytes(tracker)


def test_secret_values_are_masked_wherever_they_are(tracker):
    def secrets():
        return [SecretStr(SECRET), {"a": (Account(user="ann", pin=SECRET), SecretBytes(b"x"))}]

    @action(reads=[], writes=["written", "log"])
    def spill(state, given, *, __tracer):
        with __tracer("span") as span:
            span.log_attributes(logged=secrets())
        return {"returned": secrets()}, state.update(written=secrets()).append(log=secrets())

    take(tracked(tracker, spill, initial=secrets()), 2, given=secrets())
    assert_no_trace(tracker)
    assert all_bytes(tracker).count(b'"ann"') >= 5


CREDENTIALS = """api_key apiKey APIKEY OPENAI_API_KEY openai_key x-api-key password db_password
passwd token access_token authToken hf_token secret client_secret aws_secret_access_key private_key
Authorization credentials auth cookie dsn connection_string database_url""".split()
HARMLESS = """prompt max_tokens tokens token_limit key keywords author partition_key secretary
monkey""".split()


def test_inputs_are_masked_by_their_names(tracker):
    inputs = dict.fromkeys(CREDENTIALS, SECRET) | dict.fromkeys(HARMLESS, "plain")
    tracked(tracker, anything).step(inputs=inputs)
    recorded = entries(tracker)[-1]["inputs"]
    assert [name for name, value in recorded.items() if value == "plain"] == HARMLESS
    assert_no_trace(tracker)


@pytest.mark.parametrize(
    "value", [{"headers": [{"Authorization": SECRET}]}, Client("here", SECRET)]
)
def test_a_credential_inside_an_input_is_masked(tracker, value):
    tracked(tracker, anything).step(inputs={"settings": value})
    assert_no_trace(tracker)


@pytest.mark.parametrize("wrap", [str, SecretStr])
def test_a_masked_input_is_not_let_out_by_a_result_a_span_or_an_error(tracker, wrap):
    @trace()
    def ask(text):
        return text

    @action(reads=["count"], writes=["count"])
    def leak(state, api_key):
        text = ask(f"Bearer {SECRET}")
        if state["count"]:
            raise PermissionError(text)
        return {"sent": [text]}, state.update(count=1)

    with pytest.raises(PermissionError):
        tracked(tracker, leak).run(inputs={"api_key": wrap(SECRET)})
    assert entries(tracker)[-1]["error"]["message"] == "Bearer <masked>"
    assert_no_trace(tracker)


@pytest.mark.parametrize(
    ("state", "inputs"),
    [
        ({"held": SecretStr(SECRET)}, {}),
        ({"held": Account(user="ann", pin=SECRET)}, {}),
        ({"held": None}, {"account": Account(user="ann", pin=SECRET)}),
        ({"held": None}, {"credentials": {"user": "ann", "pin": SECRET}}),
    ],
)
def test_nor_is_a_secret_that_the_step_reads_or_finds_inside_an_input(tracker, state, inputs):
    @action(reads=["held"], writes=[])
    def leak(state, **inputs):
        return {"said": trace()(lambda text: text)(f"The pin is {SECRET}")}, state

    tracked(tracker, leak, **state).step(inputs=inputs)
    assert entries(tracker)[-1]["result"] == {"said": "The pin is <masked>"}
    assert_no_trace(tracker)


@pytest.mark.parametrize(
    "text",
    [
        "401 for url: https://example.com/v1?q=cats&key={}&page=2",
        "GET /search?access_token={}",
        "cannot reach postgres://ann:{}@db/shop",
        "headers={{'X-Api-Key': '{}', 'Accept': 'text/html'}}",
        '{{"url": "https://example.com/?api_key={}"}}',
        "Authorization: Bearer {}",
        'KeyError: "key", with max_tokens=5 at http://example.com:80/a@b?sort_key=name',
    ],
)
def test_credentials_that_an_error_quotes_are_masked(tracker, text):
    @action(reads=[], writes=[])
    def call(state):
        raise OSError(text.format(SECRET))

    with pytest.raises(OSError):
        tracked(tracker, call).step()
    assert entries(tracker)[-1]["error"]["message"] == text.format("<masked>")
    assert SECRET.encode() not in all_bytes(tracker)


def test_a_vaults_client_is_not_asked_for_a_secret(tracker):
    class Vault:
        def get_secret_value(self, name):
            return SECRET

    tracked(tracker, anything).step(inputs={"vault": Vault()})
    assert entries(tracker)[-1]["inputs"]["vault"]["value"] == "Vault"


def test_a_measurement_is_no_credential(tracker):
    tracked(tracker, anything).step(inputs={"time_to_first_token": 0.25})
    assert entries(tracker)[-1]["inputs"] == {"time_to_first_token": 0.25}


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_files_and_pages_are_private_whatever_the_umask(tracker, tmp_path):
    output = tmp_path / "page.html"
    umask = os.umask(0)
    try:
        output.write_text("an older page")
        take(tracked(tracker), 1)
        page_of(tracker)
        command(tracker, "view", "--no-open", "--output", str(output))
    finally:
        os.umask(umask)
    folder = Path(tracker.storage_dir)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in (output, *folder.iterdir())} == {0o600}


@pytest.mark.parametrize(
    "name",
    ["../../out", "a/b\\c", "..", "nul\0", "é\ud800", "'; --", "x" * 5000],
    ids=lambda name: ascii(name[:9]),
)
def test_names_and_ids_never_become_paths(tmp_path, name):
    tracker = LocalTrackingClient(name, tmp_path / "a" / "b" / "runs")
    take(tracked(tracker, app_id=name, partition_key=name), 1)
    page_of(tracker, name)
    [run] = runs(tracker)
    assert (run["project"], run["partition_key"], run["app_id"]) == (name, name, name)
    assert tracker.load(name, name)["state"]["count"] == 1
    made = {path.name.partition("-")[0] for path in tmp_path.rglob("*")}
    assert made == {"a", "b", "runs", "tracking.db", "view.html"}


class Settings(BaseModel):
    llm: str = Field(alias="LLM_API_KEY")


in_any_form = pytest.mark.parametrize(
    "value",
    [
        Settings(LLM_API_KEY=SECRET),
        AnyUrl(f"postgres://ann:{SECRET}@db/shop"),
        [{"name": "Authorization", "value": SECRET}],
        [(b"authorization", SECRET.encode())],
        [("X-Api-Key", SECRET)],
        {f"https://ann:{SECRET}@example.com": 1},
        f"host=db password={SECRET}",
        f"Bearer {SECRET}",
        f"https://example.com/#access_token={SECRET}",
    ],
    ids=lambda value: type(value).__name__,
)


@in_any_form
@pytest.mark.parametrize("where", ["an answer", "a child's request"])
def test_a_credential_is_found_in_any_form_while_the_application_waits(tracker, value, where):
    ask = action(reads=["held"], writes=[], waits=True)(lambda state, given: state)
    if where == "an answer":
        app = tracked(tracker, ask, held=None)
        app.run()
        app.answer(app.requests[0].id, {"given": value})
    else:
        child = subgraph(GraphBuilder().with_actions(ask=ask).build(), "ask", reads=["held"])
        tracked(tracker, child, held=value).run()
    assert "__ANSWER" in entries(tracker)[-1]["masked"]
    assert SECRET.encode() not in all_bytes(tracker)


@in_any_form
@pytest.mark.parametrize("where", ["state", "input", "bound"])
def test_a_credential_is_found_in_any_form_and_then_in_the_error(tracker, value, where):
    @action(reads=[], writes=[])
    def call(state, given=None):
        raise OSError(f"{SECRET} is not valid")

    work = call.bind(given=value) if where == "bound" else call
    app = tracked(tracker, work, held=value if where == "state" else None)
    with pytest.raises(OSError):
        app.step(inputs={"given": value} if where == "input" else {})
    assert entries(tracker)[-1]["error"]["message"] == "<masked> is not valid"
    assert SECRET.encode() not in all_bytes(tracker)


def test_a_resumed_application_masks_as_the_first_did(tracker):
    @action(reads=[], writes=["log"])
    def work(state):
        return state.append(log={"url": f"https://ann:{SECRET}@db/", "said": f"It is {SECRET}"})

    persister = InMemoryPersister()
    for _ in range(3):
        resumed(tracker, work, source=persister).step()
    assert [each.get("masked") for each in entries(tracker)[1:]] == [["log"]] * 5
    assert_no_trace(tracker)


def test_a_page_masks_a_state_that_was_recorded_unmasked_as_version_1_did(tracker, monkeypatch):
    monkeypatch.setattr(Mask, "state", lambda *_: {})
    credentials = {"pin": "", "notes": "a long text " * 50}
    app = tracked(tracker, api_key=SECRET, credentials=credentials, db=f"pg://ann:{SECRET}@db/")
    app.update_state(app.state.update(credentials=credentials | {"pin": SECRET}))
    assert entries(tracker)[-1]["changes"][0][0] == "patch"
    assert SECRET.encode() in all_bytes(tracker)
    assert SECRET not in page_of(tracker).read_text("utf-8")
