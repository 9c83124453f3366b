"""Generates typed views of State, for checkers and editors without the plugin."""
