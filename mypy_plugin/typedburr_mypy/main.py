"""Routes mypy's hooks. The work is done in the modules that they lead to."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mypy.nodes import MypyFile, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    AttributeContext,
    FunctionContext,
    MethodContext,
    MethodSigContext,
    Plugin,
    ReportConfigContext,
)
from mypy.types import FunctionLike, Type

from typedburr.analysis.api import ANSWERING_METHODS, RUNNING_METHODS, WRITE_VERBS
from typedburr_mypy import bind, fields, keys, names, registration, trigger, writes
from typedburr_mypy.inputs import Inputs
from typedburr_mypy.reporting import Reporter
from typedburr_mypy.sources import Sources


class TypedBurrPlugin(Plugin):
    """Hooks are returned for as few names as can be: mypy then asks no further plugin."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._sources = Sources(options, lambda: self._modules or {})
        self._reporter = Reporter(self._sources, self.lookup_fully_qualified)
        self._keys = keys.Keys(self._sources)
        self._inputs = Inputs(self._sources, self.lookup_fully_qualified)

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        if not getattr(self.options, "num_workers", 0):  # they keep the processors busy
            self._sources.look_ahead()

    def report_config_data(self, ctx: ReportConfigContext) -> Any:
        if not ctx.is_check and self._modules and ctx.id in self._modules:
            self._reporter.confirm(self._modules[ctx.id])
        return self._reporter.outcome(ctx.id, ctx.path)

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        """mypy 2 asks this after each module, also when it writes no cache."""
        self._reporter.confirm(file)
        return set()

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        return self._on_str if fullname == trigger.NAME_TYPE else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        return self._on_object if fullname == trigger.CALLEE else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if fullname in names.WITH_ACTIONS:
            return registration.check_actions
        owner, _, method = fullname.rpartition(".")
        return self._keys.read_type if method in keys.READS and self._is_state(owner) else None

    def get_method_signature_hook(
        self, fullname: str
    ) -> Callable[[MethodSigContext], FunctionLike] | None:
        owner, _, method = fullname.rpartition(".")
        if method in WRITE_VERBS and self._is_state(owner):
            return partial(writes.signature, self._keys, method)
        if method in keys.READS and names.is_view(owner) and self._is_state(owner):
            return keys.view_signature
        if owner == names.APPLICATION and method in RUNNING_METHODS | ANSWERING_METHODS:
            return self._inputs.check
        return bind.signature if fullname == names.BIND else None

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        if fullname in names.DATA:
            return self._keys.data_type
        if not self._keys.attributes:
            return None
        owner, _, name = fullname.rpartition(".")
        is_key = name in self._keys.attributes and self._may_be_model(owner)
        return self._keys.attribute_type if is_key else None

    def _on_str(self, ctx: AnalyzeTypeContext) -> Type:
        if (tree := trigger.starting_module(ctx)) is not None:
            self._reporter.prepare(tree)
        return trigger.plain_str(ctx)

    def _on_object(self, ctx: FunctionContext) -> Type:
        if trigger.is_call(ctx.context):
            self._reporter.report(ctx.api)
            self._keys.start_module(ctx.api)
        return ctx.default_return_type

    def _may_be_model(self, name: str) -> bool:
        """A class inside a function cannot be looked up."""
        symbol = self.lookup_fully_qualified(name) if "." in name else None
        cls = None if symbol is None else symbol.node
        return not isinstance(cls, TypeInfo) or fields.has_fields(cls)

    def _is_state(self, name: str) -> bool:
        """A hook is named for the receiver's class, which may be a subclass."""
        if name in names.STATES:
            return True
        unrelated = "." not in name or name.startswith(("builtins.", "typing."))
        symbol = None if unrelated else self.lookup_fully_qualified(name)
        cls = None if symbol is None else symbol.node
        return isinstance(cls, TypeInfo) and any(map(cls.has_base, names.STATES))
