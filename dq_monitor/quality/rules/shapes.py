"""A rule, and the few shapes that a rule can have. Their SQL is in the warehouse's dialect."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dq_monitor.history.records import RuleDefinition
from dq_monitor.privacy.policy import Evidence, error_text
from dq_monitor.project import Tolerance
from dq_monitor.project.declarations import Monitor, Window
from dq_monitor.project.lineage import ColumnSources
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.warehouse import Relation, Sql

# The query of an assertion that is known to hold, and so need not be sent.
NO_ROWS = "select 1 as line limit 0"
# The column in which each row has the value of an Aggregate's window function.
WINDOWED = "dq_windowed"
LOOKED_UP = "dq_lookup_"
# The column in which a full lookup says how a record fails, and its value for one that the table lacks.
DIFFERENCE, MISSING_HERE = "dq_difference", "missing here"
# The columns that a duplicate is stored with.
GROUP, CONFIDENCE, REASON = "dq_group", "dq_confidence", "dq_reason"


@dataclass(frozen=True)
class RowCondition:
    """A condition that is true for a failing row, false for a passing one, and NULL for a skipped one."""

    fails: str
    # If dbt counts the distinct values of an expression in place of rows, that expression.
    dbt_counts: str | None = None
    # Whether it has a window function, which must see exactly the rows that the rule's filter selects.
    compares_rows: bool = False


@dataclass(frozen=True)
class Uniqueness:
    """Every row fails whose key occurs more than once, unless the condition `skips` holds for it."""

    keys: tuple[str, ...]
    skips: str


@dataclass(frozen=True)
class ForeignKey:
    """A row fails if its value is not among the keys of a parent table. NULL is skipped."""

    value: str
    # A query for the parent's keys, as the column dq_key.
    parent_keys: str


@dataclass(frozen=True)
class Lookup:
    """A row condition that also reads a query's row for the same keys, as the macro dq_rows_by_lookup has it.

    The names of the query's columns start with LOOKED_UP.
    """

    fails: str
    query: str
    same_keys: str
    # The SQL of further columns that are stored with each failing row, such as dq_suggestion, by name.
    added: Mapping[str, str] = field(default_factory=dict)
    # The lineage of those columns. One that it does not list holds nothing sensitive.
    sources: ColumnSources = field(default_factory=ColumnSources)
    # Whether the query's rows without a partner are judged too. `added` then has the keys and DIFFERENCE.
    is_full: bool = False
    # For the result's message.
    note: str = ""


@dataclass(frozen=True)
class Duplicates:
    """Every row fails that describes the same as another. It becomes a Lookup once its table is searched."""

    # The compared columns, each with its role if the test gives one.
    roles: Mapping[str, str | None]


@dataclass(frozen=True)
class Aggregate:
    """A condition that `holds` for the table or each group. A failure shows `measure` beside `expected`."""

    name: str
    measure: str
    holds: str
    expected: str
    group_by: tuple[str, ...] = ()
    # A minimum count is broken by an empty table, where other aggregates have nothing to say.
    judges_empty: bool = False
    # Whether `measure` is a window function over each group. `holds` then reads it from WINDOWED.
    is_windowed: bool = False

    def windowed(self, source: str) -> Sql:
        """Returns a query for the rows of a `from` clause, each with its group's measure."""
        return Sql(f"select *, {self.measure} as {WINDOWED} {source}")

    @property
    def outputs(self) -> dict[str, str]:
        """Returns the SQL of each column of a failing group, by its name."""
        return _by_label(self.group_by) | {self.name: self.measure}


@dataclass(frozen=True)
class Freshness:
    """The newest `moment` of the table, or of each group, may be at most `max_age` units old."""

    moment: str
    max_age: int
    unit: str
    group_by: tuple[str, ...] = ()
    # Whether rows dated in the future are left out, as mistakes that must not make a table look fresh.
    ignores_future: bool = True
    by_whole_days: bool = False
    name: str = "newest_value"
    # For a source's `freshness`: its error_after as an amount and a unit, and whether `moment` is a query.
    fatal_age: tuple[int, str] | None = None
    is_a_query: bool = False

    @property
    def outputs(self) -> dict[str, str]:
        return _by_label(self.group_by) | {self.name: self.moment}


def _by_label(groups: tuple[str, ...]) -> dict[str, str]:
    """Names each column or expression as its author wrote it, without our quotes or brackets."""
    return {sql[1:-1].strip(): sql for sql in groups}


@dataclass(frozen=True)
class SchemaCheck:
    """What is wrong with a table's columns, such as "ID is missing". It is found as the rule is read."""

    findings: tuple[str, ...]


@dataclass(frozen=True)
class Assertion:
    """A query that returns the failing rows."""

    sql: str
    # The test's own way of counting failures, if that is not by rows.
    fail_calc: str | None = None
    # For a monitor or a load's rule, why each returned column is sensitive. Other queries get `sources`.
    sensitivity: Mapping[str, str] | None = None
    # The lineage of the returned columns.
    sources: ColumnSources | None = None
    # A query for the number of rows that were judged. With it, the score is the share that passed.
    out_of: str | None = None


@dataclass(frozen=True)
class Series:
    """A monitor that measures each period, and judges it by the periods before or by the clock."""

    monitor: Monitor
    # A row's local time. Without it, the whole table is measured as it is at each run.
    moment: str | None
    segment: str | None
    # An aggregate: a number, or for an arrival the first row's local time as text, if rows tell that.
    measure: str | None
    # Whether no rows measure 0, as for a sum but not for a mean.
    is_additive: bool = False
    # For a distribution, a row's category or range.
    bucket: str | None = None
    # The column behind `moment`, as it is stored.
    time: str | None = None


@dataclass(frozen=True)
class Broken:
    """A rule that cannot be evaluated. Its result is an error with this reason and these causes."""

    reason: str
    cause: str | None = None
    domain_cause: str | None = None
    lacks_table: bool = False
    may_quote_data: bool = False
    # Whether `dbt test` may still be able to judge it.
    is_for_dbt: bool = False


RowShape = RowCondition | Uniqueness | ForeignKey | Lookup
Shape = RowShape | Duplicates | Aggregate | Freshness | SchemaCheck | Assertion | Series | Broken


@dataclass(frozen=True)
class Scope:
    """Which of its table's rows a row rule reads, and by which columns their counts are split."""

    segment_by: tuple[str, ...] = ()
    window: Window | None = None
    # The percentage of rows that is read, and the columns whose hash picks them.
    sample: float | None = None
    sample_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Rule:
    """A test as the scan runs it. `evidence` says which columns of its failing rows are stored."""

    definition: RuleDefinition
    shape: Shape
    # The table whose rows are judged. SQL refers to it by its name.
    relation: Relation | None = None
    filter: str | None = None
    evidence: Evidence = field(default_factory=Evidence)
    scope: Scope = field(default_factory=Scope)
    tolerance: Tolerance = field(default_factory=Tolerance)
    threshold_in_dbt: float | None = None
    # The SQL that a `fail_calc` is written against.
    test_sql: str | None = None
    reads_sensitive_table: bool = False
    # The columns of the table that its test stands on, with their types.
    table: RuleTable | None = None

    @property
    def key(self) -> str:
        return self.definition.rule_key

    @property
    def full_lookup(self) -> Lookup | None:
        """Its shape, if it also judges records that its table lacks."""
        return self.shape if isinstance(self.shape, Lookup) and self.shape.is_full else None

    def error_text(self, error: Exception) -> str:
        return error_text(error, is_sensitive=self.reads_sensitive_table)
