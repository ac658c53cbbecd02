"""Turns an entity's JSON into a flat row of text."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.odata.metadata import EntityType, Property, column_of

Row = dict[str, str | None]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"/Date\((-?\d+)([+-]\d{1,4})?\)/")
_ISO_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)?(\.\d+)?(Z|[+-]\d\d:\d\d)?")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_TIME = re.compile(r"PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(\.\d+)?S)?")
_WITH_EXPONENT = re.compile(r"[+-]?\d+(\.\d+)?[eE][+-]?\d{1,3}")
_FRACTIONAL_TYPES = ("Edm.Decimal", "Edm.Double", "Edm.Single", "Edm.Float")


class _Number(str):
    """A JSON number, in the digits that were sent."""


def parse_json(body: bytes) -> Any:
    # Not strict, since a raw tab or line break in a text has only one reading.
    return json.loads(body, strict=False, parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def as_row(sent: dict[str, Any], entity: EntityType) -> Row:
    row: Row = {}
    for path, value in _leaves(sent, "", entity):
        column = column_of(path)
        if column in row:
            raise RunError(
                f"Two properties would both become the column {column}. Leave one out with `select`."
            )
        text = _text(value, entity.properties.get(path))
        # ABAP can cut a text inside a UTF-16 pair, and no database stores the half that is left.
        row[column] = text and _HALF_A_CHARACTER.sub("\ufffd", text)
    return row


def _leaves(sent: dict[str, Any], prefix: str, entity: EntityType) -> Iterator[tuple[str, Any]]:
    for name, value in _members(sent):
        path = prefix + name
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}/", entity)
        elif value is None and path not in entity.properties and (parts := entity.parts_of(path)):
            yield from ((part.path, None) for part in parts)
        else:
            yield path, value


def _members(sent: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Without annotations, links to other entities, and v2's wrapping of lists."""
    for name, value in sent.items():
        if name.endswith("@odata.nextLink"):
            raise RunError(
                f"The list {name.partition('@')[0]} came only in part. Leave it out with `select`."
            )
        if name == "__metadata" or "@" in name or name.startswith("#"):
            continue
        if not isinstance(value, dict):
            yield name, value
        elif isinstance(value.get("results"), list) and value.keys() <= {"results", "__metadata"}:
            yield name, value["results"]
        elif "__deferred" not in value:
            yield name, value


def _text(value: Any, declared: Property | None) -> str | None:
    """The declared type decides, so that text which only looks like a date or a number stays as it is."""
    if value is None:
        return None
    if not isinstance(value, str):
        return _json(value)
    edm_type = declared.type if declared else None
    if isinstance(value, _Number) or edm_type in _FRACTIONAL_TYPES:
        return format(Decimal(value), "f") if _WITH_EXPONENT.fullmatch(value) else str(value)
    if edm_type in ("Edm.DateTime", "Edm.DateTimeOffset", None) and (match := _DATE.fullmatch(value)):
        return _moment(match, declared)
    if edm_type in ("Edm.DateTime", "Edm.DateTimeOffset") and (match := _ISO_MOMENT.fullmatch(value)):
        day, clock, second, fraction, zone = match.groups("")
        return f"{day} {clock}{second or ':00'}{fraction}{zone.replace('Z', '+00:00')}"
    if edm_type == "Edm.Time" and (match := _TIME.fullmatch(value)):
        hours, minutes, seconds = (int(part or 0) for part in match.groups()[:3])
        return f"{hours:02}:{minutes:02}:{seconds:02}{match[4] or ''}"
    return value


def _moment(match: re.Match[str], declared: Property | None) -> str:
    """In v2, the milliseconds give the local clock, and the suffix its offset in minutes."""
    try:
        clock = _EPOCH + timedelta(milliseconds=int(match[1]))
        zone = timezone(timedelta(minutes=int(match[2]))) if match[2] else None
    except (OverflowError, ValueError):
        # An impossible date is for a rule to find.
        return match[0]
    if declared and declared.type == "Edm.DateTimeOffset":
        zone = zone or UTC
    elif declared and declared.is_date and clock.time() == time():
        return clock.date().isoformat()
    return clock.replace(tzinfo=zone).isoformat(" ", "milliseconds" if clock.microsecond else "seconds")


def _json(value: Any) -> str:
    """json.dumps would put the numbers in quotes."""
    if isinstance(value, list):
        return f"[{','.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_json(name)}:{_json(member)}" for name, member in _members(value)) + "}"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
