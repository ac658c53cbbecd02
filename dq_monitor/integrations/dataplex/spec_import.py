"""`dq dataplex import`: turns a spec file into tests, under the keys that its rules' results have in DM."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlglot import exp

from dq_monitor.common.errors import ConfigError, DqError, plural, suggest
from dq_monitor.integrations.dataplex.conversion import Converter
from dq_monitor.integrations.dataplex.external_results import ROW_KINDS, dimension_of, keys_of
from dq_monitor.integrations.dataplex.properties_file import add_tests
from dq_monitor.integrations.dataplex.spec_file import Spec, SqlCondition, read_spec
from dq_monitor.integrations.dataplex.translation import DATA, DATA_TABLE
from dq_monitor.project import Project, Table
from dq_monitor.project.template import TEMPLATE_DIR
from dq_monitor.quality.rules.rule_table import nodes_in
from dq_monitor.warehouse import BIGQUERY


@dataclass
class ImportReport:
    notes: list[str]
    # The new tests' names, and the file that got them, if there are any.
    names: list[str] = field(default_factory=list)
    path: Path | None = None
    # A message for each rule that could not be converted.
    failures: list[str] = field(default_factory=list)


def import_spec(project: Project, path: Path, table_name: str, scan_id: str | None) -> ImportReport:
    """Adds a test to the table for each rule of the spec that the project does not have yet."""
    spec, scan = read_spec(path)
    scan_id = (scan_id or str(scan.get("name") or "")).rpartition("/")[2]
    if not scan_id:
        raise ConfigError(
            f"{path.name} does not name its scan. Give its id with --scan, to carry on its history."
        )
    table, types = _find_table(project, table_name)
    notes = [*_differences(spec, scan), *_check_columns(spec, table, types)]
    notes += [f"{r.identity.title(scan_id)} is suspended, and left out." for r in spec.rules if r.suspended]
    report, tests = ImportReport(notes), []
    converter = Converter(table, spec.row_filter.strip(), getattr(project.target, "dialect", BIGQUERY), types)
    # A suspended rule has no results, so it must not change the key of a rule like it.
    keys = keys_of(scan_id, [rule.identity for rule in spec.active_rules])
    taken_keys, taken_names = {test.meta.rule_key for test in project.tests}, {t.name for t in project.tests}
    for rule, key in zip(spec.active_rules, keys, strict=True):
        name, kind, dimension = rule.identity.title(scan_id), rule.identity.kind, dimension_of(rule.dimension)
        if kind == "template":
            report.failures.append(
                f"{name} refers to a template, whose SQL is not in the file. Write it by hand."
            )
        elif key not in taken_keys:
            meta: dict[str, Any] = {"rule_key": key}
            if dimension in project.dimensions:
                meta["dimension"] = dimension
            else:
                advice = "Add it there, and to its rules."
                notes.append(f"The dimension {dimension} is not in seeds/dimensions.csv. {advice}")
            if kind in ROW_KINDS and 0 < rule.threshold < 1:
                meta["threshold"] = rule.threshold
            if kind == "uniqueness":
                notes.append("dq fails every copy of a duplicate, where Dataplex's count passes one of each.")
            name = f"{name}_{key[1:7]}" if name in taken_names else name
            taken_names.add(name)
            report.names.append(name)
            tests.append(converter.test(rule, name, meta))
    if known := len(taken_keys & set(keys)):
        notes.append(f"The project has {plural(known, 'rule')} of this scan already.")
    if tests:
        _require_macros(project.folder, {kind for test in tests for kind in test})
        report.path = add_tests(project.folder, table, tests)
    report.notes = list(dict.fromkeys(notes))
    return report


def _find_table(project: Project, name: str) -> tuple[Table, dict[str, str] | DqError]:
    """Returns the table with its column types in lower case, or with the error if it is not built yet."""
    tables = [table for table in project.tables.values() if table.relation]
    named = [table for table in tables if name.lower() in (table.name.lower(), table.full_name.lower())]
    if len(named) != 1 or not (relation := named[0].relation):
        hint = suggest(name, [table.full_name for table in named or tables]) if tables else "There is none."
        raise ConfigError(f"--table {name} does not name one model or source table. {hint}")
    try:
        with closing(project.open_warehouse(read_only=True)) as warehouse:
            types = warehouse.columns(relation)
    except DqError as error:
        return named[0], error
    return named[0], {column.lower(): kind.lower() for column, kind in types.items()}


def _differences(spec: Spec, scan: dict[str, Any]) -> list[str]:
    """Returns a note for each way in which the tests will differ from the scan."""
    execution, percent = scan.get("execution_spec"), spec.sampling_percent
    is_incremental = isinstance(execution, dict) and execution.get("field")
    found = {
        f"The scan reads a {percent:g}% sample, and the tests read every row.": 0 < percent < 100,
        "The scan is incremental, and the tests read every row.": is_incremental,
        "The scan runs only the rules that its `filter` selects, and all are imported.": spec.filter,
        "The scan also has rules in the catalog, which the file lacks.": spec.enable_catalog_based_rules,
    }
    return [note for note, applies in found.items() if applies]


def _check_columns(spec: Spec, table: Table, types: dict[str, str] | DqError) -> list[str]:
    """Refuses a `column` that the table lacks. A name in SQL may be no column, so it only gets a note."""
    if isinstance(types, DqError):
        return [f"The scan's columns are not checked, since {table.name} cannot be read: {types}"]
    columns = dict.fromkeys(rule.column.strip("`") for rule in spec.active_rules)
    if lacking := [name for name in columns if name and name.lower() not in types]:
        raise ConfigError(
            f"{table.name} has no column {', '.join(lacking)}. {suggest(lacking[0].lower(), types)} "
            "Choose another --table, or give the file the table's column names."
        )
    conditions = (rule.expectation[1] for rule in spec.active_rules)
    return [
        f"The scan's SQL names {node.name}, which is no column of {table.name}."
        for sql in (
            spec.row_filter,
            *(one.sql_expression for one in conditions if isinstance(one, SqlCondition)),
        )
        for node in nodes_in(sql.replace(DATA, DATA_TABLE), BIGQUERY, not_inside=exp.Query)
        if isinstance(node, exp.Column) and not node.table and node.name.lower() not in types
    ]


def _require_macros(project_dir: Path, kinds: set[str]) -> None:
    """Refuses a project that lacks one of dq's generic tests, or the macro that checks their arguments."""
    files = list(project_dir.glob("macros/**/*.sql"))
    missing = sorted(kinds - {"not_null", "unique"} - {file.stem for file in files})
    code = b"".join(file.read_bytes() for file in files)
    if (missing or b"dq_arguments_fit" in code) and b"macro dq_arguments_fit" not in code:
        missing.append("arguments")
    if missing:
        sources = " and ".join(str(TEMPLATE_DIR / f"macros/dq/tests/{name}.sql") for name in missing)
        raise ConfigError(f"The tests need macros that this project lacks. Copy {sources} into macros/.")
