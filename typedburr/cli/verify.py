"""Try every stored application against today's code. Nothing is run, and nothing is written."""

import argparse
import asyncio
import inspect
import re
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import redirect_stdout
from contextvars import copy_context
from typing import Any

from typedburr.application import Application, ApplicationBuilder
from typedburr.application.builder import Intercepted, loader_of, without_effects
from typedburr.cli._streams import emit
from typedburr.cli._tally import Tally, counted
from typedburr.cli._targets import TargetError, look_up, module_of, users_code
from typedburr.errors import RequirementError, TypedBurrError
from typedburr.state.access import values_of
from typedburr.storage.built_in import BuiltIn, is_async
from typedburr.storage.encoder import encode
from typedburr.storage.records import Ids
from typedburr.storage.search import Search, Unnamed
from typedburr.storage.session import verifying
from typedburr.wording import quoted

_NO_APP = "typedburr-verify"
"""The id that the factory is first called with, to learn which store it uses."""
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
    if not tally.seen:
        emit("The store has no applications, so nothing was verified.\n")
    else:
        emit(f"Verified {counted(tally.seen)}: {tally.failed:,} failed.\n")
    return 1 if tally.failed else 0


class _Verifier:
    def __init__(self, target: str, runner: asyncio.Runner) -> None:
        self._target, self._runner = target, runner
        self._factory = _factory(target)

    def loader(self, partitions: list[str] | None) -> object:
        with users_code(f"calling {self._target}"):
            made = self._made(Ids(partitions[0] if partitions else None, _NO_APP))
        return loader_of(self._builder(made))

    def stored(self, loader: Any, partitions: list[Any] | None) -> Iterator[Ids]:
        """Children are left out, as the factory does not build them."""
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
            yield from (Ids(key, app_id) for app_id in app_ids)

    def failure_of(self, ids: Ids) -> str | None:
        try:
            builder = without_effects(self._builder(self._made(ids)), ids.app_id, ids.partition_key)
            waits = is_async(loader_of(builder), "load")
            _check(self._outcome(builder.abuild()) if waits else builder.build(), builder)
        except TargetError:
            raise
        except Exception as error:
            return _cause(error, ids)
        return None

    def _made(self, ids: Ids) -> object:
        try:
            return self._outcome(self._factory(app_id=ids.app_id, partition_key=ids.partition_key))
        except Intercepted as call:
            return call.builder

    def _builder(self, made: object) -> ApplicationBuilder[Any]:
        made = made.builder if isinstance(made, Application) else made
        if not isinstance(made, ApplicationBuilder):
            kind = type(made).__name__
            raise TargetError(f"{self._target} returns {kind}, not a builder or an application")
        if loader_of(made) is None:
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


def _check(app: Application[Any], builder: ApplicationBuilder[Any]) -> None:
    """It has been built. Its next step has to be able to start, and to save what was migrated."""
    action = app.get_next_action()
    for key in getattr(action, "requires", ()):
        if action is not None and app.state.get(key) is None:
            problem = f"The next action, {quoted(action.name)}, requires {quoted(key)}"
            remedy = "the stored state has no value for it; give it one with a Migration"
            raise RequirementError(problem, key=key, remedy=remedy)
    loader = loader_of(builder)
    if isinstance(loader, BuiltIn):
        store = loader.backing_store
        if (latest := store.load((app.partition_key, app.uid), for_a_diff=True)) is not None:
            encode(latest.head.stored, values_of(app.state), store.coding, 0, written=())


def _cause(error: Exception, ids: Ids) -> str:
    """The same text for all applications that fail alike. It quotes no value."""
    notes = "".join(f"\n  {note}" for note in getattr(error, "__notes__", ()))
    if isinstance(error, TypedBurrError):
        text = _INDEX.sub("[*]", str(error)).replace(f"app {quoted(str(ids.app_id))}", "the app")
        return f"{type(error).__name__}: {text.rstrip()}{notes}"
    *_, frame = traceback.extract_tb(error.__traceback__)
    return f"{type(error).__name__} at {frame.filename}:{frame.lineno}: {frame.line}{notes}"
