"""Which rules stand guard before which gold tables."""

from dq_monitor.common.errors import ConfigError
from dq_monitor.project import DataTest, Project, Table


def guards_of(gold: Table, project: Project) -> list[DataTest]:
    """The blocking rules on the tables that it is made from, but not those that only look one up."""
    upstream = {table.id for table in project.lineage(gold.parents)}
    return [
        test
        for test in project.tests
        if test.meta.blocking
        and not upstream.isdisjoint([test.table.id] if test.kind and test.table else test.parents)
    ]


def check_blocking(project: Project) -> None:
    """Refuses what looks like a guard, and could hold nothing back."""
    too_late = "would come too late, since gold is checked after its release. Put it on an earlier layer."
    for table in project.tables.values():
        is_blocking = table.meta.blocking or any(column.blocking for column in table.columns.values())
        if is_blocking and project.layer_of(table) == "gold":
            raise ConfigError(f"`blocking` on {table.name} {too_late}")
        if is_blocking and not table.meta.scored:
            raise ConfigError(f"{table.name} says `scored: false`, and only a scored rule can be `blocking`.")
    for test in project.tests:
        if test.meta.blocking and project.reads_gold(test):
            raise ConfigError(f"{test.file}: `blocking` on {test.name} {too_late}")
    if views := [table.name for table in project.released_tables if table.is_view]:
        raise ConfigError(
            f"{views[0]} is a view, which could not keep its last good contents. "
            "Give it {{ config(materialized='table') }}."
        )


def idle_guards(project: Project) -> list[str]:
    guarding = {test.id for gold in project.released_tables for test in guards_of(gold, project)}
    idle = [test.name for test in project.tests if test.meta.blocking and test.id not in guarding]
    return [f"No gold table lies below the blocking rule {name}, so it holds nothing back." for name in idle]
