"""Monitors as tests, so that they are selected, scored and blocking as any rule is."""

import re
from collections.abc import Mapping
from dataclasses import replace

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project.declarations import Meta
from dq_monitor.project.monitors import Kind, Monitor
from dq_monitor.project.nodes import DataTest, Table
from dq_monitor.project.references import table_named

# Each kind's dimension and description.
_TEXTS: dict[Kind, tuple[str, str]] = {
    "volume": ("completeness", "Each {period} has about as many rows as its forecast."),
    "source_count": ("completeness", "It has as many rows as its source counts."),
    "metric": ("accuracy", "Each {period}'s {measure} is near its forecast."),
    "distribution": ("accuracy", "The values of {column} are spread as they usually are."),
    "outliers": ("accuracy", "No value of {column} is far from the others."),
    "agreement": ("consistency", "Its {measure} agrees with {to}."),
    "arrival": ("timeliness", "Each {period}'s data arrives by {by:%H:%M}."),
}
_RULE_KEYS = {"domain", "dimension", "owner", "weight", "threshold", "blocking", "how_to_fix", "rule_key"}


def monitor_tests(table: Table, file: str, tables: Mapping[str, Table]) -> list[DataTest]:
    tests = [_test(_completed(monitor, table), table, file, tables) for monitor in table.meta.monitors]
    names = [test.name for test in tests]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ConfigError(f"{file}: {table.name} has two monitors called {repeated[0]}. Give each a `name`.")
    return tests


def _completed(monitor: Monitor, table: Table) -> Monitor:
    """With what it takes over from its table. A comparison is split only where it says so itself."""
    offered: dict[str, object] = {}
    if not monitor.takes("to"):
        offered["segment_by"] = table.meta.segment_by
    if monitor.takes("time_column") and monitor.kind != "source_count":
        offered["time_column"] = table.meta.time_column or monitor.loaded_at
    return monitor.model_copy(update={k: v for k, v in offered.items() if k not in monitor.model_fields_set})


def _test(monitor: Monitor, table: Table, file: str, tables: Mapping[str, Table]) -> DataTest:
    words = [table.dbt_name, monitor.kind, monitor.column or monitor.measure, "by", monitor.period]
    name = monitor.name or re.sub(r"[\W_]+", "_", " ".join(filter(None, words)))
    place = f"{file}: {name}"
    if monitor.kind == "arrival" and not monitor.time_column:
        raise ConfigError(f"{place}: a monitor of the kind arrival needs a `time_column`.")
    other = _other_table(monitor, table, tables, place) if monitor.takes("to") else None
    dimension, description = _TEXTS[monitor.kind]
    own = Meta(**monitor.model_dump(include=_RULE_KEYS & monitor.model_fields_set))
    # A table's samples, windows and threshold are meant for its tests.
    defaults = Meta(
        dimension=dimension, sample=None, window=None, threshold=None, segment_by=monitor.segment_by
    )
    test = DataTest.of_our_own(
        f"dq.{monitor.kind}",
        name,
        monitor.description or description.format(**vars(monitor), period=monitor.period),
        table,
        file,
        table.column_meta(monitor.column).refined_by([defaults, own]),
    )
    return replace(
        test,
        has_explicit_name=True,
        column=monitor.column,
        where=monitor.where,
        monitor=monitor,
        table_arguments={"to": other} if other else {},
        parents=tuple(dict.fromkeys(one.id for one in (table, other) if one)),
    )


def _other_table(monitor: Monitor, table: Table, tables: Mapping[str, Table], place: str) -> Table:
    if monitor.to:
        if named := table_named(monitor.to, tables.values(), table.fqn[0]):
            return named
        name = ".".join(re.findall(r"""['"]([^'"]+)['"]""", monitor.to)) or monitor.to
        found = [one for one in tables.values() if name in (one.name, one.full_name)]
        if len(found) != 1:
            hint = suggest(name, [one.full_name for one in found or tables.values()])
            raise ConfigError(f"{place}: `to: {monitor.to}` does not name one table. {hint}")
        return found[0]
    source = table
    while len(parents := [source.input_id] if source.input_id else source.parents) == 1:
        source = tables[parents[0]]
    if source.kind != "source" or (source is table and not table.meta.ingest):
        raise ConfigError(f"{place}: name the table that has the source's count under `to`.")
    return source
