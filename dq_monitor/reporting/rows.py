"""The rows that `reader` returns. A class's query is named after it: queries/trend_point.sql.

docs/reference.md says what DM's columns mean. The scorecard's scripts use these fields by name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple


@dataclass
class Health:
    """The totals of a group of rules on a date. The whole project has no domain, a domain no dimension."""

    calendar_date: date
    domain: str | None
    domain_title: str | None
    dimension: str | None
    health: float | None
    health_change: float | None
    rules_passed: int
    rules_scored: int
    rules_total: int
    rules_sampled: int
    # The rules whose standing result is from an earlier date.
    rules_carried: int
    share_clean: float | None
    share_clean_change: float | None
    checks_failed: int
    tables_unmeasured: int
    tables_sampled: int


@dataclass
class DomainCoverage:
    domain: str
    columns_total: int
    columns_tested: int
    tables_without_rules: int


class FailingCheck(NamedTuple):
    """A failing rule that judges a table as a whole, so that no share of clean records shows it."""

    table_name: str | None
    rule_name: str
    message: str | None


@dataclass
class TrendPoint:
    domain: str | None
    dimension: str | None
    trend_grain: str
    period_start: date
    health: float | None
    share_clean: float | None
    tables_unmeasured: int | None
    rules_scored: int
    rules_total: int
    rules_sampled: int


@dataclass
class TableHealth:
    table_id: str
    rows_total: int | None
    rows_clean: int | None
    share_clean: float | None
    is_sampled: bool | None
    is_outdated: bool
    data_date: date | None
    is_measured: bool
    # The date of the count, if that is an earlier one than was asked for.
    carried_from: date | None


@dataclass
class ScoredRule:
    """A rule with its standing result on a date. The `latest_` fields tell of that date's own try."""

    key: str
    name: str
    description: str
    test_kind: str
    domain: str
    dimension: str
    table_name: str | None
    table_id: str | None
    source_names: str | None
    column_name: str | None
    layer: str
    stage: str
    monitor_grain: str | None
    owner: str | None
    how_to_fix: str | None
    is_blocking: bool
    is_default_check: bool
    counts_for_health: bool
    latest_status: str
    latest_message: str | None
    latest_cause: str | None
    latest_domain_cause: str | None
    carried_from: date | None
    data_date: date | None
    status: str
    score: float | None
    score_low: float | None
    score_high: float | None
    threshold: float | None
    weight: float | None
    message: str | None
    sample_percent: float | None
    window_days: int | None
    rows_evaluated: int | None
    rows_failed: int | None
    rows_skipped: int | None
    rows_stored: int | None
    rows_waived: int | None
    # The failing rows that nobody has waived.
    open_rows: float
    file_url: str | None
    work_list_url: str | None
    score_change: float | None
    # "broke" or "recovered", if the status changed on this date.
    turn: str | None
    has_key: bool
    rows_new: int | None
    rows_persisting: int | None
    rows_fixed: int | None
    rows_gone: int | None
    rows_unknown: int | None


@dataclass
class ScoreHistory:
    """One rule's results by date. A score is None where it follows from the counts."""

    date_key: Sequence[int]
    status: Sequence[str]
    score: Sequence[float | None]
    rows_evaluated: Sequence[int | None]
    rows_failed: Sequence[int | None]
    rows_new: Sequence[int | None]
    rows_persisting: Sequence[int | None]
    rows_fixed: Sequence[int | None]
    rows_gone: Sequence[int | None]
    rows_unknown: Sequence[int | None]
    sample_percent: Sequence[float | None]


@dataclass
class MetricSeries:
    """The periods of one segment of a monitor."""

    period_start: Sequence[datetime]
    value: Sequence[float | None]
    expected: Sequence[float | None]
    lower_bound: Sequence[float | None]
    upper_bound: Sequence[float | None]
    verdict: Sequence[str]
    value_before_correction: Sequence[float | None]


@dataclass
class SegmentScore:
    segment_by: str
    segment: str | None
    rows_evaluated: int
    rows_failed: int
    score: float | None
    segment_count: int


@dataclass
class RuleCause:
    description: str


@dataclass
class ProfiledColumn:
    date_key: int
    column_name: str
    data_type: str
    rows_profiled: int | None
    sample_percent: float | None
    empty_share: float | None
    distinct_count: int | None
    min_value: str | None
    lower_quartile: str | None
    median: str | None
    upper_quartile: str | None
    max_value: str | None
    common_values: str | None
    common_shapes: str | None
    gross_change: str | None
    lost_value: str | None


@dataclass
class SchemaChange:
    date_key: int
    column_name: str
    schema_change: str
    previous_data_type: str | None
    data_type: str | None


@dataclass
class ExampleRow:
    row_columns: str | None
    row_values: str
    waiver_reason: str | None
    waiver_expiry: date | None
    is_new: bool


@dataclass
class RuleAlert:
    """An alert, with its rule as that was last defined."""

    rule_key: str
    rule_name: str
    description: str
    table_name: str | None
    domain: str
    owner: str | None
    alert_number: int
    cause_table_name: str | None
    opened_on: date
    closed_on: date | None
    message: str
    last_found_on: date | None
    last_finding: str | None
    escalated_on: date | None
    escalation: str | None
    close_reason: str | None
    feedback: str | None
    feedback_note: str | None


@dataclass
class CleanedTable:
    """A silver or gold table. It is current if it was built, scored or decided on since the date began."""

    name: str
    is_current: bool
    health: float | None
    health_gain: float | None
    rows_failed_before: int | None
    rows_failed_after: int | None
    cells_changed: int | None


@dataclass
class CleanedColumn:
    column_name: str
    operations: str | None
    cells: int
    cells_changed: int
    values_for_review: int | None


@dataclass
class ReleaseDecision:
    date_key: int
    release_status: str
    hold_reason: str | None
    override_reason: str | None


class ListedRow(NamedTuple):
    """A stored failing row, with its values as JSON. `life`, such as "new", needs a key and a current DM."""

    rule_key: str
    row_id: str
    row_values: str
    waiver_reason: str | None = None
    life: str | None = None
    waiver_expiry: date | None = None
    since_date_key: int | None = None
