"""The output formats."""

import json
from urllib.parse import unquote

import pytest

from support.markers import write

STEP = """\
from typedburr import action

@action(reads=[], writes=[])
def step(state):
\tprint("日本", state["a"])
\treturn state
"""
MESSAGE = 'Action "step" reads "a", which is not in reads=[]'
ODD_NAME = "a,b: 5%\n::error::é.py"


@pytest.fixture
def shown(run_lint, tmp_path):
    def run(kind, name="a.py", text=STEP):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return run_lint("--output-format", kind).text

    return run


def test_full_points_at_the_code_and_gives_the_remedy(shown):
    assert shown("full").splitlines() == [
        f"a.py:5:14: undeclared-read {MESSAGE}",
        "  |",
        '5 |     print("日本", state["a"])',
        "  |                   ^^^^^^^^^^",
        "  = help: add it to reads",
        '  = --fix: add "a" to reads',
        "",
    ]


def test_full_cuts_a_long_line_around_the_finding(shown):
    _, _, line, carets, *_ = shown("full", text=STEP.replace("日本", "x" * 5000)).splitlines()
    assert len(line) < 200
    assert line[carets.index("^") : len(carets)] == 'state["a"]'


def test_full_shows_a_syntax_error(shown):
    assert "2 | é = (1 2 3\n" in shown("full", text="\né = (1 2 3\n")


def test_json_has_the_fields_of_ruff_and_counts_characters(shown, tmp_path):
    assert json.loads(shown("json")) == [
        {
            "code": "undeclared-read",
            "message": f"{MESSAGE}; add it to reads",
            "filename": str(tmp_path / "a.py"),
            "location": {"row": 5, "column": 14},
            "end_location": {"row": 5, "column": 24},
            "fix": {"applicability": "safe", "message": 'add "a" to reads'},
        }
    ]


def test_a_name_cannot_start_a_line_of_its_own(shown):
    assert len(shown("concise", ODD_NAME).splitlines()) == 1


def test_github_annotations_keep_the_users_text_as_text(shown):
    [line] = shown("github", ODD_NAME, STEP.replace('"a"', '"%0A"')).splitlines()
    _, command, message = line.split("::", 2)
    properties = dict(each.split("=") for each in command.removeprefix("error ").split(","))
    assert {name: unquote(value) for name, value in properties.items()} == {
        "title": "typedburr (undeclared-read)",
        "file": ODD_NAME,
        "line": "5",
        "endLine": "5",
        "col": "14",
        "endColumn": "26",
    }
    assert 'reads "%0A"' in unquote(message)


def test_sarif_has_rules_locations_and_escaped_text(shown, tmp_path):
    write(tmp_path, {"broken.py": "("})
    log = json.loads(shown("sarif", "a é#.py", STEP.replace('"a"', '"{0}[x](y)"')))
    [run] = log["runs"]
    rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    first, second = run["results"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert [rules[each["ruleIndex"]] for each in (first, second)] == [
        "undeclared-read",
        "syntax-error",
    ]
    assert r'"{{0}}[x\](y)"' in first["message"]["text"]
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20%C3%A9%23.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 5, "startColumn": 14, "endLine": 5, "endColumn": 32},
    }


def test_a_clean_run_still_gives_a_document(shown):
    assert json.loads(shown("json", text="")) == []
    assert json.loads(shown("sarif", text=""))["runs"][0]["results"] == []
