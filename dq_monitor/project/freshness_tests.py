"""The `freshness` of a source table, as a test."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from dq_monitor.project.declarations import Meta
from dq_monitor.project.nodes import IS_FRESH, DataTest, Table

_MINUTES_IN = {"minute": 1, "hour": 60, "day": 24 * 60}
# A thousand years. A count that stands for "never" would reach back before the calendar begins.
_MAX_MINUTES = 365_000 * _MINUTES_IN["day"]


def freshness_test(source: Any, table: Table) -> DataTest:
    """dbt has already merged the settings of the source, the table and dbt_project.yml."""
    freshness = source.freshness
    limits = {
        key: timedelta(minutes=min(limit.count * _MINUTES_IN[str(limit.period)], _MAX_MINUTES))
        for key in ("warn_after", "error_after")
        if (limit := getattr(freshness, key))
    }
    meta = Meta(
        **table.meta.model_dump(include={"domain", "owner", "weight", "scored", "blocking"}),
        dimension="timeliness",
        how_to_fix="Find out why its load has stopped. If it is loaded less often, change its freshness.",
    )
    description = "The table was loaded as recently as its source promises."
    test = DataTest.of_our_own(IS_FRESH, table.name_of_rule(IS_FRESH), description, table, table.file, meta)
    return replace(
        test,
        arguments={"field": source.loaded_at_field, "query": source.loaded_at_query, **limits},
        where=None if source.loaded_at_query else freshness.filter,
        severity="error" if "error_after" in limits else "warn",
    )
