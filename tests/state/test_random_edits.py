"""Random edits of random nested values of every kind, in both styles, typed and not."""

import copy
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from state.trees import Editor, Tree, outline
from typedburr import ApplicationBuilder, PydanticTypingSystem, action
from typedburr.persistence import SQLitePersister

SEEDS = range(20)
STEPS = 12
RECORD = 700
"""The bytes that a step may take beside its edit."""

LOADER = """
import json, sys
from state.test_random_edits import SEEDS, SQLitePersister, Tree, outline, resumed

with SQLitePersister(sys.argv[1]) as persister:
    apps = [resumed(Tree(seed), seed, persister, sys.argv[2] == "typed", {}) for seed in SEEDS]
    print(json.dumps([outline(app.state["tree"]) for app in apps]))
"""


def resumed(tree, seed, persister, typed, initial, style="mapping"):
    @action(reads=["tree"], writes=["tree"])
    def mapping(state, editor):
        edited = editor.edited(tree.root, copy.deepcopy(state["tree"]), in_place=False)
        return state.update(tree=edited)

    @action.pydantic([], ["tree"], tree.model)
    def model(state, editor):
        state.tree = editor.edited(tree.root, state.tree, in_place=True)
        return state

    builder = ApplicationBuilder().with_actions(edit=mapping if style == "mapping" else model)
    builder.with_transitions(("edit", "edit")).with_identifiers(app_id=str(seed))
    if typed:
        builder.with_typing(PydanticTypingSystem(tree.model))
    builder.with_state_persister(persister).initialize_from(persister, True, initial, "edit")
    return builder.build()


def stored_bytes(path):
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("select name from sqlite_master where type = 'table'").fetchall()
        rows = (row for (name,) in tables for row in database.execute(f'select * from "{name}"'))
        return sum(len(cell) for row in rows for cell in row if isinstance(cell, (str, bytes)))


def shown(value):
    return json.dumps(outline(value))


@pytest.mark.parametrize("typed", ["typed", "untyped"])
@pytest.mark.parametrize("style", ["mapping", "model"])
def test_edits_change_no_earlier_state_validate_once_and_are_stored_small(style, typed, tmp_path):
    path, live = tmp_path / "trees.db", []
    is_validated = typed == "typed" or style == "model"
    with SQLitePersister(path) as persister:
        for seed in SEEDS:
            tree = Tree(seed)
            twin, first = (Editor(seed).value(tree.root) for _ in range(2))
            if style == "model" and typed == "untyped":
                first = tree.model(tree=first).tree
            app = resumed(tree, seed, persister, typed == "typed", {"tree": first}, style)
            history, moved, size = [(app.state, shown(app.state["tree"]))], 0, None
            for step in range(STEPS):
                editor, twins_editor = (Editor(f"{seed} {step}") for _ in range(2))
                state = app.step(inputs={"editor": editor})[2]
                twin = twins_editor.edited(tree.root, twin, in_place=False)
                history.append((state, text := shown(state["tree"])))
                assert text.replace("!", "") == shown(twin).replace("!", ""), (seed, step)
                assert "!!" not in text, (seed, step)
                for leaf in editor.to_validate if is_validated else ():
                    assert f"{leaf}!" in text, (seed, step)
                if size is None:  # the first step also stores the initial value
                    size = stored_bytes(path)
                else:
                    moved += editor.moved
            assert stored_bytes(path) - size < 2 * moved + RECORD * STEPS, seed
            assert all(shown(state["tree"]) == text for state, text in history), seed
            live.append(outline(app.state["tree"]))
    command = [sys.executable, "-c", LOADER, path, typed]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == live
