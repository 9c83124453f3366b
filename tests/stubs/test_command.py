"""``typedburr stubs``: which files it writes, and what it makes of each kind of model."""

import ast
import os
import sys

import pytest

from support.markers import lint, write
from typedburr.cli import main

HEAD = "from typing import *\nfrom pydantic import *\n"
CHAT = f"{HEAD}class Chat(BaseModel):\n\tgröße: int = 0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def stub_for(folder, files, path="models.py"):
    write(folder, files)
    assert main(["stubs", path]) == 0
    return (folder / path.replace(".py", "_views.pyi")).read_text("utf-8")


def keywords(stub, method="update"):
    """The typed keywords of the last view's method."""
    view = ast.parse(stub).body[-1]
    (found,) = [each for each in view.body if each.name == method]
    return {each.arg: ast.unparse(each.annotation) for each in found.args.kwonlyargs}


@pytest.mark.parametrize(
    ("definitions", "annotation", "value", "item", "amount"),
    [
        ("", "List[int]", "List[int]", "int", None),
        ("", "list", "list", "Any", None),
        ("", "Union[Sequence[str], int, None]", "Sequence[str] | int | None", "str", "int"),
        ("", "'Optional[list[\"Chat\"]]'", "list[Chat] | None", "Chat", None),
        ("", "Final[Annotated[float, 'a note']]", "float", None, "float"),
        ("", "bool", "bool", None, None),
        ("", "tuple[()]", "tuple[()]", None, None),
        ("", "set[int]", "set[int]", None, None),
        ("", "Any", "Any", "Any", "Any"),
        ("", "Json[int]", "Json[int]", "Any", "Any"),
        ("", "'not a type!'", "Any", "Any", "Any"),
        ("", "Literal[1, -2]", "Literal[1, -2]", None, "int"),
        ("", 'Literal[\'a\\n"""\']', 'Literal[\'a\\n"""\']', None, None),
        ("", "conlist(int, min_length=1)", "list[int]", "int", None),
        ("Name = constr(min_length=1)", "Name", "str", None, None),
        ("Log: TypeAlias = 'list[bytes]'", "Log | None", "Log | None", "bytes", None),
        ("Tree = Union[int, list['Tree']]", "Tree", "Tree", "Tree", "int"),
        ("A = 'B'\nB = 'A'", "A", "A", None, None),
        ("Log = TypeAliasType('Log', list[int])", "Log", "Log", "int", None),
        ("class Log(list[int]): ...", "Log", "Log", "int", None),
        ("class Note(BaseModel): ...", "Note", "Note", None, None),
        ("from numpy import ndarray", "ndarray", "ndarray", "Any", "Any"),
        ("import datetime as dt", "dt.date", "date", None, None),
    ],
)
def test_each_method_takes_what_the_field_allows(
    folder, definitions, annotation, value, item, amount
):
    models = f"{HEAD}{definitions}\nclass Chat(BaseModel):\n    key: {annotation}\n"
    stub = stub_for(folder, {"models.py": models})
    taken = [keywords(stub, name).get("key") for name in ("update", "append", "increment")]
    assert taken == [value, item, amount]


def test_class_variables_and_private_names_are_no_keys(folder):
    body = "    a: 'ClassVar[int]' = 1\n    b: ClassVar = 1\n    _c: int = 1\n    d: int\n"
    stub = stub_for(folder, {"models.py": f"{HEAD}class Chat(BaseModel):\n{body}"})
    assert keywords(stub) == {"d": "int"}


def test_a_type_is_imported_from_where_it_is_defined(folder):
    files = {
        "pyproject.toml": "",
        "src/app/__init__.py": "",
        "src/app/kinds/__init__.py": "from ._one import *\nfrom . import two",
        "src/app/kinds/_one.py": "class One: ...",
        "src/app/kinds/two.py": "class Two: ...",
        "src/shared/three.py": "class Three: ...",
        "src/app/flows/__init__.py": """
            import typing, pydantic, xml.dom.minidom
            from shared import three
            from .. import kinds
            try:
                from decimal import Decimal
            except ImportError:
                Decimal = float
            if typing.TYPE_CHECKING:
                from uuid import UUID
            else:
                UUID = str
            class Chat(pydantic.BaseModel):
                key: tuple[kinds.One, kinds.two.Two, three.Three, Decimal, UUID]
                page: xml.dom.minidom.Document
        """,
    }
    lines = stub_for(folder, files, "src/app/flows/__init__.py").splitlines()
    assert set(lines) >= {
        "from . import Chat",
        "from ..kinds._one import One",
        "from ..kinds.two import Two",
        "from shared.three import Three",
        "from decimal import Decimal",
        "from uuid import UUID",
        "from xml.dom.minidom import Document",
    }


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax came with Python 3.12")
def test_type_parameters_and_aliases_in_the_new_syntax(folder):
    models = f"{HEAD}type Log[T] = list[T]\nclass Box[V: str](BaseModel):\n    key: Log[V]\n"
    stub = stub_for(folder, {"models.py": models})
    assert "class BoxView[V: str](State[Box[V]]):" in stub
    assert keywords(stub, "append") == {"key": "V"}


def test_a_model_with_a_base_out_of_sight_takes_any_other_key(folder):
    models = f"{HEAD}from library import Stamped\nclass Chat(Stamped, BaseModel):\n    key: int\n"
    stub = stub_for(folder, {"models.py": models})
    assert "def __getitem__(self, key: str, /) -> Any" in stub
    assert "**_others: Any" in stub


def test_a_model_without_fields_has_a_view_without_keys(folder):
    assert keywords(stub_for(folder, {"models.py": f"{HEAD}class Chat(BaseModel): ..."})) == {}


def test_only_the_files_own_models_get_views_and_nothing_is_run(folder):
    trap = "open('ran', 'w').close()\n"
    models = f"from base import Chat\n{trap}class Plain: ...\nclass Long(Chat): ...\n"
    stub = stub_for(folder, {"base.py": trap + CHAT, "models.py": models})
    assert [each.name for each in ast.parse(stub).body if hasattr(each, "name")] == ["LongView"]
    assert keywords(stub) == {"größe": "int"}
    assert not (folder / "ran").exists()


def test_the_contract_holds_for_an_action_with_a_view(folder):
    steps = """
        import models_views
        from typedburr import action

        @action(reads=[], writes=[])
        def step(state: models_views.ChatView):
            return state.update(größe=state["size"])
    """
    stub_for(folder, {"models.py": CHAT, "steps.py": steps})
    rules = {each.rule for each in lint(folder)}
    assert rules == {"undeclared-read", "undeclared-write", "unknown-key"}


@pytest.mark.parametrize(
    "saved",
    [
        CHAT.replace("\n", "\r\n").encode(),
        CHAT.encode("utf-8-sig"),
        f"# coding: latin-1\n{CHAT}".encode("latin-1"),
    ],
    ids=["CRLF", "BOM", "coding line"],
)
def test_a_file_as_people_save_it_gives_the_same_views(folder, saved):
    stub_for(folder, {"models.py": CHAT})
    (folder / "models.py").write_bytes(saved)
    assert main(["stubs", "--check", "models.py"]) == 0


def test_check_fails_on_missing_or_stale_views_and_writes_nothing(folder, capsys):
    write(folder, {"base.py": CHAT, "models.py": "import base\nclass Long(base.Chat): ..."})
    assert main(["stubs", "--check", "models.py"]) == 1
    assert not list(folder.glob("*_views*"))
    stub = stub_for(folder, {})
    assert main(["stubs", "--check", "models.py"]) == 0
    capsys.readouterr()
    write(folder, {"base.py": CHAT.replace("int", "float")})
    assert main(["stubs", "--check", "models.py"]) == 1
    assert capsys.readouterr().err.startswith("models_views.pyi is stale")
    assert (folder / "models_views.pyi").read_text("utf-8") == stub
    assert keywords(stub_for(folder, {})) == {"größe": "float"}


def test_current_views_are_not_written_again_whatever_git_did_to_their_line_ends(folder):
    stub = stub_for(folder, {"models.py": CHAT})
    (folder / "models_views.pyi").write_text(stub, "utf-8", newline="\r\n")
    os.utime(folder / "models_views.pyi", (0, 0))
    assert main(["stubs", "models.py", "models_views.py"]) == 0
    assert (folder / "models_views.pyi").stat().st_mtime == 0


@pytest.mark.parametrize("name", ["models_views.py", "models_views.pyi"])
@pytest.mark.parametrize("text", ["", "def home(request): ...\n"])
def test_a_sibling_that_a_person_wrote_is_never_overwritten(folder, name, text, capsys):
    write(folder, {"models.py": CHAT, name: text})
    assert main(["stubs", "models.py"]) == 1
    assert f"{name} was not written by typedburr stubs" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in folder.glob("*_views*")} == {name: text}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"class Plain: ...", "bad.py defines no pydantic model"),
        (b"", "bad.py defines no pydantic model"),
        (b"\nclass (", "bad.py:2:7: syntax-error"),
        (b"\n\n\n'\xff'", "bad.py:4:1: syntax-error"),
    ],
)
def test_a_file_without_views_says_why_and_the_others_get_theirs(folder, data, message, capsys):
    write(folder, {"models.py": CHAT})
    (folder / "bad.py").write_bytes(data)
    assert main(["stubs", "bad.py", "models.py"]) == 1
    assert message in capsys.readouterr().err
    assert {path.stem for path in folder.glob("*_views*")} == {"models_views"}


@pytest.mark.parametrize("name", ["absent.py", ".", "my-models.py"])
def test_a_path_that_is_no_module_is_misuse(folder, name, capsys):
    write(folder, {"my-models.py": CHAT})
    with pytest.raises(SystemExit) as stop:
        main(["stubs", name])
    assert stop.value.code == 2
    assert name in capsys.readouterr().err
