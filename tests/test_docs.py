"""The manual's examples run, and get the findings that they show and no others."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import mypy_runs
from support.markers import assert_lint_matches_markers, lint, marked, write
from typedburr.analysis.rules import RULES
from typedburr.analysis.rules.base import PRELUDE
from typedburr.cli.rule import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_in(page):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return "\n\n".join(blocks)


PROGRAMS = {
    f"page_{page.stem.lower().replace('-', '_')}.py": code
    for page in PAGES
    if page.name != "rules.md" and (code := code_in(page))
}
RULE_EXAMPLES = {
    f"{name.replace('-', '_')}_{kind}.py": f"{PRELUDE}\n\n{getattr(rule, kind)}"
    for name, rule in RULES.items()
    for kind in ("reported", "silent")
}


def run(*arguments, cwd):
    command = [sys.executable, "-W", "error", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_pages_examples_run(name, tmp_path):
    run(name, cwd=write(tmp_path, {name: PROGRAMS[name]}))


def test_the_pages_examples_pass_both_checkers(project):
    write(project, PROGRAMS)
    assert_lint_matches_markers(project)
    assert mypy_runs.errors(mypy_runs.run(project, "--strict", ".")) == marked(project)


def test_each_rules_examples_show_it_in_both_checkers(project):
    settings = f"{mypy_runs.SETTINGS}[tool.typedburr]\nselect = {list(RULES)}\n"
    write(project, {"pyproject.toml": settings, **RULE_EXAMPLES})
    expected = marked(project)
    shown = {(f"{name.replace('-', '_')}_reported.py", name) for name in RULES}
    assert {(path, rule) for path, _, rule in expected} == shown

    def on_in(path, rule):
        """An opt-in rule is on for its own examples only."""
        return not (rule in RULES and RULES[rule].opt_in) or path.startswith(rule.replace("-", "_"))

    by_mypy = mypy_runs.errors(mypy_runs.run(project, "--strict", "."))
    by_linter = {(each.path.name, each.line, each.rule) for each in lint(project, RULES)}
    assert by_mypy == by_linter
    assert {(path, line, rule) for path, line, rule in by_mypy if on_in(path, rule)} == expected


def test_the_silent_examples_run(tmp_path):
    silent = [name for name in RULE_EXAMPLES if name.endswith("_silent.py")]
    imports = ", ".join(name.removesuffix(".py") for name in silent)
    run("-c", f"import {imports}", cwd=write(tmp_path, RULE_EXAMPLES))


def test_the_rule_reference_is_current():
    """Write it again with ``typedburr rule --all > docs/rules.md``."""
    assert (ROOT / "docs" / "rules.md").read_text("utf-8") == reference()


def test_the_api_reference_is_current():
    """Write it again with ``python docs/make_reference.py > docs/reference.md``."""
    made = run("docs/make_reference.py", cwd=ROOT)
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        text = target.read_text("utf-8") if anchor else ""
        titles = re.findall(r"(?m)^#+ (.*)", text.lower())
        headings = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]
        assert not anchor or anchor in headings


def test_the_demo_shows_four_errors_and_then_runs(tmp_path):
    output = run(str(ROOT / "docs" / "examples" / "demo.py"), cwd=tmp_path)
    codes = re.findall(r"\[([a-z]+-[a-z]+)\]", output)
    assert codes == ["undeclared-write", "arg-type", "unmet-requirement", "unknown-action"]
    assert "assistant: Refunds reach your account" in output
