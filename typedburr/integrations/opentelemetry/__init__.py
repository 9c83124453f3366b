"""Our spans in OpenTelemetry, and its spans in the tracker. Needs the ``opentelemetry`` extra."""

from typedburr.integrations.opentelemetry.bridge import OpenTelemetryBridge
from typedburr.integrations.opentelemetry.libraries import record_library_spans

__all__ = ["OpenTelemetryBridge", "record_library_spans"]
