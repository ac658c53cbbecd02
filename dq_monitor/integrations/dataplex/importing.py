"""Turns a spec file into tests of one table, under the keys that its rules' results have in DM."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import ConfigError, DqError, plural, suggest
from dq_monitor.integrations.dataplex.conversion import Conversion, columns_in, inert
from dq_monitor.integrations.dataplex.identity import (
    ROW_KINDS,
    ExternalRule,
    dimension_of,
    keys_of,
    kind_of,
    values_in,
)
from dq_monitor.integrations.dataplex.properties import add_tests
from dq_monitor.integrations.dataplex.spec_file import Condition, Spec, SpecRule, read_spec
from dq_monitor.project import Project, Table
from dq_monitor.project.template import TEMPLATE_DIR


@dataclass
class Imported:
    names: list[str] = field(default_factory=list)
    # None if nothing was written.
    path: Path | None = None
    notes: list[str] = field(default_factory=list)
    # The rules that could not be converted.
    faults: list[str] = field(default_factory=list)


def import_spec(project: Project, path: Path, table_name: str, scan_id: str | None) -> Imported:
    spec, scan = read_spec(path)
    scan_id = (scan_id or str(scan.get("name") or "")).rpartition("/")[2]
    if not scan_id:
        raise ConfigError(
            f"{path.name} does not name its scan. Give its id with --scan, to carry on its history."
        )
    table = _table(project, table_name)
    types = _types(project, table)
    imported = Imported(notes=[*_differences(spec, scan), *_check_columns(spec, table, types)])
    conversion = Conversion(table, spec.row_filter, project.target.engine == "duckdb", types)
    rules = [_identified(rule) for rule in spec.rules]
    keys, tests = _keys(scan_id, spec, rules), []
    taken_keys, taken_names = {test.meta.rule_key for test in project.tests}, {t.name for t in project.tests}
    for rule, external, key in zip(spec.rules, rules, keys, strict=True):
        name = external.title(scan_id)
        if rule.suspended:
            imported.notes.append(f"{name} is suspended, and left out.")
        elif rule.template_reference is not None:
            imported.faults.append(
                f"{name} refers to a template, whose SQL is not in the file. Write it by hand."
            )
        elif key not in taken_keys:
            name = f"{name}_{key[1:7]}" if name in taken_names else name
            taken_names.add(name)
            imported.names.append(name)
            tests.append(_test(conversion, rule, name, _meta(project, rule, external, key, imported)))
    if known := len(taken_keys & set(keys)):
        imported.notes.append(f"The project has {plural(known, 'rule')} of this scan already.")
    if tests:
        _require_macros(project, {kind for test in tests for kind in test})
        imported.path = add_tests(project.folder, table, tests)
    imported.notes = list(dict.fromkeys(imported.notes))
    return imported


def _identified(rule: SpecRule) -> ExternalRule:
    [(key, expectation)] = rule.expectations.items()
    parameters = expectation if isinstance(expectation, dict) else expectation.model_dump()
    return ExternalRule(rule.name, kind_of(key), rule.column, values_in(parameters), rule.threshold or 1)


def _keys(scan_id: str, spec: Spec, rules: list[ExternalRule]) -> list[str]:
    """A suspended rule has no results, so it must not change the key of a rule like it."""
    active = [rule for rule, written in zip(rules, spec.rules, strict=True) if not written.suspended]
    keys = iter(keys_of(scan_id, active))
    return ["" if written.suspended else next(keys) for written in spec.rules]


def _meta(
    project: Project, rule: SpecRule, external: ExternalRule, key: str, imported: Imported
) -> dict[str, Any]:
    meta: dict[str, Any] = {"rule_key": key}
    dimension = dimension_of(rule.dimension)
    if dimension in project.dimensions:
        meta["dimension"] = dimension
    else:
        imported.notes.append(
            f"The dimension {dimension} is not in seeds/dimensions.csv. Add it there, and to its rules."
        )
    if external.kind in ROW_KINDS and 0 < rule.threshold < 1:
        meta["threshold"] = rule.threshold
    if external.kind == "uniqueness":
        imported.notes.append(
            "dq fails every copy of a duplicate, where Dataplex's count passes one of each."
        )
    return meta


def _test(conversion: Conversion, rule: SpecRule, name: str, meta: dict[str, Any]) -> dict[str, Any]:
    kind, arguments = conversion.test(rule)
    config = {"where": conversion.where(), "severity": "warn", "meta": {"dq": meta}}
    entry = {
        "name": inert(name),
        "description": inert(rule.description),
        "arguments": arguments,
        "config": {key: value for key, value in config.items() if value},
    }
    return {kind: {key: value for key, value in entry.items() if value}}


def _differences(spec: Spec, scan: dict[str, Any]) -> list[str]:
    execution = scan.get("execution_spec")
    found = {
        f"The scan reads a {spec.sampling_percent:g}% sample, and the tests read every row.": (
            0 < spec.sampling_percent < 100
        ),
        "The scan is incremental, and the tests read every row.": (
            isinstance(execution, dict) and execution.get("field")
        ),
        "The scan runs only the rules that its `filter` selects, and all are imported.": spec.filter,
        "The scan also has rules in the catalog, which the file lacks.": spec.enable_catalog_based_rules,
    }
    return [note for note, applies in found.items() if applies]


def _table(project: Project, name: str) -> Table:
    tables = [table for table in project.tables.values() if table.relation]
    named = [table for table in tables if name.lower() in (table.name.lower(), table.full_name.lower())]
    if len(named) != 1:
        hint = suggest(name, [table.full_name for table in named or tables]) if tables else "There is none."
        raise ConfigError(f"--table {name} does not name one model or source table. {hint}")
    return named[0]


def _types(project: Project, table: Table) -> dict[str, str] | DqError:
    """In lower case, or else why the table cannot be read, as before it is built."""
    assert table.relation
    try:
        with closing(project.open_warehouse(read_only=True)) as warehouse:
            return {name.lower(): kind.lower() for name, kind in warehouse.columns(table.relation).items()}
    except DqError as error:
        return error


def _check_columns(spec: Spec, table: Table, types: dict[str, str] | DqError) -> list[str]:
    """Refuses a `column` that the table lacks. A name in SQL may be no column, so it only gets a note."""
    if isinstance(types, DqError):
        return [f"The scan's columns are not checked, since {table.name} cannot be read: {types}"]
    rules = [rule for rule in spec.rules if not rule.suspended]

    def missing(names: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if name and name.lower() not in types]

    if lacking := missing(rule.column.strip("`") for rule in rules):
        raise ConfigError(
            f"{table.name} has no column {', '.join(lacking)}. {suggest(lacking[0].lower(), types)} "
            "Choose another --table, or give the file the table's column names."
        )
    conditions = (
        e.sql_expression for r in rules for e in r.expectations.values() if isinstance(e, Condition)
    )
    return [
        f"The scan's SQL names {name}, which is no column of {table.name}."
        for name in missing(name for sql in (spec.row_filter, *conditions) for name in columns_in(sql))
    ]


def _require_macros(project: Project, kinds: set[str]) -> None:
    for kind in sorted(kinds - {"not_null", "unique"}):
        if not any(project.folder.glob(f"macros/**/{kind}.sql")):
            source = TEMPLATE_DIR / f"macros/dq/tests/{kind}.sql"
            raise ConfigError(f"The tests need the generic test {kind}. Copy {source} into macros/.")
