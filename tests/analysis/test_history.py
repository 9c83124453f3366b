"""The interpreter's own sequence and tree walk agree with the plain ones that they stand for."""

import ast
import inspect
import random
from itertools import takewhile

from typedburr.analysis.interpreter.core.history import History
from typedburr.analysis.walking import walk


def test_histories_part_where_their_items_first_differ():
    chance = random.Random(0)
    grown = [(History(), []), (History(), [])]
    for _ in range(300):
        history, items = chance.choice(grown)
        more = chance.choices("ab", k=chance.randrange(3))
        grown.append((history.plus(more), items + more))
    for _ in range(3000):
        (a, first), (b, second) = chance.choices(grown, k=2)
        start = [x for x, _ in takewhile(lambda p: p[0] == p[1], zip(first, second, strict=False))]
        shared, *rests = a.parting(b)
        assert [list(shared), *rests] == [start, first[len(start) :], second[len(start) :]]
        assert (a == b) == (first == second)
        assert a != b or hash(a) == hash(b)


def test_the_walk_is_that_of_ast_without_the_contexts():
    tree = ast.parse(inspect.getsource(inspect))
    assert walk(tree) == [node for node in ast.walk(tree) if not isinstance(node, ast.expr_context)]
