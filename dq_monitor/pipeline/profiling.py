"""The profile step: profiles the scanned tables, checks them for gross changes, and finds causes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from more_itertools import map_reduce

from dq_monitor.common.errors import cause_of
from dq_monitor.history import OpenAttempt, StoredResult, results_on
from dq_monitor.history.records import ColumnProfile, FailureCause, Result
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.history.tables import PROFILE_SCAN
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dates import data_dates
from dq_monitor.pipeline.late_masking import mask_history, record_lineage
from dq_monitor.pipeline.rule_scan import result_records
from dq_monitor.privacy.policy import error_text, may_be_sensitive
from dq_monitor.privacy.profiles import has_secret_name, hidden_columns
from dq_monitor.project import DataTest, Table
from dq_monitor.project.builtin_tests import KEEPS_ITS_PROFILE, KEEPS_ITS_ROWS
from dq_monitor.project.lineage import letters_of
from dq_monitor.project.personal_data import is_about_people
from dq_monitor.quality.profiles.causes import find_causes, may_have_cause
from dq_monitor.quality.profiles.changes import DATES_REMEMBERED, usual_profiles, with_change
from dq_monitor.quality.profiles.profiler import profile_columns
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import RowShape, Rule, Scope
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.evaluation import rows_read
from dq_monitor.quality.scan.rule_group import scope_condition
from dq_monitor.warehouse import AccessError, QueryError, side_by_side, together

_Found = TypeVar("_Found")
_CHANGES_NAMED = 5
_CHANGED = "Tables that may have changed since their scan were not profiled. `--from scan` does both."
_ADVICE = "Select all of its columns with `dq query` to see why, or give it `profile: false`."


def profile(context: RunContext, attempt: OpenAttempt) -> list[str]:
    """Returns the failures. It raises none, since owners need their files and pages without it too."""
    try:
        return [] if context.run.grain else _Profiling(context).run(attempt)
    except Exception as error:
        is_sensitive = may_be_sensitive(context.project, context.project.tables.values())
        text = (
            error_text(error, is_sensitive=is_sensitive, advice="") if isinstance(error, QueryError) else ""
        )
        return [f"The tables were not profiled: {text or cause_of(error)}".strip()]


class _Profiling:
    def __init__(self, context: RunContext) -> None:
        if "scan" not in context.steps:
            mask_history(context)
        self._context, self._project, history = context, context.project, context.history
        self._scan, self._failures = Scan(context.warehouse, context.as_of), list[str]()
        # Why a table has no profile, by its id.
        self._errors: dict[str, str] = {}
        self._dates, self._results, self._sizes, self._earlier, tests = together(
            context.warehouse,
            lambda: data_dates(context),
            lambda: results_on(history, context.day),
            lambda: SizeHistory(history),
            lambda: history.profiles_before(context.day, DATES_REMEMBERED),
            lambda: with_masked_columns(context.project, history, context.tests),
        )
        of_sizes = (one for one in self._results.values() if one.rule.test_kind == KEEPS_ITS_ROWS)
        self._in_doubt = {one.rule.table_id for one in of_sizes if one.result.status == "fail"}
        self._scanned: list[DataTest] = [test for test in tests if self._was_scanned(test)]
        self._tests_on = map_reduce(self._project.tests, lambda test: test.table and test.table.id)

    def _was_scanned(self, test: DataTest) -> bool:
        """Returns whether a rule has a result of the date, on the data that its tables hold now."""
        stored, dates = self._results.get(self._context.rule_key(test)), self._dates
        if (
            not (stored and test.table)
            or stored.result.status == "error"
            or dates.has_failed_input(test.table)
        ):
            return False
        if any(table.id in self._in_doubt for table in self._project.lineage([test.table.id])):
            return False
        if stored.scanned_at >= self._context.started_at:
            return True
        version, result = dates.version_of(test.parents), stored.result
        is_same = (version.changed_on, version.fingerprint) == (result.changed_on, result.fingerprint)
        if is_same and (version.fingerprint or not self._context.is_backfill):
            return True
        if "scan" not in self._context.steps and _CHANGED not in self._context.notes:
            self._context.notes.append(_CHANGED)
        return False

    def run(self, attempt: OpenAttempt) -> list[str]:
        context, project = self._context, self._project
        scanned = {test.table.id: project.tables[test.table.id] for test in self._scanned if test.table}
        tables = [table for table in scanned.values() if table.relation and table.meta.profile]
        # dbt may have to trace them, which it cannot do in several threads.
        project.column_sources(one.id for one in project.lineage(table.id for table in tables))
        found = side_by_side(context.warehouse, lambda t: self._tried(t, self._profile), tables, "Profiling")
        profiles = {table.id: columns for table, columns in zip(tables, found, strict=True) if columns}
        if profiles:
            record_lineage(context, [], list(profiles))
        attempt.add([column for columns in profiles.values() for column in columns])
        self._store_checks(profiles)
        attempt.add(self._causes(profiles))
        return sorted(self._failures)

    def _tried(
        self, table: Table, work: Callable[[Table], list[_Found]], what: str = "profile"
    ) -> list[_Found]:
        try:
            return work(table)
        except QueryError as error:
            is_sensitive = may_be_sensitive(self._project, self._project.lineage([table.id]))
            text = error_text(error, is_sensitive=is_sensitive, advice=_ADVICE)
            self._errors.setdefault(table.id, text)
            # A column that cannot be read, and that no rule needs, must not make every run partial.
            told = self._failures if isinstance(error, AccessError) else self._context.notes
            told.append(f"{table.full_name} has no {what}: {text}")
            return []

    def _profile(self, table: Table) -> list[ColumnProfile]:
        scan, relation = self._scan, table.relation
        assert relation
        read = RuleTable(relation, scan.warehouse.columns(relation), scan.dialect)
        names = [name for name in read.types if not has_secret_name(table, name)]
        columns = [
            ColumnProfile(table.id, table.name, n, name, read.types[name]) for n, name in enumerate(names, 1)
        ]
        if not (columns and self._project.has_profile(table)):
            return columns
        rows = self._sizes.up_to(self._context.day, table.id).last
        if (window := table.meta.window) and read.find(window.column):
            read, rows = read.where(scope_condition(scan, Scope(window=window), read)), 0
        hidden = hidden_columns(
            self._project, table, self._tests_on.get(table.id, []), read.types, read.fields
        )
        columns = profile_columns(scan, read, rows or scan.count(relation, read.filter), columns, hidden)
        if is_about_people(table.name, read.types):
            # The least and the greatest value are each one person's.
            columns = [
                one
                if letters_of(one.column_name) in table.harmless_columns
                else replace(one, min_value=None, max_value=None)
                for one in columns
            ]
        return [with_change(column, self._usual(column)) for column in columns]

    def _usual(self, column: ColumnProfile) -> list[ColumnProfile]:
        return usual_profiles(self._earlier.get((column.table_id, column.column_name), []))

    def _store_checks(self, profiles: dict[str, list[ColumnProfile]]) -> None:
        """Like the check for lost rows, it is listed among the rules from the day that it first fails."""
        context, results = self._context, []
        for check in self._project.default_checks:
            if check.kind == KEEPS_ITS_PROFILE and check.table:
                key, table_id = context.rule_key(check), check.table.id
                result = self._result(key, profiles.get(table_id, []), self._errors.get(table_id))
                if result and (result.status == "fail" or key in self._dates.standing):
                    results.append((check, result))
        if results:
            attempt = context.open_attempt(PROFILE_SCAN)
            attempt.add(*result_records(context, attempt, self._dates, results))
            attempt.end("done")

    def _result(self, key: str, columns: list[ColumnProfile], error: str | None) -> Result | None:
        """Returns no result if there was nothing to judge, so that the last one stands."""
        if changes := [f"{one.column_name} {one.gross_change}" for one in columns if one.gross_change]:
            more = f" And {len(changes) - _CHANGES_NAMED:,} more." if changes[_CHANGES_NAMED:] else ""
            return Result(
                key, "fail", rows_failed=0, score=0.0, message=f"{'. '.join(changes[:_CHANGES_NAMED])}.{more}"
            )
        if any(one.rows_profiled and self._usual(one) for one in columns):
            return Result(key, "pass", rows_failed=0, score=1.0)
        return Result(key, "error", message=error) if error else None

    def _causes(self, profiles: dict[str, list[ColumnProfile]]) -> list[FailureCause]:
        context = self._context
        tests = [test for test in self._scanned if test.table and test.table.id in profiles]
        tests = [test for test in tests if may_have_cause(self._results[context.rule_key(test)])]
        tests = [test for test in tests if not (test.is_about_a_load or test.monitor)]
        passes: dict[object, list[tuple[Rule, StoredResult]]] = defaultdict(list)
        for rule in read_rules(self._project, context.warehouse, tests, context.definitions) if tests else []:
            # A record that is missing here has no values, whose absence would pass for the cause.
            if isinstance(rule.shape, RowShape) and not rule.full_lookup:
                stored = self._results[rule.key]
                passes[rule.relation, rows_read(rule), stored.result.row_key].append((rule, stored))

        def of_pass(failing: list[tuple[Rule, StoredResult]]) -> list[FailureCause]:
            table = self._project.tables[failing[0][0].definition.table_id or ""]
            find = partial(find_causes, self._scan, context.history, failing, profiles[table.id])
            return self._tried(table, lambda _: find(), "causes")

        found = side_by_side(context.warehouse, of_pass, passes.values(), "Finding causes")
        return [cause for causes in found for cause in causes]
