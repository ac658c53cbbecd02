"""Each table's clean rows, for the tables whose row rules were all scored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from dq_monitor.history import FailingRow, OpenAttempt, Result, StoredResult, TableResult
from dq_monitor.pipeline.data_dates import DataDates
from dq_monitor.pipeline.job import Job
from dq_monitor.project import DataTest, Table
from dq_monitor.project.load_tests import READABLE
from dq_monitor.quality.rules.shapes import RowShape, Rule
from dq_monitor.quality.scan import Outcome
from dq_monitor.quality.scan.verdict import CleanRows

_Scanned = tuple[Rule, Outcome]


def table_results(
    job: Job,
    attempt: OpenAttempt,
    dates: DataDates,
    scanned: Mapping[str, _Scanned],
    standing: Mapping[str, StoredResult],
) -> Iterator[TableResult]:
    """`scanned` and `standing` are by rule key."""
    by_table: dict[str, list[DataTest]] = defaultdict(list)
    for test in job.project.tests:
        if test.table:
            by_table[test.table.id].append(test)
    readable = {
        rule.definition.table_id: outcome.result
        for rule, outcome in scanned.values()
        if rule.definition.test_kind == READABLE and outcome.result.status != "error"
    }
    for table_id, tests in by_table.items():
        keys = {job.definitions[test.id].rule_key: test for test in tests}
        scored = [scanned[key] for key in keys if key in scanned and scanned[key][1].result.status != "error"]
        unscored = keys.keys() - {rule.key for rule, _ in scored}
        if not scored or any(_may_judge_rows(keys[key], standing.get(key)) for key in unscored):
            continue
        table, data_date = job.project.tables[table_id], dates.shown_date(dates.version_of([table_id]))
        of_rows = [one for one in scored if isinstance(one[0].shape, RowShape)]
        rows = _counted(job, of_rows) if of_rows else None
        if of_rows and not rows:
            continue
        if load := readable.get(job.project.origin_of(table).id):
            rows = _with_rejects(job, attempt, table, rows, load, [rule.key for rule, _ in of_rows])
        if rows:
            yield TableResult(table_id, rows.total, rows.clean, rows.is_sampled, data_date)
        else:
            yield TableResult(table_id, None, None, False, data_date)


def _may_judge_rows(test: DataTest, last: StoredResult | None) -> bool:
    """A rule that was not scored has no shape, so its last result must tell."""
    if test.monitor:
        return test.monitor.kind == "outliers"
    return not last or last.result.rows_evaluated is not None


def _counted(job: Job, of_rows: list[_Scanned]) -> CleanRows | None:
    if counts := [outcome.clean_rows for _, outcome in of_rows if outcome.clean_rows]:
        # A project's own macros may have its rules read different rows.
        return min(counts, key=lambda rows: rows.share)
    relation = of_rows[0][0].relation
    if not relation or any(one.result.scanner != "dataplex" or one.result.rows_failed for _, one in of_rows):
        return None
    # Dataplex found no failing row, so dq has made no pass.
    [(rows,)] = job.warehouse.rows(f"select count(*) from {job.warehouse.dialect.table(relation)}")
    return CleanRows(rows, rows)


def _with_rejects(
    job: Job, attempt: OpenAttempt, table: Table, rows: CleanRows | None, load: Result, rule_keys: list[str]
) -> CleanRows | None:
    """A line or a cell that could not be loaded makes its row unclean, in its source and in its view.

    Otherwise a bad value that became unreadable would count as mended, since NULL escapes most rules.
    """
    source, total, rejected = job.project.origin_of(table), load.rows_evaluated or 0, load.rows_failed or 0
    extract, is_source = CleanRows(total, total - rejected), table.id == source.id
    if not (rows and rejected and source.rejects) or job.project.layer_of(table) in ("silver", "gold"):
        return rows or (extract if is_source else None)
    literal, rejects = job.warehouse.dialect.literal, job.warehouse.dialect.table(source.rejects)
    keys = ", ".join(map(literal, rule_keys))
    failing = f"select row_id from {attempt.own(FailingRow)} as own where rule_key in ({keys})"
    # Without a key, a rejected cell cannot be traced to its row, and is counted as another.
    [(lines, counted_twice)] = job.warehouse.rows(
        "select count(case when is_line then 1 end), count(row_id) "
        f"from (select distinct file, line, record, column_name is null as is_line "
        f"from {rejects}) as rejected "
        f"left join (select distinct row_id from ({failing} and waiver_reason is null) as failing) as ids "
        "on record = row_id"
    )
    if rows.total + lines != total:
        # The rules read a sample, a window, or a view with other rows than its source's.
        return min(rows, extract, key=lambda one: one.share) if is_source else rows
    unclean = rows.total - rows.clean + rejected - counted_twice
    return CleanRows(total, min(max(total - unclean, 0), rows.clean, extract.clean))
