"""Lists what is Burr's outside its imports: names in strings, and arguments that are gone."""

import re

from typedburr_lint.migrate.plan import Plan
from typedburr_lint.migrate.survey import last_name
from typedburr_lint.migrate.table import KEYWORDS, no_counterpart, resolve

_PATH = re.compile(
    r"burr\.(common|core|examples|integrations|lifecycle|testing|tracking|visibility)\b[\w.:-]*"
)


def make(plan: Plan) -> None:
    for string in plan.survey.strings:
        if _PATH.fullmatch(text := string.raw_value):  # as for mock.patch or import_module
            length, target = resolve(path := text.split("."))
            ours = ".".join([str(target), *path[length:]])
            plan.leave(
                string, f"a string names {text}; write {ours}" if target else no_counterpart(text)
            )
    for call in plan.survey.calls:
        for argument in call.args:
            name = last_name(call.func), argument.keyword.value if argument.keyword else ""
            if name in KEYWORDS:
                plan.leave(argument, f"{name[0]}() takes no {name[1]}; {KEYWORDS[name]}")
