"""The steps of a run. Each returns the faults that it worked around, and raises one that stops the run."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from dq_monitor.errors import Fault
from dq_monitor.history import GOLD_SCAN, Load, OpenAttempt
from dq_monitor.ingest import Loading
from dq_monitor.pipeline.building import build_tables
from dq_monitor.pipeline.delegating import collect_external_results
from dq_monitor.pipeline.exporting import export
from dq_monitor.pipeline.gate import decide_releases, describe_releases
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.publishing import publish
from dq_monitor.pipeline.retention import delete_old_rows
from dq_monitor.pipeline.scanning import scan_tests


def ingest(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = []
    declarations = (
        {} if job.request.full_refresh or job.run.full_refresh else job.history.loaded_declarations()
    )
    for table in job.tables_to_load:
        loading = Loading(
            table,
            job.warehouse,
            job.project.folder,
            job.spool_dir,
            job.run.run_date,
            accepts_shrink=table in job.tables_that_may_shrink,
            last_declaration=declarations.get(table.id),
        )
        try:
            load = job.call(f"load {table.full_name}", partial(_load, loading, attempt))
            job.notes += (load.notes or "").splitlines()
        except Fault as fault:
            attempt.add([Load(table.id, datetime.now(UTC), error=str(fault))])
            faults.append(f"{table.full_name} did not load: {fault}")
    return faults


def stage(job: Job, attempt: OpenAttempt) -> list[str]:
    return build_tables(job, attempt, job.tables_to_build)


def scan(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = scan_tests(job, attempt, [test for test in job.tests if not job.project.reads_gold(test)])
    return faults + collect_external_results(job, attempt)


def release(job: Job, attempt: OpenAttempt) -> list[str]:
    decisions = decide_releases(job)
    attempt.add(decisions)
    job.notes += describe_releases(job, decisions)
    held = {decision.table_id for decision in decisions if decision.status == "held"}
    faults = build_tables(job, attempt, [table for table in job.tables_to_release if table.id not in held])
    if tests := [test for test in job.tests if job.project.reads_gold(test)]:
        gold_scan = OpenAttempt(job.history, job.run, GOLD_SCAN)
        faults += [f"In gold, {fault}" for fault in scan_tests(job, gold_scan, tests, held)]
        gold_scan.end("done")
    return faults


def model(job: Job, attempt: OpenAttempt) -> list[str]:
    delete_old_rows(job)
    # dbt refuses to build into DM if it finds the schema stored as dm.
    schema = job.warehouse.spelling(job.dm.schema)
    job.warehouse.close()
    job.project.build_dm(schema)
    return []


STEPS: dict[str, Callable[[Job, OpenAttempt], list[str]]] = {
    step.__name__: step for step in (ingest, stage, scan, release, model, export, publish)
}


def steps_between(first: str | None, last: str | None) -> list[str]:
    names = list(STEPS)
    return names[names.index(first or names[0]) : names.index(last or names[-1]) + 1]


def _load(loading: Loading, attempt: OpenAttempt) -> Load:
    """The table and the record of its load change together."""
    with loading.warehouse.transaction():
        load = loading.run()
        attempt.add([load])
    return load
