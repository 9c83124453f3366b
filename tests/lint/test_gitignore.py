"""The files that the linter skips are those that git ignores."""

import random
import subprocess
from pathlib import Path

import pytest

from support.markers import write
from typedburr_lint.files import python_files

FOLDERS = ["", "a/", "b/", "a/b/", "a/b/c d/", "é/a/"]
FILES = [folder + name for folder in FOLDERS for name in ("a.py", "B.py", "x1.py", "#[.py")]
PIECES = [
    *"* * ** ** a b B.py *.py *.py a.py x?.py ? ?? é a* **b [a-b] [!a]* [^a].py x[0-9].py".split(),
    *r"x[[:digit:]].py [[:upper:]]* []a] [a- [b-a] \#* #* \a *\[.py [[:no:]]* a\ *.PY".split(),
    "c d",
    r"c\ d",
]


@pytest.fixture
def git(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.chdir(write(tmp_path / "project", dict.fromkeys(FILES, "")))

    def run(*arguments, text=""):
        done = subprocess.run(["git", *arguments], input=text.encode(), capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.decode()

    run("init")
    return run


def assert_agrees(git, note=None):
    ignored = git("check-ignore", "-z", "--stdin", text="\0".join(FILES)).split("\0")
    found = {path.as_posix() for path in python_files([Path()])}
    assert found == set(FILES) - set(ignored), note
    return found


def pattern(choose):
    way = "/".join(choose.choices(PIECES, k=choose.choice([1, 1, 1, 2, 2, 3])))
    start, end = choose.choice(["", "", "", "!", "!", "/", "!/"]), choose.choice(["", "", "/", " "])
    return start + way + end


def test_random_patterns_in_every_place_give_what_git_gives(git):
    choose = random.Random(14)
    outcomes = set()
    for _ in range(150):
        places = ".gitignore", "a/.gitignore", ".git/info/exclude", "../config/git/ignore"
        lists = {
            place: choose.choice(["\n", "\r\n"]).join(pattern(choose) for _ in range(count))
            for place, count in zip(places, (choose.randrange(7), 2, 1, 1), strict=True)
        }
        for place, text in lists.items():
            Path(place).parent.mkdir(parents=True, exist_ok=True)
            Path(place).write_bytes(text.encode())
        outcomes.add(frozenset(assert_agrees(git, lists)))
    assert len(outcomes) > 50


def test_an_allow_list_lets_through_what_it_names(git):
    Path(".gitignore").write_text("*\n!*/\n!a.py\n")
    assert assert_agrees(git) == {f"{folder}a.py" for folder in FOLDERS}
    assert [path.as_posix() for path in python_files([Path("a/b")])] == ["a/b/a.py", "a/b/c d/a.py"]


def test_a_tracked_file_is_checked_whatever_the_patterns_say(git):
    Path(".gitignore").write_text("a/\n*.py\n")
    git("add", "--force", "a/b/a.py", "x1.py")
    assert assert_agrees(git) == {"a/b/a.py", "x1.py"}


def test_the_settings_of_git_count(git, tmp_path):
    (tmp_path / "mine").write_text("b.PY\n")
    git("config", "core.excludesFile", str(tmp_path / "mine"))
    for setting in ("false", "true"):
        git("config", "core.ignoreCase", setting)
        assert ("B.py" in assert_agrees(git)) == (setting == "false")


def test_the_patterns_count_where_git_is_not_installed(git, monkeypatch):
    Path(".gitignore").write_text("*\n!/a.py\n")
    monkeypatch.setenv("PATH", "")
    assert list(python_files([Path()])) == [Path("a.py")]
