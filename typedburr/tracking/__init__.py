"""Recording what applications do, for ``typedburr runs`` and ``typedburr view`` to show."""

from typedburr.tracking.client import LocalTrackingClient

__all__ = ["LocalTrackingClient"]
