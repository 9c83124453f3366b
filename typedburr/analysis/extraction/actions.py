"""The facts of an action, whichever way it is written."""

from dataclasses import replace
from typing import NamedTuple

from typedburr.analysis.api import ACTION_CLASSES, PARALLEL_ACTIONS
from typedburr.analysis.extraction.effects import Stage, action_effects, own_parameters
from typedburr.analysis.facts import ActionFacts, Declaration, Effects, Name
from typedburr.analysis.interpreter.assembly import interpreter_in
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    UNKNOWN,
    Arguments,
    Function,
    Instance,
    Items,
    LibraryCall,
    Value,
    is_none,
    strings,
)
from typedburr.analysis.interpreter.framework import annotations, models
from typedburr.analysis.interpreter.framework.parameter_values import model_in
from typedburr.analysis.interpreter.framework.values import ActionValue
from typedburr.analysis.interpreter.python import containers, instances

_WHOLE_STEP = ("run_and_update", "stream_run_and_update")
_FIRST_HALF = ("run", "stream_run")
_FAN_OUT = ("tasks", "states", "actions", "action", "state")


class Summary(NamedTuple):
    facts: ActionFacts
    tags: frozenset[str] | None
    inputs: frozenset[str] | None
    interpreters: tuple[Interpreter, ...] = ()


def listed_names(interp: Interpreter, value: Value) -> tuple[tuple[Name, ...], bool]:
    """The strings in a list, and whether there are no others."""
    items = containers.iterate(interp, value)
    options = [strings(interp.force(item)) for item in items.items + items.perhaps]
    texts = [each for some in options for each in some or ()]
    # A constant from somewhere else is reported at the list.
    found = tuple(
        Name(str(each.value), each.site.within(items.site or each.site)) for each in texts
    )
    return found, items.rest is None and None not in options


def _keys(interp: Interpreter, value: Value | None) -> tuple[Name, ...] | None:
    found, complete = listed_names(interp, value or UNKNOWN)
    return found if complete else None


def _optional_keys(interp: Interpreter, value: Value | None) -> tuple[Name, ...] | None:
    return () if is_none(value) else _keys(interp, value)


def _name_set(interp: Interpreter, value: Value | None) -> frozenset[str] | None:
    found = _optional_keys(interp, value)
    return None if found is None else frozenset(name.text for name in found)


def _inputs(function: Function) -> frozenset[str] | None:
    if function.wrapped or function.node.args.kwarg is not None:
        return None
    return frozenset(own_parameters(function)[1:])


def _model(interp: Interpreter, stage: Stage) -> Class | None:
    parameters = stage.function.parameters
    wanted = own_parameters(stage.function)[stage.position : stage.position + 1]
    node = next((each.annotation for each in parameters if each.arg in wanted), None)
    frame = stage.function.frame
    return model_in(interp, frame, annotations.evaluate(interp, frame, node))


def _first_model(interp: Interpreter, stages: list[Stage]) -> Class | None:
    return next(filter(None, (_model(interp, stage) for stage in stages)), None)


def summary(interp: Interpreter, value: Value) -> Summary | None:
    """``None`` if ``value`` is not known to be an action."""
    value = interp.force(value)
    once = interp.project.once
    found: Summary | None = None
    if type(value) is ActionValue:
        unbound = ActionValue(value.function, value.decorator)
        found = once(unbound, lambda: _of_function(unbound))
        if value.bound and found is not None and found.inputs is not None:
            found = found._replace(inputs=found.inputs - value.bound)
    elif type(value) is Instance:
        found = class_summary(value.cls)
    elif type(value) is LibraryCall and value.name in ("Result", "Input"):
        found = _of_builtin(interp, value)
    elif type(value) is LibraryCall and value.name == "map_reduce_action":
        found = once(value, lambda: _of_map_reduce(interp, value))
    return found


def _of_function(action: ActionValue) -> Summary:
    function, arguments = action.function, action.decorator.arguments
    interp = interpreter_in(function.frame)
    model_style = action.decorator.name.startswith("pydantic")
    stages = [Stage(function)]
    model = _model(interp, stages[0])
    if model_style and not is_none(passed := arguments.get(2, "state_input_type")):
        model = model_in(interp, function.frame, interp.force(passed or UNKNOWN))
    if function.wrapped and model is None and own_parameters(function)[:1] != ["state"]:
        stages = []  # its decorator may put something else first
    declaration = Declaration(
        _keys(interp, arguments.get(0, "reads")), _keys(interp, arguments.get(1, "writes"))
    )
    tags_at = 2 if not model_style else 5 if "streaming" in action.decorator.name else 4
    facts, interpreters = _facts(
        interp, function.name, declaration, stages, model, model_style=model_style
    )
    facts = replace(
        facts,
        site=function.frame.site(function.node),
        maker=action.decorator.site,
        requires=_optional_keys(interp, arguments.get(None, "requires")),
    )
    return Summary(
        facts, _name_set(interp, arguments.get(tags_at, "tags")), _inputs(function), interpreters
    )


def _facts(
    interp: Interpreter,
    name: str,
    declaration: Declaration,
    stages: list[Stage],
    model: Class | None,
    *,
    model_style: bool,
) -> tuple[ActionFacts, tuple[Interpreter, ...]]:
    effects, interpreters = action_effects(stages, model, model_style=model_style)
    if not stages:
        effects.may_read = effects.may_write = None
    fields = models.model_of(interp, model)
    return ActionFacts(name, declaration, effects, None, fields, model_style), tuple(interpreters)


def class_summary(cls: Class) -> Summary | None:
    if cls.library_bases.isdisjoint(f"api.{name}" for name in ACTION_CLASSES):
        return None
    found: Summary | None = cls.frame.module.project.once((cls, "action"), lambda: _of_class(cls))
    return found


def _of_class(cls: Class) -> Summary:
    interp, instance = interpreter_in(cls.frame), Instance(cls)

    def attribute(name: str) -> Value | None:
        if instances.own_attribute(interp, cls, name) is None and cls.look_up(name) is None:
            return None
        return interp.force(interp.attribute(instance, name, cls.node))

    def methods(names: tuple[str, ...]) -> list[Function]:
        found = (attribute(name) for name in names)
        return [each for each in found if type(each) is Function and each.kind != "abstract"]

    parallel = not cls.library_bases.isdisjoint(f"api.{name}" for name in PARALLEL_ACTIONS)
    if parallel:
        stages = [Stage(each, commits=False) for each in methods(_FAN_OUT)]
        stages += [Stage(each) for each in methods(("reduce",))]
    else:
        stages = [Stage(each) for each in methods(_WHOLE_STEP)[-1:]]
    if not (stages or parallel):
        stages = [Stage(each, commits=False) for each in methods(_FIRST_HALF)[-1:]]
        stages += [Stage(each, position=1) for each in methods(("update",))]
    model = _first_model(interp, stages)
    declaration = Declaration(_keys(interp, attribute("reads")), _keys(interp, attribute("writes")))
    facts, interpreters = _facts(
        interp, cls.node.name, declaration, stages, model, model_style=False
    )
    if not any(stage.commits for stage in stages) or stages[0].position:
        facts.effects.may_read = facts.effects.may_write = None  # a part of it is out of sight

    listed = attribute("inputs")
    inputs = None
    if listed is not None and not parallel:
        inputs = _listed_inputs(interp, listed)
    elif stages and not (parallel or stages[0].position):
        inputs = _inputs(stages[0].function)
    facts = replace(
        facts, site=cls.frame.site(cls.node), requires=_optional_keys(interp, attribute("requires"))
    )
    return Summary(facts, _name_set(interp, attribute("tags")), inputs, interpreters)


def _listed_inputs(interp: Interpreter, listed: Value) -> frozenset[str] | None:
    """``inputs`` is a list of names, or a pair of the required and the optional ones."""
    groups = [_name_set(interp, listed)]
    if type(listed) is Items and listed.kind == "tuple" and listed.depth > 1:
        groups = [_name_set(interp, each) for each in listed.items]
    return None if None in groups else frozenset().union(*filter(None, groups))


def _of_builtin(interp: Interpreter, library_call: LibraryCall) -> Summary:
    arguments: Arguments = library_call.arguments
    rest = None if arguments.all_positional else UNKNOWN
    perhaps = tuple(value for value, _ in arguments.perhaps)
    keys = _keys(interp, Items("list", arguments.positional, perhaps, rest, library_call.site))
    is_input = library_call.name == "Input"
    declaration = Declaration((), keys) if is_input else Declaration(keys, ())
    inputs = frozenset(key.text for key in keys or () if is_input)
    facts = ActionFacts(
        library_call.name, declaration, Effects(may_read=None, may_write=None), library_call.site
    )
    return Summary(facts, frozenset(), None if is_input and keys is None else inputs)


def _of_map_reduce(interp: Interpreter, library_call: LibraryCall) -> Summary:
    arguments = library_call.arguments
    parameters = enumerate(("action", "state", "reducer"))
    parts = [
        (interp.force(arguments.get(index, name) or UNKNOWN), name) for index, name in parameters
    ]
    stages = [Stage(f, commits=name == "reducer") for f, name in parts if type(f) is Function]
    model = _first_model(interp, stages)
    declaration = Declaration(
        _keys(interp, arguments.get(3, "reads")), _keys(interp, arguments.get(4, "writes"))
    )
    facts, interpreters = _facts(
        interp, library_call.name, declaration, stages, model, model_style=False
    )
    facts.effects.may_read = None
    return Summary(replace(facts, site=library_call.site), frozenset(), None, interpreters)
