"""Helpers for the tests of an application."""

from typedburr.testing.actions import Outcome, arun_action, run_action

__all__ = ["Outcome", "arun_action", "run_action"]
