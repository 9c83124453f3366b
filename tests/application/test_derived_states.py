"""States that an action derives from its own, merged or handed to a child."""

import pytest

from state.kit import application, mapping_step
from typedburr import State
from typedburr.errors import UndeclaredReadError

INITIAL = {"c": 0, "k": 1, "log": ["a"]}


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s.wipe(keep=["log"]).merge(s.subset("k")),
        lambda s: s.update(c=5).merge(s),
        lambda s: s.increment(c=1).merge(s.increment(c=1)),
        lambda s: s.merge(s.wipe(delete=["k"])),
        lambda s: s.update(c=5).merge(s.update(k=6).subset("k")),
        lambda s: s.merge(s.append(log="b")),
        lambda s: s.append(log="b").merge(s.append(log="c")),
    ],
)
@pytest.mark.parametrize("reads", [["c", "k"], ["c", "k", "log"]])
def test_a_merge_gives_what_it_would_outside_an_application(change, reads):
    app = application(INITIAL, mapping_step(change, reads, writes=INITIAL))
    assert app.step()[2] == change(State(INITIAL))


def test_a_merge_does_not_write_the_keys_that_it_leaves_as_they_were():
    step = mapping_step(lambda s: s.merge(s.update(c=2)), reads=["k"], writes=["c"])
    assert application(INITIAL, step).step()[2] == {**INITIAL, "c": 2}


def test_an_unseen_append_cannot_be_merged_into_another_state_and_so_lost():
    step = mapping_step(lambda s: State({"c": 1}).merge(s.append(log="b")), writes=["c", "log"])
    with pytest.raises(UndeclaredReadError, match="log"):
        application(INITIAL, step).step()


def test_a_child_gets_the_keys_made_for_it_and_nothing_hidden():
    def spawn(state):
        state = state.append(log="b")
        given = state.append(notes="x").increment(depth=1)
        child = application(given, mapping_step(lambda s: s))
        return state.update(c=child.state.get_all())

    state = application(INITIAL, mapping_step(spawn, ["k"], ["c", "log"])).step()[2]
    assert state == {"c": {"k": 1, "notes": ["x"], "depth": 1}, "k": 1, "log": ["a", "b"]}
