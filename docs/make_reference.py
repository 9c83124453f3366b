"""Prints the API reference: ``python docs/make_reference.py > docs/reference.md``.

It lists each public module's ``__all__``, with the parameters and the first paragraph of each
docstring. A member is shown once, under the first public class that has it.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

MODULES = {
    "typedburr": "applications.md",
    "typedburr.state": "state.md",
    "typedburr.events": "subgraphs.md",
    "typedburr.persistence": "persistence.md",
    "typedburr.serde": "serialization.md",
    "typedburr.parallelism": "parallelism.md",
    "typedburr.tracking": "tracking.md",
    "typedburr.lifecycle": "hooks.md",
    "typedburr.tracing": "hooks.md",
    "typedburr.testing": "actions.md",
    "typedburr.integrations.opentelemetry": "opentelemetry.md",
    "typedburr.integrations.ray": "parallelism.md",
    "typedburr.errors": "applications.md",
}
"""Each public module, and the page that explains it."""

INTERNAL = """
    accept_stored apply as_raw backing_store catch_up check_position checked checked_edges
    child_hooks code delay_after dumps follow follow_failure holds is_behind log_in new_span
    on_usage prepare subscribe tests_state validate_changes verb vouched_for_by
    open_span publish ActionSpanTracer.__init__ Application.__init__ ApplicationGraph.__init__
    Graph.__init__ TracerFactory.__init__ _Container.__init__ _Declarations
""".split()
"""What has no underscore only because typedburr's other packages call it, or is for checkers."""

INTRODUCTION = """\
# API reference

Every public name, with its parameters; your editor shows their types. `docs/make_reference.py`
makes this page from the source.
"""


def reference() -> str:
    homes: dict[str, tuple[str, Any]] = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            homes.setdefault(name, (module.__name__, getattr(module, name)))
    entries = Entries([thing for _, thing in homes.values() if inspect.isclass(thing)])
    lines = [INTRODUCTION]
    for wanted, page in MODULES.items():
        lines.append(f"## `{wanted}`\n\nExplained in [{page}]({page}).\n")
        for name in sorted(homes, key=with_its_sync_twin):
            if homes[name][0] == wanted:
                lines += entries.of(name, homes[name][1])
        lines.append("")
    return "\n".join(lines).rstrip() + "\n"


def with_its_sync_twin(name: str) -> tuple[str, int]:
    return name.removeprefix("Async").lower(), len(name)


class Entries:
    def __init__(self, public: list[type]) -> None:
        self.public = public
        self.shown_under: dict[type, str] = {}
        """For a private base class, the public one that its members are listed under."""

    def of(self, name: str, thing: Any) -> Iterator[str]:
        if inspect.isroutine(thing):
            yield item(f"**`{name}{parameters(thing)}`**", thing.__doc__)
        elif name.endswith("HookAsync"):
            yield item(f"**`{name}`**", "The same, with `async def`.")
        elif inspect.isclass(thing):
            bases = [base for base in thing.__mro__[1:] if base in self.public]
            title = f"**`{name}{constructor(thing)}`**"
            yield item(f"{title}, from `{bases[0].__name__}`" if bases else title, thing.__doc__)
            yield from self.members(name, thing, bases)
        elif is_ours(type(thing)) and callable(thing):
            yield item(f"**`{name}{parameters(thing)}`**", thing.__doc__ or thing.__call__.__doc__)
            yield from self.members(name, type(thing), [])
        else:
            yield item(f"**`{name}`**", thing.__doc__ if is_ours(type(thing)) else None)

    def members(self, title: str, cls: type, bases: list[type]) -> Iterator[str]:
        hidden = {*INTERNAL, *(name for base in bases for name in dir(base))}
        found: dict[str, tuple[str, str | None]] = {}
        elsewhere = {}
        for owner in filter(is_ours, cls.__mro__):
            if owner.__name__ in INTERNAL or any(issubclass(base, owner) for base in bases):
                continue
            for name, call, docstring in defined_in(owner):
                if not (name.startswith("_") or name in hidden):
                    if self.shown_under.setdefault(owner, title) == title:
                        found.setdefault(name, (f"`{name}{call}`", docstring))
                    else:
                        elsewhere[name] = self.shown_under[owner]
        yield from (f"  {item(member, text)}" for member, text in found.values() if text)
        if plain := [member for member, text in found.values() if not text]:
            yield f"  - {', '.join(plain)}"
        for other in dict.fromkeys(elsewhere.values()):
            names = [f"`{name}`" for name, home in elsewhere.items() if home == other]
            yield f"  - as for `{other}`: {', '.join(names)}"


def defined_in(cls: type) -> Iterator[tuple[str, str, str | None]]:
    """The name, parameters and docstring of each method, property and field."""
    try:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    except OSError:  # it was made by a function
        return
    assert isinstance(definition, ast.ClassDef)
    for node, after in zip(definition.body, [*definition.body[1:], None], strict=True):
        match node, after:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(docstring))):
                yield name, "", docstring
            case ast.AnnAssign(ast.Name(name)), _:
                yield name, "", None
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name), _:
                member = getattr(cls, name, None)  # some are declared for type checkers alone
                if callable(member):
                    yield name, parameters(member), member.__doc__
                else:
                    yield name, "", ast.get_docstring(node)


def constructor(cls: type) -> str:
    """A dataclass's would only repeat its fields, and users do not call an error's."""
    written = inspect.getattr_static(cls, "__init__")
    if not inspect.isfunction(written) or issubclass(cls, Exception):
        return ""
    is_shown = written.__qualname__ not in INTERNAL and written.__code__.co_filename.endswith(".py")
    return parameters(written) if is_shown and is_ours(written) else ""


def parameters(function: Callable[..., Any]) -> str:
    """Without their types, and with ``...`` for a default that is no literal."""
    bare = [
        each.replace(annotation=each.empty, default=each.default if is_literal(each) else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def is_literal(parameter: inspect.Parameter) -> bool:
    default = parameter.default
    return default is parameter.empty or type(default) in (bool, int, float, str, type(None))


def item(title: str, docstring: str | None) -> str:
    first = " ".join(inspect.cleandoc(docstring or "").partition("\n\n")[0].split())
    return f"- {title}: {first.replace('``', '`')}" if first else f"- {title}"


def is_ours(thing: Callable[..., Any]) -> bool:
    return thing.__module__.startswith("typedburr")


if __name__ == "__main__":
    print(reference(), end="")
