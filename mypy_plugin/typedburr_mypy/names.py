"""The qualified names that the plugin hooks on, in typedburr and in Burr."""

BASE_MODEL = "pydantic.main.BaseModel"
ROOT_MODEL = "pydantic.root_model.RootModel"
APPLICATION = "typedburr.application.core.Application"
BIND = "typedburr.actions.decorator.ActionFunction.bind"
WITH_ACTIONS = (
    "typedburr.application.builder.ApplicationBuilder.with_actions",
    "typedburr.graph.builder.GraphBuilder.with_actions",
)
ACTION = "typedburr.actions.base.Action"
STATE = "typedburr.state.core.State"
STATES = (STATE, "burr.core.state.State")
DATA = tuple(f"{each}.data" for each in STATES)


def is_view(name: str) -> bool:
    """Whether a class is named as ``typedburr stubs`` names its views."""
    module, _, cls = name.rpartition(".")
    return module.endswith("_views") and cls.endswith("View")
