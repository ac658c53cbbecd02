"""What to ask the service for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from difflib import get_close_matches

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.odata.metadata import EntityType, Property
from dq_monitor.project.feeds import Feed

_ALL_TIME = {"fromDate": "1900-01-01", "toDate": "9999-12-31"}
_SLICE_STARTS = {"startDate", "effectiveStartDate", "mdfSystemEffectiveStartDate"}
_SET_ON_CREATION = {"lastModifiedDateTime", "lastModifiedOn"}
# Edm.DateTime often holds only a date, which any later hour of that day would pass over.
_V2_LITERALS = {"Edm.DateTime": "datetime'{day}T00:00:00'", "Edm.DateTimeOffset": "datetimeoffset'{moment}Z'"}
_V4_LITERALS = {"Edm.Date": "{day}", "Edm.DateTimeOffset": "{moment}Z"}


@dataclass(frozen=True)
class Query:
    options: dict[str, str]
    # The columns that tell rows apart. Without any, the whole row does.
    identity: list[str]


def plan_query(
    feed: Feed, entity: EntityType, row_key: Sequence[str], day: date, since: date | datetime | None
) -> Query:
    options = {} if feed.protocol == "v4" else {"$format": "json"}
    if feed.check_count:
        options |= {"$count": "true"} if feed.protocol == "v4" else {"$inlinecount": "allpages"}
    identity = entity.key
    if feed.pages_by == "offset":
        identity = _order(feed, entity, row_key)
        options["$orderby"] = ",".join(p.path for p in identity)
    if feed.select:
        options["$select"] = _selection(feed, entity, [*(p.path for p in identity), *row_key])
    if condition := _condition(feed, entity, since):
        options["$filter"] = condition
    if feed.is_successfactors:
        options |= _successfactors_options(feed, day)
    return Query(options, [p.column for p in identity])


def _order(feed: Feed, entity: EntityType, row_key: Sequence[str]) -> list[Property]:
    if entity.key and all(p.is_sortable for p in entity.key):
        return entity.key
    # The loader adds source_system, so the service does not know it.
    names = [name for name in row_key if not (feed.source_system and name.lower() == "source_system")]
    if not names:
        raise RunError(
            "The service has no key that it can sort by, so pages by offset could lose rows. "
            "Give the table a `row_key`, or set `paging: server`."
        )
    return [_property(entity, name, "row_key") for name in names]


def _selection(feed: Feed, entity: EntityType, key: Sequence[str]) -> str:
    paths = [p.path for name in (*key, feed.changed_on or "") if (p := entity.find(name))]
    wholes = {path.partition("/")[0].lower(): path.partition("/")[0] for path in entity.properties}
    paths += [wholes.get(name.lower()) or _property(entity, name, "select").path for name in feed.select]
    # v2 selects a complex property only as a whole.
    return ",".join(dict.fromkeys(p if feed.protocol == "v4" else p.partition("/")[0] for p in paths))


def _condition(feed: Feed, entity: EntityType, since: date | datetime | None) -> str | None:
    if not feed.changed_on:
        assert since is None
        return feed.filter
    # Checked on a full load too, so that a mistake shows on the first run.
    column = _changed_on(feed, entity, feed.changed_on)
    if since is None:
        return feed.filter
    changed = f"{column.path} ge {_literal(feed, column, since)}"
    # SAP leaves the date empty until the first change, so a new row has none.
    if column.is_nullable and not (feed.is_successfactors and column.path in _SET_ON_CREATION):
        changed = f"({changed} or {column.path} eq null)"
    return f"({feed.filter}) and {changed}" if feed.filter else changed


def _changed_on(feed: Feed, entity: EntityType, name: str) -> Property:
    column = _property(entity, name, "changed_on")
    if column.type not in _literals(feed):
        raise RunError(f"`changed_on` names {column.path}, an {column.type}. Name a date or a timestamp.")
    is_effective_dated = feed.is_successfactors and any(p.path in _SLICE_STARTS for p in entity.key)
    if is_effective_dated and feed.time_slices == "current":
        raise RunError(
            "The entity is effective-dated, and `changed_on` would miss a slice that comes into force "
            "unchanged. Set `time_slices: all`, or remove `changed_on`."
        )
    return column


def _literals(feed: Feed) -> dict[str, str]:
    return _V4_LITERALS if feed.protocol == "v4" else _V2_LITERALS


def _literal(feed: Feed, column: Property, since: date | datetime) -> str:
    moment = since if isinstance(since, datetime) else datetime.combine(since, time())
    if moment.tzinfo and column.type == "Edm.DateTimeOffset":
        moment = moment.astimezone(UTC)
    # Not every service takes fractions. Rounding down reads a few rows again, and loses none.
    seconds = moment.replace(tzinfo=None).isoformat(timespec="seconds")
    return _literals(feed)[column.type].format(moment=seconds, day=moment.date())


def _successfactors_options(feed: Feed, day: date) -> dict[str, str]:
    dating = _ALL_TIME if feed.time_slices == "all" else {"asOfDate": str(day)}
    size = {} if feed.pages_by == "offset" else {"customPageSize": str(feed.page_size)}
    return dating | size | ({"paging": "snapshot"} if feed.pages_by == "snapshot" else {})


def _property(entity: EntityType, name: str, yaml_key: str) -> Property:
    if found := entity.find(name):
        return found
    nearest = get_close_matches(name, entity.properties, n=1)
    fix = f"Did you mean '{nearest[0]}'?" if nearest else "Use a name from the service's $metadata."
    raise RunError(f"`{yaml_key}` names '{name}', which the service does not have. {fix}")
