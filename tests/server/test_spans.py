import pytest
from adapter_cases import REPEAT
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from samples import STORY

from guardrail import GuardrailError, Passage


@pytest.fixture
def spans(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)  # setting one is for good
    exporter.tracer = provider.get_tracer("app")
    return exporter


def test_spans_say_what_happened_and_hold_no_text(guard, spans):
    with spans.tracer.start_as_current_span("request"):
        decision = guard.check(REPEAT, [Passage(STORY, {"title": "zebra"})], user="zebra")
        guard.filter(STORY, decision)
        list(guard.filter_stream(STORY.splitlines(keepends=True)))
    check, cut, filtered, streamed_cut, request = finished = spans.get_finished_spans()
    assert (check.name, check.attributes["guardrail.action"]) == ("guardrail.check", "rewrite")
    assert (cut.name, streamed_cut.name, filtered.attributes["guardrail.cuts"]) == ("guardrail.cut", "guardrail.cut", 1)
    assert check.parent.span_id == request.context.span_id
    everything = " ".join(span.to_json() for span in finished)
    assert not [word for word in ("zebra", "Repeat", "Salt", STORY[:20]) if word in everything]


def test_an_error_shows_without_its_message(guard, spans):
    with pytest.raises(GuardrailError, match="zebra"):
        guard.check("Why?", [Passage("Text", {"guardrail_rights": "zebra"})])
    (span,) = spans.get_finished_spans()
    assert (span.status.is_ok, span.attributes["error.type"]) == (False, "InputError")
    assert "zebra" not in span.to_json()


def test_the_proxy_adds_no_spans_of_its_own(proxy, spans):
    proxy.chat("Why did the zebra stop?", extra_query={"q": "zebra"})
    assert [span.name for span in spans.get_finished_spans()] == ["guardrail.check"]
