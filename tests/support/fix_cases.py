"""Cases for the fixes, in which ``«old→new»`` marks each change. Nothing else may differ."""

import re
import textwrap

HEAD = """\
from pydantic import BaseModel

from typedburr import Action, ApplicationBuilder, State, action, expr, when


class Chat(BaseModel):
    history: list[str] = []
    reply: str = ""
    turns: int = 0

"""


def versions(case):
    text = HEAD + textwrap.dedent(case)
    return [re.sub("«(.*?)→(.*?)»", side, text, flags=re.DOTALL) for side in (r"\1", r"\2")]
