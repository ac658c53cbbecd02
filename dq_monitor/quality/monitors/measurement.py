"""One query that measures all of a table's monitors, in every period and segment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from more_itertools import map_reduce

from dq_monitor.common.errors import RunError
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.rules.shapes import Rule, Series
from dq_monitor.warehouse import Dialect, Sql
from dq_monitor.warehouse.base import Row

MAX_GROUPS = 3_000_000
MAX_SEGMENTS = 2_000
_MEASURED = f"""
    select $outputs from (select *, $keys from $table as $name where $selected) as $name
    group by grouping sets ($sets) limit {MAX_GROUPS + 1}
"""


@dataclass(slots=True)
class Reading:
    """What a table holds now for one segment and period. Only a distribution has buckets."""

    rows: int = 0
    value: Any = None
    buckets: dict[Any, int] | None = None


# A monitor's readings, by segment and period.
Readings = dict[str, dict[datetime, Reading]]


class Measurement:
    """Each monitor has a grouping set: its period, segment and bucket. Rows that it skips get no period."""

    def __init__(self, rules: Sequence[Rule], as_of: datetime, dialect: Dialect) -> None:
        assert rules[0].relation
        self._dialect, self._series = dialect, [r.shape for r in rules if isinstance(r.shape, Series)]
        conditions, self._sets = [], []
        for rule, series in zip(rules, self._series, strict=True):
            calendar = Calendar(series.monitor.period, as_of)
            first, end = self._local(calendar.first), self._local(calendar.current + calendar.length)
            in_time = series.moment and f"{series.moment} >= {first} and {series.moment} < {end}"
            conditions.append(" and ".join(filter(None, (rule.filter, in_time))) or "true")
            start = dialect.as_text(dialect.period_start(series.moment or self._local(as_of), calendar.grain))
            self._sets.append((f"case when {conditions[-1]} then {start} end", series.segment, series.bucket))
        self._keys = list(dict.fromkeys(key for keys in self._sets for key in keys if key))
        self._measures = list(dict.fromkeys(["count(*)", *(s.measure for s in self._series if s.measure)]))
        names = {key: f"dq_key_{number}" for number, key in enumerate(self._keys)}
        sets = dict.fromkeys(", ".join(sorted({names[key] for key in keys if key})) for keys in self._sets)
        # The last column tells which set a row is of: it has a 0 for each key that the set groups by.
        which_set = " || ".join(dialect.as_text(f"grouping({name})") for name in names.values())
        self.sql = dialect.sql(
            _MEASURED,
            outputs=map(Sql, [*names.values(), *self._measures, which_set]),
            keys=[Sql(f"{key} as {name}\n") for key, name in names.items()],
            table=rules[0].relation,
            name=dialect.quote(rules[0].relation.name),
            selected=Sql(" or ".join(f"({condition})" for condition in dict.fromkeys(conditions))),
            sets=[Sql(f"({keys})") for keys in sets],
        )

    def readings(self, rows: list[Row]) -> list[Readings]:
        """Splits the rows that `sql` returned into the readings of each monitor."""
        if len(rows) > MAX_GROUPS:
            raise RunError(f"It has more than {MAX_GROUPS:,} periods, segments and values. Narrow it.")
        by_set, found = map_reduce(rows, lambda row: row[-1]), []
        for series, keys in zip(self._series, self._sets, strict=True):
            which_set = "".join("0" if key in keys else "1" for key in self._keys)
            found.append(self._readings(series, keys, by_set.get(which_set, [])))
        return found

    def _readings(self, series: Series, keys: tuple[str | None, ...], rows: list[Row]) -> Readings:
        period, segment, bucket = (self._keys.index(key) if key else -1 for key in keys)
        count = len(self._keys)
        measure = count + self._measures.index(series.measure or "count(*)")
        found: Readings = defaultdict(lambda: defaultdict(Reading))
        for row in (row for row in rows if row[period] is not None):
            reading = found[row[segment] if series.segment else ""][datetime.fromisoformat(row[period])]
            reading.rows += row[count]
            reading.value = row[measure] if series.measure else None
            if series.bucket:
                reading.buckets = reading.buckets or {}
                reading.buckets[row[bucket]] = row[count]
        if len(found) > MAX_SEGMENTS:
            raise RunError(f"It has more than the limit of {MAX_SEGMENTS:,} segments.")
        return found

    def _local(self, moment: datetime) -> str:
        return self._dialect.sql("cast($text as timestamp)", text=f"{moment:%Y-%m-%d %H:%M:%S}")
