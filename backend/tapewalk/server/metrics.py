"""What /metrics reports, in Prometheus's format."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from tapewalk.server.pool import Pool
from tapewalk.server.replies import Reply

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SECONDS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25)


class Metrics(Collector):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "tapewalk_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "tapewalk_request_duration_seconds",
            "Time to answer, waiting included.",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        waiting = Gauge("tapewalk_waiting_requests", "Requests in the queue.", registry=registry)
        waiting.set_function(lambda: pool.waiting)
        ProcessCollector(registry=registry)
        registry.register(self)

    def collect(self) -> list[CounterMetricFamily]:
        about = "Worker processes that were killed, crashed, or had grown large."
        return [
            CounterMetricFamily("tapewalk_workers_replaced", about, self._pool.supervisor.replaced)
        ]

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def report(self) -> Reply:
        return Reply(200, generate_latest(self._registry), MEDIA_TYPE)
