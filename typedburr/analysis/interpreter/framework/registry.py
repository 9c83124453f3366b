"""The models of our API, listed for the interpreter."""

from typedburr.analysis.api import API_NAMES
from typedburr.analysis.interpreter.core.modelling import Behaviour, Models
from typedburr.analysis.interpreter.core.values import (
    Declared,
    FreeInput,
    LibraryCall,
    OneOf,
    Reached,
)
from typedburr.analysis.interpreter.framework import (
    actions,
    applications,
    builders,
    model_style,
    parameter_values,
    state_functions,
    state_parts,
    states,
    typed_values,
)
from typedburr.analysis.interpreter.framework.values import (
    ActionValue,
    Builder,
    BuiltGraph,
    ModelValue,
    StatePart,
    StateValue,
)

_METHODS = applications.METHODS | {"abuild", "bind", "build", "initialize_from"}

MODELS = Models(
    behaviours={
        StateValue: states.BEHAVIOUR,
        ModelValue: model_style.BEHAVIOUR,
        StatePart: state_parts.BEHAVIOUR,
        ActionValue: actions.BEHAVIOUR,
        LibraryCall: Behaviour(call=actions.apply, decorate=actions.decorate),
        Builder: Behaviour(method=builders.builder_method),
        BuiltGraph: applications.BEHAVIOUR,
        OneOf: applications.UNKNOWN_FOR_NOW,
        Reached: applications.UNKNOWN_FOR_NOW,
        applications.Returned: applications.RETURNED,
        Declared: typed_values.BEHAVIOUR,
        FreeInput: typed_values.BEHAVIOUR,
    },
    functions={
        "api.State": states.construct,
        "api.ApplicationBuilder": lambda interp, arguments, node: Builder(is_application=True),
        "api.GraphBuilder": lambda interp, arguments, node: Builder(is_application=False),
        "api.RunnableGraph": builders.runnable_graph,
        "api.subgraph": builders.subgraph,
        parameter_values.PROVIDE: parameter_values.provide,
        **state_functions.FUNCTIONS,
    },
    recorded_calls={"pydantic.Field", "fastapi.Depends", *(f"api.{name}" for name in API_NAMES)},
    methods={
        "with_name": actions.with_name,
        **typed_values.METHODS,
        **dict.fromkeys(applications.METHODS, applications.method),
    },
    has_method=lambda name: name in _METHODS or name.startswith("with_"),
    attributes={"state", "requests", *applications.ONLY_LOOK},
    may_be_tracked=applications.may_be_one,
    result_dropped=states.result_dropped,
)
