"""Measures tables period by period, and judges each value by its forecast or its deadline."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import FailingRow, Feedback, History, Metric, Result
from dq_monitor.quality.monitors.arrival import judge_arrivals
from dq_monitor.quality.monitors.context import Metrics, Watch
from dq_monitor.quality.monitors.forecasting import judge_by_forecast
from dq_monitor.quality.monitors.measuring import Pass, Readings, series_of
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.monitors.results import conclude
from dq_monitor.quality.monitors.revisions import Findings
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.warehouse import Refusal
from dq_monitor.warehouse.base import Row

_NO_ROWS = "No closed period has had a row. If some should, check its `where` and `time_column`."


@dataclass(frozen=True)
class Watched:
    result: Result
    # To be stored.
    metrics: list[Metric] = field(default_factory=list)
    failing: list[FailingRow] = field(default_factory=list)


@dataclass(frozen=True)
class Watcher:
    history: History
    # Runs a query, with the clock set to as_of.
    rows: Callable[[str], list[Row]]
    # In the project's time zone.
    as_of: datetime
    country: str | None

    def passes(self, rules: Sequence[Rule]) -> list[tuple[list[Rule], str]]:
        """One for each table, with its SQL."""
        return [(together, self._pass(together).sql) for together in _by_table(rules)]

    def watch(self, rules: Sequence[Rule]) -> Iterator[Watched]:
        for together in _by_table(rules):
            yield from self._watch_table(together)

    def _pass(self, rules: Sequence[Rule]) -> Pass:
        return Pass(rules, self.as_of, self.history.warehouse.dialect)

    def _watch_table(self, rules: Sequence[Rule]) -> Iterator[Watched]:
        """If the pass errors, it is split until the broken monitors stand alone."""
        one_pass = self._pass(rules)
        try:
            readings = one_pass.readings(self.rows(one_pass.sql))
        except TransientFault:
            raise
        except RunError as fault:
            if rules[1:] and not isinstance(fault, Refusal):
                yield from self._watch_table(rules[: len(rules) // 2])
                yield from self._watch_table(rules[len(rules) // 2 :])
                return
            yield from (Watched(Result(rule.key, "error", message=rule.error_text(fault))) for rule in rules)
            return
        yield from map(self._judge, rules, readings)

    def _judge(self, rule: Rule, readings: Readings) -> Watched:
        watch = self._context(rule, readings)
        stored = self._stored(watch)
        judge = judge_arrivals if watch.series.monitor.kind == "arrival" else judge_by_forecast
        findings = Findings(watch.calendar, is_first_run=not stored)
        for segment in sorted({*readings, *stored}) if watch.series.segment else [""]:
            old = stored.get(segment, {})
            findings.take(old, judge(watch, segment, old, readings.get(segment, {})))
        result, failing = conclude(watch, findings.todays, is_ongoing=findings.is_ongoing)
        if not failing and not findings.has_rows:
            result = Result(rule.key, "no_data", rows_failed=0, message=_NO_ROWS)
        return Watched(result, findings.changed, failing)

    def _context(self, rule: Rule, readings: Readings) -> Watch:
        series = series_of(rule)
        return Watch(
            rule,
            series,
            Calendar(series.monitor.period, self.as_of),
            series.monitor.country or self.country,
            may_revise=self._is_latest_date,
            table_start=min(map(min, readings.values()), default=None),
            feedback={
                (f.segment, f.period_start): f.verdict for f in self._feedback if f.rule_key == rule.key
            },
        )

    def _stored(self, watch: Watch) -> dict[str, Metrics]:
        stored: dict[str, Metrics] = defaultdict(dict)
        for metric in (
            self.history.metrics(watch.rule.key, str(watch.calendar.horizon)) if self._has_history else []
        ):
            if metric.declaration == watch.declaration:
                stored[metric.segment][datetime.fromisoformat(metric.period_start)] = metric
        return stored

    @cached_property
    def _has_history(self) -> bool:
        return self.history.exists()

    @cached_property
    def _is_latest_date(self) -> bool:
        return all(day <= self.as_of.date() for day in self.history.scanned_dates(with_grains=True))

    @cached_property
    def _feedback(self) -> list[Feedback]:
        return self.history.read(Feedback, "true order by given_at") if self._has_history else []


def _by_table(rules: Sequence[Rule]) -> list[list[Rule]]:
    groups = defaultdict(list)
    for rule in rules:
        groups[rule.relation].append(rule)
    return list(groups.values())
