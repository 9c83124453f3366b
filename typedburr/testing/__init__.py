"""Helpers for the tests of an application."""

from typedburr.errors import ReplayMismatch
from typedburr.testing.actions import Outcome, arun_action, run_action
from typedburr.testing.replay import areplay_step, replay_step

__all__ = ["Outcome", "ReplayMismatch", "areplay_step", "arun_action", "replay_step", "run_action"]
