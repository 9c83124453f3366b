"""Freezing, copying and drafting the values that a State holds."""
