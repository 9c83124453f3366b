"""Times the same work on several libraries, and prints a row of a Markdown table for it.

The libraries take turns, and the best round of each counts. The clock is CPU time, so that other
work on the machine matters less. Peak memory is what ``tracemalloc`` sees in one further round.
"""

import gc
import logging
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from functools import partial

ROUNDS = 7
PATIENCE = 1.5
"""Seconds of CPU time after which a library gets no further round of a case."""
OURS = "typedburr"

Work = tuple[Callable[[], object], int]
"""What to time, and how many steps, items or builds it holds."""
Case = Mapping[str, Callable[[int], Work]]
"""For each library, what sets the work up at a given size."""


def seconds_of(set_up: Callable[[], Work]) -> tuple[float, int]:
    work, count = set_up()
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start, count


def best_of(measures: Mapping[str, Callable[[], tuple[float, int]]]) -> dict[str, float]:
    """Microseconds for each unit of work, by library."""
    rounds: dict[str, list[tuple[float, int]]] = {name: [] for name in measures}
    for _ in range(ROUNDS):
        for name, taken in rounds.items():
            if sum(seconds for seconds, _ in taken) < PATIENCE:
                taken.append(measures[name]())
    return {name: min(1e6 * s / count for s, count in taken) for name, taken in rounds.items()}


def peak_kilobytes(set_up: Callable[[], Work]) -> float:
    work, _ = set_up()
    gc.collect()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1000


def table(cases: Mapping[str, tuple[Case, int]], libraries: list[str]) -> None:
    """Each case at its size and at ten times that. Words on the command line select cases."""
    logging.disable()
    columns = [f"{name} (µs)" for name in libraries]
    print(f"| Case | Size | {' | '.join(columns)} | Times as fast | Peak kB: ours, peer's |")
    print("|---|" + "--:|" * (len(columns) + 3))
    for title, (case, small) in cases.items():
        if sys.argv[1:] and not any(word in title for word in sys.argv[1:]):
            continue
        for size in (small, 10 * small):
            set_ups = {name: partial(set_up, size) for name, set_up in case.items()}
            times = best_of({name: partial(seconds_of, each) for name, each in set_ups.items()})
            peer = min(times.keys() - {OURS}, key=times.__getitem__)
            cells = [f"{times[name]:,.2f}" if name in times else "" for name in libraries]
            cells.append(f"{times[peer] / times[OURS]:,.1f}")
            cells.append(", ".join(f"{peak_kilobytes(set_ups[name]):.0f}" for name in (OURS, peer)))
            print(f"| {title} | {size:,} | {' | '.join(cells)} |", flush=True)
