"""Runs `dq add`: checks the request, names each table, analyzes it and writes its declaration."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.analysis import analyze, read_files
from dq_monitor.authoring.add.declaration import write_files
from dq_monitor.authoring.add.linking import Linker
from dq_monitor.authoring.add.names import VOCABULARY, column_sql, plain_name
from dq_monitor.authoring.add.new_table import NewRule, NewTable
from dq_monitor.authoring.add.packs import Pack, read_packs
from dq_monitor.authoring.add.parents import find_references, sample_files
from dq_monitor.authoring.add.profile import Profile, Scratch, open_scratch
from dq_monitor.authoring.add.recognition import recognise
from dq_monitor.authoring.add.warehouse_table import profile_table, relation_named
from dq_monitor.authoring.discovery.existing import NEEDS_PACKAGE, as_called
from dq_monitor.authoring.discovery.rules import suggest_rules
from dq_monitor.common.errors import ConfigError, DqError, listed
from dq_monitor.common.progress import track
from dq_monitor.ingest.raw_table import distinct_names
from dq_monitor.ingest.source_files import DATE_IN_PATH, is_data_file, partitioned_files
from dq_monitor.project import Extract, Project, Table
from dq_monitor.project.properties_file import add_tests
from dq_monitor.project.settings import SETTINGS_FILE
from dq_monitor.warehouse import Relation


@dataclass(frozen=True)
class AddRequest:
    """A file, a pattern or a folder to add, or else tables of the warehouse, and the command's options."""

    path: Path | None
    warehouse_tables: list[str]
    domain: str | None
    name: str | None
    owner: str | None
    pack: str | None
    # The keys under `ingest` that the user gave.
    stated: dict[str, Any]
    replace: bool
    standardize: bool


@dataclass
class AddResult:
    tables: list[NewTable] = field(default_factory=list)
    # The rules that earlier tables have gained, by their view.
    gained: dict[str, list[str]] = field(default_factory=dict)
    # Why each other table was left out, and the names of whatever else a folder holds.
    refusals: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    # The names of a folder's files that the project loads already.
    known: list[str] = field(default_factory=list)


def add_tables(project: Project, request: AddRequest) -> AddResult:
    """Declares each table where it lies, so that a run reads its newest contents."""
    _check(project, request)
    # A project that does not parse must stop here, and not be blamed on each file.
    _ = project.tables
    result, packs = AddResult(), read_packs(project.folder)
    if request.path and (pattern := partitioned_files(request.path)):
        request = replace(request, path=pattern, name=request.name or plain_name(request.path.name, "table"))
    origins, result.ignored = _list_origins(project, request)
    is_folder = bool(request.path and request.path.is_dir())
    if is_folder and not request.replace:
        entries = (entry for table in project.ingested_tables for entry in table.meta.ingest)
        loaded = {entry.path for entry in entries if isinstance(entry, Extract)}
        result.known = [f.name for f in origins if isinstance(f, Path) and _declared(project, f) in loaded]
        origins = {origin: name for origin, name in origins.items() if origin.name not in result.known}
    project.output_dir.mkdir(exist_ok=True)
    with open_scratch(project.output_dir) as scratch:
        for origin, name in track(origins.items(), "Reading"):
            try:
                profile = _profile(project, scratch, request, origin, name)
                pack = recognise(packs, profile, f"{name} {origin.name}", request.pack)
                relation = origin if isinstance(origin, Relation) else None
                table = _new_table(project, request, name, profile, pack, relation)
                analyze(profile, name, pack, is_loaded=not relation)
                result.tables.append(table)
            except DqError as error:
                if len(origins) == 1 and not is_folder:
                    raise
                result.refusals.append(f"Left out {origin.name}: {error}")
        linker = Linker(project, packs, result.tables)
        references = find_references(project, scratch, packs, result.tables)
        for table in track(result.tables, "Suggesting rules"):
            if table.pack:
                linker.fit_rules(table)
            else:
                names = {column.cell: column_sql(column.alias) for column in table.named_columns}
                rules = suggest_rules(table.profile, references, is_loaded=not table.relation)
                table.rules, lacking = as_called(
                    project, (rule.on(table.identifier, names) for rule in rules)
                )
                table.left_out |= {NEEDS_PACKAGE: lacking} if lacking else {}
    for table in result.tables:
        write_files(table, request.owner, project.target.database)
    for earlier, gained in linker.rules_for_earlier_tables():
        _extend(project, earlier, gained, result)
    return result


def _check(project: Project, request: AddRequest) -> None:
    if not (project.folder / SETTINGS_FILE).exists():
        raise ConfigError(
            f"{project.folder} has no {SETTINGS_FILE}, so no view would be built. Use `dq init DIR`."
        )
    if bool(request.path) == bool(request.warehouse_tables):
        raise ConfigError(
            "Name a file, a folder or a pattern, or else a table of the warehouse with --table."
        )
    if request.warehouse_tables and request.stated:
        raise ConfigError(
            f"--{next(iter(request.stated)).replace('_', '-')} is for files, and not for --table."
        )
    if re.match("https?:", str(request.path)):
        raise ConfigError("dq add reads only files. Declare an OData service in YAML, under `ingest`.")
    for option, value in (("--domain", request.domain), ("--name", request.name)):
        if value is not None and not re.fullmatch(r"[A-Za-z0-9_]{1,100}", value):
            raise ConfigError(
                f"'{value}' will not do as a name. Give {option} a name of up to 100 letters, digits and _."
            )


def _list_origins(project: Project, request: AddRequest) -> tuple[dict[Path | Relation, str], list[str]]:
    """Returns a table's name for each file or relation, and the names of a folder's other entries."""
    path, entries = request.path, list[Path]()
    origins: list[Path | Relation] = [relation_named(project, name) for name in request.warehouse_tables]
    names = [origin.name for origin in origins]
    if path and path.is_dir():
        suffixes = VOCABULARY["suffixes"]
        entries = sorted(one for one in path.iterdir() if one.is_dir() or is_data_file(one))
        files = [one for one in entries if not one.is_dir() and one.suffix.lower() in suffixes]
        if not files:
            raise ConfigError(
                f"{path} holds no file that ends in {', '.join(suffixes)}. Name a file by itself to add it "
                "whatever its ending."
            )
        origins, names = list(files), list(map(_stem, files))
    elif path:
        origins, names = [path], [DATE_IN_PATH.sub("", _stem(path))]
    if request.name and entries:
        raise ConfigError(
            "Each file of a folder is a table. For one table of all, give a pattern like 'DIR/*.csv'."
        )
    if request.name and origins[1:]:
        raise ConfigError("--name is for one table. Add them one by one, or leave it out.")
    names = distinct_names(request.name or plain_name(name, "table") for name in names)
    return dict(zip(origins, names, strict=True)), [one.name for one in entries if one not in origins]


def _stem(path: Path) -> str:
    """Returns a file's name without its endings, of which `vendors.csv.gz` has two."""
    inner = Path(path.stem)
    return inner.stem if inner.suffix.lower() in VOCABULARY["suffixes"] else path.stem


def _profile(
    project: Project, scratch: Scratch, request: AddRequest, origin: Path | Relation, name: str
) -> Profile:
    if isinstance(origin, Relation):
        return profile_table(project, scratch, origin)
    declared = _declared(project, origin)
    return read_files(scratch, sample_files(project, declared), {"path": declared, **request.stated}, name)


def _declared(project: Project, file: Path) -> str:
    """Returns a file's `path` for YAML. It may be a link to the newest extract, and is not followed."""
    path = file.expanduser().absolute().parent.resolve() / file.name
    return (path.relative_to(project.folder) if path.is_relative_to(project.folder) else path).as_posix()


def _new_table(
    project: Project,
    request: AddRequest,
    name: str,
    profile: Profile,
    pack: Pack | None,
    relation: Relation | None,
) -> NewTable:
    if not (domain := request.domain or (pack and pack.meta.domain)):
        raise ConfigError(
            "dq does not know it as one of SAP's standard tables. Give --domain, as in --domain finance, "
            "to get rules that are suggested from its data."
        )
    domain = {known.lower(): known for known in project.domains}.get(domain.lower(), domain)
    models = project.folder / "models"
    yaml_path = models / "staging" / domain / f"stg_{domain}__{name}.yml"
    own_names = {yaml_path.stem.lower(), f"{domain}.{name}".lower()}
    others = [table for table in project.tables.values() if table.full_name.lower() not in own_names]
    has_files = yaml_path.exists() or yaml_path.with_suffix(".sql").exists()
    is_replaceable = yaml_path.exists() and "sources:" in yaml_path.read_text(encoding="utf-8")
    if (has_files or len(others) < len(project.tables)) and not (request.replace and is_replaceable):
        advice = ", or write its two files anew with --replace" if is_replaceable else ""
        raise ConfigError(
            f"The domain {domain} already has a table {name}. Choose another with --name{advice}."
        )
    # On an engine with one database, all domains share one ODS.
    in_ods = {table.relation.name.lower() for table in others if table.relation and table.kind == "source"}
    identifier = f"{domain}__{name}" if name.lower() in in_ods else name
    layers = ("silver", "gold") if request.standardize else ()
    layer_paths = {layer: models / layer / domain / f"{identifier}_{layer}.sql" for layer in layers}
    taken = {table.dbt_name.lower() for table in project.tables.values() if table.kind != "source"}
    for model in layer_paths.values():
        if model.stem.lower() in taken and not model.exists():
            raise ConfigError(f"The project already has a table {model.stem}. Choose another with --name.")
    return NewTable(domain, name, identifier, yaml_path, profile, pack, relation, layer_paths)


def _extend(project: Project, table: Table, rules: list[NewRule], result: AddResult) -> None:
    """Adds rules to an earlier table's YAML."""
    names = [rule.definition["name"] for rule in rules]
    try:
        add_tests(project.folder, table, [rule.under_table() for rule in rules])
        result.gained[table.name] = names
    except ConfigError as error:
        result.refusals.append(f"Left out {listed(names)}: {error}")
