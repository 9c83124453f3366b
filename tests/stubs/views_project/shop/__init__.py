"""Models with every kind of annotation, for ``typedburr stubs``."""
