"""Prometheus metrics. Every label comes from a fixed set, so none can carry text."""

from collections.abc import Iterable
from typing import Any

import prometheus_client as prometheus

from guardrail.guard import Decision

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, replica: str | None = None) -> None:
        """Replicas behind one port answer scrapes in turn, so each labels its own series."""
        self._registry = prometheus.CollectorRegistry()
        self._replica = replica
        shared: dict[str, Any] = {"namespace": "guardrail", "registry": self._registry}
        self.requests = prometheus.Counter("requests", "Calls, by HTTP status", ["route", "status"], **shared)
        self.in_flight = prometheus.Gauge("requests_in_flight", "Calls waiting or under way", **shared)
        self.errors = prometheus.Counter("errors", "Errors, also in the middle of a stream", ["code"], **shared)
        self.check_seconds = prometheus.Histogram("check_seconds", "With the wait", buckets=_SECONDS, **shared)
        self.batch_size = prometheus.Histogram("batch_size", "Checks a batch", buckets=(1, 2, 4, 8, 16, 32), **shared)
        self._decisions = prometheus.Counter("decisions", "Decisions", ["action", "shadow"], **shared)
        self._cuts = prometheus.Counter("cuts", "Passages over a limit", ["limit"], **shared)
        prometheus.ProcessCollector(registry=self._registry)

    def decided(self, decision: Decision) -> None:
        shadow = "true" if decision.shadow_action else "false"
        self._decisions.labels(decision.shadow_action or decision.action, shadow).inc()

    def cut(self, limits: Iterable[str]) -> None:
        for limit in limits:
            self._cuts.labels(limit).inc()

    def collect(self) -> Iterable[prometheus.Metric]:
        own = {"replica": self._replica} if self._replica else {}
        for metric in self._registry.collect():
            metric.samples = [sample._replace(labels={**sample.labels, **own}) for sample in metric.samples]
            yield metric
