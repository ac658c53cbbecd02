"""Checks of the warehouse and the output folder."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from dq_monitor.common.errors import ConfigError, RunError, plural
from dq_monitor.common.files import check_writable, nearest_folder
from dq_monitor.history import History, Run
from dq_monitor.history.lock import reading
from dq_monitor.pipeline.doctor.findings import Finding, failure_of
from dq_monitor.pipeline.domain_views import domain_view
from dq_monitor.pipeline.job import Job, call_directly
from dq_monitor.pipeline.ownership import claim, relations_written
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.steps import STEPS
from dq_monitor.project import Project
from dq_monitor.warehouse import Relation, Warehouse


def check_output(project: Project) -> Iterator[Finding]:
    for folder in (project.output_dir, project.exports_dir):
        check_writable(nearest_folder(folder))
    # Resuming writes there again.
    for latest in sorted(project.exports_dir.glob("????-??-??"))[-1:]:
        folders = nearest_folder(latest).glob("**/")
        if closed := [folder for folder in folders if not os.access(folder, os.W_OK)]:
            yield Finding("warn", f"Cannot write to {closed[0]}, so that date cannot be exported again.")
    yield Finding("ok", f"{project.output_dir} can be written.")


def check_credentials(project: Project) -> Iterator[Finding]:
    with reading(project) as warehouse:
        if _is_yet_to_be_made(warehouse):
            yield Finding("ok", f"None are needed. The first run creates {warehouse.file}.")
        else:
            warehouse.rows("select 1")
            if warehouse.file:
                check_writable(warehouse.file)
            yield Finding("ok", f"Queries run in {warehouse.file or warehouse.database}.")


def check_datasets(project: Project) -> Iterator[Finding]:
    with reading(project) as warehouse:
        if warehouse.file:
            yield Finding("skip", "A run creates its schemas.")
            return
        from dq_monitor.warehouse.bigquery.warehouse import SCRATCH_SCHEMA

        job = _full_run(project, warehouse)
        built = [table.relation for table in (*job.tables_to_build, *job.tables_to_release) if table.relation]
        written = {(one.database, one.schema) for one in (*built, *_all_written(job))}
        written.add((warehouse.database, SCRATCH_SCHEMA))
        failures = [
            failure
            for place in sorted(written)
            for failure in failure_of(".".join(place), partial(_try_writing, warehouse, *place))
        ]
        yield from failures or [Finding("ok", f"Tables may be created in all {len(written)} datasets.")]


def _try_writing(warehouse: Warehouse, database: str, schema: str) -> None:
    warehouse.check_schema(database, schema)
    table = warehouse.dialect.table(Relation(database, schema, f"dq_doctor_{uuid4().hex}"))
    # The estimate is a dry run, which needs the statement's rights and creates nothing.
    warehouse.bytes_read(f"create table {table} as select 1 as one")


def check_tables(project: Project) -> Iterator[Finding]:
    """That those which dq only reads can be read, and that nobody's own is in the way of the rest."""
    read = project.lineage(parent for test in project.tests for parent in test.parents)
    others = [t.relation for t in read if t.kind == "source" and t.relation and not t.meta.ingest]
    with reading(project) as warehouse:
        if _is_yet_to_be_made(warehouse):
            yield Finding("skip", "There is no database yet.")
            return
        failures = [
            found for one in others for found in failure_of(one, partial(_try_reading, warehouse, one))
        ]
        yield from failures
        try:
            claim(warehouse, _all_written(_full_run(project, warehouse)), adopt=False)
        except ConfigError as error:
            yield Finding("fail", str(error).replace("Add --adopt", "Use `dq run --adopt`"))
            return
    if not failures:
        readable = f" {plural(len(others), 'source')} that dq does not load can be read." if others else ""
        yield Finding("ok", f"None of someone else's is in the way.{readable}")


def _try_reading(warehouse: Warehouse, relation: Relation) -> None:
    try:
        warehouse.rows(f"select * from {warehouse.dialect.table(relation)} limit 0")
    except RunError as fault:
        raise RunError(
            f"{str(fault).rstrip('.')}. It declares no `ingest`, so another loader must provide it."
        ) from None


def _is_yet_to_be_made(warehouse: Warehouse) -> bool:
    return bool(warehouse.file and not warehouse.file.exists())


def _all_written(job: Job) -> list[Relation]:
    domains = sorted({rule.domain for rule in job.definitions.values()})
    return [*relations_written(job, list(STEPS)), *(domain_view(job.warehouse.database, d) for d in domains)]


def _full_run(project: Project, warehouse: Warehouse) -> Job:
    now = datetime.now(UTC)
    run = Run(0, now.date(), now, now, next(iter(STEPS)), None)
    return Job(project, warehouse, History(warehouse), run, call_directly, Request())
