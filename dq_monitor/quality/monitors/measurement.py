"""The one query that measures all of a table's monitors in each of their periods."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

from more_itertools import map_reduce

from dq_monitor.common.errors import RunError
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.rules.shapes import Rule, Series
from dq_monitor.warehouse import Dialect, Row, Sql

MAX_GROUPS = 3_000_000
MAX_SEGMENTS = 2_000
_MEASURED = f"""
    select $outputs from (select *, $keys from $table as $name where $selected) as $name
    group by grouping sets ($sets) limit {MAX_GROUPS + 1}
"""
# No time zone is further than this from any other.
_MARGIN = timedelta(days=2)
# The period of the rows that have no time.
_NO_TIME = "1900-01-01 00:00:00"
_parse_period = lru_cache(maxsize=4096)(datetime.fromisoformat)

# A period's number of rows, its value, and for a distribution the rows in each bucket, as JSON pairs.
# It is a plain tuple, since a run may have a million.
Reading = tuple[int, Any, str | None]
NO_ROWS: Reading = 0, None, None


class Measured(NamedTuple):
    """What a table holds now for one monitor."""

    readings: dict[str, dict[datetime, Reading]]
    # The rows that it would count, if they had a time.
    untimed_rows: int


class Measurement:
    """The query, with a grouping set for each monitor. A row that a monitor skips gets no period."""

    def __init__(self, rules: Sequence[Rule], as_of: datetime, dialect: Dialect) -> None:
        assert rules[0].relation
        self._dialect, self._series = dialect, [r.shape for r in rules if isinstance(r.shape, Series)]
        conditions, self._sets = [], []
        for rule, series in zip(rules, self._series, strict=True):
            calendar = Calendar(series.monitor.period, as_of)
            conditions.append(" and ".join(filter(None, (rule.filter, _in_time(series, calendar, dialect)))))
            moment = series.moment or _local(f"{as_of:%Y-%m-%d %H:%M:%S}", dialect)
            start = f"coalesce({dialect.period_start(moment, calendar.grain)}, {_local(_NO_TIME, dialect)})"
            period = f"case when {conditions[-1] or 'true'} then {start} end"
            self._sets.append((period, series.segment, series.bucket))
        self._keys = list(dict.fromkeys(key for keys in self._sets for key in keys if key))
        self._measures = list(dict.fromkeys(["count(*)", *(s.measure for s in self._series if s.measure)]))
        names = {key: f"dq_key_{number}" for number, key in enumerate(self._keys)}
        sets = dict.fromkeys(", ".join(sorted({names[key] for key in keys if key})) for keys in self._sets)
        # The last column tells which set a row is of: it has a 0 for each key that the set groups by.
        which_set = " || ".join(dialect.as_text(f"grouping({name})") for name in names.values())
        periods = {keys[0] for keys in self._sets}
        shown = [dialect.as_text(name) if key in periods else name for key, name in names.items()]
        self.sql = dialect.sql(
            _MEASURED,
            outputs=map(Sql, [*shown, *self._measures, which_set]),
            keys=[Sql(f"{key} as {name}\n") for key, name in names.items()],
            table=rules[0].relation,
            name=dialect.quote(rules[0].relation.name),
            selected=Sql(" or ".join(f"({condition or 'true'})" for condition in dict.fromkeys(conditions))),
            sets=[Sql(f"({keys})") for keys in sets],
        )

    def split(self, rows: list[Row]) -> list[Measured]:
        """Splits the rows that `sql` returned among the monitors."""
        if len(rows) > MAX_GROUPS:
            raise RunError(
                f"The table's monitors have more than {MAX_GROUPS:,} periods, segments and values. Give "
                "them a `where`, a coarser `grain` or fewer `segment_by` columns."
            )
        by_set, found = map_reduce(rows, itemgetter(-1)), []
        for series, keys in zip(self._series, self._sets, strict=True):
            which_set = "".join("0" if key in keys else "1" for key in self._keys)
            found.append(self._measured(series, keys, by_set.get(which_set, [])))
        return found

    def _measured(self, series: Series, keys: tuple[str | None, ...], rows: list[Row]) -> Measured:
        period, segment, bucket = (self._keys.index(key) if key else None for key in keys)
        assert period is not None
        count, timed = len(self._keys), [row for row in rows if row[period] not in (None, _NO_TIME)]
        measure = count + self._measures.index(series.measure) if series.measure else None
        found: dict[str, dict[datetime, Reading]] = {}
        by_segment = map_reduce(timed, (lambda _: "") if segment is None else itemgetter(segment))
        for name, own in by_segment.items():
            if bucket is None:
                found[name] = {
                    _parse_period(r[period]): (r[count], measure and r[measure], None) for r in own
                }
            else:
                by_period = map_reduce(own, itemgetter(period), itemgetter(bucket, count), _histogram)
                found[name] = {_parse_period(start): reading for start, reading in by_period.items()}
        if len(found) > MAX_SEGMENTS:
            raise RunError(
                f"The monitor has more than the limit of {MAX_SEGMENTS:,} segments. Give `segment_by` "
                "columns with fewer values."
            )
        return Measured(found, sum(row[count] for row in rows if row[period] == _NO_TIME))


def _histogram(buckets: list[tuple[Any, int]]) -> Reading:
    return sum(rows for _, rows in buckets), None, json.dumps(sorted(buckets, key=repr))


def _local(time: str, dialect: Dialect) -> Sql:
    return dialect.sql("cast($time as timestamp)", time=time)


def _in_time(series: Series, calendar: Calendar, dialect: Dialect) -> str | None:
    """Returns the condition for the rows of the calendar's periods, and those that have no time."""
    if not series.moment or not series.time:
        return None
    # An engine skips partitions only if the column as it is stored is compared with a literal.
    template = (
        "($time is null or $time >= $before and $time < $after and $moment >= $first and $moment < $end)"
    )
    first, end = calendar.first, calendar.current + calendar.length
    return dialect.sql(
        template,
        time=Sql(series.time),
        before=str((first - _MARGIN).date()),
        after=str((end + _MARGIN).date()),
        moment=Sql(series.moment),
        first=_local(str(first), dialect),
        end=_local(str(end), dialect),
    )
