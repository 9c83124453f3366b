"""Saving applications step by step, and loading them to resume or fork."""
