"""Notebooks are checked, fixed and migrated, and nothing else in them changes."""

import json
from pathlib import Path

import pytest

from support.markers import write
from typedburr.cli import main

HEAD = "from typedburr import action"
STEP = '@action(reads=[], writes=["b"])\ndef step(state):\n    return state.update(b=state["é"])'
FIXED = STEP.replace("reads=[]", 'reads=["é"]')


def notebook(*sources, language="python"):
    """With a markdown cell first, so that the first of ``sources`` is cell 2."""
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": each.splitlines(True)}
        for each in sources
    ]
    title = {"cell_type": "markdown", "metadata": {"source": 1.50}, "source": ["# Not (Python"]}
    metadata = {"kernelspec": {"language": language}}
    return {"cells": [title, *cells], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}


def as_jupyter(content):
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def with_plain_sources(content):
    cells = [{**cell, "source": "".join(cell["source"])} for cell in content["cells"]]
    return as_jupyter({**content, "cells": cells})


def save(*sources, **options):
    (path := Path("n.ipynb")).write_bytes(as_jupyter(notebook(*sources, **options)))
    return path


@pytest.mark.parametrize(
    "magic",
    [
        "%pip list",
        "!echo 'it is (\n!ls \\\n   -l \\\n  $HOME",
        "files = !ls\nhome, = %env HOME",
        "len?\n??str.join",
        "pip install typedburr",
        "for name in 'ab':\n    !touch {name}",
        "%%bash\nif true; then echo; fi",
        "%%capture out\n%pip list\nx = 1",
        "x = (7\n% 2\n!= 3)\ntext = '''\n%d'''",
        "  indented = 1\n  %pwd\n  too = 2",
        "import asyncio\nawait asyncio.sleep(0)",
        "",
    ],
)
def test_what_ipython_takes_neither_hides_a_finding_nor_is_changed_by_its_fix(run_lint, magic):
    path = save(magic, f"%%time\n{HEAD}", f"%pwd\n{STEP}")
    assert run_lint().text.startswith('n.ipynb:cell 4:4:27: undeclared-read Action "step" reads')
    assert run_lint("--fix").status == 0
    assert path.read_bytes() == as_jupyter(notebook(magic, f"%%time\n{HEAD}", f"%pwd\n{FIXED}"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda content: json.dumps(content).encode(),
        lambda content: json.dumps(content, indent="\t").replace("\n", "\r\n").encode(),
        lambda content: b"\xef\xbb\xbf" + as_jupyter(content).replace(b"1.5", b"1.50e0"),
        lambda content: as_jupyter(content).replace(b"\\n", b"\\r\\n"),
        lambda content: as_jupyter(content).replace(b"def", b"\\u0064ef"),
        with_plain_sources,
    ],
)
def test_a_fix_keeps_the_layout_of_the_file(run_lint, saved):
    (path := Path("n.ipynb")).write_bytes(saved(notebook(HEAD, STEP)))
    assert run_lint("--fix").status == 0
    assert path.read_bytes() == saved(notebook(HEAD, FIXED))


def test_helpers_are_followed_into_other_cells_and_into_modules(run_lint, tmp_path):
    write(tmp_path, {"keys.py": "KEY = 'é'"})
    helper = "from keys import KEY\ndef read(state):\n    return state[KEY]"
    save(HEAD, helper, STEP.replace('state["é"]', "read(state)"))
    assert "(at cell 3, line 3)" in run_lint("n.ipynb").text


def test_a_comment_is_added_in_the_cell_and_suppresses(run_lint):
    path = save(HEAD, STEP)
    assert run_lint("--add-ignore").status == run_lint().status == 0
    ignored = f"{STEP}  # typedburr: ignore[undeclared-read]"
    assert path.read_bytes() == as_jupyter(notebook(HEAD, ignored))


def test_each_format_names_the_cell(run_lint):
    save(HEAD, STEP)
    [record] = json.loads(run_lint("--output-format=json").text)
    assert (record["cell"], record["location"]["row"]) == (3, 3)
    assert "file=n.ipynb::n.ipynb:cell 3:3:27:" in run_lint("--output-format=github").text
    assert "In cell 3, line 3: " in run_lint("--output-format=sarif").text
    assert "3 |     return state" in run_lint("--output-format=full").text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (as_jupyter(notebook("x = 1", "y = 2\ndef (", "z = 3")), "cell 3:2:5: syntax-error"),
        (as_jupyter(notebook("if x:", "z = 3")), "cell 2:1:"),
        (b"<<<<<<< HEAD", "has to be JSON"),
        (b"[" * 100_000, "has to be JSON"),
        (b'{"worksheets": []}', "format 4"),
        (b'{"cells": [{"cell_type": "code", "source": [1]}]}', "format 4"),
        (b"[]", "format 4"),
        (b'{"cells": "\xff"}', "utf-8"),
    ],
    ids=range(8),
)
def test_a_notebook_that_cannot_be_read_is_a_finding(run_lint, data, message):
    Path("n.ipynb").write_bytes(data)
    done = run_lint()
    assert done.status == 1
    assert message in done.text
    assert "Could not check 1 file" in done.errors


def test_neither_the_suffixs_case_nor_an_unknown_kind_of_cell_lets_a_notebook_pass(run_lint):
    path = save(HEAD, STEP).rename("N.IPYNB")
    assert run_lint().rules == run_lint("N.IPYNB").rules == ["undeclared-read"]
    path.write_bytes(path.read_bytes().replace(b'"code"', b'"Code"'))
    assert run_lint().rules == ["syntax-error"]


def test_a_notebook_in_another_language_is_not_called_clean(run_lint):
    save("x <- c(1, 2) %>% sum", language="R")
    done = run_lint("n.ipynb")
    assert (done.status, done.text) == (0, "")
    assert done.errors.endswith("Skipped 1 notebook in another language.\n")


def test_migrate_ports_the_cells_and_lists_the_rest_by_cell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    install = "%pip install apache-burr"
    old = "# Ours\nfrom burr.core import State, safe_expr\nfrom burr.core import when"
    path = save(install, old, "%pwd\nimport burr.telemetry", "safe_expr('a')\n")
    assert main(["migrate", "."]) == 1
    new = old.replace("burr.core", "burr").replace("burr", "typedburr").replace("safe_", "")
    expected = notebook(install, new, "%pwd\nimport burr.telemetry", "expr('a')\n")
    assert path.read_bytes() == as_jupyter(expected)
    listed = capsys.readouterr().out
    assert listed.startswith("n.ipynb:cell 4:2:8: burr.telemetry has no counterpart")
    assert "n.ipynb:cell 2: note: a magic names Burr" in listed
