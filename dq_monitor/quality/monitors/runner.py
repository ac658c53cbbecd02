"""Runs monitors: measures each table once, reads what is stored of each series, and judges it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from more_itertools import map_reduce

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History
from dq_monitor.history.records import FailingRow, Feedback, Metric, Result
from dq_monitor.quality.monitors.measurement import Calendar, Measurement, Readings
from dq_monitor.quality.monitors.results import MonitorReport
from dq_monitor.quality.monitors.series import Metrics, MonitoredSeries
from dq_monitor.quality.rules.shapes import Rule, Series
from dq_monitor.warehouse import AccessError
from dq_monitor.warehouse.base import Row


class MonitorOutcome(NamedTuple):
    """A monitor's result, with the failing rows and the periods that the caller must store."""

    result: Result
    failing: list[FailingRow]
    metrics: list[Metric]


@dataclass(frozen=True)
class MonitorRunner:
    """Evaluates monitors. `rows` runs a query with the clock at `as_of`, in the project's time zone."""

    history: History
    rows: Callable[[str], list[Row]]
    as_of: datetime
    country: str | None

    def passes(self, rules: Sequence[Rule]) -> list[tuple[list[Rule], str]]:
        """Returns the monitors of each table, with the query that measures them."""
        tables = map_reduce(rules, lambda rule: rule.relation).values()
        return [(one, Measurement(one, self.as_of, self.history.warehouse.dialect).sql) for one in tables]

    def evaluate(self, rules: Sequence[Rule]) -> Iterator[MonitorOutcome]:
        for together in map_reduce(rules, lambda rule: rule.relation).values():
            yield from self._evaluate_table(together)

    def _evaluate_table(self, rules: Sequence[Rule]) -> Iterator[MonitorOutcome]:
        """If the table's query errors, its monitors are halved until the broken ones stand alone."""
        measurement = Measurement(rules, self.as_of, self.history.warehouse.dialect)
        try:
            readings = measurement.readings(self.rows(measurement.sql))
        except TransientFault:
            raise
        except RunError as error:
            if rules[1:] and not isinstance(error, AccessError):
                yield from self._evaluate_table(rules[: len(rules) // 2])
                yield from self._evaluate_table(rules[len(rules) // 2 :])
            else:
                for rule in rules:
                    yield MonitorOutcome(Result(rule.key, "error", message=rule.error_text(error)), [], [])
        else:
            yield from map(self._judge, rules, readings)

    def _judge(self, rule: Rule, readings: Readings) -> MonitorOutcome:
        assert isinstance(rule.shape, Series)
        series = MonitoredSeries(
            rule.key,
            rule.shape.monitor.declaration,
            rule.shape,
            Calendar(rule.shape.monitor.period, self.as_of),
            rule.shape.monitor.country or self.country,
            may_revise=self._is_latest_date,
            table_start=min(map(min, readings.values()), default=None),
            feedback={(f.segment, f.period_start): f.verdict for f in self._feedback.get(rule.key, [])},
        )
        stored: dict[str, Metrics] = defaultdict(dict)
        for metric in self.history.metrics(rule.key, str(series.calendar.first)) if self._has_history else []:
            if metric.declaration == series.declaration:
                stored[metric.segment][datetime.fromisoformat(metric.period_start)] = metric
        report = MonitorReport(series, is_first_run=not stored)
        for segment in sorted({*readings, *stored}) if rule.shape.segment else [""]:
            report.add(stored[segment], series.judge(segment, stored[segment], readings.get(segment, {})))
        return MonitorOutcome(*report.result(), report.changed)

    @cached_property
    def _has_history(self) -> bool:
        return self.history.exists()

    @cached_property
    def _is_latest_date(self) -> bool:
        return all(day <= self.as_of.date() for day in self.history.scanned_dates(with_grains=True))

    @cached_property
    def _feedback(self) -> dict[str, list[Feedback]]:
        given = self.history.read(Feedback, "true order by given_at") if self._has_history else []
        return map_reduce(given, lambda feedback: feedback.rule_key)
