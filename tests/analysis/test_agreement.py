"""On generated actions, the analysis reports exactly the breaches that some execution raises."""

import itertools
import random
import traceback

import pytest

from typedburr import ApplicationBuilder, action
from typedburr.analysis.check import check_module
from typedburr.analysis.facts import Source
from typedburr.analysis.project import Project
from typedburr.errors import StateMutationError, UndeclaredReadError, UndeclaredWriteError

NUMBERS, LISTS, DELETABLE = ["count", "score"], ["log", "tags"], ["note"]
INITIAL = {"count": 0, "score": 0, "log": [0], "tags": [0], "note": 0}
KEYS = list(INITIAL)
ALIASES = ["state", "first", "second"]
READ, WRITE = "undeclared-read", "undeclared-write"
MOST_INPUTS = 4

PRELUDE = """\
from pydantic import BaseModel
from typedburr import State, action

class Model(BaseModel):
    count: int = 0
    score: int = 0
    log: list[int] = [0]
    tags: list[int] = [0]
    note: int = 0
"""


class Program:
    """A random action. Each branch and each loop has an input of its own."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.inputs = {}
        self.helpers = []
        self.reads, self.writes = (self.random.sample(KEYS, 2) for _ in range(2))
        body = ["first = second = state", "result = {}", *self.block(depth=0), self.ending()]
        signature = ", ".join([f"state: {self.annotation}", *self.inputs])
        self.definitions = PRELUDE + "\n".join(self.helpers) + "\n"
        self.function = "\n".join([f"def act({signature}):", *indented(body)]) + "\n"

    def pick(self, options):
        return self.random.choice(options)

    def new_input(self, values):
        name = f"input{len(self.inputs)}"
        self.inputs[name] = values
        return name

    def block(self, depth):
        count = self.random.randint(1, 3) if depth else self.random.randint(3, 6)
        return [line for _ in range(count) for line in self.statement(depth)]

    def statement(self, depth):
        kinds = ["simple"] * 4 + ["helper"]
        if len(self.inputs) < MOST_INPUTS:
            kinds += ["if", "if", "for"]
        kind = self.pick(kinds)
        if kind == "simple":
            return [self.simple(ALIASES)]
        if kind == "helper":
            return [f"{self.pick(ALIASES)} = {self.helper()}({self.pick(ALIASES)})"]
        if kind == "for":  # the same input in each pass would tie the passes together
            body = [self.simple(ALIASES) for _ in range(self.random.randint(1, 2))]
            return [f"for _ in {self.new_input([(), (0,), (0, 0), (0, 0, 0)])}:", *indented(body)]
        lines = [f"if {self.new_input([False, True])}:", *indented(self.block(depth + 1))]
        if self.random.random() < 0.2:
            lines += indented([self.ending()])
        if self.random.random() < 0.5:
            lines += ["else:", *indented(self.block(depth + 1))]
        return lines

    def helper(self):
        body = ["result = {}", self.simple(["given"]), self.simple(["given"])]
        if self.helpers and self.random.random() < 0.3:
            body.append(f"given = helper{len(self.helpers) - 1}(given)")
        name = f"helper{len(self.helpers)}"
        self.helpers.append("\n".join([f"def {name}(given):", *indented([*body, "return given"])]))
        return name

    def ending(self):
        return f"return {self.pick(ALIASES)}"


class MappingProgram(Program):
    annotation, decorator = "State[Model]", "action"

    def simple(self, names):
        target, state = self.pick(names), self.pick(names)
        number, items, key = self.pick(NUMBERS), self.pick(LISTS), self.pick(KEYS)
        kept = self.pick(NUMBERS + LISTS)
        return self.pick(
            [
                f"{state}[{kept!r}]",
                f"{state}.get({key!r})",
                f"{key!r} in {state}",
                f"[{state}.get(key) for key in ({key!r}, {kept!r})]",
                f"(lambda: {state}[{kept!r}])()",
                f"{target} = {state}",
                f"{target} = {state}.update({number}=1)",
                f"{target} = {state}.update({items}=[1]).increment({number}=1)",
                f"{target} = {state}.append({items}=1)",
                f"{target} = {state}.extend({items}=[1])",
                f"{target} = {state}.increment({number}=1)",
                f"{target} = {state}.wipe(delete={DELETABLE})",
                f"{target} = {state}.wipe(keep={NUMBERS + LISTS})",
                f"{target} = {state}.merge(State({{{number!r}: 1}}))",
                f"{target} = {state}.update(**result)",
                f"{target} = {state}.update(**{{**result, {number!r}: 1}})",
                f"result[{number!r}] = 1",
                f"result.update({items}=[1])",
                f"result.pop({number!r}, None)",
                f"result = dict({number}=1)",
            ]
        )


class ModelProgram(Program):
    annotation, decorator = "Model", "action.pydantic"

    def simple(self, names):
        target, state = self.pick(names), self.pick(names)
        number, items, key = self.pick(NUMBERS), self.pick(LISTS), self.pick(KEYS)
        return self.pick(
            [
                f"{state}.{key}",
                f"getattr({state}, {key!r})",
                f"[item for item in {state}.{items}]",
                f"{target} = {state}",
                f"{state}.{number} = 1",
                f"{state}.{number} += 1",
                f"setattr({state}, {number!r}, 1)",
                f"{state}.{items}.append(1)",
                f"{state}.{items}[0] = 1",
                f"items = {state}.{items}; items.extend([1])",
                f"items = list({state}.{items}); items.append(1)",
            ]
        )


def indented(lines):
    return ["    " + line for line in lines]


def reported(program):
    """Each breach that the analysis finds, with its line counted from the ``def``."""
    head = f"{program.definitions}@{program.decorator}({program.reads}, {program.writes})\n"
    module = Project(lambda name: None).add(Source("app", "app.py", head + program.function))
    findings = check_module(module, [READ, WRITE])
    return {(each.rule, each.key, each.site.line - head.count("\n")) for each in findings}


def raised(program):
    """Each breach that some execution raises, with the line if the action was still running."""
    namespace = {"__name__": "generated"}
    exec(program.definitions, namespace)
    exec(compile(program.function, "<action>", "exec"), namespace)
    decorator = action.pydantic if program.decorator == "action.pydantic" else action
    breaches = set()
    for values in itertools.product(*program.inputs.values()):
        declared = {READ: list(program.reads), WRITE: list(program.writes)}
        while True:  # allow each breach in turn, to get to the ones behind it
            step = decorator(reads=declared[READ], writes=declared[WRITE])(namespace["act"])
            builder = ApplicationBuilder().with_actions(act=step).with_entrypoint("act")
            app = builder.with_state(**INITIAL).build()
            try:
                app.step(inputs=dict(zip(program.inputs, values, strict=True)))
                break
            # In the model style, an edit outside `writes` meets a frozen value.
            except (UndeclaredReadError, UndeclaredWriteError, StateMutationError) as error:
                rule = READ if isinstance(error, UndeclaredReadError) else WRITE
                frames = traceback.walk_tb(error.__traceback__)
                lines = [line for frame, line in frames if frame.f_code.co_filename == "<action>"]
                breaches.add((rule, error.key, lines[0] if lines else None))
                assert error.key not in declared[rule]
                declared[rule].append(error.key)
    return breaches


def disagreements(program):
    static, dynamic = reported(program), raised(program)
    differing = {breach[:2] for breach in static} ^ {breach[:2] for breach in dynamic}
    return differing | {breach for breach in dynamic - static if breach[2] is not None}


@pytest.mark.parametrize("style", [MappingProgram, ModelProgram])
def test_the_analysis_agrees_with_the_run_time(style):
    for seed in range(100):
        program = style(seed)
        assert not disagreements(program), f"seed {seed}:\n{program.definitions}{program.function}"


@pytest.mark.parametrize("style", [MappingProgram, ModelProgram])
def test_the_generated_actions_have_each_mix_of_breaches(style):
    mixes = {frozenset(breach[0] for breach in reported(style(seed))) for seed in range(100)}
    assert mixes == {frozenset(rules) for rules in ([], [READ], [WRITE], [READ, WRITE])}
