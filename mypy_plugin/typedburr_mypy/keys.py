"""Gives each read of a key its type: the field's, less what is known not to be there."""

from itertools import takewhile
from typing import cast

from mypy.checker import TypeChecker
from mypy.nodes import CallExpr, Expression, FuncDef, IndexExpr, MemberExpr, StrExpr, Var
from mypy.plugin import AttributeContext, CheckerPluginInterface, MethodContext, MethodSigContext
from mypy.server.trigger import make_trigger
from mypy.subtypes import is_subtype
from mypy.typeops import make_simplified_union
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    NoneType,
    ProperType,
    Type,
    TypedDictType,
    TypeOfAny,
    get_proper_type,
)

from typedburr.analysis.reports.declared import Contract, Declared
from typedburr_mypy import daemon, fields, names
from typedburr_mypy.constants import Constants
from typedburr_mypy.flow import Flow
from typedburr_mypy.narrowing import Known, Query, Scope
from typedburr_mypy.sources import Sources
from typedburr_mypy.unions import can_narrow, is_never, may_be_none, members

READS = ("__getitem__", "get")


class Keys:
    def __init__(self, sources: Sources) -> None:
        self.attributes: set[str] = set()
        """The names of the fields that have been seen to be keys. No other attribute is hooked."""
        self._sources = sources
        self._constants = Constants(sources)
        self._scopes: dict[bool, tuple[object, Scope]] = {}
        """The last function's and the last top level's, each with mypy's binder for that check."""

    def start_module(self, api: CheckerPluginInterface) -> None:
        self.attributes.update(self._declared_in(api).model_style_keys)

    def declared(self, api: CheckerPluginInterface, model: fields.Model, key: str) -> Type | None:
        checker = cast(TypeChecker, api)
        if api.options.fine_grained_incremental and isinstance(model, Instance):
            for cls in model.type.mro:
                trigger = make_trigger(f"{cls.fullname}.{key}")
                daemon.depend(checker.tree, trigger, checker.tscope.current_target())
        return fields.field_type(model, key)

    def known(
        self,
        api: CheckerPluginInterface,
        state: Expression | None,
        model: fields.Model,
        key: str,
        declared: Type,
    ) -> Known:
        if state is None:
            return Known(declared)
        known = Query(self._scope(cast(TypeChecker, api)), model, key, declared).answer(state)
        if is_never(known.type) or not can_narrow(declared):
            return Known(declared, known.is_present and not is_never(known.type))
        return known

    def read_type(self, ctx: MethodContext) -> Type:
        """The type of ``state[key]`` and of ``state.get(key[, default])``."""
        model = fields.model_of(ctx.type)
        if model is None or not ctx.arg_types or len(ctx.arg_types[0]) != 1:
            return ctx.default_return_type
        state, is_get = _receiver(ctx)
        found: dict[str, Known] = {}
        for member in members(ctx.arg_types[0][0]):
            key = _text(member) or self._constants.text(ctx.api, ctx.args[0][0])
            declared = None if key is None else self.declared(ctx.api, model, key)
            if key is None or declared is None:
                return ctx.default_return_type
            worth_asking = is_get or can_narrow(declared)
            found[key] = self.known(ctx.api, state if worth_asking else None, model, key, declared)
        value = make_simplified_union([each.type for each in found.values()])
        unsure = [key for key, known in found.items() if is_get and not known.is_present]
        if not unsure:
            return value
        if len(ctx.args) > 1 and ctx.args[1]:
            default = ctx.api.get_expression_type(ctx.args[1][0], value)
            return value if is_subtype(default, value) else make_simplified_union([value, default])
        if may_be_none(value) or all(self._has_default(ctx.api, model, key) for key in unsure):
            return value
        return make_simplified_union([value, NoneType()])

    def data_type(self, ctx: AttributeContext) -> Type:
        """``state.data`` keeps its type, and the fields that are read from it are narrowed."""
        model, node = fields.as_model(ctx.default_attr_type), ctx.context
        if isinstance(model, Instance):
            owners = filter(fields.has_fields, model.type.mro)
            self.attributes.update(name for cls in owners for name in cls.names)
        elif isinstance(model, TypedDictType) and isinstance(node, MemberExpr):
            # mypy has no hook for a TypedDict's items.
            index = self._scope(cast(TypeChecker, ctx.api)).paths.subscripts.get(node)
            if isinstance(index, StrExpr) and (declared := model.items.get(index.value)):
                known = self.known(ctx.api, node, model, index.value, declared)
                items = {**model.items, index.value: known.type}
                return model.copy_modified(item_types=list(items.values()))
        return ctx.default_attr_type

    def attribute_type(self, ctx: AttributeContext) -> Type:
        """The type of ``state.data.key``, and of ``state.key`` in the model style."""
        model, node, declared = fields.as_model(ctx.type), ctx.context, ctx.default_attr_type
        if ctx.is_lvalue or not isinstance(node, MemberExpr) or not can_narrow(declared):
            return declared
        if not isinstance(model, Instance) or fields.variable(model, node.name) is None:
            return declared
        checker, owner = cast(TypeChecker, ctx.api), node.expr
        is_data = isinstance(owner, MemberExpr) and owner.name == "data"
        if is_data and isinstance(owner, MemberExpr) and checker.has_type(owner.expr):
            if fields.model_of(checker.lookup_type(owner.expr)) is not None:
                return self.known(ctx.api, owner, model, node.name, declared).type
        functions = (each for each in checker.scope.stack if isinstance(each, FuncDef))
        if not any(self._contract(checker, each) for each in functions):
            return declared
        if node in self._scope(checker).paths.targets:  # mypy also asks what an assignment reads
            return declared
        known = self.known(ctx.api, owner, model, node.name, declared)
        return declared if known.contract is None else known.type

    def _has_default(self, api: CheckerPluginInterface, model: fields.Model, key: str) -> bool:
        if isinstance(model, TypedDictType):
            return key in model.required_keys
        field = fields.variable(model, key)
        if field is None:
            return False
        if model.type.has_base(names.BASE_MODEL):
            # To mypy `= Field(ge=0)` is a default, and `Annotated[int, Field(default=1)]` is none.
            defaults = self._declared_in(api).defaults.get(model.type.fullname)
            return field.has_explicit_value if defaults is None else key in defaults
        attributes = field.info.metadata.get("dataclass", {}).get("attributes", ())
        return any(each["name"] == key and each["has_default"] for each in attributes)

    def _declared_in(self, api: CheckerPluginInterface) -> Declared:
        checker = cast(TypeChecker, api)
        report = self._sources.report(checker.tree)
        if report is None:
            return Declared()
        if self._sources.in_daemon:
            daemon.follow_edits(checker.tree, checker.tscope.current_target())
        return report.declared

    def _contract(self, checker: TypeChecker, function: FuncDef) -> Contract | None:
        """Of the action that ``function`` is, or is a method of."""
        outer = takewhile(lambda each: each is not function, checker.scope.stack)
        prefix = "".join(f"{each.name}." for each in outer if isinstance(each, FuncDef))
        declared = self._declared_in(checker)
        owner = declared.contract(prefix + function.info.name) if function.info else None
        return owner or declared.contract(prefix + function.name)

    def _scope(self, checker: TypeChecker) -> Scope:
        function = checker.scope.top_level_function()
        binder, scope = self._scopes.get(function is None, (None, None))
        if scope is None or binder is not checker.binder:
            scope = Scope(
                checker,
                Flow(function if isinstance(function, FuncDef) else checker.tree),
                lambda node: self._key_in(checker, node),
                lambda function: self._contract(checker, function),
            )
            self._scopes[function is None] = checker.binder, scope
        return scope

    def _key_in(self, checker: TypeChecker, node: Expression) -> str | None:
        if isinstance(node, StrExpr):
            return node.value
        given = get_proper_type(checker.lookup_type_or_none(node))
        return (None if given is None else _text(given)) or self._constants.text(checker, node)


def _receiver(ctx: MethodContext) -> tuple[Expression | None, bool]:
    """The State that is read, and whether by ``get``."""
    match ctx.context:
        case IndexExpr(base=state):
            return state, False
        case CallExpr(callee=MemberExpr(expr=state, name=method)):
            return state, method == "get"
    return None, False


def _text(given: ProperType) -> str | None:
    """The string that a literal type, a ``Final`` constant or an enum's member is."""
    known = given.last_known_value if isinstance(given, Instance) else given
    if not (isinstance(known, LiteralType) and isinstance(known.value, str)):
        return None
    if not known.is_enum_literal():
        return known.value
    member = known.fallback.type.names[known.value].node
    return _text(get_proper_type(member.type)) if isinstance(member, Var) and member.type else None


def view_signature(ctx: MethodSigContext) -> CallableType:
    """A view takes any key, as its State does: the analysis says more about a wrong one."""
    signature, key = ctx.default_signature, ctx.api.named_generic_type("builtins.str", [])
    anything = AnyType(TypeOfAny.special_form)
    defaults = [anything] * (len(signature.arg_types) - 1)
    return signature.copy_modified(arg_types=[key, *defaults], ret_type=anything, variables=[])
