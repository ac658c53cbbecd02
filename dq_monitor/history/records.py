"""The history's tables: each class is a table, and each field a column.

To change a released table, raise FORMAT_VERSION and convert the old one in `migration`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self, dataclass_transform, get_args, get_type_hints

FORMAT_VERSION = 2
TABLE_NAMES: dict[type, str] = {}


@dataclass_transform(frozen_default=True)
class _Record:
    """Makes each subclass a frozen dataclass, whose records are stored in the `table` that it names."""

    def __init_subclass__(cls, table: str) -> None:
        TABLE_NAMES[dataclass(frozen=True)(cls)] = table


class Run(_Record, table="runs"):
    run_number: int
    run_date: date
    as_of: datetime
    started_at: datetime
    first_step: str
    selection: str | None
    # Set for a run of only the monitors of one grain.
    grain: str | None = None
    # It is stored so that --resume can repeat it.
    full_refresh: bool = False
    format_version: int = FORMAT_VERSION
    target: str | None = None


class Attempt(_Record, table="attempts"):
    """The state of a step: pending or stale as a run begins, then done, partial or failed as a try ends."""

    attempt_number: int
    run_number: int
    run_date: date
    step: str
    status: str
    message: str | None
    started_at: datetime
    ended_at: datetime
    grain: str | None
    # Whether a later date had been scanned by then.
    is_backfill: bool = False
    # Where the project's output folder lay when the run began.
    output_url: str | None = None


class Load(_Record, table="loads"):
    """One load or build of a table, which failed if it has an error."""

    table_id: str
    ended_at: datetime
    error: str | None = None
    # Only an ingested table has these counts. An incremental load counts what it fetched.
    rows_in_source: int | None = None
    rows_loaded: int | None = None
    rows_rejected: int | None = None
    cells_rejected: int | None = None
    load_kind: str | None = None
    # A digest of how the table was declared, or of the files that it was built from.
    declaration: str | None = None
    notes: str | None = None
    # The only date that the rows may serve, if their path named it or a backfill loaded them.
    extract_date: date | None = None
    # These three are the `pipeline.dates.DataVersion` of its rows. A built table takes its inputs'.
    data_date: date | None = None
    changed_on: date | None = None
    fingerprint: str | None = None
    # The run's date. None for a run with --grain, which only brings fresher data.
    loaded_for: date | None = None
    file_count: int | None = None
    # Whether each text file ended with a line break.
    ends_with_line_break: bool = False
    # Whether the error is that the extract had lost too many rows.
    has_shrunk: bool = False


class TableSize(_Record, table="table_sizes"):
    """An accepted number of rows of a table, or of one of its source systems."""

    table_id: str
    source_system: str | None
    row_count: int


class TableResult(_Record, table="table_results"):
    """The clean rows of a table whose row rules were all scored. One without row rules has no counts."""

    table_id: str
    rows_total: int | None
    rows_clean: int | None
    is_sampled: bool
    data_date: date


class Coverage(_Record, table="coverages"):
    """How many of a table's columns any rule reads. Only a scan of all rules stores it."""

    table_id: str
    table_name: str
    domain: str
    has_rules: bool
    columns_total: int
    columns_tested: int


class Standardization(_Record, table="standardizations"):
    """What was done to one column of a silver or gold table. A column that no rule fits has no rule_name."""

    table_name: str
    layer: str
    built_at: datetime
    column_position: int
    column_name: str
    rule_name: str | None
    reason: str | None
    operations: str | None
    is_masked: bool
    # Whether the rule itself makes it sensitive.
    is_protected: bool
    cells: int
    cells_changed: int
    values_for_review: int | None


class Release(_Record, table="releases"):
    """What was decided for a gold table, before it is built: released, held or overridden."""

    table_id: str
    table_name: str
    decided_at: datetime
    status: str
    hold_reason: str | None = None
    override_reason: str | None = None
    overridden_by: str | None = None


class Label(_Record, table="labels"):
    """The title and description of a domain or a dimension."""

    kind: str
    name: str
    title: str
    description: str
    sort_order: int


class RuleDefinition(_Record, table="rule_definitions"):
    """A rule as a scan found it. A scan stores all rules, selected or not, so a missing one has retired."""

    rule_key: str
    rule_name: str
    description: str
    test_kind: str
    table_name: str | None
    column_name: str | None
    domain: str
    dimension: str
    layer: str
    owner: str | None
    severity: str
    threshold: float | None
    weight: float
    how_to_fix: str | None
    is_blocking: bool
    # For a rule on a silver or gold table, the same rule on the uncleaned table.
    baseline_rule_key: str | None
    monitor_stage: str | None
    monitor_grain: str | None
    # dbt's id, since two tables may have one name.
    table_id: str | None = None
    # The source that the table is built on alone, or else the table itself.
    origin_id: str | None = None
    # The sources that it reads, joined by commas.
    source_names: str | None = None
    # Whether dq added it to the project's own, as it does the check for late data.
    is_default_check: bool = False
    # All that decides how strict it is, as JSON. See quality/rules/terms.py.
    terms: str | None = None


class Result(_Record, table="results"):
    """The counts and the score of one rule in one scan."""

    rule_key: str
    status: str
    rows_evaluated: int | None = None
    rows_failed: int | None = None
    rows_skipped: int | None = None
    score: float | None = None
    message: str | None = None
    rows_stored: int = 0
    # The names in each failing row's JSON, in order, as a JSON list.
    row_columns: str | None = None
    # What each row's id is made from. Without it, or when it changes, rows cannot be followed over time.
    row_key: str | None = None
    rows_waived: int | None = None
    sample_percent: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    window_days: int | None = None
    # Set if an hourly monitor fails only for an incident earlier that day, which has ended.
    has_recovered: bool = False
    # Whose counts these are: sql or dataplex.
    scanner: str = "sql"
    # The DataVersion that was judged.
    data_date: date | None = None
    changed_on: date | None = None
    fingerprint: str | None = None
    # Rows that failed before, and have left the table. None if that was not looked into.
    rows_gone: int | None = None
    # Why its data is missing. The second says it without telling anything of another domain.
    cause: str | None = None
    domain_cause: str | None = None
    # Set if a monitor's incident has not been seen to end, even where the day's periods could not be judged.
    has_open_incident: bool | None = None
    # Set if a monitor has too little history to judge by, about which nobody can do anything.
    is_learning: bool | None = None

    @property
    def is_whole(self) -> bool:
        """Whether it saw every row and kept every failure, and so shows which rows no longer fail."""
        is_narrowed = self.sample_percent or self.window_days
        return self.score is not None and self.rows_stored == self.rows_failed and not is_narrowed

    @property
    def has_hashed_key(self) -> bool:
        return is_hashed_key(self.row_key)

    def with_note(self, note: str) -> Self:
        return replace(self, message=" ".join(filter(None, (self.message, note))))


def row_key_of(columns: Sequence[str], *, is_hashed: bool) -> str | None:
    """Returns a key as `Result.row_key` stores it, such as `mandt|lifnr` or `hash(pernr)`."""
    key = "|".join(columns)
    return f"hash({key})" if key and is_hashed else key or None


def is_hashed_key(row_key: str | None) -> bool:
    return (row_key or "").startswith("hash(")


def key_columns(row_key: str | None) -> list[str]:
    return re.sub(r"^hash\((.*)\)$", r"\1", row_key).split("|") if row_key else []


class ExternalResult(_Record, table="external_results"):
    """A rule's result in one job of a Dataplex scan that we did not create."""

    job_id: str
    started_at: datetime
    scanned_on: date
    rule_key: str
    rule_name: str
    description: str
    test_kind: str
    table_name: str | None
    column_name: str | None
    domain: str
    dimension: str
    threshold: float | None
    status: str
    rows_evaluated: int | None
    rows_failed: int | None
    rows_skipped: int | None
    score: float | None
    sample_percent: float | None
    message: str


class SegmentResult(_Record, table="segment_results"):
    rule_key: str
    segment_by: str
    segment: str | None
    rows_evaluated: int
    rows_failed: int
    rows_skipped: int


class ColumnProfile(_Record, table="column_profiles"):
    """What a column holds. DM's FACT_column_profile describes the fields. Some tables have only the types."""

    table_id: str
    table_name: str
    column_position: int
    column_name: str
    data_type: str
    rows_profiled: int | None = None
    sample_percent: float | None = None
    rows_filled: int | None = None
    distinct_count: int | None = None
    gross_change: str | None = None
    # The fields from here on are the PROFILE_VALUES.
    min_value: str | None = None
    lower_quartile: str | None = None
    median: str | None = None
    upper_quartile: str | None = None
    max_value: str | None = None
    common_values: str | None = None
    common_shapes: str | None = None
    lost_value: str | None = None
    # How many numbers are not 0, and the mean and deviation of the logarithms of their sizes.
    rows_sized: int | None = None
    log_mean: float | None = None
    log_deviation: float | None = None


# What a profile tells of a column's values. It has none of these without `common_values`.
PROFILE_VALUES = (
    *("min_value", "lower_quartile", "median", "upper_quartile", "max_value", "common_values"),
    *("common_shapes", "lost_value", "rows_sized", "log_mean", "log_deviation"),
)


class FailureCause(_Record, table="failure_causes"):
    """Where the failures that a scan found gather. DM's FACT_failure_cause describes the fields."""

    scan_attempt_id: str
    rule_key: str
    table_id: str
    cause_rank: int
    column_name: str
    value: str | None
    is_since: bool
    rows_failed: int
    rows_evaluated: int
    is_estimate: bool
    description: str


class Metric(_Record, table="metrics"):
    """One period of a monitor. It is stored again when late rows or feedback change it."""

    rule_key: str
    # A digest of what is measured. A new one starts a new series.
    declaration: str
    # Empty if the monitor has no segments.
    segment: str
    # In local time, as YYYY-MM-DD hh:mm:ss.
    period_start: str
    row_count: int
    value: float | None
    # For a distribution, the rows in each bucket, as JSON pairs.
    buckets: str | None = None
    verdict: str = "gap"
    expected: float | None = None
    lower_bound: float | None = None
    upper_bound: float | None = None
    # The date whose result it counts towards. None for the past that the first run filled in.
    judged_on: date | None = None


class Alert(_Record, table="alerts"):
    alert_number: int
    rule_key: str
    rule_name: str
    table_name: str | None
    # The table furthest upstream that has an alert of the same time.
    cause_table_name: str | None
    domain: str
    owner: str | None
    opened_at: datetime
    opened_on: date
    message: str
    how_to_fix: str | None
    file_url: str | None


class Finding(_Record, table="findings"):
    """What a scan found while an alert was open. The newest one is the alert's present state."""

    alert_number: int
    rule_key: str
    found_at: datetime
    found_on: date
    # The rule's description, with which the alert's own message starts.
    description: str
    message: str
    file_url: str | None
    # Why the alert spoke again, if it did.
    escalation: str | None
    # How large the failure was in each segment when the alert last spoke, as JSON. None if that is unknown.
    told_sizes: str | None


class Closure(_Record, table="closures"):
    alert_number: int
    closed_at: datetime
    closed_on: date
    reason: str


class Delivery(_Record, table="deliveries"):
    """One try at telling a route that an alert has opened, escalated or closed."""

    alert_number: int
    event: str
    route: str
    is_sent: bool
    tried_at: datetime


class Feedback(_Record, table="feedback"):
    """A person's verdict on an alert: one row for the alert, and one for each period of its incident."""

    alert_number: int
    rule_key: str
    verdict: str
    note: str | None
    given_by: str | None
    given_at: datetime
    segment: str | None = None
    period_start: str | None = None


class Waiver(_Record, table="waivers"):
    rule_key: str
    row_id: str
    reason: str
    expiry: date


class Salt(_Record, table="salts"):
    """The secret that is hashed with a sensitive key, so that trying every value does not find a row id."""

    salt: str


class DeclaredSensitivity(_Record, table="marks"):
    """A declaration of what is sensitive, which has been applied to all that the history holds."""

    # The id of a table or a test.
    subject_id: str
    column_name: str
    is_lifted: bool = False


class Lineage(_Record, table="lineages"):
    """What a table's or a rule's columns were made of at some time when their values were stored."""

    subject_id: str
    # A ColumnSources, as JSON.
    sources: str
    # A rule has no table name.
    table_name: str | None = None
    # For a silver or gold table: which of the two it is, and its database, schema and name as JSON.
    layer: str | None = None
    place: str | None = None


class OutdatedFiles(_Record, table="outdated_files"):
    """Says that the files from this date on may hold values that have been masked since."""

    first_date: date


class FailingRow(_Record, table="failing_rows"):
    rule_key: str
    row_id: str
    row_values: str
    waiver_reason: str | None
    waiver_expiry: date | None


class Departure(_Record, table="departures"):
    """A row that failed a rule and no longer does, because it is fixed or has left the table."""

    rule_key: str
    row_id: str
    failed_on: date
    is_gone: bool


class Export(_Record, table="exports"):
    """Where a rule's files are. A local URL, here and in an alert, is relative to the output folder."""

    scan_attempt_id: str
    rule_key: str
    file_url: str | None
    work_list_url: str | None = None


class Expiry(_Record, table="expiries"):
    """Says that a scan's failing rows were deleted, having passed their retention."""

    scan_attempt_id: str
    # What is deleted: rows or files.
    part: str
    deleted_at: datetime


def columns_of(kind: type) -> dict[str, type]:
    """Returns each column's type. Every table but `runs` also has the attempt and date that wrote a row."""
    own = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(kind).items()}
    return own if kind is Run else {"attempt_id": str, "run_date": date} | own
