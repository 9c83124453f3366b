"""State typed by a pydantic model. ``typing_system`` can be imported without loading pydantic."""
