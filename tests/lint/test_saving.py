"""A fix changes nothing else about a file, and never leaves half of one."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from typedburr_lint import rewriting
from typedburr_lint.diffs import unified_diff

BEFORE = """\
# A first line.
from typedburr import action

@action(reads=[], writes=[
    "réponse",  # déjà
])
def répondre(state):
    return state.update(réponse="é", clé=1)
"""
AFTER = BEFORE.replace("déjà\n", 'déjà\n    "clé",\n')
ODD = "\fx = 1\ntry:\n    pass\nexcept OSError :\n    pass\n\n\n  "
WAYS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.replace("A first line.", "coding: latin-1").encode("latin-1"),
    "tabs, no last line end": lambda text: text.replace("    ", "\t").rstrip().encode(),
    "separators": lambda text: text.replace("A first", "A\f\u2028\x85").encode(),
    "what LibCST misprints": lambda text: (text + ODD).encode(),
}


@pytest.fixture
def steps(tmp_path):
    (tmp_path / "mes étapes.py").write_bytes(BEFORE.encode())
    return tmp_path / "mes étapes.py"


@pytest.mark.parametrize("way", WAYS)
def test_a_file_keeps_the_way_it_was_saved(run_lint, steps, way):
    before, after = WAYS[way](BEFORE), WAYS[way](AFTER)
    assert run_lint("--fix", "-", stdin=before)[:2] == (0, after)
    steps.write_bytes(before)
    assert run_lint("--fix").status == 0
    assert steps.read_bytes() == after


@pytest.mark.parametrize("way", ["plain", "crlf", "latin-1", "tabs, no last line end"])
def test_a_diff_changes_nothing_and_applies(run_lint, steps, way):
    steps.write_bytes(WAYS[way](BEFORE))
    done = run_lint("--diff")
    assert (done.status, steps.read_bytes()) == (1, WAYS[way](BEFORE))
    subprocess.run(["git", "apply", "-p0"], input=done.output, check=True)
    assert steps.read_bytes() == WAYS[way](AFTER)


def test_a_key_that_the_encoding_lacks_is_escaped(run_lint, steps):
    steps.write_bytes(WAYS["latin-1"](BEFORE.replace("clé=1", r"**{'\u044f': 1}")))
    assert run_lint("--fix").status == 0
    assert rb'"\u044f",' in steps.read_bytes()


def test_a_link_and_the_mode_are_kept(run_lint, steps, tmp_path):
    steps.chmod(0o751)
    (tmp_path / "link.py").symlink_to(steps)
    assert run_lint("--fix", "link.py").status == 0
    assert (tmp_path / "link.py").is_symlink()
    assert (steps.read_text("utf-8"), steps.stat().st_mode & 0o777) == (AFTER, 0o751)


def test_a_failed_write_leaves_the_file_whole_and_the_finding_reported(
    run_lint, steps, tmp_path, monkeypatch
):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    done = run_lint("--fix", "--no-cache")
    assert (done.status, done.rules) == (1, ["undeclared-write"])
    assert "was not fixed: No space left" in done.errors
    assert (list(tmp_path.iterdir()), steps.read_text("utf-8")) == ([steps], BEFORE)


def test_an_edit_that_is_saved_meanwhile_is_not_lost(run_lint, steps, monkeypatch):
    def rewrite_slowly(data, change, rewrite=rewriting.rewrite):
        steps.write_text("newer = 1\n")
        return rewrite(data, change)

    monkeypatch.setattr(rewriting, "rewrite", rewrite_slowly)
    assert "changed meanwhile" in run_lint("--fix").errors
    assert steps.read_text() == "newer = 1\n"


def test_only_the_statements_with_a_fix_are_given_to_libcst(run_lint, steps):
    unparsable = "(x): int = 1; y = [\n]; z = 2\n"
    steps.write_bytes((unparsable + BEFORE + unparsable).encode())
    assert run_lint("--fix").status == 0
    assert steps.read_text("utf-8") == unparsable + AFTER + unparsable


def test_any_diff_applies(tmp_path):
    chance, path = random.Random(4), tmp_path / "a.py"
    lines = [b"\n"] * 20 + [b"%d\n" % number for number in range(40)]
    for _ in range(60):
        old = chance.choices(lines, k=chance.randrange(1, 50))
        new = [*old, b"end"]
        for _ in range(chance.randrange(6)):
            at = chance.randrange(len(new))
            new[at : min(at + chance.randrange(3), len(new) - 1)] = chance.choices(lines, k=at % 3)
        path.write_bytes(b"".join(old))
        patch = unified_diff(Path(path.name), b"".join(old), b"".join(new))
        subprocess.run(["git", "apply", "-p0"], input=patch, cwd=tmp_path, check=True)
        assert path.read_bytes() == b"".join(new)


def test_a_file_that_libcst_cannot_parse_is_reported_and_the_others_fixed(run_lint, steps):
    steps.with_name("odd.py").write_bytes(BEFORE.encode() + b"    (x): int = 1\n")
    done = run_lint("--fix")
    assert (done.paths, steps.read_text("utf-8")) == (["odd.py"], AFTER)
    assert "odd.py was not fixed: LibCST cannot parse" in done.errors
