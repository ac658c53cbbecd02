"""Writes the scans as gcloud's spec files, from the project's files alone."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import cast

import yaml

from dq_monitor.common.files import replacing
from dq_monitor.integrations.dataplex.scans import DataScan, Layout, lay_out
from dq_monitor.integrations.dataplex.site import OWN_SCAN_ID, Site, resource_of
from dq_monitor.project import Project, Table
from dq_monitor.quality.rules import define_rules
from dq_monitor.quality.rules.subject import UNKNOWN_TYPE
from dq_monitor.warehouse import DUCKDB, Relation, Warehouse
from dq_monitor.warehouse.dialect import BigQueryDialect


def write_specs(project: Project, folder: Path) -> Layout:
    """The files of this target's former scans are removed."""
    warehouse = cast(Warehouse, _DeclaredColumns(project))
    layout, site = lay_out(project, warehouse, project.tests, define_rules(project)), Site.of(project)
    for scan in layout.scans:
        with replacing(folder / f"{scan.id}.yaml") as file:
            file.write(f"# {_command(scan, site)}\n")
            yaml.safe_dump(scan.spec(), file, sort_keys=False, allow_unicode=True, width=110)
    current = {scan.id for scan in layout.scans}
    for path in folder.glob("*.yaml"):
        is_former = re.match(OWN_SCAN_ID, path.stem) and path.stem not in current
        if is_former and site.owner.encode() in path.read_bytes():
            path.unlink()
    return layout


def _command(scan: DataScan, site: Site) -> str:
    flags = {
        "project": site.project,
        "location": site.region,
        "labels": ",".join(f"{key}={value}" for key, value in site.labels.items()),
        "data-source-resource": " ".join(resource_of(scan.relation).splitlines()),
        "data-quality-spec-file": f"{scan.id}.yaml",
    }
    arguments = shlex.join([scan.id, *(f"--{name}={value}" for name, value in flags.items())])
    return f"gcloud dataplex datascans create data-quality {arguments}"


class _DeclaredColumns:
    """All that reading rules asks of a warehouse. A table has the columns that the project names."""

    def __init__(self, project: Project) -> None:
        self.dialect = DUCKDB if project.target.engine == "duckdb" else BigQueryDialect()
        self._types: dict[object, dict[str, str]] = defaultdict(dict)
        for table in project.tables.values():
            self._add(table, table.columns, UNKNOWN_TYPE)
        for test in project.tests:
            meta = test.meta
            self._add(test.table, [*test.row_key, *meta.show, *meta.segment_by], UNKNOWN_TYPE)
            self._add(test.table, [meta.window.column] if meta.window else [], "date")

    def columns(self, relation: Relation) -> dict[str, str]:
        return self._types[relation.folded()]

    def close(self) -> None:
        pass

    def _add(self, table: Table | None, names: Iterable[str], kind: str) -> None:
        types = self._types[table.relation.folded()] if table and table.relation else {}
        for name in names:
            spelt = next((known for known in types if known.lower() == name.lower()), name)
            if kind != UNKNOWN_TYPE or spelt not in types:
                types[spelt] = kind
