"""The real SDK, exporting to memory, and ways to look at what it got."""

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from typedburr import ApplicationBuilder
from typedburr.integrations.opentelemetry import OpenTelemetryBridge


class Telemetry:
    def __init__(self, **options):
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.exporter = InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = self.provider.get_tracer("tests")
        self.bridge = OpenTelemetryBridge(tracer=self.tracer, **options)
        self.within = self.tracer.start_as_current_span

    def mark(self, name):
        """Do what an instrumented library does: make a span under the current one."""
        self.tracer.start_span(name).end()

    def builder(self, *actions):
        """Of an application that runs ``actions`` in a row."""
        names = [each.__name__ for each in actions]
        builder = ApplicationBuilder().with_actions(*actions).with_entrypoint(names[0])
        edges = [(names[index], name) for index, name in enumerate(names[1:])]
        return builder.with_transitions(*edges).with_hooks(self.bridge)

    def app(self, *actions, app_id=None):
        return self.builder(*actions).with_identifiers(app_id).build()

    @property
    def spans(self):
        return self.exporter.get_finished_spans()

    def __getitem__(self, name):
        (span,) = [each for each in self.spans if each.name == name]
        return span

    def tree(self):
        """The ended spans as ``a(b c(d)) e``, in the order that they started."""
        spans = sorted(self.spans, key=lambda span: span.start_time)
        ended = {span.context.span_id for span in spans}
        assert all(span.parent is None or span.parent.span_id in ended for span in spans)

        def under(parent):
            inside = [x for x in spans if (x.parent and x.parent.span_id) == parent]
            return " ".join(f"{x.name}({under(x.context.span_id)})" for x in inside)

        return under(None).replace("()", "")

    def text(self):
        return "".join(span.to_json() for span in self.spans)
