"""One pass over a table that measures all of its monitors, in every period and segment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.rules.shapes import Rule, Series
from dq_monitor.warehouse import Dialect
from dq_monitor.warehouse.base import Row

MAX_GROUPS = 3_000_000
MAX_SEGMENTS = 2_000


@dataclass(slots=True)
class Reading:
    rows: int = 0
    value: Any = None
    buckets: dict[Any, int] | None = None


# By segment and period.
Readings = dict[str, dict[datetime, Reading]]


class Pass:
    """Each monitor has a grouping set. A row that it does not select gets no period."""

    def __init__(self, rules: Sequence[Rule], as_of: datetime, dialect: Dialect) -> None:
        self._rules, self._as_of, self._dialect = rules, as_of, dialect
        self._keys_by_rule = [
            (self._period(rule), series_of(rule).segment, series_of(rule).bucket) for rule in rules
        ]
        self._keys = list(dict.fromkeys(key for keys in self._keys_by_rule for key in keys if key))
        self._measures = list(
            dict.fromkeys(["count(*)", *filter(None, (series_of(r).measure for r in rules))])
        )

    @property
    def sql(self) -> str:
        relation, names = self._rules[0].relation, {key: f"dq_key_{n}" for n, key in enumerate(self._keys)}
        assert relation
        sets = dict.fromkeys(
            ", ".join(sorted({names[key] for key in keys if key})) for keys in self._keys_by_rule
        )
        selected = " or ".join(dict.fromkeys(f"({self._condition(rule)})" for rule in self._rules))
        rows = (
            f"select *, {', '.join(f'{key} as {name}' for key, name in names.items())}\n"
            + self._dialect.source(relation, selected)
        )
        grouped = " || ".join(self._dialect.as_text(f"grouping({name})") for name in names.values())
        return (
            f"select {', '.join([*names.values(), *self._measures, grouped])}\n"
            f"from ({rows}) as {self._dialect.quote(relation.name)}\n"
            f"group by grouping sets ({', '.join(f'({keys})' for keys in sets)})\nlimit {MAX_GROUPS + 1}"
        )

    def readings(self, rows: list[Row]) -> list[Readings]:
        """For each rule, from the rows that `sql` gave."""
        if len(rows) > MAX_GROUPS:
            raise RunError(f"It has more than {MAX_GROUPS:,} periods, segments and values. Narrow it.")
        by_set = defaultdict(list)
        for row in rows:
            by_set[row[-1]].append(row)
        return [
            self._readings(
                series_of(rule), keys, by_set["".join("0" if k in keys else "1" for k in self._keys)]
            )
            for rule, keys in zip(self._rules, self._keys_by_rule, strict=True)
        ]

    def _readings(self, series: Series, keys: tuple[str | None, ...], rows: list[Row]) -> Readings:
        period, segment, bucket = (self._keys.index(key) if key else -1 for key in keys)
        count = len(self._keys)
        measure = count + self._measures.index(series.measure or "count(*)")
        found: Readings = defaultdict(lambda: defaultdict(Reading))
        for row in rows:
            if row[period] is None:
                continue
            reading = found[row[segment] if series.segment else ""][datetime.fromisoformat(row[period])]
            reading.rows += row[count]
            reading.value = row[measure] if series.measure else None
            if series.bucket:
                reading.buckets = reading.buckets or {}
                reading.buckets[row[bucket]] = row[count]
        if len(found) > MAX_SEGMENTS:
            raise RunError(f"It has more than the limit of {MAX_SEGMENTS:,} segments.")
        return found

    def _period(self, rule: Rule) -> str:
        series, dialect = series_of(rule), self._dialect
        start = dialect.period_start(series.moment or self._local(self._as_of), series.monitor.period)
        return f"case when {self._condition(rule)} then {dialect.as_text(start)} end"

    def _condition(self, rule: Rule) -> str:
        series = series_of(rule)
        calendar = Calendar(series.monitor.period, self._as_of)
        first, end = self._local(calendar.horizon), self._local(calendar.current + calendar.length)
        in_time = series.moment and f"{series.moment} >= {first} and {series.moment} < {end}"
        return " and ".join(filter(None, (rule.filter, in_time))) or "true"

    def _local(self, moment: datetime) -> str:
        return f"cast('{moment:%Y-%m-%d %H:%M:%S}' as datetime)"


def series_of(rule: Rule) -> Series:
    assert isinstance(rule.shape, Series)
    return rule.shape
