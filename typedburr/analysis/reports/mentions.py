"""Which of a module's top-level names are made from which others, told from the words in its text.

It errs on the safe side: a word in a string or a comment counts, and so does a local of that name.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from typedburr.analysis.reports.files import File

Mentions = Mapping[str, Sequence[str]]
"""For each name that the module imports or defines, the top-level names whose code has it.

The same for each attribute of such a name, as ``.step`` for ``steps.step``.
"""

_WORD = re.compile(r"(\w+)(?=\s*\.\s*(\w+)|)")
"""With the attribute that follows it, if one does."""
_GLOBAL = re.compile(r"global +(\w+(?: *, *\w+)*) *(?:#|$)", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def mentions_in(file: File) -> Mentions:
    """Raises ``SyntaxError``."""
    bindings = list(_bindings(file.tree.body, file.normal_text.split("\n")))
    names = {name for bound, _ in bindings for name in bound}
    for each in file.imports:
        names.update(each.module.split("."), each.members, each.aliases)
    found: dict[str, set[str]] = defaultdict(set)
    for bound, code in bindings:
        for word, attribute in set(_WORD.findall(code)):
            if word in names:
                found[word] |= bound - {word}
                if attribute:
                    found[f".{attribute}"] |= bound
    return {word: sorted(found[word]) for word in sorted(found) if found[word]}


def made_from(names: Iterable[str], mentions: Mentions) -> set[str]:
    """``names``, and the top-level names that mention one of them, however indirectly."""
    found = set(pending := list(names))
    while pending:
        new = set(mentions.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _bindings(nodes: Iterable[ast.AST], lines: list[str]) -> Iterator[tuple[set[str], str]]:
    """The names that each statement binds or may change, with its code."""
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from (({a.asname or a.name.partition(".")[0]}, a.name) for a in node.names)
        elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler)):
            yield from _bindings(ast.iter_child_nodes(node), lines)
        elif isinstance(node, (ast.stmt, ast.expr)):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            code = "\n".join(lines[first - 1 : node.end_lineno])
            declared_global = " ".join(_GLOBAL.findall(code)).replace(",", " ").split()
            yield {*_changed_by(node), *declared_global}, code


def _changed_by(statement: ast.AST) -> Iterator[str]:
    """With ``steps`` for ``steps.append(x)`` and ``steps[0] = x``."""
    if isinstance(statement, _DEFINITIONS):
        yield statement.name
        return
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.MatchAs(name=str(name)):
                yield name
            case ast.Attribute(value=ast.Name(id=name)):
                yield name
            case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                yield name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
