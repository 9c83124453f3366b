"""What ``migrate`` makes of each way to import and use Burr."""

import random
import re
from textwrap import dedent

import pytest

from typedburr_lint.migrate import migrate

# Each case is a name, the code before, and after a line of dashes the code after.
PORTED = '''
=== names from one module
from burr.core import State, action as act  # the basics
---
from typedburr import State, action as act  # the basics
=== names that part ways
from burr.core.state import SetFields, State, register_field_serde  # noqa: E402
---
from typedburr.state import SetFields  # noqa: E402
from typedburr import State  # noqa: E402
from typedburr.serde import register_field_serde  # noqa: E402
=== a list over several lines, with comments
# about the import
from burr.core.state import (
    State,  # first
    SetFields,  # second
    AppendFields  # third
)
---
# about the import
from typedburr import (
    State,  # first
)
from typedburr.state import (
    SetFields,  # second
    AppendFields  # third
)
=== a name from a module that only imports it
from burr.core.parallelism import MapStates, State
---
from typedburr.parallelism import MapStates
from typedburr import State
=== dotted uses
import burr.core
import burr.tracking
burr.core.ApplicationBuilder().with_tracker(burr.tracking.LocalTrackingClient("p"))
(burr.core.persistence.SQLLitePersister).from_values(f"{burr.core.State()}")
---
import typedburr
import typedburr.tracking
import typedburr.persistence
typedburr.ApplicationBuilder().with_tracker(typedburr.tracking.LocalTrackingClient("p"))
(typedburr.persistence.SQLitePersister).from_values(f"{typedburr.State()}")
=== the decorator that has its module's name
import burr.core.action
burr.core.action([], []), burr.core.action.pydantic, burr.core.action.Input
---
import typedburr
typedburr.action([], []), typedburr.action.pydantic, typedburr.Input
=== modules under aliases, among other imports
import os, burr.core as bc, burr.visibility as seeing
bc.State, bc.persistence.InMemoryPersister, seeing.tracing.trace, getattr(bc, "when")
---
import os, typedburr as bc, typedburr.persistence, typedburr.tracing as seeing
bc.State, typedburr.persistence.InMemoryPersister, seeing.trace, getattr(bc, "when")
=== modules by from
from burr import core, tracking
from burr.core import State, persistence, serde as codecs
core.when, tracking.client.LocalTrackingClient, persistence.SQLLitePersister, codecs.KEY
---
import typedburr
from typedburr import tracking
from typedburr import State, persistence, serde as codecs
typedburr.when, tracking.LocalTrackingClient, persistence.SQLitePersister, codecs.KEY
=== a module whose name is used again
from burr.core import graph
graph = graph.GraphBuilder().build()
print(graph, graph.actions)
---
from typedburr import graph
graph = graph.GraphBuilder().build()
print(graph, graph.actions)
=== imports that are not used
import burr
import burr.lifecycle.base
from burr import visibility
---
import typedburr
import typedburr.lifecycle
from typedburr import tracing as visibility
=== stars
from burr.core import *
from burr.core.persistence import *
State, SQLLitePersister, safe_expr("a"), Condition.safe_expr("a")
---
from typedburr import *
from typedburr import expr
from typedburr.persistence import *
from typedburr.persistence import SQLitePersister
State, SQLitePersister, expr("a"), Condition.expr("a")
=== a star that would hide a name
from urllib3 import Retry
from burr.core import *
action, state = action(Retry()), State()
---
from urllib3 import Retry
from typedburr import State, action
action, state = action(Retry()), State()
=== a name that another star may bring
from burr.core import *
from numpy import *
trace(State)
---
from typedburr import *
from numpy import *
trace(State)
=== in a function, beside a parameter of the same name
def make():
    from burr.core.persistence import SQLLitePersister
    return SQLLitePersister(db_path=SQLLitePersister.__name__)
def other(SQLLitePersister, burr):
    return SQLLitePersister(SQLLitePersister=burr.core.State)
---
def make():
    from typedburr.persistence import SQLitePersister
    return SQLitePersister(db_path=SQLitePersister.__name__)
def other(SQLLitePersister, burr):
    return SQLLitePersister(SQLLitePersister=burr.core.State)
=== for type checkers, in quotes
if TYPE_CHECKING:
    import burr.core
    from burr.core.persistence import SQLLitePersister
def f(a: "burr.core.State | burr.core.Graph", b: list["SQLLitePersister"]) -> Literal["burr"]:
    return cast("burr.core.State", "SQLLitePersister, burr.core")
---
if TYPE_CHECKING:
    import typedburr
    from typedburr.persistence import SQLitePersister
def f(a: "typedburr.State | typedburr.Graph", b: list["SQLitePersister"]) -> Literal["burr"]:
    return cast("typedburr.State", "SQLLitePersister, burr.core")
=== with a fallback
try:
    import burr.core
    from burr.core.persistence import SQLLitePersister
except ImportError:
    burr = SQLLitePersister = None
if burr and SQLLitePersister: burr.core.State()
---
try:
    import typedburr
    import typedburr as burr
    from typedburr.persistence import SQLitePersister as SQLLitePersister
except ImportError:
    burr = SQLLitePersister = None
if burr and SQLLitePersister: typedburr.State()
=== on one line
if True: from burr.core.state import State, SetFields; x = 1
import sys; from burr.core import when
---
if True: from typedburr import State; from typedburr.state import SetFields; x = 1
import sys; from typedburr import when
=== the persisters
from burr.integrations.persisters.b_psycopg2 import PostgreSQLPersister
from burr.integrations.persisters.b_asyncpg import AsyncPostgreSQLPersister as Pool
from burr.integrations.persisters.b_aiosqlite import AsyncSQLitePersister
PostgreSQLPersister, Pool, AsyncSQLitePersister
---
from typedburr.persistence import PostgresPersister
from typedburr.persistence import AsyncPostgresPersister as Pool
from typedburr.persistence import AsyncSQLitePersister
PostgresPersister, Pool, AsyncSQLitePersister
=== an old name beside its new one
from burr.core import expr, safe_expr
expr("a") | safe_expr("b")
---
from typedburr import expr
expr("a") | expr("b")
=== a new name that is taken
from burr.core import safe_expr
def test(expr):
    return safe_expr(expr)
---
from typedburr import expr as safe_expr
def test(expr):
    return safe_expr(expr)
=== a name that other modules import
from burr.core.persistence import SQLLitePersister
__all__ = ["SQLLitePersister"]
SQLLitePersister()
---
from typedburr.persistence import SQLitePersister as SQLLitePersister
__all__ = ["SQLLitePersister"]
SQLLitePersister()
=== the model style
from burr.integrations.pydantic import PydanticTypingSystem, pydantic_action
from burr.integrations.pydantic import pydantic_streaming_action as streams
@pydantic_action([], [])
@streams([], [])
def step(state): ...
---
from typedburr import PydanticTypingSystem, action
from typedburr import streaming_action
@action.pydantic([], [])
@streaming_action.pydantic([], [])
def step(state): ...
=== the model style, where action is a variable
from burr.integrations.pydantic import pydantic_action
step = pydantic_action([], [])(print)
action, result, state = app.run()
---
import typedburr
step = typedburr.action.pydantic([], [])(print)
action, result, state = app.run()
=== the type eraser
import os
# for mypy
from burr.core import type_eraser  # really
class Step:
    # runs it
    @type_eraser  # quiet
    def run(self): ...

    @final
    @type_eraser
    async def update(self): ...
    other = type_eraser(run)
---
import os
# for mypy
# really
class Step:
    # runs it
    # quiet
    def run(self): ...

    @final
    async def update(self): ...
    other = run
=== the type eraser alone in a block
if TYPE_CHECKING:
    from burr.core import type_eraser
---
if TYPE_CHECKING:
    pass
=== words beside a type
from burr.core.persistence import SQLLitePersister
def load(store: Annotated["SQLLitePersister", "an open SQLLitePersister"]): ...
---
from typedburr.persistence import SQLitePersister
def load(store: Annotated["SQLitePersister", "an open SQLLitePersister"]): ...
=== what is not Burr
"""Uses burr.core, as in `from burr.core import State`."""
from . import burr
from .burr import core
import burrito, my.burr
burr.core.State, open("burr.db"), "~/.burr"  # burr.core
---
"""Uses burr.core, as in `from burr.core import State`."""
from . import burr
from .burr import core
import burrito, my.burr
burr.core.State, open("burr.db"), "~/.burr"  # burr.core
'''
CASES = {
    name: code.split("---\n")
    for name, _, code in (case.partition("\n") for case in PORTED.split("=== ")[1:])
}


def ported(code, **options):
    data, leftovers, _ = migrate(dedent(code).encode(), **options)
    assert migrate(data, **options)[:2] == (data, leftovers)  # a second run changes nothing
    return data.decode(), [(each.line, each.message) for each in leftovers]


@pytest.mark.parametrize("name", CASES)
def test_code_is_ported(name):
    before, after = CASES[name]
    assert ported(before) == (after, [])


SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "coding line": lambda text: f"# coding: latin-1\n{text}größe = 'é'\n".encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_stays_as_it_was_saved(way):
    for before, after in CASES.values():
        assert migrate(SAVED[way](before)).data == SAVED[way](after)


def test_any_mixture_is_ported_for_good_and_keeps_its_comments():
    pick = random.Random(4)
    for _ in range(40):
        code = "".join(before for before, _ in pick.sample(list(CASES.values()), 3))
        result, _ = ported(code)
        assert all(comment in result for comment in re.findall("# (?!noqa).*", code))


def test_a_package_keeps_the_names_that_it_offers():
    code = "from burr.core import safe_expr\nalways = safe_expr('1')\n"
    assert ported(code, is_package=True)[0].startswith("from typedburr import expr as safe_expr\n")


def test_what_has_no_counterpart_keeps_its_import_and_is_listed_by_its_new_line():
    code = """\
        from burr.core.state import State, SetFields
        from burr.lifecycle import PreRunStepHook, StateAndResultsFullLogger, default
        from burr.integrations.hamilton import Input
        import burr.core
        import burr.telemetry
        burr.core.when, burr.core.validation.assert_set, burr.telemetry.disable_telemetry()
        from burr.integrations.streamlit import *
    """
    result, leftovers = ported(code)
    assert result.splitlines()[2:] == [
        "from typedburr.lifecycle import PreRunStepHook",
        "from burr.lifecycle import StateAndResultsFullLogger, default",
        "from burr.integrations.hamilton import Input",
        "import burr.core",
        "import typedburr",
        "import burr.telemetry",
        "typedburr.when, burr.core.validation.assert_set, burr.telemetry.disable_telemetry()",
        "from burr.integrations.streamlit import *",
    ]
    assert [(line, message.split()[0]) for line, message in leftovers] == [
        (4, "burr.lifecycle.StateAndResultsFullLogger"),
        (4, "burr.lifecycle.default"),
        (5, "burr.integrations.hamilton.Input"),
        (8, "burr.telemetry"),
        (9, "burr.core.validation"),
        (10, "burr.integrations.streamlit"),
    ]


@pytest.mark.parametrize("fallback", ["pass", "persistence = None"])
def test_a_module_keeps_its_name_for_the_uses_that_still_need_burr(fallback):
    code = f"""\
        try:
            from burr.core import persistence
        except ImportError:
            {fallback}
        persistence.DevNullPersister, persistence.InMemoryPersister
    """
    result, [(line, _)] = ported(code)
    lines = result.splitlines()
    assert lines[1:3] == [
        "    from burr.core import persistence",
        "    import typedburr.persistence",
    ]
    assert (
        lines[line - 1] == "persistence.DevNullPersister, typedburr.persistence.InMemoryPersister"
    )


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("patch('burr.core.application.Application.run')", "write typedburr.Application.run"),
        ("import_module('burr.examples.email-assistant')", "your own copy"),
        ("from burr.integrations.persisters.b_redis import RedisPersister", "BaseStatePersister"),
        ("from burr.integrations.pydantic import pydantic_action", "typedburr.action.pydantic"),
        ("from burr.core import type_eraser; map(type_eraser, [])", "type_eraser has no"),
    ],
)
def test_what_needs_a_person_is_left_alone_with_advice(code, advice):
    result, [(_, message)] = ported(code)
    assert result == code
    assert advice in message


@pytest.mark.parametrize(
    "code",
    [
        "from burr.core import safe_expr as check",
        "from burr.core import Condition; Condition.safe_expr('a')",
        "import burr.core; burr.core.Condition.safe_expr('a')",
    ],
)
def test_the_user_is_told_that_expr_is_no_sandbox(code):
    data, _, [caution] = migrate(code.encode())
    assert b"safe_expr" not in data
    assert "no sandbox" in caution


def test_a_long_builder_chain_is_ported():
    code = "import burr.core\nburr.core.GraphBuilder()" + ".with_actions()" * 300
    assert ported(code) == (code.replace("burr.core", "typedburr"), [])
