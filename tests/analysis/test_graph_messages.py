"""What the graph rules say, also of graphs with thousands of actions."""

from support.markers import lint, write

STEPS = """\
from typedburr import ApplicationBuilder, action, when

@action(reads=[], writes=[])
def idle(state):
    return state

@action(reads=[], writes=["draft"])
def write(state):
    return state.update(draft="")

@action(reads=["draft"], writes=[])
def review(state):
    print(state["draft"])
    return state

builder = ApplicationBuilder().with_state(quick=False, turn=0).with_entrypoint("s0")
"""


def messages(folder, actions, edges):
    """``actions`` are registered as s0, s1 and so on, in chains of a hundred calls."""
    calls = [f".with_actions(s{number}={name})" for number, name in enumerate(actions)]
    calls += [f".with_transitions(({edge}))" for edge in edges]
    chains = ["builder" + "".join(calls[at : at + 100]) for at in range(0, len(calls), 100)]
    write(folder, {"graph.py": "\n".join([STEPS, *chains, "builder.build()"])})
    return [each.message for each in lint(folder)]


def in_a_row(count):
    return [f"'s{number}', 's{number + 1}'" for number in range(count - 1)]


def test_an_early_read_shows_a_shortest_path(tmp_path):
    edges = ["'s0', 's2', when(quick=True)", *in_a_row(4)]
    [message] = messages(tmp_path, ["idle", "idle", "idle", "review"], edges)
    assert "(start -> s0 -> s2 -> s3)" in message


def test_a_long_path_is_shown_without_its_middle(tmp_path):
    [message] = messages(tmp_path, ["idle"] * 2000 + ["review", "write"], in_a_row(2002))
    assert "s4 -> s5 -> ... -> s1996 -> s1997 -> s1998 -> s1999 -> s2000)" in message


def test_in_a_large_star_any_writer_can_come_before_any_reader(tmp_path):
    edges = [f"'s0', 's{number}', when(turn={number})" for number in range(1, 2000)]
    edges += [f"'s{number}', 's0'" for number in range(1, 2000)]
    assert messages(tmp_path, ["idle", *["review"] * 1998, "write"], edges) == []


def test_every_wrong_name_is_reported_and_the_first_ones_get_a_suggestion(tmp_path):
    edges = [f"'s{number}', 'ss{number}'" for number in range(500)]
    found = messages(tmp_path, ["idle"] * 500, edges)
    assert len(found) == 500
    assert found[0].endswith('did you mean "s0"?')


def required_in_turn(count, edges):
    """Each action writes its key on some paths, and requires that of the one before it."""
    lines = ["from typedburr import *"]
    for n in range(count):
        lines += [
            f"@action(reads=[], writes=['k{n}'], requires={[f'k{n - 1}'] if n else []})",
            f"def s{n}(state): return state.update(k{n}=1) if coin() else state",
        ]
    names = ", ".join(f"s{n}" for n in range(count))
    first = ", ".join(f"k{n}=None" for n in range(count))
    builder = f"ApplicationBuilder().with_entrypoint('s0').with_state({first})"
    return "\n".join([*lines, f"{builder}.with_actions({names}).with_transitions({edges}).build()"])


def test_hundreds_of_guarded_requirements_are_all_proved(tmp_path):
    edges = (f"('s{n}', 's{n + 1}', expr('k{n}')), ('s{n}', 's0')" for n in range(299))
    write(tmp_path, {"graph.py": required_in_turn(300, ", ".join(edges))})
    assert lint(tmp_path, ["unmet-requirement", "unresolved"]) == []


def test_an_unmet_requirement_shows_its_path_and_its_cause(tmp_path):
    write(tmp_path, {"graph.py": required_in_turn(2, "('s0', 's1')")})
    [found] = lint(tmp_path)
    assert 'None on the path start -> s0 -> s1: "s0" writes it on some paths only' in found.message


def test_a_key_that_another_action_declares_is_taken_for_no_typo(tmp_path):
    steps = STEPS.replace('update(draft="")', 'update(draft="", drafts=[])')
    [found] = lint(write(tmp_path, {"graph.py": steps}))
    assert found.message.endswith('did you mean "draft"?')
    [found] = lint(write(tmp_path, {"graph.py": steps.replace("reads=[]", 'reads=["drafts"]', 1)}))
    assert found.message.endswith("add it to writes")


def test_a_wipe_is_reported_once_though_two_modules_build_with_it(tmp_path):
    builder = "ApplicationBuilder().with_actions(reset).with_entrypoint('reset')"
    files = {
        "steps.py": "from typedburr import *\n"
        "@action(reads=['a'], writes=[])\n"
        "def reset(state): return state.wipe(keep=[])\n"
        f"{builder}.with_state(a=1, b=1).build()",
        "server.py": f"from steps import *\n{builder}.with_state(a=1, b=1, c=1).build()",
    }
    found = [(each.path.name, each.finding.key) for each in lint(write(tmp_path, files))]
    assert found == [("server.py", "c"), ("steps.py", "a"), ("steps.py", "b")]
