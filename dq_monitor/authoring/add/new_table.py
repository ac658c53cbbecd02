"""dq add"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.keys import Parent, is_named_after
from dq_monitor.authoring.add.profile import Profiler, open_profiler
from dq_monitor.authoring.add.suggestions import Suggestion, suggest_rules
from dq_monitor.authoring.add.survey import survey_files
from dq_monitor.authoring.add.table_files import NewTable
from dq_monitor.authoring.add.words import plain_name
from dq_monitor.common.errors import ConfigError, DqError, RunError
from dq_monitor.ingest.names import distinct_names
from dq_monitor.ingest.paths import DATE_IN_PATH, find_files, is_extract
from dq_monitor.project import Extract, Project
from dq_monitor.project.settings import SETTINGS_FILE

_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".xls", ".xlsx", ".xlsm"),
    *(".parquet", ".jsonl", ".ndjson", ".json"),
)


@dataclass(frozen=True)
class Wanted:
    """A file, a pattern or a folder, and what the user states of it."""

    path: Path
    domain: str
    name: str | None
    # Keys under `ingest`.
    stated: dict[str, Any]
    replace: bool
    standardize: bool


@dataclass
class Added:
    tables: list[tuple[NewTable, list[Suggestion]]] = field(default_factory=list)
    # Why each other file of a folder was left out.
    refusals: list[str] = field(default_factory=list)
    # What else the folder holds.
    ignored: list[str] = field(default_factory=list)


def add_tables(project: Project, wanted: Wanted) -> Added:
    """Declares each file where it lies, so that a run reads its newest contents."""
    if not (project.folder / SETTINGS_FILE).exists():
        raise ConfigError(
            f"{project.folder} has no {SETTINGS_FILE}, so no view would be built. Use `dq init DIR`."
        )
    if re.match("https?:", str(wanted.path)):
        raise ConfigError("dq add reads only files. Declare an OData service in YAML, under `ingest`.")
    for option, value in (("--domain", wanted.domain), ("--name", wanted.name)):
        if value is not None and not re.fullmatch(r"[A-Za-z0-9_]{1,100}", value):
            raise ConfigError(
                f"'{value}' will not do as a name. Give {option} up to 100 letters, digits and _."
            )
    # A project that does not parse must stop here, and not be blamed on each file.
    _ = project.tables
    added, tables = Added(), []
    if wanted.path.is_dir():
        shown = (path for path in wanted.path.iterdir() if path.is_dir() or is_extract(path))
        added.ignored = sorted(path.name for path in shown if path.suffix.lower() not in _SUFFIXES)
    project.output_dir.mkdir(exist_ok=True)
    with open_profiler(project.output_dir) as profiler:
        for path, name in _paths_and_names(wanted):
            try:
                tables.append(_new_table(project, profiler, wanted, path, name))
            except DqError as error:
                if not wanted.path.is_dir():
                    raise ConfigError(error) from None
                added.refusals.append(f"Left out {path.name}: {error}")
        parents = [*_new_parents(tables), *_earlier_parents(project, profiler, tables)]
        added.tables = [(table, suggest_rules(table.survey, parents)) for table in tables]
    for table, rules in added.tables:
        table.write(rules)
    return added


def _paths_and_names(wanted: Wanted) -> list[tuple[Path, str]]:
    if not wanted.path.is_dir():
        return [(wanted.path, wanted.name or plain_name(DATE_IN_PATH.sub("", wanted.path.stem), "table"))]
    if wanted.name:
        raise ConfigError(
            "Each file of a folder is a table. For one table of all, give a pattern like 'DIR/*.csv'."
        )
    paths = sorted(
        path for path in wanted.path.iterdir() if is_extract(path) and path.suffix.lower() in _SUFFIXES
    )
    if not paths:
        raise ConfigError(f"{wanted.path} holds no file that ends in {', '.join(_SUFFIXES)}.")
    return list(zip(paths, distinct_names(plain_name(path.stem, "table") for path in paths), strict=True))


def _new_table(project: Project, profiler: Profiler, wanted: Wanted, path: Path, name: str) -> NewTable:
    domain = next(
        (known for known in project.domains if known.lower() == wanted.domain.lower()), wanted.domain
    )
    yaml_path = project.folder / "models" / "staging" / domain / f"stg_{domain}__{name}.yml"
    own_names = {yaml_path.stem.lower(), f"{domain}.{name}".lower()}
    others = [table for table in project.tables.values() if table.full_name.lower() not in own_names]
    is_taken = (
        len(others) < len(project.tables) or yaml_path.exists() or yaml_path.with_suffix(".sql").exists()
    )
    is_replaceable = yaml_path.exists() and "sources:" in yaml_path.read_text(encoding="utf-8")
    if is_taken and not (wanted.replace and is_replaceable):
        advice = ", or write its two files anew with --replace" if is_replaceable else ""
        raise ConfigError(
            f"The domain {domain} already has a table {name}. Choose another with --name{advice}."
        )

    declared = _path_to_write(path.expanduser().absolute(), project.folder)
    stated = {"path": declared, **wanted.stated}
    survey = survey_files(profiler, _sample_files(project, declared), stated, name)
    # On DuckDB all domains share one ODS.
    in_ods = {table.relation.name.lower() for table in others if table.relation and table.kind == "source"}
    identifier = f"{domain}__{name}" if name.lower() in in_ods else name
    layer_paths = _layer_paths(project, domain, identifier) if wanted.standardize else {}
    return NewTable(domain, name, identifier, yaml_path, survey, layer_paths)


def _layer_paths(project: Project, domain: str, name: str) -> dict[str, Path]:
    paths = {
        layer: project.folder / "models" / layer / domain / f"{name}_{layer}.sql"
        for layer in ("silver", "gold")
    }
    taken = {table.dbt_name.lower() for table in project.tables.values() if table.kind != "source"}
    for path in paths.values():
        if path.stem.lower() in taken and not path.exists():
            raise ConfigError(f"The project already has a table {path.stem}. Choose another with --name.")
    return paths


def _sample_files(project: Project, declared: str) -> list[Path]:
    """For a path with a date, the last file by name, since today's may not be there yet."""
    undated = DATE_IN_PATH.sub("*", declared)
    paths = find_files(undated, project.folder, datetime.now(project.settings.time_zone).date())
    return paths if undated == declared else paths[-1:]


def _new_parents(tables: list[NewTable]) -> Iterator[Parent]:
    for table in tables:
        if (key := table.survey.key) and len(key.columns) == 1 and key.columns[0] not in table.survey.types:
            [column] = key.columns
            yield Parent(table.name, table.view, table.survey.names[column], table.survey.profile, column)


def _earlier_parents(project: Project, profiler: Profiler, tables: list[NewTable]) -> Iterator[Parent]:
    """Their files are read only if a new column is named after them."""
    names = [column.name for table in tables for column in table.survey.profile.columns]
    for view in project.tables.values():
        source = project.tables.get(view.parents[0]) if len(view.parents) == 1 else None
        if not source or view.name in (table.view for table in tables):
            continue
        match source.meta.ingest, source.meta.row_key, view.meta.row_key:
            case [Extract() as extract], [key], [key_in_view] if key not in source.column_types:
                if any(is_named_after(name, source.name, key) for name in names):
                    with suppress(RunError):
                        profile = profiler.read(_sample_files(project, extract.path), extract)
                        columns = [column for column in profile.columns if column.name.lower() == key.lower()]
                        yield from (Parent(source.name, view.name, key_in_view, profile, c) for c in columns)


def _path_to_write(path: Path, project_dir: Path) -> str:
    # The file itself may be a link to the newest extract, and is not followed.
    located = path.parent.resolve() / path.name
    return (located.relative_to(project_dir) if located.is_relative_to(project_dir) else located).as_posix()
