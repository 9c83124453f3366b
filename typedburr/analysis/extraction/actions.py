"""The facts of an action, whichever way it is written."""

from dataclasses import replace
from typing import NamedTuple

from typedburr.analysis.api import ACTION_CLASSES, PARALLEL_ACTIONS
from typedburr.analysis.extraction.effects import Stage, action_effects, own_parameters
from typedburr.analysis.facts import ActionFacts, Declaration, Effects, Name
from typedburr.analysis.interpreter import annotations, attributes, containers
from typedburr.analysis.interpreter.classes import Class
from typedburr.analysis.interpreter.run import Run
from typedburr.analysis.interpreter.values import (
    UNKNOWN,
    ActionValue,
    Arguments,
    Function,
    Instance,
    Items,
    Made,
    Value,
    is_none,
    strings,
)

_WHOLE_STEP = ("run_and_update", "stream_run_and_update")
_FIRST_HALF = ("run", "stream_run")
_FAN_OUT = ("tasks", "states", "actions", "action", "state")


class Summary(NamedTuple):
    facts: ActionFacts
    tags: frozenset[str] | None
    inputs: frozenset[str] | None
    runs: tuple[Run, ...] = ()


def listed_names(run: Run, value: Value) -> tuple[tuple[Name, ...], bool]:
    """The strings in a list, and whether there are no others."""
    items = containers.iterate(run, value)
    options = [strings(run.force(item)) for item in items.items + items.perhaps]
    texts = [each for some in options for each in some or ()]
    # A constant from somewhere else is reported at the list.
    found = tuple(
        Name(str(each.value), each.site.within(items.site or each.site)) for each in texts
    )
    return found, items.rest is None and None not in options


def _keys(run: Run, value: Value | None) -> tuple[Name, ...] | None:
    found, complete = listed_names(run, value or UNKNOWN)
    return found if complete else None


def _name_set(run: Run, value: Value | None) -> frozenset[str] | None:
    found = () if is_none(value) else _keys(run, value)
    return None if found is None else frozenset(name.text for name in found)


def _inputs(function: Function) -> frozenset[str] | None:
    if function.wrapped or function.node.args.kwarg is not None:
        return None
    return frozenset(own_parameters(function)[1:])


def _model(stage: Stage) -> Class | None:
    parameters = annotations.parameters(stage.function)
    wanted = own_parameters(stage.function)[stage.position : stage.position + 1]
    node = next((each.annotation for each in parameters if each.arg in wanted), None)
    frame = stage.function.frame
    return annotations.model_in(frame, annotations.evaluate(frame, node))


def summary(run: Run, value: Value) -> Summary | None:
    """``None`` if ``value`` is not known to be an action."""
    value = run.force(value)
    once = run.project.once
    found: Summary | None = None
    if type(value) is ActionValue:
        unbound = ActionValue(value.function, value.decorator)
        found = once(unbound, lambda: _of_function(unbound))
        if value.bound and found is not None and found.inputs is not None:
            found = found._replace(inputs=found.inputs - value.bound)
    elif type(value) is Instance:
        found = class_summary(value.cls)
    elif type(value) is Made and value.maker in ("Result", "Input"):
        found = _of_builtin(run, value)
    elif type(value) is Made and value.maker == "map_reduce_action":
        found = once(value, lambda: _of_map_reduce(run, value))
    return found


def _of_function(action: ActionValue) -> Summary:
    function, given = action.function, action.decorator.arguments
    run = function.frame.run.apart(function.frame)
    model_style = action.decorator.maker.startswith("pydantic")
    stages = [Stage(function)]
    model = _model(stages[0])
    if model_style and not is_none(passed := given.get(2, "state_input_type")):
        model = annotations.model_in(function.frame, run.force(passed or UNKNOWN))
    if function.wrapped and model is None and own_parameters(function)[:1] != ["state"]:
        stages = []  # its decorator may put something else first
    declaration = Declaration(_keys(run, given.get(0, "reads")), _keys(run, given.get(1, "writes")))
    tags_at = 2 if not model_style else 5 if "streaming" in action.decorator.maker else 4
    facts, runs = _facts(function.name, declaration, stages, model, model_style=model_style)
    facts = replace(facts, site=function.frame.site(function.node), maker=action.decorator.site)
    return Summary(facts, _name_set(run, given.get(tags_at, "tags")), _inputs(function), runs)


def _facts(
    name: str,
    declaration: Declaration,
    stages: list[Stage],
    model: Class | None,
    *,
    model_style: bool,
) -> tuple[ActionFacts, tuple[Run, ...]]:
    effects, runs = action_effects(stages, model, model_style=model_style)
    if not stages:
        effects.may_read = effects.may_write = None
    fields = None if model is None else model.as_model()
    return ActionFacts(name, declaration, effects, None, fields, model_style), tuple(runs)


def class_summary(cls: Class) -> Summary | None:
    if cls.library_bases.isdisjoint(f"api.{name}" for name in ACTION_CLASSES):
        return None
    found: Summary | None = cls.frame.run.project.once((cls, "action"), lambda: _of_class(cls))
    return found


def _of_class(cls: Class) -> Summary:
    run, instance = cls.frame.run.apart(cls.frame), Instance(cls)

    def attribute(name: str) -> Value | None:
        if cls.instance_attribute(name) is None and cls.look_up(name) is None:
            return None
        return run.force(attributes.resolve(run, instance, name, cls.node))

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
    model = next(filter(None, map(_model, stages)), None)
    declaration = Declaration(_keys(run, attribute("reads")), _keys(run, attribute("writes")))
    facts, runs = _facts(cls.node.name, declaration, stages, model, model_style=False)
    if not any(stage.commits for stage in stages) or stages[0].position:
        facts.effects.may_read = facts.effects.may_write = None  # a part of it is out of sight

    listed = attribute("inputs")
    inputs = None
    if listed is not None and not parallel:
        inputs = _listed_inputs(run, listed)
    elif stages and not (parallel or stages[0].position):
        inputs = _inputs(stages[0].function)
    facts = replace(facts, site=cls.frame.site(cls.node))
    return Summary(facts, _name_set(run, attribute("tags")), inputs, runs)


def _listed_inputs(run: Run, listed: Value) -> frozenset[str] | None:
    """``inputs`` is a list of names, or a pair of the required and the optional ones."""
    groups = [_name_set(run, listed)]
    if type(listed) is Items and listed.kind == "tuple" and listed.depth > 1:
        groups = [_name_set(run, each) for each in listed.items]
    return None if None in groups else frozenset().union(*filter(None, groups))


def _of_builtin(run: Run, made: Made) -> Summary:
    given: Arguments = made.arguments
    rest = None if given.all_positional else UNKNOWN
    perhaps = tuple(value for value, _ in given.perhaps)
    keys = _keys(run, Items("list", given.positional, perhaps, rest, made.site))
    is_input = made.maker == "Input"
    declaration = Declaration((), keys) if is_input else Declaration(keys, ())
    inputs = frozenset(key.text for key in keys or () if is_input)
    facts = ActionFacts(made.maker, declaration, Effects(may_read=None, may_write=None), made.site)
    return Summary(facts, frozenset(), None if is_input and keys is None else inputs)


def _of_map_reduce(run: Run, made: Made) -> Summary:
    given = made.arguments
    parameters = enumerate(("action", "state", "reducer"))
    parts = [(run.force(given.get(index, name) or UNKNOWN), name) for index, name in parameters]
    stages = [Stage(f, commits=name == "reducer") for f, name in parts if type(f) is Function]
    model = next(filter(None, map(_model, stages)), None)
    declaration = Declaration(_keys(run, given.get(3, "reads")), _keys(run, given.get(4, "writes")))
    facts, runs = _facts(made.maker, declaration, stages, model, model_style=False)
    facts.effects.may_read = None
    return Summary(replace(facts, site=made.site), frozenset(), None, runs)
