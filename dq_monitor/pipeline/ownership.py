"""Keeps a run from replacing what it did not create."""

from datetime import UTC, datetime

from dq_monitor.cleaning import hash_key_relation
from dq_monitor.common.errors import ConfigError
from dq_monitor.history.tables import SCHEMA
from dq_monitor.pipeline.job import Job
from dq_monitor.project.template import dm_table_names
from dq_monitor.warehouse import Relation, Warehouse


def row_lives(warehouse: Warehouse) -> Relation:
    """The one model that lies outside DM."""
    return Relation(warehouse.database, SCHEMA, "row_lives")


def claim_tables(job: Job, steps: list[str], *, adopt: bool) -> list[str]:
    return claim(job.warehouse, relations_written(job, steps), adopt=adopt)


def claim(warehouse: Warehouse, relations: list[Relation], *, adopt: bool) -> list[str]:
    """Refuses if someone else's table is in the way, or with `adopt` moves it aside and says where."""
    ownership = warehouse.ownership(relations)
    foreign = [relation for relation, is_ours in ownership.items() if not is_ours]
    if foreign and not adopt:
        raise ConfigError(
            f"dq did not create {', '.join(map(str, foreign))}, and will not replace what is not its own. "
            "Add --adopt to keep a backup and go on."
        )
    notes = []
    for relation in foreign:
        backup = f"{relation.name}_backup_{datetime.now(UTC):%Y%m%d_%H%M%S}"
        warehouse.move(relation, backup)
        notes.append(f"The former {relation} is kept as {relation.schema}.{backup}.")
    return notes


def relations_written(job: Job, steps: list[str]) -> list[Relation]:
    tables = list(job.tables_to_load) if "ingest" in steps else []
    if "stage" in steps:
        tables += [table for table in job.tables_to_build if table.is_marked]
    if "release" in steps:
        tables += [table for table in job.tables_to_release if table.is_marked]
    beside = [relation for table in tables for relation in (table.rejects, table.matches, table.validation)]
    if any(table.standardizes for table in tables):
        beside.append(hash_key_relation(job.warehouse))
    modelled = [*map(job.dm.relation, dm_table_names()), row_lives(job.warehouse)] if "model" in steps else []
    return [
        *filter(None, [*(table.relation for table in tables), *beside]),
        *modelled,
        *job.history.relations.values(),
    ]
