"""The initial state of an application, from what its builder was given."""

import ast

from typedburr.analysis.extraction.declarations import is_true
from typedburr.analysis.facts import Access, Content, InitialValue, Name, Site, Start
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Const,
    Entries,
    Entry,
    Instance,
    Items,
    is_none,
)
from typedburr.analysis.interpreter.framework import models
from typedburr.analysis.interpreter.framework.key_contents import contents_of
from typedburr.analysis.interpreter.framework.states import literal
from typedburr.analysis.interpreter.framework.values import BuilderPart, StateValue
from typedburr.analysis.walking import walk


class InitialState:
    def __init__(self, interp: Interpreter, *, complete: bool) -> None:
        self._interp = interp
        self.keys: list[Name] = []
        self.values: list[InitialValue] = []
        self.all_keys = complete
        self.start = Start(is_known=complete)
        self._contents: dict[str, object] = {}

    def add(self, part: BuilderPart) -> None:
        """An argument of ``with_state``."""
        value = self._interp.force(part.value)
        is_plain = isinstance(value, (Const, Items, Entries))
        if part.name is not None and (part.name != "state" or is_plain):
            self.add_key(Entry(part.name, value, part.site, part.certain))
        elif type(value) is Entries:
            for entry in value.entries:
                site = entry.site if entry.site.source is part.site.source else part.site
                self.add_key(entry._replace(site=site, certain=entry.certain and part.certain))
            self._expect_more(value.rest is not None)
        elif type(value) is StateValue and value.origin == "other":
            self._add_state(value, part)
        elif type(value) is Instance and value.cls.look_up("__init__") is None:
            self._add_model(value, part)
        else:
            self._expect_more(not is_none(value))
            self._may_go_on(
                part.name is None and not is_none(value) and type(value) is not Instance
            )

    def add_key(self, entry: Entry) -> None:
        self.keys.append(Name(str(entry.key), entry.site))
        self._add_value(entry)

    def add_resumption(self, part: BuilderPart) -> None:
        """``resume_at_next_action``."""
        at_next_action = is_true(self._interp, part.value)
        self.start = self.start._replace(resumes=True, restarts=at_next_action is False)

    def forget_contents(self) -> None:
        self._contents = dict.fromkeys(self._contents, Content.UNKNOWN)
        self.start = self.start._replace(is_known=False)

    def finished(self) -> Start:
        return self.start._replace(contents=self._contents)

    def _expect_more(self, may_have_more: bool) -> None:
        if may_have_more:
            self.all_keys = False
            self.forget_contents()

    def _add_model(self, instance: Instance, part: BuilderPart) -> None:
        self.all_keys = False
        model, given = models.model_of(self._interp, instance.cls), instance.arguments
        for entry in given.keywords:
            self._add_value(entry._replace(certain=entry.certain and part.certain), typed=True)
            if model is not None and not (model.aliased or model.derives):
                self.keys.append(Name(str(entry.key), entry.site))
        by_field = model is not None and all(entry.key in model.fields for entry in given.keywords)
        if not (by_field and given.all_keywords and instance.cls.is_model):
            self.forget_contents()

    def _add_state(self, state: StateValue, part: BuilderPart) -> None:
        displayed = _displayed_constants(part.site)
        for write in state.writes:
            if isinstance(write, Access) and write.verb != "deletes":
                value = displayed.get(write.site.node, UNKNOWN)
                is_last = sum(getattr(each, "key", None) == write.key for each in state.writes) == 1
                self.add_key(Entry(write.key, value, write.site, part.certain and is_last))
        self._expect_more(state.writes_unknown)
        self._may_go_on(state.writes_unknown)

    def _may_go_on(self, may_have_run: bool) -> None:
        """The State of another application says which action ran last."""
        if may_have_run:
            self.start = self.start._replace(resumes=True)

    def _add_value(self, entry: Entry, *, typed: bool = False) -> None:
        key, value = str(entry.key), self._interp.force(entry.value)
        options = set(contents_of(value))
        is_sure = entry.certain and len(options) == 1
        self._contents[key] = options.pop() if is_sure else Content.UNKNOWN
        constant = literal(value)
        is_placeholder = type(value) is Const and value.settable and value.value is None
        if constant is not None and not is_placeholder:
            here = constant._replace(site=constant.site.within(entry.site))
            self.values.append(InitialValue(key, here, typed))


def _displayed_constants(site: Site) -> dict[ast.expr | None, Value]:
    """By the node of its key, each constant in a ``State({...})``, which keeps only the keys."""
    return {
        key: Const(value.value, site._replace(node=value))
        for node in walk(site.node)
        if isinstance(node, ast.Dict)
        for key, value in zip(node.keys, node.values, strict=True)
        if isinstance(value, ast.Constant)
    }
