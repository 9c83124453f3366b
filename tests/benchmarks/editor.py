"""Times the language server beside pyright's, on the same edits in a project of 2,000 actions.

Run it with ``python tests/benchmarks/editor.py [typing|long|memory ...]``. A time runs from sending
the keystroke or the request until the answer is there, so it includes the client's share.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import projects

sys.path.insert(0, str(Path(__file__).parent.parent))

from support.checkers import ENVIRONMENT
from support.editor import CURSOR, PYRIGHT, PYRIGHT_SETTINGS, TYPEDBURR, Editor

ACTIONS = 2000
EDITS = 10_000
ANCHOR = "    text = last_text(state)\n"
TYPED = 'words = state["history"][-1].content.split(" ")[: state["turns"]]'
"""Typed one character at a time, by an editor that closes each bracket and quote."""
BETWEEN_KEYSTROKES = 0.05
"""Seconds from one keystroke's diagnostics to the next keystroke."""
CLOSERS = {"[": "]", "(": ")", '"': '"'}
SERVERS = {"typedburr": TYPEDBURR, "pyright": PYRIGHT}


def keystrokes():
    """The line before and after the cursor, after each one."""
    before, after = "    ", ""
    for character in TYPED:
        is_closing = after.startswith(character)
        after = after[1:] if is_closing else CLOSERS.get(character, "") + after
        before += character
        yield before, after


def milliseconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - started)


def type_a_line(editor, name, *, completing):
    """The time to each keystroke's diagnostics, or else to the completions inside each key."""
    line, times = ANCHOR, []

    def strike(before, after):
        editor.replace(name, line, f"{ANCHOR}{before}{after}\n")
        if not completing:
            return editor.diagnostics(name)
        return editor.completions(name, f"{ANCHOR}{before}{CURSOR}")

    for before, after in keystrokes():
        if not completing or re.search(r'state\["\w*$', before):
            times.append(milliseconds(strike, before, after))
            line = f"{ANCHOR}{before}{after}\n"
            editor.diagnostics(name)
            time.sleep(BETWEEN_KEYSTROKES)
    editor.replace(name, line, ANCHOR)
    editor.diagnostics(name)
    return times


def cell(times):
    if len(times) == 1:
        return f"{times[0]:.0f}"
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"{statistics.median(times):.0f} / {slow:.0f}"


def session(folder, command):
    """What each kind of work took, in the order that a user meets them."""
    name = "bot/part0.py"
    with Editor(folder, command, settings=PYRIGHT_SETTINGS, env=ENVIRONMENT) as editor:
        return {
            "first diagnostics": [milliseconds(editor.diagnostics, name)],
            "first references": [milliseconds(editor.references, name, "    ¦key0: str")],
            "a keystroke's diagnostics": type_a_line(editor, name, completing=False),
            "a keystroke's completion": [
                each for _ in range(3) for each in type_a_line(editor, name, completing=True)
            ],
            "hover after an edit": [hover_after_edit(editor, name) for _ in range(20)],
            "references": [milliseconds(editor.references, name, "    ¦key0: str") for _ in "abc"],
        }


def hover_after_edit(editor, name):
    editor.replace(name, ANCHOR, f"{ANCHOR}\n")
    editor.diagnostics(name)
    return milliseconds(editor.hover, name, "    ¦key0: str")


def compare(folder, per_module):
    projects.generate(folder, ACTIONS // per_module, projects.module(per_module))
    results = [session(folder, command) for command in SERVERS.values()]
    print(f"| {per_module} actions in a file (ms: median / 95th percentile) | ", end="")
    print(f"{' | '.join(SERVERS)} |\n|---|--:|--:|")
    for work in results[0]:
        print(f"| {work} | {' | '.join(cell(each[work]) for each in results)} |")
    print()


def memory(folder):
    """The server's resident megabytes, as Linux counts them."""
    projects.generate(folder, ACTIONS // projects.ACTIONS_PER_MODULE)
    name, sizes = "bot/small.py", {}
    (folder / name).write_text(projects.module(3))
    with Editor(folder) as editor:
        editor.references(name, "    ¦key0: str")
        for number in range(1, EDITS + 1):
            old = re.search(r"limit: int = \d+", editor.texts[name])[0]
            editor.replace(name, old, f"limit: int = {number}")
            editor.diagnostics(name)
            if number % 10 == 0:
                editor.completions(name, 'reads=["¦history"]')
            if number % (EDITS // 5) == 0 or number == 100:
                editor.hover(name, "    ¦key0: str")
                status = Path(f"/proc/{editor.process_id}/status").read_text()
                sizes[number] = int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1000
    print(f"| Edits | {' | '.join(f'{each:,}' for each in sizes)} |\n|---|{'--:|' * len(sizes)}")
    print(f"| MB | {' | '.join(f'{each:.0f}' for each in sizes.values())} |")


PARTS = {
    "typing": lambda folder: compare(folder, projects.ACTIONS_PER_MODULE),
    "long": lambda folder: compare(folder, 200),
    "memory": memory,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch).resolve())
