"""The values that a State holds, and how they are kept from changing.

``kinds`` describes each kind of container once: how to take one apart, and put one together.
Everything else is written on that description. ``comparing`` tells two values apart, and
``copying`` freezes and thaws them. A frozen list, dict or set is a subclass from ``frozen``; a
frozen model or dataclass keeps its exact class, on which ``guards`` puts a check. ``measures``
knows how deep a frozen value is, and whether it holds anything by reference.

For the model style, ``drafts`` makes editable copies and ``refreezing`` freezes them again;
``bulk`` makes both quick for a long history. ``pydantic_models`` and ``schemas``
alone know pydantic's internals.
"""
