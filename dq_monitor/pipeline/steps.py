"""The steps of a run. Each returns the faults that it worked around, and raises one that stops the run."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from dq_monitor.common.errors import RunError
from dq_monitor.history import GOLD_SCAN, Load, OpenAttempt
from dq_monitor.history.table_sizes import SizeHistory
from dq_monitor.ingest import Loading
from dq_monitor.ingest.guards import Shrunk
from dq_monitor.pipeline.building import build_tables
from dq_monitor.pipeline.dataplex_step import collect_external_results
from dq_monitor.pipeline.domain_views import write_domain_views
from dq_monitor.pipeline.exporting import export
from dq_monitor.pipeline.gate import decide_releases, describe_releases
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.late_masking import mask_history
from dq_monitor.pipeline.publishing import publish
from dq_monitor.pipeline.retention import delete_old_rows
from dq_monitor.pipeline.scanning import scan_tests
from dq_monitor.privacy.policy import readable_rejects


def ingest(job: Job, attempt: OpenAttempt) -> list[str]:
    faults, loads, sizes = [], job.history.last_loads()[0], SizeHistory(job.history)
    if not job.warehouse.has_transactions:
        # A kill could leave new rows under an old date, so a load counts as failed until it ends.
        attempt.add(
            [Load(table.id, datetime.now(UTC), "Its load has not ended.") for table in job.tables_to_load]
        )
    for table in job.tables_to_load:
        loading = Loading(
            table,
            job.warehouse,
            job.project.folder,
            job.spool_dir,
            job.run.run_date,
            job.project.settings.time_zone,
            sizes,
            is_sensitive=readable_rejects(table, job.project) is not None,
            last_load=loads.get(table.id),
            accepts_shrink=job.accepts_shrink(table),
            full_refresh=job.request.full_refresh or job.run.full_refresh,
        )
        try:
            load = job.call(f"load {table.full_name}", partial(_load, job, loading, attempt))
            job.notes += (load.notes or "").splitlines()
        except RunError as fault:
            attempt.add([Load(table.id, datetime.now(UTC), str(fault), has_shrunk=isinstance(fault, Shrunk))])
            faults.append(f"{table.full_name} did not load: {fault}")
    return faults


def stage(job: Job, attempt: OpenAttempt) -> list[str]:
    return build_tables(job, attempt, job.tables_to_build)


def scan(job: Job, attempt: OpenAttempt) -> list[str]:
    tests = [test for test in job.tests if not job.project.reads_gold(test)]
    faults = scan_tests(job, attempt, [*tests, *job.tests_of_rejects()])
    return faults + collect_external_results(job, attempt)


def release(job: Job, attempt: OpenAttempt) -> list[str]:
    decisions = decide_releases(job)
    attempt.add(decisions)
    job.notes += describe_releases(job, decisions)
    held = {decision.table_id for decision in decisions if decision.status == "held"}
    faults = build_tables(job, attempt, [table for table in job.tables_to_release if table.id not in held])
    tests = [test for test in job.tests if job.project.reads_gold(test)]
    if job.is_backfill:
        # A table that it holds back has a later date's rows, which is no fault of this date.
        tests = [test for test in tests if held.isdisjoint(t.id for t in job.project.lineage(test.parents))]
    if tests:
        gold_scan = job.open_attempt(GOLD_SCAN)
        faults += [f"In gold, {fault}" for fault in scan_tests(job, gold_scan, tests, held)]
        gold_scan.end("done")
    return faults


def model(job: Job, attempt: OpenAttempt) -> list[str]:
    delete_old_rows(job)
    mask_history(job)
    job.project.build_dm(job.warehouse)
    notes, faults = write_domain_views(job.dm, job.history, adopt=job.request.adopt)
    job.notes += notes
    return faults


STEPS: dict[str, Callable[[Job, OpenAttempt], list[str]]] = {
    step.__name__: step for step in (ingest, stage, scan, release, model, export, publish)
}


def _load(job: Job, loading: Loading, attempt: OpenAttempt) -> Load:
    """The table and the record of its load change together."""
    day = job.run.run_date
    with loading.warehouse.transaction():
        load, sizes = loading.run()
        extract_date = day if job.is_backfill else load.extract_date
        attempt.add([replace(load, extract_date=extract_date, loaded_for=None if job.run.grain else day)])
        attempt.add(sizes)
    return load
