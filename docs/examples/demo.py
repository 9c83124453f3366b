"""Makes four everyday slips in the support bot, has mypy find them, then runs it corrected."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent

# The right text, the slip, and the code of the error that mypy gives for it.
SLIPS = [
    ("state.update(topic=topic)", 'state.update(topic=topic, reply="")', "undeclared-write"),
    ("handovers=ticket)", "handovers=str(ticket))", "arg-type"),
    ("when(topic=None)", "when(topic__isnot=None)", "unmet-requirement"),
    ('("remember", "listen")', '("remember", "lisen")', "unknown-action"),
]


def run(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    print(f"\n$ python {' '.join(arguments)}", flush=True)
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=False
    )
    print(done.stdout)
    return done


def main(folder: Path) -> bool:
    shutil.copy(HERE / "pyproject.toml", folder)
    bot = folder / "support_bot.py"
    correct = draft = (HERE / bot.name).read_text()
    for right, slip, _ in SLIPS:
        draft = draft.replace(right, slip)
    mypy = ("-m", "mypy", "--strict", "--pretty", bot.name)

    print("1. docs/examples/support_bot.py, with four slips in it:")
    bot.write_text(draft)
    found = run(folder, *mypy).stdout
    caught = all(f"[{code}]" in found for _, _, code in SLIPS)

    print("2. Corrected, it passes, and runs:")
    bot.write_text(correct)
    return caught and run(folder, *mypy).returncode == run(folder, bot.name).returncode == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else "The demo did not go as it should.")
