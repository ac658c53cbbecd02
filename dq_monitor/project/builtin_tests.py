"""The tests that dq adds itself: on loads, on whole tables, on a source's freshness, and for monitors.

As a `DataTest`, each is selected, scored and blocking like any rule. Their wording is in builtin_tests.yml.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project.declarations import STATIC, Meta, Monitor, RuleSettings
from dq_monitor.project.node_settings import table_named
from dq_monitor.project.nodes import IS_FRESH, DataTest, Table
from dq_monitor.project.settings import parse_yaml

LOADED_WHOLE, READABLE = "dq.is_loaded_whole", "dq.is_readable"
IS_RECENT, KEEPS_ITS_ROWS = "dq.is_recent", "dq.keeps_its_rows"
KEEPS_ITS_PROFILE = "dq.keeps_its_profile"

_WORDING = parse_yaml(Path(__file__).with_suffix(".yml").read_bytes())
_INHERITED_KEYS = {"domain", "owner", "weight", "scored", "blocking"}
_MINUTES_IN = {"minute": 1, "hour": 60, "day": 24 * 60}
# A thousand years. A count that stands for "never" would reach back before the calendar begins.
_MAX_MINUTES = 365_000 * _MINUTES_IN["day"]


def _builtin(kind: str, table: Table, inherited: Meta, name: str = "", **own: object) -> DataTest:
    """Returns a test named like sap_LFA1_is_recent, unless it has a name. `own` are keys of its `Meta`."""
    name = name or f"{table.full_name}{kind.removeprefix('dq')}".replace(".", "_")
    wording = dict(_WORDING[kind])
    description = wording.pop("description")
    meta = inherited.refined_by(**wording | own)
    meta = meta.refined_by(owner=meta.owner or table.default_owner)
    test_id = f"{kind}.{table.id}.{name}"
    return DataTest(test_id, table.fqn[0], table.file, name, description, kind, table, (table.id,), meta)


def default_checks(table: Table, domain: str, owner: str | None, *, has_profile: bool) -> Iterator[DataTest]:
    """Yields the checks that a run makes on a table as a whole, whatever rules the project declares."""
    meta = Meta(domain=domain, owner=owner)
    # A standardized table has exactly its input's rows.
    if not table.standardizes:
        yield replace(_builtin(KEEPS_ITS_ROWS, table, meta), is_default_check=True)
    # A change in a standardized table has failed its input's check already.
    if has_profile and not table.standardizes:
        yield replace(_builtin(KEEPS_ITS_PROFILE, table, meta), is_default_check=True)
    if table.meta.ingest and table.meta.max_age_days != STATIC:
        yield replace(_builtin(IS_RECENT, table, meta), is_default_check=True)


def load_tests(table: Table) -> list[DataTest]:
    """Returns the two rules that every ingested table has."""
    inherited = Meta(**table.meta.model_dump(include={*_INHERITED_KEYS, "threshold"}))
    return [_builtin(kind, table, inherited) for kind in (LOADED_WHOLE, READABLE)]


def freshness_test(source: Any, table: Table) -> DataTest:
    """Returns the `freshness` of a source in dbt's manifest as a test."""
    limits = {
        key: timedelta(minutes=min(limit.count * _MINUTES_IN[str(limit.period)], _MAX_MINUTES))
        for key in ("warn_after", "error_after")
        if (limit := getattr(source.freshness, key))
    }
    return replace(
        _builtin(IS_FRESH, table, Meta(**table.meta.model_dump(include=_INHERITED_KEYS))),
        arguments={"field": source.loaded_at_field, "query": source.loaded_at_query, **limits},
        where=None if source.loaded_at_query else source.freshness.filter,
        severity="error" if "error_after" in limits else "warn",
    )


def monitor_tests(table: Table, tables: Mapping[str, Table]) -> list[DataTest]:
    tests = [_monitor_test(_completed(monitor, table), table, tables) for monitor in table.meta.monitors]
    names = [test.name for test in tests]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ConfigError(f"{table.file}: {table.name} has two monitors called {twice}. Give each a `name`.")
    return tests


def _completed(monitor: Monitor, table: Table) -> Monitor:
    """Adds what a monitor inherits from its table. A comparison is segmented only if it says so itself."""
    offered: dict[str, object] = {} if monitor.takes("to") else {"segment_by": table.meta.segment_by}
    if monitor.takes("time_column") and monitor.kind != "source_count":
        offered["time_column"] = table.meta.time_column or monitor.loaded_at
    return monitor.model_copy(update={k: v for k, v in offered.items() if k not in monitor.model_fields_set})


def _monitor_test(monitor: Monitor, table: Table, tables: Mapping[str, Table]) -> DataTest:
    words = [table.dbt_name, monitor.kind, monitor.column or monitor.measure, "by", monitor.period]
    name = monitor.name or re.sub(r"[\W_]+", "_", " ".join(filter(None, words)))
    place = f"{table.file}: {name}"
    if monitor.kind == "arrival" and not monitor.time_column:
        raise ConfigError(f"{place}: a monitor of the kind arrival needs a `time_column`.")
    other = _compared_table(monitor, table, tables, place) if monitor.takes("to") else None
    # A table's sample, window and threshold are meant for its tests.
    own = {"sample": None, "window": None, "threshold": None, "segment_by": monitor.segment_by}
    own |= monitor.model_dump(include=set(RuleSettings.model_fields), exclude_unset=True)
    test = _builtin(f"dq.{monitor.kind}", table, table.column_meta(monitor.column), name, **own)
    return replace(
        test,
        description=monitor.description or test.description.format(**vars(monitor), period=monitor.period),
        has_explicit_name=True,
        column=monitor.column,
        where=monitor.where,
        monitor=monitor,
        table_arguments={"to": other} if other else {},
        parents=tuple(dict.fromkeys(one.id for one in (table, other) if one)),
    )


def _compared_table(monitor: Monitor, table: Table, tables: Mapping[str, Table], place: str) -> Table:
    """Returns the table under `to`, or else the source that the table is built on."""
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
    while len(source.inputs) == 1:
        source = tables[source.inputs[0]]
    if source.kind != "source" or (source is table and not table.meta.ingest):
        raise ConfigError(f"{place}: name the table that has the source's count under `to`.")
    return source
