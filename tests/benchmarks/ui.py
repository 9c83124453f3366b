"""Times ``typedburr ui`` in Chromium: ``python tests/benchmarks/ui.py [FOLDER]``.

The record has one chat of 50,000 steps, and 100,000 runs, of which 200 were really run and the rest
are copies of their rows. A page is timed from the click until its content is drawn, on a server
that has not been asked for it before. A ``FOLDER`` keeps the record for the next time.
"""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from typedburr import ApplicationBuilder, State, action, when
from typedburr.tracking import LocalTrackingClient

STEPS, RUNS, REAL_RUNS = 50_000, 100_000, 200
COMMAND = Path(sys.executable).with_name("typedburr")
TEXT = "A message of about the length that people write in a chat, or a little longer. " * 2


@action(reads=["count"], writes=["count", "history"])
def talk(state: State, fail: bool = False, *, __context: Any) -> State:
    __context.record_usage("model", input_tokens=100, output_tokens=20, cost=0.001)
    if fail:
        raise OSError("no route")
    message = {"role": "user", "content": f"{TEXT} number {state['count']}."}
    return state.increment(count=1).append(history=message)


def chat(tracker: LocalTrackingClient, app_id: str, steps: int) -> Any:
    builder = ApplicationBuilder().with_actions(talk).with_entrypoint("talk")
    builder.with_transitions(("talk", "talk", when(count__lt=steps))).with_tracker(tracker)
    return builder.with_state(count=0, history=[]).with_identifiers(app_id=app_id).build()


def fill(folder: str) -> None:
    with LocalTrackingClient("many", folder) as tracker:
        for number in range(REAL_RUNS):
            with suppress(OSError):
                chat(tracker, f"chat-{number}", 3).run(inputs={"fail": number % 50 == 0})
    with closing(sqlite3.connect(Path(folder, "tracking.db"))) as file, file:
        names = [row[1] for row in file.execute("PRAGMA table_info(tracking_runs)")]
        changed = {"number": "NULL", "id": "id || :copy", "updated": "updated - :copy"}
        columns = ", ".join(changed.get(name, name) for name in names)
        copy = (
            f"INSERT INTO tracking_runs SELECT {columns} FROM tracking_runs WHERE number <= :last"
        )
        file.executemany(
            copy, ({"copy": n, "last": REAL_RUNS} for n in range(1, RUNS // REAL_RUNS))
        )
    with LocalTrackingClient("long", folder) as tracker:
        chat(tracker, "long-chat", STEPS).run()


@contextmanager
def opened(folder: str) -> Iterator[tuple[Page, str]]:
    command = [COMMAND, "ui", "--storage-dir", folder, "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            with sync_playwright() as playwright:
                flags = ["--disable-background-networking"]
                chromium = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=flags
                )
                page = chromium.new_page(viewport={"width": 1400, "height": 900})
                page.goto(address.replace("/?", "/api/none?"))  # waits for the server
                yield page, address
        finally:
            server.terminate()


def row(page: Page, title: str, act: Callable[[], object], selector: str, text: str = "") -> None:
    sent = "performance.getEntriesByType('resource').reduce((n, e) => n + e.decodedBodySize, 0)"
    is_drawn = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
    page.evaluate("performance.clearResourceTimings()")
    start = time.perf_counter()
    act()
    page.wait_for_function(is_drawn, arg=[selector, text])
    seconds = time.perf_counter() - start
    print(f"| {title} | {1000 * seconds:,.0f} | {page.evaluate(sent) / 1000:,.0f} |", flush=True)


def pages(page: Page, address: str) -> None:
    def click(selector: str) -> Callable[[], object]:
        return lambda: page.locator(selector).dispatch_event("click")

    print("| Page | Time (ms) | Data sent (kB) |\n|---|--:|--:|")
    row(page, "Projects", lambda: page.goto(address), "tbody", "many")
    row(page, f"The latest of {RUNS:,} runs", click("a:text-is('many')"), "tbody", "chat-199")
    page.wait_for_selector(".choice.failed")
    row(page, "Those that failed", click(".choice.failed"), "tbody tr", "failed")
    row(
        page, "Those with an id that none has", lambda: page.fill("[name=name]", "x"), ".rows .note"
    )
    page.goto(f"{address}#/runs?project=long")
    page.wait_for_selector("a:text-is('long-chat')")
    last, middle = f"number {STEPS - 1}.", f"number {STEPS // 2}."
    row(page, f"A run of {STEPS:,} steps", click("a:text-is('long-chat')"), "#details", last)
    row(page, "The step before", lambda: page.keyboard.press("k"), "#details", f"{STEPS - 2}.")
    row(page, "Search for a text", lambda: page.fill("#search", middle), ".hit", middle)
    row(page, "Go to that step", click(".hit"), "#details", middle)


def following(page: Page, address: str, folder: str) -> None:
    """The best of some rounds of 1,000 steps, watched and not."""
    app, run = chat(LocalTrackingClient("followed", folder), "followed", 10**9), None
    times: dict[bool, list[float]] = {False: [], True: []}
    for is_watched in (False, True) * 3:
        run = run or LocalTrackingClient("followed", folder).archive().runs(limit=1)[0].id
        page.goto(f"{address}#/run/{run}" if is_watched else "about:blank")
        page.wait_for_timeout(300)
        start = time.perf_counter()
        for _ in range(1000):
            app.step()
        times[is_watched].append(1000 * (time.perf_counter() - start))
    alone, watched = map(min, times.values())
    print(f"\nA tracked step takes {alone:,.0f} µs, and {watched:,.0f} µs while it is followed.")


def main(kept: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        [folder] = kept or [scratch]
        if not Path(folder, "tracking.db").exists():
            fill(folder)
        with opened(folder) as (page, address):
            pages(page, address)
            following(page, address, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
