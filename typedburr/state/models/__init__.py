"""State typed by a pydantic model. Only ``schema`` and ``validation`` import pydantic."""
