"""The qualified names that the plugin hooks on, in typedburr and in Burr."""

BASE_MODEL = "pydantic.main.BaseModel"
BIND = "typedburr.actions.decorator.ActionFunction.bind"
STATES = ("typedburr.state.core.State", "burr.core.state.State")
