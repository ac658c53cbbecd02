"""Finds the keys that the columns of new tables refer to."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dq_monitor.authoring.add.names import column_sql, plain_name
from dq_monitor.authoring.add.new_table import NewTable
from dq_monitor.authoring.add.packs import CLIENT, Pack
from dq_monitor.authoring.add.profile import Column, Profile, Scratch, is_nearly
from dq_monitor.authoring.add.read_options import ReadOptions
from dq_monitor.authoring.discovery.sample import SuggestedRule
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.source_files import DATE_IN_PATH, find_files
from dq_monitor.project import Extract, Project
from dq_monitor.project.lineage import letters_of

_OVERLAPS = """
    select child, parent, sum(n) from child_values inner join parent_values using (value) group by all
    union all
    select child, null, sum(n) from child_values where value is not null group by all"""


class ParentKey(NamedTuple):
    """A table's key of one column, to which other tables may refer."""

    table: str
    view: str
    column: Column
    # How many digits its view pads a number to.
    width: int

    @property
    def value(self) -> str:
        value, digits = self.column.value, f"[0-9]{{1,{self.width}}}"
        padded = f"if(regexp_full_match({value}, '{digits}'), lpad({value}, {self.width}, '0'), {value})"
        return padded if self.width else value


def reference(column: Column, table: str, to: str, field: str, known: int, filled: int) -> SuggestedRule:
    """Returns the rule for a column of whose `filled` values a table's key has those that are `known`."""
    description = f"Every {column.name} is in {table}."
    evidence = f"{known:,} of {filled:,} values are in {table}"
    claim, arguments = f"is_in_{plain_name(table, 'table')}", {"to": to, "field": field}
    return SuggestedRule(column, "relationships", claim, description, evidence, filled - known, arguments)


def sample_files(project: Project, declared: str) -> list[Path]:
    """Finds a path's files. With a date in it, that is the last by name, as today's may not be there yet."""
    undated = DATE_IN_PATH.sub("*", declared)
    paths = find_files(undated, project.folder, project.today)
    return paths if undated == declared else paths[-1:]


def find_references(
    project: Project, scratch: Scratch, packs: Mapping[str, Pack], tables: list[NewTable]
) -> dict[Column, SuggestedRule]:
    """Returns the likeliest key for each column that has one. One join holds all columns against all keys."""
    parents, duckdb = list(_parent_keys(project, scratch, packs, tables)), scratch.duckdb
    texts = (c for table in tables if not table.pack for c in table.profile.columns if c.alias and not c.kind)
    # The numbers of the keys that each column may refer to.
    candidates = {column: numbers for column in texts if (numbers := _candidate_keys(column, parents))}
    if not (children := list(candidates)):
        return {}
    duckdb.execute("create table parent_values (parent int, value text)")
    duckdb.execute("create table child_values (child int, value text, n bigint)")
    for number in sorted(set().union(*candidates.values())):
        parent = parents[number]
        rows = f"select distinct {number}, {parent.value} from {parent.column.profile.table}"
        duckdb.execute(f"insert into parent_values {rows}")
    for number, column in enumerate(children):
        rows = f"select {number}, {column.value}, count(*) from {column.profile.table} group by 2"
        duckdb.execute(f"insert into child_values {rows}")
    overlaps = duckdb.rows(f"{_OVERLAPS} order by 1, 2")
    filled = {child: count for child, parent, count in overlaps if parent is None}
    found: dict[Column, tuple[tuple[bool, int], SuggestedRule]] = {}
    for child, number, known in overlaps:
        if number in candidates[column := children[child]]:
            parent = parents[number]
            is_named = is_named_after(column.name, parent.table, parent.column.name)
            fits = is_nearly(known, filled[child]) or (is_named and known * 2 > filled[child])
            if fits and (column not in found or (is_named, known) > found[column][0]):
                key = f"ref('{parent.view}')", column_sql(parent.column.alias)
                found[column] = (is_named, known), reference(column, parent.table, *key, known, filled[child])
    return {column: rule for column, (_, rule) in found.items()}


def _candidate_keys(column: Column, parents: list[ParentKey]) -> set[int]:
    """Returns the positions of the keys that a column may refer to."""
    if not parents or not column.filled:
        return set()
    is_key = column.profile.key == [column]
    # Short numbers fit any table's key, so those need a name that points to it.
    is_long = all(len(value) > 4 or not value.isdigit() for value in column.common)
    is_distinctive = not is_key and len(column.common) >= 3 and is_long

    def may_refer(parent: ParentKey) -> bool:
        key = parent.column
        if key is column or column.native_type != key.native_type:
            return False
        # Of two tables with the same key, the smaller one refers to the larger.
        if is_key and column.profile.rows >= key.profile.rows:
            return False
        return is_distinctive or is_named_after(column.name, parent.table, key.name)

    return {number for number, parent in enumerate(parents) if may_refer(parent)}


def is_named_after(column: str, table: str, key: str) -> bool:
    """Tells whether a column's name points to a table's key, as `vendor_id` does to the id of vendors."""
    column, key, entity = letters_of(column), letters_of(key), letters_of(table).removesuffix("s")
    if key in ("id", "key", "no", "nr", "number", "code"):
        return column.removesuffix(key).removesuffix("id").endswith((entity, entity.removesuffix("ie") + "y"))
    return column.endswith(key) or column == entity


def _parent_keys(
    project: Project, scratch: Scratch, packs: Mapping[str, Pack], tables: list[NewTable]
) -> Iterator[ParentKey]:
    """Yields the text keys of the new tables, and of each earlier table that a new column is named after."""
    for table in tables:
        key = [column for column in table.profile.key if not (table.pack and column.alias == CLIENT)]
        if len(key) == 1 and not key[0].kind:
            yield ParentKey(table.name, table.view, key[0], _width(table.pack, key[0].alias))
    names = [column.name for table in tables if not table.pack for column in table.profile.columns]
    for view in project.tables.values():
        source = project.tables.get(view.parents[0]) if len(view.parents) == 1 else None
        if not source or view.name in (table.view for table in tables):
            continue
        pack = packs.get((view.meta.pack or "").lower())
        pairs = zip(source.meta.row_key, view.meta.row_key, strict=False)
        match source.meta.ingest, [pair for pair in pairs if not (pack and pair[1] == CLIENT)]:
            case [Extract() as extract], [(name, alias)] if len(source.meta.row_key) == len(
                view.meta.row_key
            ):
                if name not in source.column_types and any(
                    is_named_after(n, source.name, name) for n in names
                ):
                    with suppress(RunError):
                        options = ReadOptions(extract.model_dump(exclude_unset=True))
                        for column in Profile(scratch, sample_files(project, extract.path), options).columns:
                            if column.name.lower() == name.lower():
                                column.alias = alias
                                yield ParentKey(source.name, view.name, column, _width(pack, alias))


def _width(pack: Pack | None, field: str) -> int:
    return pack.fields[field].width if pack and field in pack.fields else 0
