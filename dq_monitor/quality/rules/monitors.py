"""Gives each kind of monitor its shape. `quality/monitors` then measures and judges the series."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlglot import exp

from dq_monitor.common.errors import RunError
from dq_monitor.privacy.policy import refuse_sensitive, revealing_parts
from dq_monitor.project import Table
from dq_monitor.project.declarations import Monitor
from dq_monitor.quality.rules.rule_table import RuleTable, bracketed, nodes_in
from dq_monitor.quality.rules.shapes import Assertion, RowCondition, Series, Shape
from dq_monitor.warehouse import Relation, Warehouse, is_number

_FEWEST_FOR_OUTLIERS = 30
_DIVISIONS = (exp.Div, exp.IntDiv, exp.SafeDivide)
# The bucket of a number in a distribution. Each is 5% wide.
_BUCKET = """case when $number = 0 then 0
    when abs($number) < 1e300 then sign($number) * exp(floor(ln(abs($number)) * 20) / 20) end"""
_DIFFERING_TOTALS = """
    select * from ($totals) as totals
    where coalesce(abs(seen - expected) > $tolerance * abs(expected), (seen is null) != (expected is null))"""
_UNLOADED_LINES = "select null, count(*) from $rejects where column_name is null"


@dataclass(frozen=True)
class MonitorReader:
    """Builds the SQL of one monitor on one table."""

    monitor: Monitor
    # The monitored table, as the project declares it and as the rule reads it.
    declared: Table
    table: RuleTable
    warehouse: Warehouse
    time_zone: str

    def shape(self) -> Shape:
        """Returns the shape of a monitor that reads one table."""
        self._refuse_sensitive_keys()
        if self.monitor.kind == "outliers":
            return self._outliers()
        refuse_sensitive(self.declared, self._revealed(), "so a measure may only count it or test it")
        return self._series()

    def comparison(self, declared: Table, table: RuleTable) -> Assertion:
        """Returns a query for the groups whose measure differs in another table. A missing sum is 0."""
        monitor, dialect = self.monitor, table.dialect
        their_settings = {
            "measure": monitor.to_measure or monitor.measure,
            "segment_by": monitor.to_segment_by or monitor.segment_by,
            "time_column": monitor.time_column and (monitor.to_time_column or monitor.time_column),
        }
        their_monitor, their_rows = monitor.model_copy(update=their_settings), table.where(monitor.to_where)
        other = replace(self, monitor=their_monitor, declared=declared, table=their_rows)
        sides = [self._totals_as("dq_value"), other._totals_as("dq_other")]
        is_whole_source = not (monitor.to or monitor.to_measure or monitor.time_column or monitor.segment_by)
        if is_whole_source and declared.rejects and self.warehouse.ownership([declared.rejects]):
            sides.append(dialect.sql(_UNLOADED_LINES, rejects=declared.rejects))
        both = RuleTable(Relation("", "", "sides", "\nunion all ".join(sides)), {}, dialect)
        has_key = {"period": monitor.time_column, "segment": monitor.segment_by}
        keys = {key: key for key in has_key if has_key[key]}
        totals = both.select({"seen": self._sum("dq_value"), "expected": other._sum("dq_other")}, keys)
        # The least tolerance allows for the last digits of a float.
        sql = both.sql(_DIFFERING_TOTALS, totals=totals, tolerance=max(monitor.tolerance, 1e-13))
        reasons = [side.declared.why_sensitive(name) for side in (self, other) for name in side._revealed()]
        return Assertion(sql, sensitivity=dict.fromkeys(("seen", "expected"), max(reasons, default="")))

    @property
    def _measure(self) -> str:
        return self.monitor.measure or "count(*)"

    def _revealed(self) -> list[str]:
        """Returns the columns whose values the measure may give away, as a maximum does."""
        return self.table.columns_in(revealing_parts(self._measure, self.table.dialect))

    def _refuse_sensitive_keys(self) -> None:
        monitor = self.monitor
        keys = [*monitor.segment_by, monitor.time_column, monitor.kind == "distribution" and monitor.column]
        columns = self.table.columns_in(self.table.column(key) for key in keys if key)
        refuse_sensitive(self.declared, columns, "and this monitor would store and show its values")

    def _series(self) -> Series:
        monitor, dialect = self.monitor, self.table.dialect
        time = monitor.time_column and self.table.column(monitor.time_column)
        series = Series(monitor, self._local_time(monitor.time_column), self._segment(), None, time=time)
        if monitor.kind == "arrival":
            tells_arrival = self._type(monitor.time_column or "").upper() != "DATE" and not monitor.lag
            arrived = self._local_time(monitor.loaded_at) or (tells_arrival and series.moment)
            return replace(series, measure=dialect.as_text(f"min({arrived})") if arrived else None)
        if monitor.column:
            value = self.table.column(monitor.column)
            if is_number(self._type(monitor.column)):
                return replace(series, bucket=dialect.sql(_BUCKET, number=dialect.as_float(value)))
            return replace(series, bucket=self.table.as_text(value))
        measure = dialect.as_float(bracketed(self._measure))
        return replace(series, measure=measure, is_additive=self._is_additive())

    def _outliers(self) -> RowCondition:
        """Fails numbers far larger or smaller than the rest. It goes by ratios, to allow for a long tail."""
        monitor, dialect = self.monitor, self.table.dialect
        if not is_number(kind := self._type(monitor.column or "")):
            raise RunError(f"outliers needs a number, but {monitor.column} is {kind}. Cast it.")
        size = f"abs({dialect.as_float(self.table.column(monitor.column))})"
        window = self.table.partition_by(map(self.table.column, monitor.segment_by))
        low = dialect.quantile_over(size, 0.1, window)
        middle, high = (dialect.quantile_over(f"nullif({size}, 0)", share, window) for share in (0.5, 0.9))
        reach = 3 * monitor.band_width
        too_large = f"{size} > {high} * pow(greatest({high} / {middle}, 1.1), {reach})"
        # Where the small values are spread widely, none is too small.
        least = f"{low} / pow(greatest({middle} / nullif({low}, 0), 1.1), {reach})"
        too_small = f"{middle} < 3 * {low} and {size} < {least}"
        is_judged = f"{size} is not null and count({size}) over ({window}) >= {_FEWEST_FOR_OUTLIERS}"
        fails = f"case when {is_judged} then coalesce(({too_large}) or ({too_small}), false) end"
        return RowCondition(fails, compares_rows=True)

    def _totals_as(self, name: str) -> str:
        """Returns one side of a comparison: its measure for each segment and each period that has ended."""
        self._refuse_sensitive_keys()
        monitor, table, dialect = self.monitor, self.table, self.table.dialect
        keys: dict[str, str] = {}
        if moment := self._local_time(monitor.time_column):
            keys["period"] = dialect.period_start(moment, monitor.period)
            # The end of a date is a microsecond before midnight.
            now = dialect.local_time("current_timestamp", dialect.types[datetime], self.time_zone)
            settled = dialect.later(now, str(1 - monitor.lag // timedelta(microseconds=1)), "microsecond")
            end = dialect.period_start(settled, monitor.period)
            table = table.where(f"{moment} is null or {moment} < {end}")
        if segment := self._segment():
            keys["segment"] = segment
        return table.select({"dq_value": "null", "dq_other": "null", name: bracketed(self._measure)}, keys)

    def _sum(self, name: str) -> str:
        return f"coalesce(sum({name}), 0)" if self._is_additive() else f"sum({name})"

    def _local_time(self, written: str | None) -> str | None:
        if not written:
            return None
        if not (kind := self._type(written)).upper().startswith(("DATE", "TIMESTAMP")):
            advice = "Give it a data_type, or cast it in the view."
            raise RunError(f"{written} is {kind}, not a date or time. {advice}")
        return self.table.dialect.local_time(self.table.column(written), kind, self.time_zone)

    def _segment(self) -> str | None:
        texts = (self.table.as_text(self.table.column(name)) for name in self.monitor.segment_by)
        return " || ' / ' || ".join(f"coalesce({text}, '(null)')" for text in texts) or None

    def _type(self, written: str) -> str:
        if name := self.table.find(written):
            return self.table.type(name)
        return self.table.type_of(bracketed(written), self.warehouse.columns)

    def _is_additive(self) -> bool:
        """Tells whether the measure is made of counts and sums, so that a period without rows measures 0."""
        nodes = nodes_in(self._measure, self.table.dialect, not_inside=exp.AggFunc)
        divisors = [node.expression for node in nodes if isinstance(node, _DIVISIONS)]
        if not nodes or any(divisor.find(exp.AggFunc) for divisor in divisors):
            return False
        # A function that sqlglot does not know may be any aggregate, or a division.
        calls = [node for node in nodes if isinstance(node, exp.AggFunc | exp.Anonymous)]
        return all(isinstance(call, exp.Sum | exp.Count | exp.CountIf) for call in calls)
