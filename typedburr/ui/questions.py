"""What the page can ask of a record. Each question is a method, and gives JSON data."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import ConfigDict, Field, InstanceOf, ValidationError, validate_call

from typedburr.tracking import listing
from typedburr.tracking.archive import Archive
from typedburr.tracking.schema import Run
from typedburr.ui.run_pages import Answer, RunPages, listed
from typedburr.ui.search import search

Count = Annotated[int, Field(ge=0, lt=2**53)]
Text = InstanceOf[str]
"""Any, even with a lone surrogate, as an id may have."""
Digits = Annotated[str, Field(pattern="^[0-9a-f]*$")]
_PAGE_OF_RUNS = 50
_RUNS_KEPT = 8
_QUESTIONS = "projects project runs run rows entry graph parts relatives next search"


class BadQuestion(Exception):
    """It is not one that the page asks."""


class NotRecorded(BadQuestion):
    """The record has no such thing."""


class Questions:
    """Threads may share it."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._runs: dict[str, tuple[RunPages, threading.Lock]] = {}
        """Those that were asked about last, the latest at the end."""
        self._lock = threading.Lock()
        checked = validate_call(config=ConfigDict(allow_inf_nan=False))
        self._methods: dict[str, Callable[..., object]] = {
            name: checked(getattr(self, name)) for name in _QUESTIONS.split()
        }

    def answer(self, question: str, about: object) -> object:
        if question not in self._methods or not isinstance(about, dict):
            raise NotRecorded("There is no such question.")
        try:
            return self._methods[question](**about)
        except ValidationError:
            raise BadQuestion("That is not what this question takes.") from None
        except IndexError:
            raise NotRecorded("The run has no such entry or value.") from None

    def projects(self) -> Answer:
        projects = map(_project, listing.projects(self._archive))
        return {"place": str(self._archive.place), "projects": list(projects)}

    def project(self, project: Text) -> Answer:
        [found] = listing.projects(self._archive, project) or [listing.Project(project)]
        return _project(found) | {"actions": listing.actions_of(self._archive, project)}

    def runs(
        self,
        project: Text,
        status: Text | None = None,
        at: Text | None = None,
        ran: Text | None = None,
        name: Text | None = None,
        since: float | None = None,
        until: float | None = None,
        children: bool = False,
        older: tuple[float, Count] | None = None,
        keep: Annotated[tuple[Digits, ...], Field(max_length=_PAGE_OF_RUNS)] = (),
    ) -> Answer:
        """A page of those that match, and news of the runs that the reader wants to ``keep``."""
        archive = self._archive
        wanted = listing.Filter(
            project, status, at, ran, name, since, until, None if children else False, older
        )
        *runs, more = [*listing.matching(archive, wanted, _PAGE_OF_RUNS + 1), None][
            : _PAGE_OF_RUNS + 1
        ]
        page = [run for run in runs if run]
        kept = archive.runs(f"id IN ({', '.join('?' * len(keep))})", *keep) if keep else []
        return {
            "runs": listed(archive, page),
            "older": more and (page[-1].updated, page[-1].number),
            "kept": listed(archive, sorted(kept, key=lambda run: keep.index(run.id))),
        }

    def run(self, run: Text) -> Answer:
        """The page asks this again and again. The other answers are as of the last time."""
        with self._pages(run, catch_up=True) as pages:
            return pages.summary()

    def rows(self, run: Text, start: Count, stop: Count) -> list[Answer]:
        with self._pages(run) as pages:
            return list(map(pages.outline.row, range(start, min(stop, len(pages.outline.entries)))))

    def entry(self, run: Text, entry: Count) -> Answer:
        with self._pages(run) as pages:
            return pages.entry(pages.open(entry))

    def graph(self, run: Text, graph: Digits) -> Answer:
        with self._pages(run) as pages:
            return pages.graph(graph)

    def parts(self, run: Text, at: list[Count | str], start: Count, stop: Count) -> Any:
        """The rows inside a value, or the pieces of a long text."""
        match at:
            case [int(entry), str(section), *path] if all(type(each) is int for each in path):
                with self._pages(run) as pages:
                    return pages.parts(pages.open(entry), section, [*map(int, path)], start, stop)
        raise BadQuestion("That is not the address of a value.")

    def relatives(self, run: Text, entry: Count, start: Count, stop: Count) -> list[Answer]:
        with self._pages(run) as pages:
            return pages.relatives(entry, start, stop)

    def next(
        self, run: Text, after: Count = 0, action: Text | None = None, step: int | None = None
    ) -> int | None:
        with self._pages(run) as pages:
            return pages.outline.next(after, action) if step is None else pages.outline.step(step)

    def search(self, run: Text, text: Text, start: Count, limit: Count) -> Answer:
        with self._pages(run) as pages:
            with self._archive.log.reading(pages.outline.run.names.app_id):
                return search(self._archive, pages.outline, text, start, limit)

    @contextmanager
    def _pages(self, run_id: str, *, catch_up: bool = False) -> Iterator[RunPages]:
        known = self._runs.get(run_id)
        if known is None:
            known = RunPages(self._archive, self._find(run_id)), threading.Lock()
            catch_up = False
        with self._lock:
            known = self._runs.pop(run_id, known)
            self._runs = dict([*self._runs.items()][1 - _RUNS_KEPT :]) | {run_id: known}
        with known[1]:
            if catch_up:
                known[0].catch_up(self._find(run_id))
            yield known[0]

    def _find(self, run_id: str) -> Run:
        if (run := self._archive.run(run_id)) is None:
            raise NotRecorded(f"There is no such run in {self._archive.place}.")
        return run


def _project(project: listing.Project) -> Answer:
    counts = {"statuses": project.statuses, "runs": project.statuses.total()}
    return {
        "name": project.name,
        "updated": project.updated,
        "usage": project.usage._asdict(),
    } | counts
