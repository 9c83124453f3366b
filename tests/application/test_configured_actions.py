"""``build()`` refuses no action whose contract and behaviour are chosen together."""

import pytest

from state.kit import application
from typedburr import SingleStepAction, action
from typedburr.errors import UndeclaredWriteError


def recall(remembers):
    @action(reads=["memory"] if remembers else [], writes=["reply"])
    def answer(state):
        return state.update(reply=state["memory"] if remembers else "")

    return answer


class Recall(SingleStepAction):
    writes = ["reply"]

    def __init__(self, remembers):
        self.remembers = remembers

    @property
    def reads(self):
        return ["memory"] if self.remembers else []

    def run_and_update(self, state):
        return {}, state.update(reply=state["memory"] if self.remembers else "")


@pytest.mark.parametrize("make", [recall, Recall])
@pytest.mark.parametrize(("remembers", "reply"), [(True, "m"), (False, "")])
def test_a_contract_may_depend_on_a_setting(make, remembers, reply):
    assert application({"memory": "m"}, make(remembers)).step()[2]["reply"] == reply


def test_a_breach_on_the_only_path_is_refused_whatever_chose_the_contract():
    def writing(keys):
        @action(reads=[], writes=keys)
        def answer(state):
            return state.update(reply="")

        return answer

    with pytest.raises(UndeclaredWriteError, match="reply"):
        application({}, writing(["other"]))


def test_lambdas_on_one_line_are_not_mistaken_for_each_other():
    x, y = action([], ["x"])(lambda s: s.update(x=1)), action([], ["y"])(lambda s: s.update(y=1))
    assert application({}, x, y).run(halt_after=["step1"])[2] == {"x": 1, "y": 1}
