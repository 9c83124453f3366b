"""The two files beside a module of models, and whether they are current."""

from pathlib import Path

from typedburr.analysis.project import Module
from typedburr_stubs.models import views_of
from typedburr_stubs.runtime import MODULE_SUFFIX
from typedburr_stubs.texts import MARK, module_text, stub_text


class NoViews(Exception):
    """Says why a file gets no views, and what to do about it."""


def stale_siblings(path: Path, module: Module) -> dict[Path, bytes]:
    """Each generated file that is missing or out of date, with what it should hold."""
    if MARK in module.lines[0]:
        return {}  # it is generated itself, and came with `*.py`
    try:
        views = views_of(module)
    except RecursionError:
        raise NoViews(f"{path} has a type that is nested too deeply to follow") from None
    if not views:
        raise NoViews(f"{path} defines no pydantic model; name the file that does")
    code = path.with_stem(path.stem + MODULE_SUFFIX)
    wanted = {
        code: module_text(module.source, views).encode(),
        code.with_suffix(".pyi"): stub_text(module.source, views).encode(),
    }
    return {each: data for each, data in wanted.items() if _lines(each) != data.splitlines()}


def _lines(sibling: Path) -> list[bytes]:
    """Without their ends, which git may have changed."""
    if not sibling.exists():
        return []
    lines = sibling.read_bytes().splitlines()
    if not (lines and MARK.encode() in lines[0]):
        raise NoViews(f"{sibling} was not written by typedburr stubs; move it, and run this again")
    return lines
