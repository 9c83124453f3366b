"""The linter on the code that Apache Burr ships: it finds the real breaches, and nothing else."""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import pytest

from support.markers import lint

# The action, the rule and the key or method, since lines move from one release to the next.
BREACHES = {
    "examples/deep-researcher/application.py": [
        ("reflect_on_summary", "discarded-update", "update()"),
    ],
    "examples/multi-modal-chatbot/application.py": [
        ("process_prompt", "undeclared-write", '"has_openai_key"'),
        ("process_prompt", "undeclared-write", '"mode"'),
        ("process_prompt", "undeclared-write", '"response"'),
        ("process_prompt", "undeclared-write", '"safe"'),
    ],
    "examples/streaming-fastapi/application.py": [
        ("process_prompt", "undeclared-write", '"mode"'),
        ("process_prompt", "undeclared-write", '"response"'),
        ("process_prompt", "undeclared-write", '"safe"'),
        ("prompt_for_more", "undeclared-write", '"chat_history"'),
        ("chat_response", "undeclared-write", '"modified_chat_history"'),
        ("chat_response", "undeclared-write", '"chat_history"'),
        ("unsafe_response", "undeclared-write", '"chat_history"'),
    ],
}


@pytest.fixture(scope="module")
def burr():
    try:
        return Path(str(distribution("apache-burr").locate_file("burr")))
    except PackageNotFoundError:
        pytest.skip("apache-burr is not installed")


def test_the_whole_package_has_only_the_known_breaches(burr):
    found = lint(burr)
    expected = [(path, *breach) for path, breaches in BREACHES.items() for breach in breaches]
    places = [(each.path.relative_to(burr).as_posix(), each.rule) for each in found]
    assert places == [(path, rule) for path, _, rule, _ in expected]
    for diagnostic, (_, action, _, subject) in zip(found, expected, strict=True):
        assert f'"{action}"' in diagnostic.message
        assert subject in diagnostic.message


@pytest.mark.parametrize(
    "example", ["hello-world-counter", "multi-modal-chatbot", "email-assistant", "deep-researcher"]
)
def test_the_graphs_are_understood_well_enough_to_notice_a_lost_action(example, burr, tmp_path):
    text = (burr / "examples" / example / "application.py").read_text(encoding="utf-8")
    edited = text.replace(".with_transitions(", '.with_transitions(("lost", "lost"),')
    (tmp_path / "application.py").write_text(edited, encoding="utf-8")
    messages = [each.message for each in lint(tmp_path) if each.rule == "unknown-action"]
    assert any('"lost", which is not an action' in message for message in messages)
