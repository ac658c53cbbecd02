"""The stored tables. Each class is a table, and each field a column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Self, get_args, get_type_hints

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Run:
    run_number: int
    run_date: date
    as_of: datetime
    started_at: datetime
    first_step: str
    selection: str | None
    # Set for a run of only the monitors of one grain.
    grain: str | None = None
    # Kept for --resume.
    full_refresh: bool = False
    format_version: int = FORMAT_VERSION
    target: str | None = None


@dataclass(frozen=True)
class Attempt:
    """A step's state: pending or stale when a run begins, and done, partial or failed when a try ends."""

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


@dataclass(frozen=True)
class Load:
    """A table was loaded or built, unless there is an error."""

    table_id: str
    ended_at: datetime
    error: str | None = None
    # The rest is only for an ingested table. An incremental load counts what it fetched.
    rows_in_source: int | None = None
    rows_loaded: int | None = None
    rows_rejected: int | None = None
    cells_rejected: int | None = None
    load_kind: str | None = None
    # A digest of how the table was declared.
    declaration: str | None = None
    notes: str | None = None
    # Set if the rows serve no other date: their path named it, or a backfill loaded them.
    extract_date: date | None = None
    # These three are its DataVersion. A built table has its inputs'.
    data_date: date | None = None
    changed_on: date | None = None
    fingerprint: str | None = None
    # The run's date, unless only monitors ran, which merely bring fresher data.
    loaded_for: date | None = None
    file_count: int | None = None
    # Whether each text file ended with a line break.
    ends_with_line_break: bool = False
    # Whether the error is that the extract had lost too many rows.
    has_shrunk: bool = False


@dataclass(frozen=True)
class TableSize:
    """A number of rows that was believed: a table's, or that of one of its source systems."""

    table_id: str
    source_system: str | None
    row_count: int


@dataclass(frozen=True)
class TableResult:
    """Stored if all of the table's row rules were scored. Without any, it has no counts."""

    table_id: str
    rows_total: int | None
    rows_clean: int | None
    is_sampled: bool
    data_date: date


@dataclass(frozen=True)
class Standardization:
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


@dataclass(frozen=True)
class Release:
    """What was decided for a gold table, before it is built: released, held or overridden."""

    table_id: str
    table_name: str
    decided_at: datetime
    status: str
    hold_reason: str | None = None
    override_reason: str | None = None
    overridden_by: str | None = None


@dataclass(frozen=True)
class Label:
    """A domain or a dimension."""

    kind: str
    name: str
    title: str
    description: str
    sort_order: int


@dataclass(frozen=True)
class RuleDefinition:
    """Each scan stores all of the project's rules, selected or not, so that a missing one has retired."""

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


@dataclass(frozen=True)
class Result:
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
    # Why its data is missing, and the same in words that tell nothing of another domain.
    cause: str | None = None
    domain_cause: str | None = None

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
    """As a result has it."""
    key = "|".join(columns)
    return f"hash({key})" if key and is_hashed else key or None


def is_hashed_key(row_key: str | None) -> bool:
    return (row_key or "").startswith("hash(")


def key_columns(row_key: str | None) -> list[str]:
    return re.sub(r"^hash\((.*)\)$", r"\1", row_key).split("|") if row_key else []


@dataclass(frozen=True)
class ExternalResult:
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


@dataclass(frozen=True)
class SegmentResult:
    rule_key: str
    segment_by: str
    segment: str | None
    rows_evaluated: int
    rows_failed: int
    rows_skipped: int


@dataclass(frozen=True)
class Metric:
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


@dataclass(frozen=True)
class Alert:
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


@dataclass(frozen=True)
class Closure:
    alert_number: int
    closed_at: datetime
    closed_on: date
    reason: str


@dataclass(frozen=True)
class Delivery:
    """One try at telling a route that an alert has opened or closed."""

    alert_number: int
    event: str
    route: str
    is_sent: bool
    tried_at: datetime


@dataclass(frozen=True)
class Feedback:
    """A person's verdict on an alert: one row for the alert, and one for each period of its incident."""

    alert_number: int
    rule_key: str
    verdict: str
    note: str | None
    given_by: str | None
    given_at: datetime
    segment: str | None = None
    period_start: str | None = None


@dataclass(frozen=True)
class Waiver:
    rule_key: str
    row_id: str
    reason: str
    expiry: date


@dataclass(frozen=True)
class Salt:
    """Hashed with a sensitive key, so that its row id cannot be found by trying every value."""

    salt: str


@dataclass(frozen=True)
class Mark:
    """A declaration of what is sensitive, which all that is stored is known to honour."""

    # A table's or a test's.
    subject_id: str
    column_name: str
    is_lifted: bool = False


@dataclass(frozen=True)
class Lineage:
    """What a table's or a rule's columns were made of at some time when their values were stored."""

    subject_id: str
    # A ColumnSources, as JSON.
    sources: str
    # None for a rule.
    table_name: str | None = None
    # Of a silver or gold table: which it is, and its database, schema and name as JSON.
    layer: str | None = None
    place: str | None = None


@dataclass(frozen=True)
class OutdatedFiles:
    """Those of this date and all later ones may hold values that have been masked since."""

    first_date: date


@dataclass(frozen=True)
class FailingRow:
    rule_key: str
    row_id: str
    row_values: str
    waiver_reason: str | None
    waiver_expiry: date | None


@dataclass(frozen=True)
class Departure:
    """A row that failed a rule and no longer does, because it is fixed or has left the table."""

    rule_key: str
    row_id: str
    failed_on: date
    is_gone: bool


@dataclass(frozen=True)
class Export:
    """A local file's URL is relative to the project's output folder, which may move. So is an alert's."""

    scan_attempt_id: str
    rule_key: str
    file_url: str | None
    work_list_url: str | None = None


@dataclass(frozen=True)
class Expiry:
    """A scan's failing rows have passed their retention."""

    scan_attempt_id: str
    # What is deleted: rows or files.
    part: str
    deleted_at: datetime


TABLE_NAMES: dict[type, str] = {
    Run: "runs",
    Attempt: "attempts",
    Load: "loads",
    TableSize: "table_sizes",
    Standardization: "standardizations",
    Release: "releases",
    Label: "labels",
    RuleDefinition: "rule_definitions",
    Result: "results",
    TableResult: "table_results",
    ExternalResult: "external_results",
    SegmentResult: "segment_results",
    Metric: "metrics",
    Alert: "alerts",
    Closure: "closures",
    Delivery: "deliveries",
    Feedback: "feedback",
    Waiver: "waivers",
    Salt: "salts",
    Mark: "marks",
    Lineage: "lineages",
    OutdatedFiles: "outdated_files",
    FailingRow: "failing_rows",
    Departure: "departures",
    Export: "exports",
    Expiry: "expiries",
}


def columns_of(kind: type) -> dict[str, type]:
    """Every table but that of the runs also says which attempt wrote a row, and for which date."""
    own = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(kind).items()}
    return own if kind is Run else {"attempt_id": str, "run_date": date} | own
