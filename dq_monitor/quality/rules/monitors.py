"""Gives each kind of monitor its shape."""

from dataclasses import replace
from datetime import datetime, timedelta

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import RunError
from dq_monitor.privacy.policy import refuse_sensitive, revealing_parts
from dq_monitor.project import DataTest, Monitor, Table
from dq_monitor.quality.rules.shapes import Assertion, RowCondition, Series, Shape
from dq_monitor.quality.rules.subject import Subject, grouped
from dq_monitor.warehouse import Relation, Warehouse, is_number

_FEWEST_FOR_OUTLIERS = 30
# Buckets of a distribution are 5% wide.
_BUCKETS_PER_E = 20
_DIVISIONS = (exp.Div, exp.IntDiv, exp.SafeDivide)


class MonitorReader:
    def __init__(self, warehouse: Warehouse, zone: str) -> None:
        self._warehouse, self._dialect, self._zone = warehouse, warehouse.dialect, zone

    def shape(self, test: DataTest, subject: Subject, other: Subject | None) -> Shape:
        monitor, table = test.monitor, test.table
        assert monitor and table
        spread = monitor.column if monitor.kind == "distribution" else None
        _refuse_sensitive(table, subject, [*monitor.segment_by, monitor.time_column, spread])
        if monitor.kind == "outliers":
            return self._outliers(monitor, subject)
        revealed = subject.columns_in(revealing_parts(monitor.measure or "count(*)", self._dialect))
        if not other:
            refuse_sensitive(table, revealed, "so a measure may only count it or test it")
            return self._series(monitor, subject)
        to, to_measure = test.table_arguments["to"], monitor.to_measure or monitor.measure or "count(*)"
        keys = [
            *(monitor.to_segment_by or monitor.segment_by),
            monitor.to_time_column or monitor.time_column,
        ]
        _refuse_sensitive(to, other, keys)
        to_revealed = other.columns_in(revealing_parts(to_measure, self._dialect))
        why = max([*map(table.why_sensitive, revealed), *map(to.why_sensitive, to_revealed)], default="")
        return replace(self._agreement(monitor, subject, other, to), marks={"seen": why, "expected": why})

    def _series(self, monitor: Monitor, subject: Subject) -> Series:
        moment = self._local_time(subject, monitor.time_column)
        segment = self._segment(subject, monitor.segment_by)
        if monitor.kind == "arrival":
            has_clock = self._type(subject, monitor.time_column or "").upper() != "DATE"
            arrived = self._local_time(subject, monitor.loaded_at) or (
                has_clock and not monitor.lag and moment
            )
            return Series(
                monitor, moment, segment, self._dialect.as_text(f"min({arrived})") if arrived else None
            )
        if monitor.column:
            value = subject.column(monitor.column)
            if not is_number(self._type(subject, monitor.column)):
                return Series(monitor, moment, segment, None, bucket=self._dialect.as_text(value))
            number = self._dialect.as_float(value)
            size = f"exp(floor(ln(abs({number})) * {_BUCKETS_PER_E}) / {_BUCKETS_PER_E})"
            bucket = (
                f"case when {number} = 0 then 0 when abs({number}) < 1e300 then sign({number}) * {size} end"
            )
            return Series(monitor, moment, segment, None, bucket=bucket)
        measure = monitor.measure or "count(*)"
        return Series(
            monitor, moment, segment, self._dialect.as_float(grouped(measure)), self._is_additive(measure)
        )

    def _outliers(self, monitor: Monitor, subject: Subject) -> RowCondition:
        """Sizes are compared by their ratios, so that the long tail of amounts is no outlier."""
        if not is_number(kind := self._type(subject, monitor.column or "")):
            raise RunError(f"outliers needs a number, but {monitor.column} is {kind}. Cast it.")
        size = f"abs({self._dialect.as_float(subject.column(monitor.column))})"
        window = ", ".join(map(subject.column, monitor.segment_by))
        window = window and f"partition by {window}"
        low = self._dialect.quantile_over(size, 0.1, window)
        middle, high = (
            self._dialect.quantile_over(f"nullif({size}, 0)", share, window) for share in (0.5, 0.9)
        )
        reach = 3 * monitor.band_width
        too_large = f"{size} > {high} * pow(greatest({high} / {middle}, 1.1), {reach})"
        # Where the small values are spread widely, none is too small.
        least = f"{low} / pow(greatest({middle} / nullif({low}, 0), 1.1), {reach})"
        too_small = f"{middle} < 3 * {low} and {size} < {least}"
        is_judged = f"{size} is not null and count({size}) over ({window}) >= {_FEWEST_FOR_OUTLIERS}"
        fails = f"case when {is_judged} then coalesce(({too_large}) or ({too_small}), false) end"
        return RowCondition(fails, compares_rows=True)

    def _agreement(self, monitor: Monitor, subject: Subject, other: Subject, other_table: Table) -> Assertion:
        """Each row is a group whose measure differs. A sum is 0 for a group that its table lacks."""
        dialect, measure = self._dialect, monitor.measure or "count(*)"
        other_measure = monitor.to_measure or measure
        other_time = monitor.time_column and (monitor.to_time_column or monitor.time_column)
        sides = [
            self._groups(monitor, subject, monitor.time_column, monitor.segment_by, measure, is_other=False),
            self._groups(
                monitor,
                other.narrowed(monitor.to_where),
                other_time,
                monitor.to_segment_by or monitor.segment_by,
                other_measure,
                is_other=True,
            ),
        ]
        is_whole_source = not (monitor.to or monitor.to_measure or monitor.time_column or monitor.segment_by)
        if is_whole_source and other_table.rejects and self._warehouse.ownership([other_table.rejects]):
            lost = dialect.table(other_table.rejects)
            sides.append(f"select null, count(*) from {lost} where column_name is null")
        keys = [*(["period"] if monitor.time_column else []), *(["segment"] if monitor.segment_by else [])]
        ours, theirs = (
            f"coalesce(sum({name}), 0)" if self._is_additive(sql) else f"sum({name})"
            for name, sql in (("dq_value", measure), ("dq_other", other_measure))
        )
        totals = (
            f"select {''.join(f'{key}, ' for key in keys)}{ours} as seen, {theirs} as expected "
            f"from ({' union all '.join(sides)}) as sides{' group by ' + ', '.join(keys) if keys else ''}"
        )
        # The least tolerance is for the last digits of a float.
        allowed = f"{max(monitor.tolerance, 1e-13)} * abs(expected)"
        return Assertion(
            f"select * from ({totals}) as totals "
            f"where coalesce(abs(seen - expected) > {allowed}, (seen is null) != (expected is null))"
        )

    def _groups(
        self,
        monitor: Monitor,
        subject: Subject,
        time_column: str | None,
        segment_by: tuple[str, ...],
        measure: str,
        *,
        is_other: bool,
    ) -> str:
        dialect = self._dialect
        keys: dict[str, str] = {}
        if moment := self._local_time(subject, time_column):
            keys["period"] = dialect.period_start(moment, monitor.period)
            # The end of a date is a microsecond before midnight.
            now = dialect.local_time("current_timestamp", dialect.types[datetime], self._zone)
            settled = dialect.later(now, str(1 - monitor.lag // timedelta(microseconds=1)), "microsecond")
            subject = subject.narrowed(
                f"{moment} is null or {moment} < {dialect.period_start(settled, monitor.period)}"
            )
        if segment := self._segment(subject, segment_by):
            keys["segment"] = segment
        values = (
            ["null as dq_value", f"{grouped(measure)} as dq_other"]
            if is_other
            else [f"{grouped(measure)} as dq_value", "null as dq_other"]
        )
        outputs = [*(f"{sql} as {name}" for name, sql in keys.items()), *values]
        grouping = f"\ngroup by {', '.join(str(n) for n in range(1, len(keys) + 1))}" if keys else ""
        return f"select {', '.join(outputs)}\n{subject.source}{grouping}\n"

    def _local_time(self, subject: Subject, written: str | None) -> str | None:
        if not written:
            return None
        kind = self._type(subject, written)
        if not kind.upper().startswith(("DATE", "TIMESTAMP")):
            raise RunError(
                f"{written} is {kind}, not a date or time. Give it a data_type, or cast it in the view."
            )
        return self._dialect.local_time(subject.column(written), kind, self._zone)

    def _segment(self, subject: Subject, names: tuple[str, ...]) -> str | None:
        texts = (self._dialect.as_text(subject.column(name)) for name in names)
        return " || ' / ' || ".join(f"coalesce({text}, '(null)')" for text in texts) or None

    def _type(self, subject: Subject, written: str) -> str:
        """Of a column or an expression."""
        if name := subject.find(written):
            return subject.types[name]
        query = f"select {grouped(written)} as dq_value {subject.source}"
        return self._warehouse.columns(Relation("", "", "expression", query))["dq_value"]

    def _is_additive(self, measure: str) -> bool:
        """Whether it is made of counts and sums, so that no rows measure 0."""
        try:
            parsed = sqlglot.parse_one(measure, dialect=self._dialect.name)
        except SqlglotError:
            return False
        outer = list(parsed.walk(prune=lambda node: isinstance(node, exp.AggFunc)))
        is_ratio = any(isinstance(node, _DIVISIONS) and node.expression.find(exp.AggFunc) for node in outer)
        # A function that sqlglot does not know may be any aggregate, or a division.
        calls = [node for node in outer if isinstance(node, exp.AggFunc | exp.Anonymous)]
        return not is_ratio and all(isinstance(call, exp.Sum | exp.Count | exp.CountIf) for call in calls)


def _refuse_sensitive(table: Table, subject: Subject, written: list[str | None]) -> None:
    columns = subject.columns_in(map(subject.column, filter(None, written)))
    refuse_sensitive(table, columns, "and this monitor would store and show its values")
