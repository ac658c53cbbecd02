"""Has `dq check` judge each model's SQL as it now is, or else say that the model needs building.

An outdated view is read through its new SQL. With --defer, a missing table is read where the state has it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from dq_monitor.common.errors import UsageError, listed
from dq_monitor.pipeline.evaluation import Gap
from dq_monitor.privacy.policy import reads_sensitive
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.advice import how_to_build
from dq_monitor.project.builds import Build, Builds, State
from dq_monitor.project.nodes import in_build_order
from dq_monitor.warehouse import Relation, Warehouse
from dq_monitor.warehouse.substitution import substituted

_ADVICE_WITH_DEFER = "Build it with `dbt build --select state:modified+`, and the same --state and --defer"


@dataclass
class CurrentSql:
    substitutes: dict[Relation, Relation] = field(default_factory=dict)
    # The tables that must be built before their rules can be judged, by their ids.
    gaps: dict[str, Gap] = field(default_factory=dict)
    # The tables whose rows are not shown, since older SQL may have put sensitive values into any column.
    unshown: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def deferred_relations(project: Project, state: Path) -> dict[Relation, Relation]:
    """Returns where the state has each table that dbt builds or dq loads. dbt defers no other source."""
    try:
        manifest = json.loads((state / "manifest.json").read_bytes())
        nodes = manifest["nodes"] | manifest["sources"]
    except (OSError, ValueError, LookupError, TypeError):
        raise UsageError(
            f"{state} has no manifest.json of dbt's. `dbt parse` writes one into target/."
        ) from None
    found = {}
    for table in project.tables.values():
        node = nodes.get(table.id)
        if (
            table.relation
            and node
            and node.get("relation_name")
            and (table.kind != "source" or table.meta.ingest)
        ):
            database = node["database"] or project.target.database
            there = Relation(database, node["schema"], node.get("alias") or node["identifier"])
            there = project.target.dialect.as_stored(there, node["relation_name"])
            found[table.relation] = there
            if table.rejects and (rejects := replace(table, relation=there).rejects):
                found[table.rejects] = rejects
    return found


class SqlFinder:
    """Finds what a check must read for some tests. `deferrable` is None without --defer."""

    def __init__(
        self,
        project: Project,
        warehouse: Warehouse,
        tests: list[DataTest],
        deferrable: Mapping[Relation, Relation] | None,
    ) -> None:
        self._project, self._warehouse, self._defers = project, warehouse, deferrable is not None
        read = project.lineage(parent for test in tests for parent in test.parents)
        self._tables = in_build_order({table.id: table for table in read})
        relations = [
            one for table in read for one in (table.relation, table.rejects) if one and not one.query
        ]
        self._existing = warehouse.ownership(relations)
        missing = set(relations) - self._existing.keys()
        offered = {one: other for one, other in (deferrable or {}).items() if one in missing}
        there = warehouse.ownership(list(offered.values())) if offered else {}
        self._deferred = {here: other for here, other in offered.items() if other in there}
        # dbt runs some tests itself, and a project's own ref() may lead anywhere.
        by_dbt = (
            parent for test in tests if test.needs_dbt or test.has_own_tables for parent in test.parents
        )
        self._only_as_built = {table.id for table in project.lineage(by_dbt)}

    def find(self, by_dq: Mapping[str, Build]) -> CurrentSql:
        project, found = self._project, CurrentSql(dict(self._deferred))
        deferred = partial(substituted, substitutes=self._deferred, dialect=self._warehouse.dialect)
        builds = Builds(project, self._warehouse, by_dq, deferred if self._deferred else None)
        built = [t for t in self._tables if t.kind != "source" and t.relation in self._existing]
        states = builds.states(built)
        edited = {table_id for table_id, state in states.items() if state is State.OUTDATED}
        varying = {table_id for table_id, state in states.items() if state is State.VARYING}
        unknown = [table for table in built if table.kind in ("model", "seed") and table.id not in states]
        if self._defers:
            modified = project.select_nodes("state:modified.body+ state:modified.macros+")
            edited |= {t.id for t in self._tables if t.id in modified and t.relation not in self._existing}
        views, unbuilt = list[Table](), list[Table]()
        for table in (table for table in self._tables if table.kind != "source"):
            is_there = table.relation in self._existing or table.relation in self._deferred
            can_substitute = self._can_substitute(table) and (is_there or self._defers)
            if not edited.isdisjoint([table.id, *table.parents]):
                edited.add(table.id)
                if can_substitute or is_there:
                    (views if can_substitute else unbuilt).append(table)
            # That a view's SQL varies is no reason to build the tables below it.
            elif can_substitute and not varying.isdisjoint([table.id, *table.parents]):
                varying.add(table.id)
                views.append(table)
        self._substitute(views, found)
        for table in unbuilt:
            advice = how_to_build(project, table).removesuffix(".")
            advice = _ADVICE_WITH_DEFER if self._defers else advice
            if table.materialized == "incremental":
                advice += ". Its old rows change only with dbt's --full-refresh"
            found.gaps[table.id] = Gap(
                f"needs building, since its last build failed, or a file that makes it has changed. {advice}"
            )
        doubted = [t for t in built if t in unknown or states.get(t.id) is State.UNCONFIRMED]
        found.unshown = {t.id for t in doubted if reads_sensitive(project, t.parents)}
        notes = {
            "Judged by their SQL as it now is, which is not built yet": views,
            "These need building before their rules can be judged": unbuilt,
            "These were built elsewhere, or for another target, so dq cannot tell if they are current": [
                t for t in unknown if t.id not in edited
            ],
            "These are built on sensitive data, so their rows are shown only after `dq run` or right after "
            "`dbt build`": [t for t in doubted if t.id in found.unshown],
        }
        found.notes = [
            f"{text}: {listed([t.name for t in some], 5)}." for text, some in notes.items() if some
        ]
        return found

    def _can_substitute(self, table: Table) -> bool:
        return table.is_view and table.id not in self._only_as_built

    def _substitute(self, views: list[Table], found: CurrentSql) -> None:
        if views:
            self._warehouse.close()
        compiled, dialect = self._project.compile(view.id for view in views), self._warehouse.dialect
        for view in views:
            assert view.relation
            if sql := compiled[view.id].sql:
                query = substituted(sql, found.substitutes, dialect)
                found.substitutes[view.relation] = replace(view.relation, query=query)
            else:
                is_safe = not compiled[view.id].may_quote_data
                problem = compiled[view.id].problem if is_safe else "`dbt compile` shows why"
                found.gaps[view.id] = Gap(f"does not compile: {str(problem).removesuffix('.')}")
