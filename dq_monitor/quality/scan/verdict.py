"""Turns counts into a rule's result."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from dq_monitor.history import Result, SegmentResult
from dq_monitor.project import Tolerance
from dq_monitor.quality.rules.shapes import Rule
from dq_monitor.quality.scan.context import Scan
from dq_monitor.warehouse import QueryError, Refusal


@dataclass(frozen=True)
class CleanRows:
    """Of the rows of a table that were read, those that fail no row rule, waived failures aside."""

    total: int
    clean: int
    is_sampled: bool = False

    @property
    def share(self) -> float:
        return self.clean / self.total if self.total else 1


@dataclass(frozen=True)
class Outcome:
    result: Result
    # Whether `dq check` exits with 1 for it.
    is_fatal: bool = False
    segments: tuple[SegmentResult, ...] = ()
    # For a row rule, its table's.
    clean_rows: CleanRows | None = None
    # By dbt's tolerance, whatever our own threshold says.
    passes_in_dbt: bool = True
    has_query_error: bool = False


@dataclass(frozen=True)
class DbtVerdict:
    failures: int
    warns: bool
    errors: bool

    @property
    def passes(self) -> bool:
        return not self.warns and not self.errors


def in_error(rule: Rule, message: str, **causes: Any) -> Outcome:
    return Outcome(Result(rule.key, "error", message=message, **causes), is_fatal=True)


def after_query_error(rule: Rule, error: QueryError) -> Outcome:
    return replace(in_error(rule, rule.error_text(error)), has_query_error=not isinstance(error, Refusal))


def without_rows(scan: Scan, rule: Rule, counts: Result) -> Outcome:
    """Nothing was there to judge. A tolerance such as `error_if: "< 1"` fails all the same."""
    dbt = dbt_verdict(scan, rule, 0)
    if dbt.passes or rule.definition.threshold is not None:
        return Outcome(counts, passes_in_dbt=dbt.passes)
    return scored(rule, counts, Fraction(0), dbt)


def dbt_verdict(scan: Scan, rule: Rule, returned_rows: int) -> DbtVerdict:
    """What `dbt test` would say of a test that returns so many rows."""
    tolerance = rule.tolerance
    if tolerance == Tolerance():
        failures, warns, errors = returned_rows, returned_rows > 0, returned_rows > 0
    else:
        count = str(returned_rows if tolerance.limit is None else min(returned_rows, tolerance.limit))
        source = ""
        if rule.test_sql:
            limit = "" if tolerance.limit is None else f"limit {tolerance.limit}"
            count, source = tolerance.fail_calc, f" from (\n{rule.test_sql}\n{limit}) as dq_test"
        [(failures, warns, errors)] = scan.rows(
            f"select {count}, {count} {tolerance.warn_if}, {count} {tolerance.error_if}{source}"
        )
    return DbtVerdict(int(failures or 0), bool(warns), bool(errors) and rule.definition.severity == "error")


def scored(rule: Rule, counts: Result, score: Fraction, dbt: DbtVerdict) -> Outcome:
    threshold = rule.definition.threshold
    if threshold is None:
        passes, is_fatal = dbt.passes, dbt.errors
        if not (passes or is_fatal) and rule.definition.severity == "error":
            counts = counts.with_note("By its error_if, dbt only warns.")
    else:
        # As fractions, so that 98 of 100 reaches 0.98.
        passes = score >= Fraction(str(threshold))
        is_fatal = not passes and rule.definition.severity == "error"
    return Outcome(
        replace(counts, status="pass" if passes else "fail", score=float(score)),
        is_fatal,
        passes_in_dbt=dbt.passes,
    )
