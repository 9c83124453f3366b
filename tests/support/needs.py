"""What a test does when a program that it needs is not installed."""

import os

import pytest


def unmet(reason):
    """Skip the test, or fail it where no skip is allowed, as in CI."""
    (pytest.fail if os.environ.get("TYPEDBURR_NO_SKIPS") else pytest.skip)(reason)
