"""The checks that a run makes on a table as a whole, whatever rules the project declares."""

from collections.abc import Iterator
from dataclasses import replace

from dq_monitor.project.declarations import STATIC, Meta
from dq_monitor.project.nodes import DataTest, Table

IS_RECENT, KEEPS_ITS_ROWS = "dq.is_recent", "dq.keeps_its_rows"

# Each one's dimension, description and how_to_fix.
_TEXTS = {
    IS_RECENT: (
        "timeliness",
        "The extract is of the last few days.",
        "Send a current extract. If the table is renewed less often, set its max_age_days.",
    ),
    KEEPS_ITS_ROWS: (
        "completeness",
        "The table has not lost many rows since it was last counted.",
        "Send the whole table again. If the rows were removed on purpose, tell the data quality team.",
    ),
}


def default_checks(table: Table, domain: str, owner: str | None) -> Iterator[DataTest]:
    applies = {
        # A standardized table has exactly its input's rows.
        KEEPS_ITS_ROWS: not table.standardizes,
        IS_RECENT: bool(table.meta.ingest) and table.meta.max_age_days != STATIC,
    }
    for kind in filter(applies.get, applies):
        dimension, description, how_to_fix = _TEXTS[kind]
        name = table.name_of_rule(kind)
        meta = Meta(domain=domain, owner=owner, dimension=dimension, how_to_fix=how_to_fix)
        yield replace(
            DataTest.of_our_own(kind, name, description, table, table.file, meta), is_default_check=True
        )
