"""The models of our API, listed for the interpreter."""

from typedburr.analysis.api import API_NAMES
from typedburr.analysis.interpreter.core.modelling import Behaviour, Models
from typedburr.analysis.interpreter.core.values import LibraryCall
from typedburr.analysis.interpreter.framework import (
    actions,
    builders,
    model_style,
    state_functions,
    state_parts,
    states,
)
from typedburr.analysis.interpreter.framework.values import (
    ActionValue,
    Builder,
    BuiltGraph,
    ModelValue,
    StatePart,
    StateValue,
)

_METHODS = builders.RUNNING_METHODS | {"abuild", "bind", "build", "initialize_from"}

MODELS = Models(
    behaviours={
        StateValue: states.BEHAVIOUR,
        ModelValue: model_style.BEHAVIOUR,
        StatePart: state_parts.BEHAVIOUR,
        ActionValue: actions.BEHAVIOUR,
        LibraryCall: Behaviour(call=actions.apply, decorate=actions.decorate),
        Builder: Behaviour(method=builders.builder_method),
        BuiltGraph: Behaviour(
            attribute=lambda interp, app, name, node: (
                builders.state_of(interp, app) if name == "state" else None
            ),
            method=builders.running_method,
        ),
    },
    functions={
        "api.State": states.construct,
        "api.ApplicationBuilder": lambda interp, arguments, node: Builder(is_application=True),
        "api.GraphBuilder": lambda interp, arguments, node: Builder(is_application=False),
        "api.RunnableGraph": builders.runnable_graph,
        **state_functions.FUNCTIONS,
    },
    recorded_calls={"pydantic.Field", *(f"api.{name}" for name in API_NAMES)},
    methods={"with_name": actions.with_name},
    has_method=lambda name: name in _METHODS or name.startswith("with_"),
    attributes={"state"},
    result_dropped=states.result_dropped,
)
