"""Searches a table's records for duplicates, in a DuckDB of its own on this machine."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from more_itertools import chunked, map_reduce
from splink.internals.exceptions import SplinkException

from dq_monitor.common.errors import RunError
from dq_monitor.common.temporary_folder import temporary_folder
from dq_monitor.quality.duplicates.candidates import find_candidates
from dq_monitor.quality.duplicates.groups import Member, join_pairs
from dq_monitor.quality.duplicates.knowledge import macros, sql_file
from dq_monitor.quality.duplicates.roles import ROLES
from dq_monitor.quality.duplicates.scoring import score_pairs
from dq_monitor.warehouse import DUCKDB

# A role's columns are joined into one text, except for these.
_LISTS = ("email", "phone", "iban", "tax_number", "other", "within")
_FIRST_FILLED = ("birth_date", "gender", "postcode", "city", "person")
_LONGEST_VALUE = 200
_BATCH = 50_000
_SETTINGS: dict[str, Any] = {
    "memory_limit": "2GiB",
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": False,
}
_GIVEN = """
    create temp table given as
    select
        cast(row_number() over (order by record_id) as integer) as id,
        record_id,
        record_id in (from answered) as is_answered,
        count(*) over (partition by record_id) > 1 as is_repeated,
        {fields}
    from loaded
    qualify row_number() over (partition by record_id order by {cells}) = 1;
    drop table loaded
"""


def find_duplicates(
    rows: Iterable[Sequence[str | None]],
    roles: Mapping[str, str],
    different: Collection[tuple[str, str]] = (),
    folder: Path | None = None,
) -> list[list[Member]]:
    """Returns the groups of duplicates. Each row has its id, and then a text for each of the `roles`.

    An id that repeats is a group, if in no other. The pairs of ids that are `different` stay apart.
    """
    with _database(folder) as database:
        _load(database, rows, roles, {record for pair in different for record in pair})
        repeated = database.execute("select record_id from given where is_repeated order by id").fetchall()
        others = _prepare(database, roles)
        [(count,)] = database.execute("select count(*) from records").fetchall()
        pairs = []
        if count > 1:
            find_candidates(database, count, list(others))
            pairs = score_pairs(database, count, others)
    groups = join_pairs(pairs, different)
    grouped = {member.record for group in groups for member in group}
    return groups + [[Member(record, 1, "same key")] for (record,) in repeated if record not in grouped]


@contextmanager
def _database(parent: Path | None) -> Iterator[duckdb.DuckDBPyConnection]:
    with (
        temporary_folder(parent) as folder,
        duckdb.connect(folder / "duplicates.duckdb", config=_SETTINGS) as database,
    ):
        database.execute("set enable_progress_bar = false")
        database.execute(macros())
        try:
            yield database
        except (duckdb.Error, SplinkException) as error:
            # Its text may quote a record.
            needs = "It needs 3 GB of memory, and room in the temporary folder."
            raise RunError(f"The search for duplicates failed ({type(error).__name__}). {needs}") from None


def _load(
    database: duckdb.DuckDBPyConnection,
    rows: Iterable[Sequence[str | None]],
    roles: Mapping[str, str],
    answered: Set[str],
) -> None:
    """Fills the table `given`, which has a column for each role."""
    import pyarrow as pa

    cells = [f"cell_{number}" for number in range(len(roles))]
    database.execute(f"create temp table loaded ({' varchar, '.join(['record_id', *cells])} varchar)")
    for some in chunked(rows, _BATCH):
        columns = [pa.array(column, pa.string()) for column in zip(*some, strict=True)]
        database.from_arrow(pa.table(columns, ["record_id", *cells])).insert_into("loaded")
    by_role = map_reduce(zip(roles.values(), cells, strict=True), lambda pair: pair[0], lambda pair: pair[1])
    fields = ", ".join(f"{_field(role, by_role.get(role, []))} as {DUCKDB.quote(role)}" for role in ROLES)
    database.register("answered", pa.table({"record_id": pa.array(answered, pa.string())}))
    database.execute(_GIVEN.format(fields=fields, cells=", ".join(cells)))


def _prepare(database: duckdb.DuckDBPyConnection, roles: Mapping[str, str]) -> dict[str, str]:
    """Fills the table `records`, and returns the column's name for each field of no known kind."""
    database.execute(sql_file("records"))
    names = (name for name in roles if roles[name] == "other")
    others = {f"other_{number}": name for number, name in enumerate(names, start=1)}
    for number, field in enumerate(others, start=1):
        database.execute(f"alter table records add {field} varchar")
        database.execute(f"update records set {field} = others[{number}]")
    return others


def _field(role: str, cells: list[str]) -> str:
    values = [f"nullif(trim({cell}[:{_LONGEST_VALUE}]), '')" for cell in cells]
    if role in _LISTS:
        return f"cast([{', '.join(values)}] as varchar[])"
    if role in _FIRST_FILLED or not values:
        return f"coalesce({', '.join([*values, 'cast(null as varchar)'])})"
    return f"nullif(concat_ws(' ', {', '.join(values)}), '')"
