"""Writes the scans as gcloud's spec files, from the project's files alone."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import yaml

from dq_monitor.common.files import atomic_open
from dq_monitor.integrations.dataplex import scans
from dq_monitor.project import Project, Table
from dq_monitor.project.lineage import struct_of
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.quality.rules.rule_table import UNKNOWN_TYPE
from dq_monitor.warehouse import BIGQUERY, Dialect, Relation, Warehouse


def write_specs(project: Project, folder: Path) -> scans.ScanPlan:
    """Writes one file for each scan, and removes the files of this target's former scans."""
    warehouse, location = cast(Warehouse, _DeclaredColumns(project)), scans.DataplexLocation(project)
    plan = scans.plan_scans(project, warehouse, project.tests, define_rules(project))
    for scan in plan.scans:
        flags = {
            "project": location.project,
            "location": location.region,
            "labels": ",".join(f"{key}={value}" for key, value in location.labels.items()),
            "data-source-resource": " ".join(scans.resource_of(scan.relation).splitlines()),
            "data-quality-spec-file": f"{scan.id}.yaml",
        }
        arguments = shlex.join([scan.id, *(f"--{name}={value}" for name, value in flags.items())])
        with atomic_open(folder / f"{scan.id}.yaml") as file:
            file.write(f"# gcloud dataplex datascans create data-quality {arguments}\n")
            yaml.safe_dump(scan.spec(), file, sort_keys=False, allow_unicode=True, width=110)
    for path in set(folder.glob("*.yaml")) - {folder / f"{scan.id}.yaml" for scan in plan.scans}:
        if re.match(scans.OWN_SCAN_ID, path.stem) and location.owner.encode() in path.read_bytes():
            path.unlink()
    return plan


class _DeclaredColumns:
    """Stands in for the warehouse while rules are read. A table has the columns that the project names."""

    threads = 1

    def __init__(self, project: Project) -> None:
        self.dialect = BIGQUERY if project.target.is_only_read else project.target.dialect
        self._types: dict[object, dict[str, str]] = defaultdict(dict)
        for table in project.tables.values():
            self._add(table, table.columns, UNKNOWN_TYPE)
        for test in project.tests:
            self._add(test.table, [*test.row_key, *test.meta.show, *test.meta.segment_by], UNKNOWN_TYPE)
            self._add(test.table, [test.meta.window.column] if test.meta.window else [], "date")

    def columns(self, relation: Relation) -> dict[str, str]:
        return _with_structs(self._types[relation.folded()], self.dialect)

    def close(self) -> None:
        pass

    def _add(self, table: Table | None, names: Iterable[str], kind: str) -> None:
        types = self._types[table.relation.folded()] if table and table.relation else {}
        for name in names:
            spelt = next((known for known in types if known.lower() == name.lower()), name)
            if kind != UNKNOWN_TYPE or spelt not in types:
                types[spelt] = kind


def _with_structs(types: dict[str, str], dialect: Dialect) -> dict[str, str]:
    """Gathers names such as `address.city` into structs, since no column's name on BigQuery has a dot."""
    columns, fields = {}, defaultdict[str, dict[str, str]](dict)
    for name, kind in types.items():
        if struct := struct_of(name):
            fields[struct][name.removeprefix(f"{struct}.")] = kind
        else:
            columns[name] = kind
    for struct, own in fields.items():
        typed = (f"{dialect.quote(name)} {kind}" for name, kind in _with_structs(own, dialect).items())
        columns[struct] = f"struct<{', '.join(typed)}>"
    return columns
