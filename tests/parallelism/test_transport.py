"""What crosses to another process, and the errors for what cannot."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from parallelism.kit import Fan, Picky, Unloadable, halvings, misbehave, noted, notes, square
from typedburr import action
from typedburr.errors import SerializationError
from typedburr.persistence import InMemoryPersister


def refusal(remote, child, ns, **inputs):
    with pytest.raises(SerializationError) as caught:
        remote.outs(child, ns, **inputs)
    assert "child 0 " in notes(caught.value)
    assert remote.outs(square, [3]) == [9], "the pool still works"
    return caught.value


def test_an_action_that_cannot_be_sent_is_named(remote):
    lock = threading.Lock()

    @action(reads=[], writes=[])
    def guarded(state):
        with lock:
            return state

    error = refusal(remote, guarded, [1])
    assert error.action == "guarded"
    assert 'Action "guarded" cannot be sent' in str(error)


def test_a_bound_parameter_that_cannot_be_sent_is_named(remote):
    error = refusal(remote, noted.bind(diary=threading.Lock()), [1])
    assert (error.action, error.key) == ("noted", "diary")


def test_a_condition_that_cannot_be_sent_is_named(remote):
    lock = threading.Lock()
    assert refusal(remote, halvings(lambda _: lock.locked()), [1]).edge == ("halve", "halve")


@pytest.mark.parametrize("make", [threading.Lock, Unloadable])
def test_a_value_or_input_that_cannot_be_sent_is_named(remote, make):
    in_state = refusal(remote, square, [make()])
    assert 'The value of "n"' in str(in_state)
    assert "not a number" not in str(in_state)
    assert 'The input "diary"' in str(refusal(remote, noted, [1], diary=make()))


@pytest.mark.parametrize("kind", ["lock", "unloadable"])
def test_a_value_that_cannot_be_sent_back_is_named(remote, kind):
    assert refusal(remote, misbehave, [kind]).key == "out"


def test_an_exception_that_cannot_be_sent_back_is_named_with_its_traceback(remote):
    error = refusal(remote, misbehave, ["locked"])
    assert "raised a Picky" in str(error)
    assert "Picky: code 7" in str(error.__cause__)


def test_an_exception_shows_where_in_the_worker_it_was_raised(remote):
    with pytest.raises(Picky) as caught:
        remote.outs(misbehave, ["picky"])
    assert "in misbehave" in str(caught.value.__cause__)


def test_an_exit_in_a_child_does_not_end_the_worker(remote):
    with pytest.raises(SystemExit) as caught:
        remote.outs(misbehave, ["exit"])
    assert caught.value.code == 3
    assert remote.outs(square, [3]) == [9]


def test_a_store_that_workers_cannot_reach_is_named(remote):
    with InMemoryPersister() as persister, pytest.raises(SerializationError) as caught:
        remote.run(remote.parent(Fan(square), [1]).with_state_persister(persister).build())
    assert "The state_persister InMemoryPersister" in str(caught.value)


def test_actions_models_and_errors_may_be_defined_in_the_script(remote, request, tmp_path):
    command = [sys.executable, Path(__file__).with_name("script.py"), remote.name, tmp_path / "db"]
    if remote.name == "ray":
        command.append(request.getfixturevalue("cluster").address)
    done = subprocess.run(command, capture_output=True, text=True)
    assert "['A', 'aa', 'aaa'] True" in done.stdout, done.stderr
    assert done.returncode == 0, done.stderr
