"""``build()`` reads each action's source, and refuses a certain breach but nothing else."""

import dataclasses
import functools
import gc
import importlib
import linecache
import sys
import textwrap

import pytest

from application.harness import Fields, alone
from typedburr import Action, ApplicationBuilder, Result, SingleStepAction, State, action
from typedburr.errors import UndeclaredReadError, UndeclaredWriteError


@action(reads=["count"], writes=["count"])
def misreads(state: State) -> State:
    return state.update(count=state["cuont"])


@action(reads=["count"], writes=["count"])
async def miswrites(state: State, rarely: bool = False) -> State:
    return state.update(late=1) if rarely else state


@action(reads=[], writes=[])
def asserts(state: State) -> State:
    assert state["secret"] > 0, "pytest rewrites this line"
    return state


def peek(state):
    return state.get("secret")


@action(reads=[], writes=["count"])
def through_a_helper(state: State) -> State:
    return state.update(count=peek(state))


@action.pydantic(reads=["count"], writes=["count"])
def in_the_model_style(state: Fields) -> Fields:
    state.late = "x"
    return state


class InTwoParts(Action):
    reads = ["count"]
    writes = ["count"]

    def run(self, state):
        return {"count": state["count"]}

    def update(self, result, state):
        return state.update(late=result["count"])


class Inherits(InTwoParts):
    pass


class InOnePart(SingleStepAction):
    def __init__(self, *reads):
        self.reads, self.writes = list(reads), []

    def run_and_update(self, state):
        return {"seen": state["secret"]}, state


class Steps:
    @action(reads=[], writes=[])
    def method(self, state: State) -> State:
        return state.update(late=1)


def in_a_closure(amount):
    @action(reads=[], writes=["count"])
    def inner(state: State) -> State:
        return state.update(count=state["secret"] + amount)

    return inner


def passes_on(fn):
    @functools.wraps(fn)
    def wrapper(*args, **kwargs):
        return fn(*args, **kwargs)

    return wrapper


def undecorated(state):
    return state.update(late=1)


@pytest.mark.parametrize(
    ("act", "kind", "key"),
    [
        (misreads, UndeclaredReadError, "cuont"),
        (miswrites, UndeclaredWriteError, "late"),
        (miswrites.bind(rarely=True), UndeclaredWriteError, "late"),
        (passes_on(misreads), UndeclaredReadError, "cuont"),
        (asserts, UndeclaredReadError, "secret"),
        (through_a_helper, UndeclaredReadError, "secret"),
        (in_the_model_style, UndeclaredWriteError, "late"),
        (InTwoParts(), UndeclaredWriteError, "late"),
        (Inherits(), UndeclaredWriteError, "late"),
        (InOnePart("count"), UndeclaredReadError, "secret"),
        (Steps().method, UndeclaredWriteError, "late"),
        (in_a_closure(1), UndeclaredReadError, "secret"),
        (action([], [])(undecorated), UndeclaredWriteError, "late"),
    ],
)
def test_a_certain_breach_is_refused_by_every_build(act, kind, key):
    for _ in range(2):
        with pytest.raises(kind) as caught:
            alone(act)
        assert (caught.value.action, caught.value.key) == ("act", key)


@pytest.mark.parametrize(("key", "suggestion"), [("cuont", "count"), ("counts", None)])
@pytest.mark.parametrize("use", [lambda s, key: s[key], lambda s, key: s.update(**{key: 1})])
def test_a_step_takes_no_key_of_another_action_for_a_typo(use, key, suggestion):
    @action(reads=["count"], writes=["count"])
    def act(state: State, use, key) -> State:
        return use(state, key)

    builder = ApplicationBuilder().with_actions(act, other=Result("counts")).with_state(count=0)
    with pytest.raises((UndeclaredReadError, UndeclaredWriteError)) as caught:
        builder.with_entrypoint("act").build().step(inputs={"use": use, "key": key})
    assert caught.value.suggestion == suggestion


def test_the_error_has_the_near_match_and_the_line():
    with pytest.raises(UndeclaredReadError, match='did you mean "count"') as caught:
        alone(misreads)
    line = misreads.__wrapped__.__code__.co_firstlineno + 2
    [note] = caught.value.__notes__
    assert note.startswith(f"Found by build(), at {__file__}:{line}. ")
    assert note.endswith("# typedburr: ignore[undeclared-read]")


def test_the_same_code_is_judged_under_each_contract_it_is_given():
    assert alone(InOnePart("secret"), secret=1).step()[1] == {"seen": 1}
    assert alone(action([], ["late"])(undecorated)).step()[2] == {"late": 1}


def copier(source, target):
    @action(reads=[source], writes=[target])
    def copy(state: State) -> State:
        return state.update(**{target: state[source]})

    return copy


FIRST, SECOND = copier("count", "other"), copier("secret", "late")

IN_A_LOOP = []
for name in ("count", "secret"):

    @action(reads=[name], writes=["late"])
    def looped(state: State, key: str = name) -> State:
        return state.update(late=state[key])

    IN_A_LOOP.append(looped)


@action(reads=["secret"], writes=["late"])
def by_default(state: State, key: str = "count") -> State:
    return state.update(late=state[key])


@dataclasses.dataclass
class Configurable(SingleStepAction):
    key: str = "count"
    reads = ["secret"]
    writes = ["late"]

    def run_and_update(self, state):
        return {}, state.update(late=state[self.key])


def supplies_a_key(fn):
    @functools.wraps(fn)
    def wrapper(state):
        return fn(state.update(late="s"))

    return wrapper


@action(reads=[], writes=["late"])
@supplies_a_key
def under_a_wrapper(state: State) -> State:
    return state.update(late=state["late"])


@supplies_a_key
@action(reads=[], writes=["late"])
def over_a_wrapper(state: State) -> State:
    return state.update(late=state["late"])


@action(reads=["secret"], writes=["late"])
def derives_a_child_state(state: State) -> State:
    child = state.update(question=state["secret"])
    return state.update(late=child["question"])


@action(reads=["secret"], writes=["late"])
def suppressed(state: State, never: bool = False) -> State:
    if never:
        return state.update(late=state["count"])  # typedburr: ignore[undeclared-read]
    return state.update(late=state["secret"])


@pytest.mark.parametrize(
    "act",
    [
        SECOND,
        IN_A_LOOP[1],
        by_default.bind(key="secret"),
        Configurable(key="secret"),
        under_a_wrapper,
        over_a_wrapper,
        derives_a_child_state,
        suppressed,
        action(["secret"], ["late"])(lambda state: state.update(late=state["secret"])),
    ],
)
def test_correct_actions_are_not_refused(act):
    assert alone(act, count=1, secret="s").step()[2]["late"] == "s"


def test_each_closure_of_one_function_is_judged_by_what_it_captured():
    assert alone(FIRST, count=1).step()[2] == {"count": 1, "other": 1}
    assert alone(copier("a", "b"), a=1).step()[2] == {"a": 1, "b": 1}


def test_a_suppressed_breach_is_still_refused_when_it_happens():
    app = alone(suppressed, count=1)
    with pytest.raises(UndeclaredReadError):
        app.step({"never": True})


SOURCE = """
from typedburr import action

KEY = "{key}"

@action(reads=["count"], writes=[])
def act(state):
    return {{"seen": state[KEY]}}, state
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    loaded = []

    def load_module(name, text):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(text))
        importlib.invalidate_caches()
        loaded.append(name)
        return importlib.import_module(name)

    yield load_module
    for name in loaded:
        del sys.modules[name]


def test_without_source_the_breach_is_left_to_the_step():
    namespace = {"__name__": "typed_at_a_prompt"}
    exec(SOURCE.format(key="secret"), namespace)
    app = alone(namespace["act"], secret=1)
    with pytest.raises(UndeclaredReadError):
        app.step()


def test_the_source_is_read_once_for_each_function(load, monkeypatch):
    module = load("read_once", SOURCE.format(key="count"))
    read = []
    getlines = linecache.getlines

    def recording(path, *rest):
        read.append(path)
        return getlines(path, *rest)

    monkeypatch.setattr(linecache, "getlines", recording)
    alone(module.act)
    assert module.__file__ in read
    read.clear()
    gc.collect()  # equal code from other tests goes, and must not take the verdict with it
    alone(module.act.bind())
    assert read == []


def test_equal_code_in_two_modules_is_judged_apart(load):
    alone(load("right_key", SOURCE.format(key="count")).act)
    with pytest.raises(UndeclaredReadError):
        alone(load("wrong_key", SOURCE.format(key="secret")).act)


def test_a_helper_in_another_module_is_followed(load):
    load("its_helpers", "def finish(state):\n    return state.update(late=1)\n")
    module = load(
        "uses_helpers",
        """
        from its_helpers import finish
        from typedburr import action

        @action(reads=[], writes=[])
        def act(state):
            return finish(state)
        """,
    )
    with pytest.raises(UndeclaredWriteError, match=r"its_helpers\.py:2"):
        alone(module.act)


@pytest.mark.parametrize(
    "edited", ["def (", SOURCE.format(key="count").replace("state[KEY]", "state['secret']")]
)
def test_a_file_that_was_edited_after_its_import_does_not_count(load, tmp_path, edited):
    module = load("edited_since", SOURCE.format(key="count"))
    (tmp_path / "edited_since.py").write_text(edited)
    assert alone(module.act, count=1).step()[1] == {"seen": 1}


def test_a_fault_in_the_analysis_is_logged_and_left_to_the_step(load, monkeypatch, caplog):
    module = load("unlucky", SOURCE.format(key="secret"))
    monkeypatch.setattr("typedburr.analysis.extraction.function_facts", None)
    app = alone(module.act)
    assert "Could not check the source of action 'act'" in caplog.text
    with pytest.raises(UndeclaredReadError):
        app.step()
