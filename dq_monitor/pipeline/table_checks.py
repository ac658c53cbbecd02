"""The default checks on a table as a whole: that its data is recent, and that it has kept its rows."""

from dataclasses import dataclass, field, replace

from dq_monitor.common.errors import RunError, TransientFault, plural
from dq_monitor.history import Result, TableSize
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.pipeline.data_dates import DataDates
from dq_monitor.pipeline.job import Job
from dq_monitor.project import DataTest, Table
from dq_monitor.project.default_checks import IS_RECENT


@dataclass
class TableChecks:
    # Only of those that could be made.
    results: list[tuple[DataTest, Result]] = field(default_factory=list)
    # Why each table is in doubt, by its id.
    doubts: dict[str, str] = field(default_factory=dict)
    believed: list[TableSize] = field(default_factory=list)


def check_tables(job: Job, dates: DataDates, tests: list[DataTest]) -> TableChecks:
    """Those that the tests read."""
    project, checks, sizes = job.project, TableChecks(), SizeHistory(job.history)
    # Gold is scanned apart, and what it is built on has been checked by then.
    is_gold = any(map(project.reads_gold, tests))
    read = {table.id for table in project.lineage(parent for test in tests for parent in test.parents)}
    for check in project.default_checks:
        table = check.table
        if not table or table.id not in read or project.reads_gold(check) != is_gold:
            continue
        if check.kind == IS_RECENT:
            finding = _age(job, dates, table)
        elif table.meta.ingest:
            finding = _refusal(dates, table)
        else:
            finding = _shrinkage(job, dates, sizes, table, checks)
        if finding is not None:
            passed = Result(job.definitions[check.id].rule_key, "pass", rows_failed=0, score=1.0)
            failed = replace(passed, status="fail", score=0.0, message=finding)
            checks.results.append((check, failed if finding else passed))
    return checks


# Each gives what is wrong, an empty text if nothing is, and None if it cannot tell.


def _age(job: Job, dates: DataDates, table: Table) -> str | None:
    load = dates.loads.get(table.id)
    if not load or not load.data_date:
        return None
    if not dates.days_late(table):
        return ""
    age = plural((job.run.run_date - load.data_date).days, "day")
    return f"Its data is of {load.data_date}, which is {age} old, and it may be {table.meta.max_age_days}."


def _refusal(dates: DataDates, table: Table) -> str | None:
    """A load is judged before it replaces the table."""
    if failure := dates.failures.get(table.id):
        return failure.error if failure.has_shrunk else None
    return ""


def _shrinkage(
    job: Job, dates: DataDates, sizes: SizeHistory, table: Table, checks: TableChecks
) -> str | None:
    lineage = job.project.lineage([table.id])
    if not table.relation or any(one.id in dates.failures for one in lineage):
        return None
    try:
        [(rows,)] = job.warehouse.rows(f"select count(*) from {job.warehouse.dialect.table(table.relation)}")
    except TransientFault:
        raise
    except RunError:
        # Its rules will say what is wrong with it.
        return None
    earlier = sizes.up_to(max(job.run.run_date, dates.version_of([table.id]).changed_on), table.id)
    max_shrink = next((one.meta.max_shrink for one in lineage if one.meta.max_shrink is not None), None)
    if job.accepts_shrink(table) or not earlier.doubts(rows, max_shrink):
        checks.believed.append(TableSize(table.id, None, rows))
        return ""
    checks.doubts[table.id] = (
        f"It has {plural(rows, 'row')}, and had {earlier.last:,}, so its last results stand. "
        f"If that is right, add `--accept-shrink {table.full_name}`."
    )
    return checks.doubts[table.id]
