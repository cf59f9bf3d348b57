"""One service's metrics, each named `p2v_…`."""

from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from p2v_stream.streaming.monitoring.health import Health

Readings = Mapping[tuple[str, ...], float]  # by the values of their labels
Family = GaugeMetricFamily | CounterMetricFamily


class Registry(CollectorRegistry):
    def __init__(self, health: Health) -> None:
        super().__init__()
        ProcessCollector(registry=self)
        self.gauge("ready", "1 if /readyz passes").set_function(lambda: not health.not_ready())
        self.readings(
            "dependency_up",
            "1 if it can be used",
            ["dependency"],
            lambda: {(name,): is_up for name, is_up in health.dependencies().items()},
        )

    def gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"p2v_{name}", text, labels, registry=self)

    def counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"p2v_{name}", text, labels, registry=self)

    def readings(
        self, name: str, text: str, labels: list[str], read: Callable[[], Readings]
    ) -> None:
        """A gauge that is absent, rather than 0, while there is nothing to measure."""
        self.register(_Readings(f"p2v_{name}", text, labels, read))

    def totals(self, name: str, text: str, labels: list[str], read: Callable[[], Readings]) -> None:
        """A counter whose values are kept elsewhere."""
        self.register(_Readings(f"p2v_{name}", text, labels, read, CounterMetricFamily))

    def reading(self, name: str, text: str, read: Callable[[], float | None]) -> None:
        self.readings(name, text, [], lambda: {} if (value := read()) is None else {(): value})


class _Readings(Collector):
    def __init__(
        self,
        name: str,
        text: str,
        labels: list[str],
        read: Callable[[], Readings],
        family: type[Family] = GaugeMetricFamily,
    ) -> None:
        self._name, self._text, self._labels, self._read = name, text, labels, read
        self._family = family

    def collect(self) -> Iterator[Family]:
        family = self._family(self._name, self._text, labels=self._labels)
        for labels, value in self._read().items():
            family.add_metric(labels, value)
        yield family
