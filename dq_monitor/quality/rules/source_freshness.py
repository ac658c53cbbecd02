"""A source's `freshness`, read as `dbt source freshness` reads it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from dq_monitor.common.errors import RunError
from dq_monitor.project import DataTest
from dq_monitor.quality.rules.shapes import SourceFreshness
from dq_monitor.quality.rules.subject import Subject, grouped
from dq_monitor.warehouse import Relation

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


def freshness_shape(
    test: DataTest, subject: Subject, columns_of: Callable[[Relation], Mapping[str, str]]
) -> SourceFreshness:
    dialect, query = subject.dialect, test.arguments["query"]
    moment = grouped(_rendered(query, subject)) if query else subject.column(test.arguments["field"])
    [kind] = columns_of(Relation("", "", "dq_loaded", f"select {moment} as moment {subject.source}")).values()
    if not kind.lower().startswith(("timestamp", "datetime")):
        key = "loaded_at_query" if query else "loaded_at_field"
        raise RunError(f"Its {key} gives {kind}, and dbt needs a timestamp. Cast it in {test.file}.")
    if kind.lower() not in (dialect.types[datetime].lower(), "timestamp with time zone"):
        # dbt takes a time that names no zone for UTC.
        moment = f"{dialect.as_text(moment)} || '+00'"
    limits = [test.arguments[key] for key in ("warn_after", "error_after") if key in test.arguments]
    return SourceFreshness(
        moment,
        *_in_whole_units(min(limits)),
        ignores_future=False,
        fatal_age=_in_whole_units(limits[-1]),
        is_a_query=bool(query),
    )


def _in_whole_units(age: timedelta) -> tuple[int, str]:
    return next((age // length, unit) for unit, length in _UNITS.items() if not age % length)


@dataclass(frozen=True)
class _This:
    sql: str
    database: str
    schema: str
    identifier: str

    def __str__(self) -> str:
        return self.sql


def _rendered(query: str, subject: Subject) -> str:
    table = subject.relation
    this = _This(subject.dialect.table(table), table.database, table.schema, table.name)
    try:
        return SandboxedEnvironment(undefined=StrictUndefined).from_string(query).render(this=this)
    except (TemplateError, TypeError) as error:
        raise RunError(f"dq can fill in only `this` in a loaded_at_query, and {error}.") from None
