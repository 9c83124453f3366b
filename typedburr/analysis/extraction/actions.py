"""The facts of an action, whichever way it is written."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from typedburr.analysis.api import PARALLEL_ACTIONS
from typedburr.analysis.extraction.declarations import (
    Inputs,
    inputs_of,
    inputs_used_by,
    is_true,
    keys_in,
    listed_inputs,
    name_set,
    optional_keys,
)
from typedburr.analysis.extraction.effects import (
    Followed,
    Stage,
    action_effects,
    follow_stages,
    own_parameters,
)
from typedburr.analysis.extraction.fan_outs import FanOut, fan_out_of_class, made_by
from typedburr.analysis.extraction.trials import trial_of
from typedburr.analysis.facts import ActionFacts, Content, Declaration, Effects, Name, Parameter
from typedburr.analysis.interpreter.assembly import interpreter_in
from typedburr.analysis.interpreter.core.base_value import UNKNOWN, Value
from typedburr.analysis.interpreter.core.classes import Class
from typedburr.analysis.interpreter.core.machine import Interpreter
from typedburr.analysis.interpreter.core.values import (
    Arguments,
    Entries,
    Function,
    Instance,
    Items,
    LibraryCall,
    is_none,
)
from typedburr.analysis.interpreter.framework import annotations, models
from typedburr.analysis.interpreter.framework.parameter_values import model_in
from typedburr.analysis.interpreter.framework.values import ActionValue, StateValue
from typedburr.analysis.interpreter.python import instances
from typedburr.analysis.project import Module

_WHOLE_STEP = ("run_and_update", "stream_run_and_update")
_FIRST_HALF = ("run", "stream_run")
_FAN_OUT = ("tasks", "states", "actions", "action", "state")
_DECLARING = re.compile(
    r"\.(?<!\bself\.)(reads|writes|requires|tags|waits)(?: *\+?=(?!=)|\.append\(|\.extend\()"
)


class Summary(NamedTuple):
    facts: ActionFacts
    tags: frozenset[str] | None
    inputs: Inputs
    interpreters: tuple[Interpreter, ...] = ()
    fan_out: FanOut | None = None
    bound: tuple[tuple[str, Value], ...] = ()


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
        if found is not None and (value.bound or not value.all_bound):
            inputs = found.inputs.without(dict(value.bound), all_bound=value.all_bound)
            found = found._replace(inputs=inputs, bound=value.bound)
    elif type(value) is Instance:
        home = interp.root.module
        if home is value.cls.frame.module or not _declared_from_outside(home):
            found = class_summary(value.cls)
    elif type(value) is LibraryCall and value.name in ("Result", "Input"):
        found = _of_builtin(interp, value)
    elif type(value) is LibraryCall and value.name == "map_reduce_action":
        found = once(value, lambda: _of_map_reduce(interp, value))
    return found


def _followed(
    interp: Interpreter, stages: list[Stage], model: Class | None, *, model_style: bool = False
) -> tuple[ActionFacts, list[Followed]]:
    """What its code shows, whatever it declares."""
    followed = list(follow_stages(stages, StateValue("action", model), model_style=model_style))
    facts = ActionFacts(
        "",
        Declaration(),
        action_effects(stages, followed),
        model=models.model_of(interp, model),
        model_style=model_style,
        is_async=any(_is_async(stage.function) for stage in stages),
        trial=trial_of(stages, model, model_style=model_style),
    )
    return facts, followed


def _is_async(function: Function) -> bool:
    return type(function.node) is ast.AsyncFunctionDef and not function.wrapped


def _interpreters(followed: list[Followed]) -> tuple[Interpreter, ...]:
    return tuple([each.interp for each in followed])


def _declaration(
    interp: Interpreter, reads: Value | None, writes: Value | None, requires: Value | None
) -> Declaration:
    return Declaration(
        keys_in(interp, reads), keys_in(interp, writes), optional_keys(interp, requires)
    )


def _of_function(action: ActionValue) -> Summary:
    function, given = action.function, action.decorator.arguments.get
    interp = interpreter_in(function.frame)
    model_style = action.decorator.name.startswith("pydantic")
    stages = [Stage(function)]
    model = _model(interp, stages[0])
    if model_style and not is_none(passed := given(2, "state_input_type")):
        model = model_in(interp, function.frame, interp.force(passed or UNKNOWN))
    if function.wrapped and model is None and own_parameters(function)[:1] != ["state"]:
        stages = []  # its decorator may put something else first
    facts, followed = _followed(interp, stages, model, model_style=model_style)
    inputs = inputs_of(function)
    facts = replace(
        facts,
        name=function.name,
        declaration=_declaration(
            interp, given(0, "reads"), given(1, "writes"), given(None, "requires")
        ),
        site=function.frame.site(function.node),
        maker=action.decorator.site,
        parameters=inputs.parameters,
        waits=is_true(interp, given(None, "waits")),
    )
    tags_at = 2 if not model_style else 5 if "streaming" in action.decorator.name else 4
    return Summary(facts, name_set(interp, given(tags_at, "tags")), inputs, _interpreters(followed))


def _declared_from_outside(module: Module) -> list[str]:
    """What the module may set on any action or its class, as by ``step.writes = [...]``."""
    found: list[str] = module.project.once(
        (module, _DECLARING), lambda: _DECLARING.findall(module.source.text)
    )
    return found


def class_summary(cls: Class) -> Summary | None:
    if not cls.is_action:
        return None
    found: Summary | None = cls.frame.module.project.once((cls, "action"), lambda: _of_class(cls))
    return found


def _of_class(cls: Class) -> Summary:
    interp, instance = interpreter_in(cls.frame), Instance(cls)

    def attribute(name: str) -> Value | None:
        if name in _declared_from_outside(cls.frame.module):
            return UNKNOWN
        if instances.own_attribute(interp, cls, name) is None and cls.look_up(name) is None:
            return None
        return interp.force(interp.attribute(instance, name, cls.node))

    parallel = not cls.library_bases.isdisjoint(f"api.{name}" for name in PARALLEL_ACTIONS)
    stages = _stages(attribute, parallel=parallel)
    facts, followed = _followed(interp, stages, _first_model(interp, stages))
    if not any(stage.commits for stage in stages) or stages[0].position:
        facts.effects.may_read = facts.effects.may_write = None  # a part of it is out of sight
    if parallel or not stages or stages[0].position:
        facts.effects.result_keys = None
    inputs = inputs_of(stages[0].function) if stages and not stages[0].position else Inputs()
    if parallel:
        inputs = inputs_used_by(stage.function for stage in stages if not stage.commits)
    if (listed := attribute("inputs")) is not None:
        own = listed_inputs(interp, listed, Inputs() if parallel else inputs)
        inputs = inputs.plus(own) if parallel else own
    requires = attribute("requires")
    facts = replace(
        facts,
        name=cls.node.name,
        declaration=_declaration(
            interp,
            attribute("reads"),
            attribute("writes"),
            None if type(requires) is Function else requires,
        ),
        site=cls.frame.site(cls.node),
        parameters=inputs.parameters,
        waits=is_true(interp, attribute("waits")),
        is_async=facts.is_async and cls.look_up("is_async") is None,
    )
    fan_out = fan_out_of_class(followed) if parallel else None
    return Summary(
        facts, name_set(interp, attribute("tags")), inputs, _interpreters(followed), fan_out
    )


def _stages(attribute: Callable[[str], Value | None], *, parallel: bool) -> list[Stage]:
    def methods(*names: str) -> list[Function]:
        found = map(attribute, names)
        return [each for each in found if type(each) is Function and each.kind != "abstract"]

    if parallel:
        stages = [Stage(each, commits=False) for each in methods(*_FAN_OUT)]
        return stages + [Stage(each, reduces=True) for each in methods("reduce")]
    if whole := methods(*_WHOLE_STEP):
        return [Stage(whole[-1])]
    stages = [Stage(each, commits=False) for each in methods(*_FIRST_HALF)[-1:]]
    return stages + [Stage(each, position=1) for each in methods("update")]


def _of_builtin(interp: Interpreter, library_call: LibraryCall) -> Summary:
    arguments: Arguments = library_call.arguments
    rest = None if arguments.all_positional else UNKNOWN
    perhaps = tuple(value for value, _ in arguments.perhaps)
    keys = keys_in(interp, Items("list", arguments.positional, perhaps, rest, library_call.site))
    texts = [key.text for key in keys or ()]
    effects = Effects(may_read=None, may_write=None, result_keys=None if keys is None else {*texts})
    inputs, declaration = Inputs(takes_others=False), Declaration(keys, ())
    if library_call.name == "Input":
        parameters = tuple(Parameter(name, required=not perhaps) for name in texts)
        inputs, declaration = Inputs(parameters, keys is None), Declaration((), keys)
    facts = ActionFacts(
        library_call.name,
        declaration,
        effects,
        library_call.site,
        parameters=inputs.parameters,
        trial=lambda watched, assumed, bound: (
            {key: frozenset([Content.UNKNOWN]) for key in watched},
        ),
    )
    return Summary(facts, frozenset(), inputs)


def _of_map_reduce(interp: Interpreter, library_call: LibraryCall) -> Summary:
    given = library_call.arguments.get
    action, state, reducer = (
        interp.force(given(index, name) or UNKNOWN)
        for index, name in enumerate(("action", "state", "reducer"))
    )
    stages = [Stage(each, commits=False) for each in (action, state) if type(each) is Function]
    stages += [Stage(reducer, reduces=True)] if type(reducer) is Function else []
    facts, followed = _followed(interp, stages, _first_model(interp, stages))
    facts.effects.may_read = facts.effects.result_keys = None
    inputs = inputs_used_by(stage.function for stage in stages if not stage.commits)
    if not isinstance(state, (Function, Items, Entries, Instance, StateValue)):
        inputs = Inputs()  # it may be a function that takes any
    inputs = inputs.plus(listed_inputs(interp, given(5, "inputs") or Items("list"), Inputs()))
    facts = replace(
        facts,
        name=library_call.name,
        declaration=_declaration(
            interp, given(3, "reads"), given(4, "writes"), given(None, "requires")
        ),
        site=library_call.site,
        parameters=inputs.parameters,
    )
    fan_out = FanOut(made_by(interp, action, followed), made_by(interp, state, followed))
    return Summary(facts, frozenset(), inputs, _interpreters(followed), fan_out)


def condition_facts(function: Function, keys: tuple[Name, ...] | None) -> ActionFacts:
    """The function of a ``lmda``."""
    interp, stages = interpreter_in(function.frame), [Stage(function, commits=False)]
    facts = _followed(interp, stages, _first_model(interp, stages))[0]
    site = function.frame.site(function.node)
    return replace(
        facts, name=function.name, declaration=Declaration(keys), site=site, is_condition=True
    )
