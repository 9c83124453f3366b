"""The qualified names that the plugin hooks on, in typedburr and in Burr."""

BASE_MODEL = "pydantic.main.BaseModel"
BIND = "typedburr.actions.decorator.ActionFunction.bind"
WITH_ACTIONS = (
    "typedburr.application.builder.ApplicationBuilder.with_actions",
    "typedburr.graph.builder.GraphBuilder.with_actions",
)
ACTION = "typedburr.actions.base.Action"
STATES = ("typedburr.state.core.State", "burr.core.state.State")
