"""Runs, steps and spans as OpenTelemetry spans. Needs the ``opentelemetry`` extra."""

from typedburr.integrations.opentelemetry.bridge import OpenTelemetryBridge

__all__ = ["OpenTelemetryBridge"]
