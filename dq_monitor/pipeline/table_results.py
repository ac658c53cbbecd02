"""What a scan finds about each table as a whole: its default checks, and its number of clean rows."""

from collections import defaultdict
from typing import NamedTuple

from dq_monitor.common.errors import RunError, TransientFault, plural
from dq_monitor.history import OpenAttempt, StoredResult
from dq_monitor.history.records import FailingRow, Result, TableResult, TableSize
from dq_monitor.history.table_sizes import SizeHistory, Sizes
from dq_monitor.pipeline.context import RunContext, parents_of
from dq_monitor.pipeline.dates import DataDates
from dq_monitor.project import DataTest, Table
from dq_monitor.project.builtin_tests import IS_RECENT, KEEPS_ITS_PROFILE, READABLE
from dq_monitor.quality.rules.shapes import Duplicates, RowShape, Rule
from dq_monitor.quality.scan.outcomes import CleanRows, Outcome
from dq_monitor.warehouse import Sql, side_by_side

_ROW_COUNT = "select count(*) from $table"
# Counts the rejected lines, and the rejected rows that also fail a rule, as far as they have a key.
_REJECTS = """
    select count(case when is_line then 1 end), count(row_id)
    from (select distinct file, line, record, column_name is null as is_line from $rejects) as rejected
    left join (
        select distinct row_id from $failing as own where rule_key in ($keys) and waiver_reason is null
    ) as ids on record = row_id"""


class DefaultChecks:
    """Checks that the data of each table which the tests read is recent, and that it has kept its rows."""

    def __init__(self, context: RunContext, dates: DataDates, tests: list[DataTest]) -> None:
        self.results: list[tuple[DataTest, Result]] = []
        # Why each table's number of rows is in doubt, by its id.
        self.doubts: dict[str, str] = {}
        self.accepted_sizes: list[TableSize] = []
        self._context, self._dates, self._sizes = context, dates, SizeHistory(context.history)
        project = context.project
        # Gold is scanned apart, and what it is built on has been checked by then.
        is_gold = any(map(project.reads_gold, tests))
        read = {table.id for table in project.lineage(parents_of(tests))}
        checks = [
            (check, check.table)
            for check in project.default_checks
            if check.table and check.table.id in read and project.reads_gold(check) == is_gold
            if check.kind != KEEPS_ITS_PROFILE
        ]
        counted = [table for check, table in checks if check.kind != IS_RECENT and not table.meta.ingest]
        counts = dict(
            zip((t.id for t in counted), side_by_side(context.warehouse, self._count, counted), strict=True)
        )
        for check, table in checks:
            if check.kind == IS_RECENT:
                self._check_age(check, table)
            elif not table.meta.ingest:
                if (rows := counts[table.id]) is not None:
                    self._check_size(check, table, rows)
            # An extract's size was judged by its load, before it could replace the table.
            elif not (failure := dates.failures.get(table.id)) or failure.has_shrunk:
                self._add(check, failure.error if failure else None)

    def _check_age(self, check: DataTest, table: Table) -> None:
        if (load := self._dates.loads.get(table.id)) and (day := load.data_date):
            age = plural((self._context.day - day).days, "day")
            problem = f"Its data is of {day}, which is {age} old, and it may be {table.meta.max_age_days}."
            self._add(check, problem if self._dates.is_late(table) else None, is_routine=table.meta.scored)

    def _count(self, table: Table) -> int | None:
        if self._dates.has_failed_input(table):
            return None
        try:
            return int(self._context.warehouse.query(_ROW_COUNT, table=table.relation)[0][0])
        except TransientFault:
            raise
        except RunError:
            # Its rules will say what is wrong with it.
            return None

    def _check_size(self, check: DataTest, table: Table, rows: int) -> None:
        context, dates = self._context, self._dates
        earlier = self._sizes.up_to(max(context.day, dates.version_of([table.id]).changed_on), table.id)
        limits = (one.meta.max_shrink for one in context.project.lineage([table.id]))
        max_shrink = next((limit for limit in limits if limit is not None), None)
        if context.accepts_shrink(table) or not earlier.doubts(rows, max_shrink):
            self.accepted_sizes.append(TableSize(table.id, None, rows))
        else:
            self.doubts[table.id] = (
                f"It has {plural(rows, 'row')}, and had {earlier.last:,}, so its last results stand. "
                f"If that is right, add `--accept-shrink {table.full_name}`."
            )
        self._add(check, self.doubts.get(table.id))

    def _add(self, check: DataTest, problem: str | None, *, is_routine: bool = False) -> None:
        """Keeps a result that fails or ends a failure, and in a full run a routine or earlier one too."""
        context, key = self._context, self._context.rule_key(check)
        last = self._dates.standing.get(key)
        is_news = problem or (last and last.result.status == "fail")
        is_past = context.is_backfill and not self._dates.may_replace(key, check.parents)
        if (is_news or ((is_routine or last) and not context.is_narrowed)) and not is_past:
            status, score = ("fail", 0.0) if problem else ("pass", 1.0)
            self.results.append((check, Result(key, status, rows_failed=0, score=score, message=problem)))


class Scored(NamedTuple):
    """A rule after its evaluation."""

    test: DataTest
    rule: Rule
    outcome: Outcome

    @property
    def result(self) -> Result:
        return self.outcome.result

    @property
    def has_stored_values(self) -> bool:
        has_series = self.test.monitor and self.result.status != "error"
        return bool(self.result.rows_stored or self.outcome.segments or has_series)


def doubted_if_emptied(context: RunContext, dates: DataDates, scored: Scored) -> Scored:
    """Makes it an error if a rule's filter had most of the table, and now has no row."""
    test, rule, outcome = scored
    now, last, rows = outcome.result, dates.standing.get(rule.key), outcome.clean_rows
    if now.status != "no_data" or now.rows_skipped or now.window_days or not (last and rows and test.table):
        return scored
    before = (last.result.rows_evaluated or 0) + (last.result.rows_skipped or 0)
    is_lost = 2 * before > rows.total > 0 and Sizes([before]).doubts(0, test.table.meta.max_shrink)
    if not is_lost or context.accepts_shrink(test.table):
        return scored
    message = (
        f"Its filter selected most of {test.table.full_name} and now selects no row, so its last result "
        "stands. Check its `where` against the data. If that is right, add "
        f"`--accept-shrink {test.table.full_name}`."
    )
    return Scored(test, rule, Outcome(Result(rule.key, "error", message=message), is_fatal=True))


def count_clean_rows(
    context: RunContext, attempt: OpenAttempt, dates: DataDates, scored: list[Scored]
) -> list[TableResult]:
    """Returns the total and clean rows of each table whose row rules were all scored."""
    project, scored = context.project, [one for one in scored if one.result.status != "error"]
    readable = {one.rule.definition.table_id: one.result for one in scored if one.test.kind == READABLE}
    by_test, incomplete = {one.test.id: one for one in scored}, set()
    row_rules: dict[str, list[Scored]] = defaultdict(list)
    for test in project.tests:
        if test.table and (one := by_test.get(test.id)):
            row_rules[test.table.id] += [one] if isinstance(one.rule.shape, RowShape | Duplicates) else []
        elif test.table and _may_judge_rows(test, dates.standing.get(context.rule_key(test))):
            incomplete.add(test.table.id)

    def result_of(table: Table) -> TableResult | None:
        rules = row_rules[table.id]
        rows = _clean_rows(context, rules) if rules else None
        if rules and not rows:
            return None
        if load := readable.get(project.origin_of(table).id):
            rows = _with_rejects(context, table, rows, load, attempt.own(FailingRow), rules)
        total, clean, is_sampled = (
            (rows.records, rows.clean, rows.is_sampled) if rows else (None, None, False)
        )
        data_date = dates.version_to_store([table.id]).data_date
        return TableResult(table.id, total, clean, is_sampled, data_date)

    tables = (project.tables[table_id] for table_id in row_rules if table_id not in incomplete)
    return list(filter(None, side_by_side(context.warehouse, result_of, tables)))


def _may_judge_rows(test: DataTest, last: StoredResult | None) -> bool:
    """Returns whether an unscored rule may be a row rule. It has no shape, so its last result must tell."""
    if test.monitor:
        return test.monitor.kind == "outliers"
    return not last or last.result.rows_evaluated is not None


def _clean_rows(context: RunContext, row_rules: list[Scored]) -> CleanRows | None:
    if counts := [one.outcome.clean_rows for one in row_rules if one.outcome.clean_rows]:
        # A project's own macros may have its rules read different rows.
        return min(counts, key=lambda rows: rows.share)
    relation = row_rules[0].rule.relation
    if not relation or any(one.result.scanner != "dataplex" or one.result.rows_failed for one in row_rules):
        return None
    # Dataplex found no failing row, so dq has made no pass.
    [(rows,)] = context.warehouse.query(_ROW_COUNT, table=relation)
    return CleanRows(rows, rows)


def _with_rejects(
    context: RunContext, table: Table, rows: CleanRows | None, load: Result, failing: Sql, rules: list[Scored]
) -> CleanRows | None:
    """Counts a row as unclean if its line or one of its cells could not be loaded, in a source or its view.

    Otherwise a bad value that became unreadable would count as mended, since NULL escapes most rules.
    """
    project, total, rejected = context.project, load.rows_evaluated or 0, load.rows_failed or 0
    source, extract = project.origin_of(table), CleanRows(total, total - rejected)
    is_source = table.id == source.id
    if not (rows and rejected and source.rejects) or project.layer_of(table) in ("silver", "gold"):
        return rows or (extract if is_source else None)
    parts = {"rejects": source.rejects, "failing": failing, "keys": [one.rule.key for one in rules]}
    [(lines, counted_twice)] = context.warehouse.query(_REJECTS, **parts)
    if rows.total + lines != total:
        # The rules read a sample, a window, or a view with other rows than its source's.
        return min(rows, extract, key=lambda one: one.share) if is_source else rows
    unclean = rows.total - rows.clean + rejected - counted_twice
    return CleanRows(total, min(max(total - unclean, 0), rows.clean, extract.clean), missing=rows.missing)
