"""Reads and extends the seed of the records that look like duplicates, and are known to be different."""

from collections import defaultdict
from collections.abc import Iterable

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project import Project
from dq_monitor.project.seeds import append_to_seed, read_seed

NOT_DUPLICATES_SEED = "seeds/not_duplicates.csv"
_COLUMNS = ["table_name", "key", "other_key", "reason"]


def read_not_duplicates(project: Project) -> dict[str, set[tuple[str, str]]]:
    """Returns the ids of each pair in their order, by the full name of its table."""
    tables, pairs = {table.full_name for table in project.tables.values()}, defaultdict(set)
    for line, row in read_seed(project.folder, "not_duplicates", _COLUMNS[:3]).items():
        place, table = f"{NOT_DUPLICATES_SEED}, row {line}", row["table_name"].strip()
        if table not in tables:
            raise ConfigError(f"{place}: there is no table '{table}'. {suggest(table, sorted(tables))}")
        first, second = sorted([row["key"], row["other_key"]])
        if not first or first == second:
            raise ConfigError(f"{place}: it needs the keys of two records.")
        pairs[table].add((first, second))
    return pairs


def add_not_duplicates(project: Project, rows: Iterable[tuple[str, str, str, str]]) -> None:
    append_to_seed(project.folder, "not_duplicates", _COLUMNS, rows)
