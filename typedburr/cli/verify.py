"""Try every stored application against today's code. Nothing is run, and nothing is written."""

import argparse
import asyncio
import inspect
import re
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import redirect_stdout, suppress
from contextvars import copy_context
from copy import copy
from typing import Any

from typedburr.application import Application, ApplicationBuilder
from typedburr.application.builder import Intercepted, intercepting
from typedburr.application.children import innermost
from typedburr.cli._streams import emit
from typedburr.cli._tally import Tally, counted
from typedburr.cli._targets import TargetError, look_up, module_of, users_code
from typedburr.codec.coding import deferring
from typedburr.drivers import Routine, awaited_result_of, result_of
from typedburr.errors import RequirementError, TypedBurrError
from typedburr.state.access import progress_of, values_of
from typedburr.storage.built_in import BuiltIn, is_async
from typedburr.storage.encoder import encode
from typedburr.storage.log.search import Search, Unnamed
from typedburr.storage.records import Ids
from typedburr.storage.session import verifying
from typedburr.wording import quoted

_NO_APP = "typedburr-verify"
"""The id that the factory is first called with, to learn which store it uses."""
_CHILD_ID = re.compile(r"[0-9a-f]{24}-.+")
_INDEX = re.compile(r"(?<=[\w\]])\[\d+\]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="MODULE:FACTORY",
        help="a module or a .py file, and in it a function that takes app_id and partition_key, "
        "and returns the builder or the application",
    )
    parser.add_argument(
        "--partition-key",
        action="append",
        metavar="KEY",
        help="only this partition; may be repeated (default: all that the store can list)",
    )


def run(arguments: argparse.Namespace) -> int:
    tally, token = Tally(), verifying.set(True)
    try:
        # What the user's code prints is no part of the report.
        with redirect_stdout(sys.stderr), asyncio.Runner() as runner:
            verifier = _Verifier(arguments.target, runner)
            loader = verifier.loader(arguments.partition_key)
            for ids in verifier.stored(loader, arguments.partition_key):
                tally.add(str(ids), verifier.failure_of(ids))
    except (TargetError, TypedBurrError, OSError) as error:
        tally.report()
        arguments.refuse(str(error))
    finally:
        verifying.reset(token)
    tally.report()
    if verifier.in_part:
        waiting = f"The waiting children of {counted(verifier.in_part)} were not tried"
        emit(f"{waiting}: only running a parallel action shows their graphs.\n")
    if not tally.seen:
        emit("The store has no applications, so nothing was verified.\n")
    else:
        emit(f"Verified {counted(tally.seen)}: {tally.failed:,} failed.\n")
    return 1 if tally.failed else 0


class _Verifier:
    def __init__(self, target: str, runner: asyncio.Runner) -> None:
        self._target, self._runner = target, runner
        self._factory = _factory(target)
        self.in_part = 0
        """How many applications wait for children that could not be loaded here."""

    def loader(self, partitions: list[str] | None) -> object:
        with users_code(f"calling {self._target}"):
            made = self._made(Ids(partitions[0] if partitions else None, _NO_APP))
        return self._builder(made)._loader_()

    def stored(self, loader: Any, partitions: list[Any] | None) -> Iterator[Ids]:
        """Children are left out: they are tried through their parents."""
        if isinstance(loader, BuiltIn):
            log = loader.backing_store.log
            if not log.exists():
                raise TargetError(f"{log.database.name} has no table {quoted(log.table_name)}")
            for partition in partitions or [Unnamed.ANY]:
                for page in Search(log, partition, None, None, None, False).pages():
                    yield from (Ids(each.partition_key, each.app_id) for each in page)
                    loader.backing_store.forget()
            return
        if not partitions:
            notice = f"{type(loader).__name__} cannot list its partitions: see --partition-key\n"
            emit(notice + "Only the applications that have no partition key count.\n", sys.stderr)
        for key in partitions or [None]:
            with users_code(f"{type(loader).__name__}.list_app_ids()"):
                app_ids = list(self._outcome(loader.list_app_ids(key)))
            yield from (
                Ids(key, app_id) for app_id in app_ids if not self._is_child(loader, key, app_id)
            )

    def _is_child(self, loader: Any, partition_key: str | None, app_id: str) -> bool:
        if _CHILD_ID.fullmatch(str(app_id)):
            return True
        with suppress(Exception), deferring():  # trying it as an application reports that
            record = self._outcome(loader.load(partition_key, app_id, None))
            return "work" in (progress_of(record["state"]) or ())
        return False

    def failure_of(self, ids: Ids) -> str | None:
        try:
            builder = self._builder(self._made(ids))
            can_wait = is_async(builder._loader_(), "load")
            trial = _trial(builder, ids, can_wait)
            is_whole = self._outcome(awaited_result_of(trial)) if can_wait else result_of(trial)
            self.in_part += not is_whole
        except TargetError:
            raise
        except Exception as error:
            return _cause(error, ids)
        return None

    def _made(self, ids: Ids) -> object:
        token = intercepting.set(True)
        try:
            return self._outcome(self._factory(app_id=ids.app_id, partition_key=ids.partition_key))
        except Intercepted as call:
            return call.builder
        finally:
            intercepting.reset(token)

    def _builder(self, made: object) -> ApplicationBuilder[Any]:
        made = made.builder if isinstance(made, Application) else made
        if not isinstance(made, ApplicationBuilder):
            kind = type(made).__name__
            raise TargetError(f"{self._target} returns {kind}, not a builder or an application")
        if made._loader_() is None:
            raise TargetError(f"{self._target} does not call initialize_from(), so it has no store")
        return made

    def _outcome(self, result: Any) -> Any:
        if not inspect.isawaitable(result):
            return result
        return self._runner.run(_awaited(result), context=copy_context())


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


def _factory(target: str) -> Callable[..., object]:
    module, place, name = module_of(target)
    remedy = "name a function that takes app_id and partition_key"
    if not name:
        raise TargetError(f"write {place}:FACTORY; {remedy}")
    factory: Any = look_up(module, place, name, remedy)
    try:
        inspect.signature(factory).bind(app_id="", partition_key=None)
    except (TypeError, ValueError) as error:
        raise TargetError(f"{target} cannot be called ({error}); {remedy}") from None
    return factory  # type: ignore[no-any-return]


def _trial(builder: ApplicationBuilder[Any], ids: Ids, can_wait: bool) -> Routine[bool]:
    """The application has to resume, its next step to start, and what was migrated to be saved.

    Returns whether its waiting children could all be tried too.
    """
    cursor = yield from copy(builder)._rehearse_(ids.app_id, ids.partition_key, can_wait=can_wait)
    standing, application = cursor.standing, cursor.application
    plan, state = standing.decide(application.graph), standing.state
    for key in plan.requires if plan else ():
        if plan is not None and state.get(key) is None:
            problem = f"The next action, {quoted(plan.name)}, requires {quoted(key)}"
            remedy = "the stored state has no value for it; give it one with a Migration"
            raise RequirementError(problem, key=key, remedy=remedy)
    if isinstance(loader := builder._loader_(), BuiltIn):
        store = loader.backing_store
        if (latest := store.load(ids, for_a_diff=True)) is not None:
            encode(latest.head.stored, values_of(state), store.coding, 0, written=())
    inner = yield from innermost(application, cursor.services, standing, can_wait)
    return not inner.waits.note


def _cause(error: Exception, ids: Ids) -> str:
    """The same text for all applications that fail alike. It quotes no value."""
    notes = "".join(f"\n  {note}" for note in getattr(error, "__notes__", ()))
    if isinstance(error, TypedBurrError):
        text = _INDEX.sub("[*]", str(error)).replace(f"app {quoted(str(ids.app_id))}", "the app")
        return f"{type(error).__name__}: {text.rstrip()}{notes}"
    *_, frame = traceback.extract_tb(error.__traceback__)
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}: {frame.line}{notes}"
