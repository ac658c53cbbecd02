"""Turns a rule's counts into its outcome: a score, a status, and what `dbt test` would say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import sqrt
from statistics import NormalDist

from dq_monitor.common.errors import plural
from dq_monitor.history.records import FailingRow, Result, SegmentResult
from dq_monitor.project import Tolerance
from dq_monitor.quality.rules.shapes import Lookup, Rule
from dq_monitor.quality.scan.context import ONE_ROW, Scan, subquery
from dq_monitor.warehouse import QueryError

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class CleanRows:
    """How many rows of a table were read, and how many fail no row rule. A waived failure does not count."""

    total: int
    clean: int
    is_sampled: bool = False
    # The records that the table lacks, by a comparison with another. They are unclean, and not in `total`.
    missing: int = 0

    @property
    def records(self) -> int:
        return self.total + self.missing

    @property
    def share(self) -> float:
        return self.clean / self.records if self.records else 1


@dataclass(frozen=True)
class Outcome:
    """A rule's result, with all else that evaluating it found."""

    result: Result
    # Whether `dq check` exits with 1 for it.
    is_fatal: bool = False
    segments: tuple[SegmentResult, ...] = ()
    # Every row rule of a table has the same.
    clean_rows: CleanRows | None = None
    # Whether bare dbt passes it, and whether that is a guess, as dbt counts other rows for a threshold.
    passes_in_dbt: bool = True
    may_differ_in_dbt: bool = False
    has_query_error: bool = False
    # Whether its error's message may quote a row.
    may_quote_data: bool = False
    # The periods that a monitor fails.
    monitor_rows: Sequence[FailingRow] = ()


@dataclass(frozen=True)
class DbtVerdict:
    failures: int
    passes: bool
    errors: bool


def dbt_verdict(scan: Scan, rule: Rule, returned_rows: int) -> DbtVerdict:
    """Works out what `dbt test` would say of the rule's test if that returned so many rows."""
    tolerance, limit = rule.tolerance, rule.tolerance.limit
    failures, warns, errors = returned_rows, returned_rows > 0, returned_rows > 0
    if tolerance != Tolerance():
        count, source = str(returned_rows if limit is None else min(returned_rows, limit)), ONE_ROW
        if rule.test_sql:
            limited = rule.test_sql if limit is None else f"{rule.test_sql}\nlimit {limit}"
            count, source = tolerance.fail_calc, subquery(limited, "dq_test")
        outputs = [count, f"{count} {tolerance.warn_if}", f"{count} {tolerance.error_if}"]
        if len(rows := scan.rows(scan.select(outputs, source) + "\nlimit 2")) != 1:
            raise QueryError("Its fail_calc must be an aggregate, such as count(*).", may_quote_data=False)
        [(failures, warns, errors)] = rows
    errors = bool(errors) and rule.definition.severity == "error"
    return DbtVerdict(int(failures or 0), passes=not (warns or errors), errors=errors)


def scored(rule: Rule, counts: Result, score: Fraction, dbt: DbtVerdict) -> Outcome:
    """Passes or fails a rule by its threshold, or as dbt would if it has none."""
    threshold, is_severe = rule.definition.threshold, rule.definition.severity == "error"
    # They are compared as fractions, so that 98 of 100 reaches 0.98.
    passes = dbt.passes if threshold is None else score >= Fraction(str(threshold))
    is_fatal = dbt.errors if threshold is None else is_severe and not passes
    if is_severe and not (passes or is_fatal):
        counts = counts.with_note("By its error_if, dbt only warns.")
    result = replace(counts, status="pass" if passes else "fail", score=float(score))
    if rule.threshold_in_dbt is None:
        return Outcome(result, is_fatal, passes_in_dbt=dbt.passes)
    passes_in_dbt = score >= Fraction(str(rule.threshold_in_dbt))
    is_guess = bool(
        rule.scope.sample or rule.scope.window or (counts.rows_failed and not counts.rows_evaluated)
    )
    return Outcome(result, is_fatal, passes_in_dbt=passes_in_dbt, may_differ_in_dbt=is_guess)


def without_rows(scan: Scan, rule: Rule, counts: Result) -> Outcome:
    """Gives no score to a rule that had no rows, unless a tolerance such as `error_if: "< 1"` fails it."""
    dbt = dbt_verdict(scan, rule, 0)
    if dbt.passes or rule.definition.threshold is not None:
        return Outcome(counts, passes_in_dbt=dbt.passes)
    return scored(rule, counts, Fraction(0), dbt)


def with_scope_noted(result: Result, rule: Rule) -> Result:
    """Says in a result that its counts are of a sample or a window only, or of some columns."""
    scope, shape = rule.scope, rule.shape
    notes = [shape.note] if isinstance(shape, Lookup) and shape.note else []
    if scope.sample:
        result = replace(result, sample_percent=scope.sample)
        notes.append(f"The counts are of a {scope.sample:g}% sample.")
        if result.score is not None and result.rows_evaluated:
            low, high = _wilson_interval(result.score, result.rows_evaluated)
            result = replace(result, score_low=low, score_high=high)
    if window := scope.window:
        result = replace(result, window_days=window.days)
        notes.append(f"The counts are of the last {plural(window.days, 'day')}, by {window.column}.")
    return replace(result, message=" ".join(notes)) if notes else result


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Returns a 95% confidence interval. Unlike the usual one, it has a width when no sampled row fails."""
    weight = _Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    radius = _Z_95 * sqrt(share * (1 - share) / count + weight / (4 * count)) / (1 + weight)
    return min(share, max(0.0, centre - radius)), max(share, min(1.0, centre + radius))
