"""Which of a module's globals its functions change, so that their first values do not hold."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

from typedburr.analysis.walking import walk

# A search of the text is far quicker than a walk of the tree, and errs on the safe side.
_CHANGES = re.compile(
    r"\b(\w++)\s*+(?:\.\s*(?:append|extend|insert|remove|pop|popitem|clear|add|discard|update"
    r"|setdefault|with_\w+|initialize_from)\s*\(|\[[^\n]*\]\s*=(?!=))|\bdel\s+(\w+)\s*\["
    r"| = (\w+)$",  # an alias may be changed under its own name
    re.MULTILINE,
)
_GLOBALS = re.compile(r"^[ \t]+global[ \t]+([\w, \t]+)", re.MULTILINE)


class GlobalNames:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self._text = text
        self._statements = tree.body
        self._free: dict[int, set[str]] = {}
        self._changed: dict[str, bool] = {}
        lists = _GLOBALS.findall(text) if "global" in text else ()
        self.rebound = frozenset(name.strip() for each in lists for name in each.split(","))
        """The names in ``global`` statements."""

    def changed_in_function(self, name: str) -> bool:
        """Whether some function may change the global ``name`` in place."""
        if name not in self._changed:
            suspects = self._suspects.get(name, ())
            self._changed[name] = any(name in self._free_names(index) for index in suspects)
        return self._changed[name]

    @cached_property
    def _suspects(self) -> dict[str, set[int]]:
        """For each name, the top-level statements whose text looks like a change of it."""
        starts = [statement.lineno for statement in self._statements]
        suspects = defaultdict(set)
        line, offset = 1, 0
        for match in _CHANGES.finditer(self._text):
            line += self._text.count("\n", offset, match.start())
            offset = match.start()
            if starts:
                suspects[match[1] or match[2] or match[3]].add(bisect_right(starts, line) - 1)
        return suspects

    def _free_names(self, index: int) -> set[str]:
        """The names that the functions in one statement use without binding them."""
        if index not in self._free:
            self._free[index] = free = set()
            for node in walk(self._statements[index]):
                if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
                    inside = walk(node)
                    names = [each for each in inside if isinstance(each, ast.Name)]
                    bound = {each.id for each in names if isinstance(each.ctx, ast.Store)}
                    bound.update(each.arg for each in inside if isinstance(each, ast.arg))
                    free |= {each.id for each in names} - bound
        return self._free[index]
