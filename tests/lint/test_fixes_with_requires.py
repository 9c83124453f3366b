"""The fixes take a key in ``requires`` to be declared, and to be there."""

import pytest


@pytest.mark.parametrize(
    "case",
    [
        """
        @action([], [], requires=["«replly→reply»"])
        def step(state: State[Chat]):
            print(state["reply"])
            return state
        """,
        """
        class Step(Action):
            reads, writes = [], []
            requires = ("turns", "«replly→reply»")
            def run(self, state: State[Chat]): return {}
            def update(self, result, state): return state
        """,
    ],
)
def test_a_misspelt_requirement_is_corrected_and_not_made_up_for_in_reads(check, case):
    assert "unknown-key" in check(case.replace("«replly→reply»", "replly"))
    assert check(case, "--unsafe-fixes") == []


def test_a_slip_of_a_key_that_another_action_requires_is_not_declared(check):
    case = """
        @action([], [], requires=["summary"])
        def show(state): return state

        @action([], [])
        def step(state):
            print(state["sumary"])
            return state
    """
    assert check(case) == ["undeclared-read"]


def test_a_required_key_that_is_written_on_some_paths_needs_no_first_value(check):
    case = """
        @action([], [«→"note"»], requires=["note"])
        def step(state):
            return state.update(note="-") if state["note"] == "" else state

        ApplicationBuilder().with_state(**load()).with_actions(step).with_entrypoint("step").build()
    """
    assert check(case) == []


def test_a_wipe_declares_the_required_keys_that_it_removes(check):
    case = """
        @action(["a"], [«→"a", "b"»], requires=["b"])
        def step(state):
            return state.wipe(keep=[])
    """
    assert check(case) == []
