"""Reads an entity set's type from the service's $metadata, and turns its JSON into flat rows of text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone
from decimal import Decimal
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from requests import Response

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import RetryableError
from dq_monitor.ingest.odata.client import Service
from dq_monitor.project.ingest_declarations import ENTITY_SET_PATH

Entity = dict[str, str | None]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"/Date\((-?\d+)([+-]\d{1,4})?\)/")
_ISO_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)?(\.\d+)?(Z|[+-]\d\d:\d\d)?")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_TIME = re.compile(r"PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(\.\d+)?S)?")
_WITH_EXPONENT = re.compile(r"[+-]?\d+(\.\d+)?[eE][+-]?\d{1,3}")
_FRACTIONAL_TYPES = ("Edm.Decimal", "Edm.Double", "Edm.Single", "Edm.Float")


@dataclass(frozen=True)
class Property:
    """A simple property, or one part of a complex one."""

    # Such as Address/City, whose column is Address_City.
    path: str
    column: str
    type: str
    is_nullable: bool
    is_sortable: bool
    # v2 has no type for a date, so SAP annotates the timestamps that are one.
    is_date: bool


@dataclass(frozen=True)
class EntityType:
    """The properties of an entity set by their paths, and those that are its key."""

    properties: dict[str, Property]
    key: list[Property]

    def find(self, name: str) -> Property | None:
        """Looks a property up by its path or its column's name, in any letter case."""
        alike = (p for p in self.properties.values() if p.column.lower() == name.replace("/", "_").lower())
        return self.properties.get(name) or next(alike, None)

    def require(self, name: str, yaml_key: str) -> Property:
        """Returns the property that a key under `ingest` names."""
        if found := self.find(name):
            return found
        nearest = get_close_matches(name, self.properties, n=1)
        fix = f"Did you mean '{nearest[0]}'?" if nearest else "Use a name from the service's $metadata."
        raise RunError(f"`{yaml_key}` names '{name}', which the service does not have. {fix}")

    def flatten(self, sent: dict[str, Any]) -> Entity:
        """Gives each part of a complex property a column of its own, such as Address_City."""
        row: Entity = {}
        for path, value in self._leaves(sent):
            column = path.replace("/", "_")
            if column in row:
                raise RunError(
                    f"Two properties would both become the column {column}. Leave one out with `select`."
                )
            text = _text(value, self.properties.get(path))
            # ABAP can cut a text inside a UTF-16 pair, and no database stores the half that is left.
            row[column] = text and _HALF_A_CHARACTER.sub("\ufffd", text)
        return row

    def _leaves(self, sent: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
        for name, value in _members(sent):
            path = prefix + name
            if isinstance(value, dict):
                yield from self._leaves(value, f"{path}/")
            elif value is None and path not in self.properties:
                parts = [part for part in self.properties if part.startswith(f"{path}/")]
                yield from ((part, None) for part in parts or [path])
            else:
                yield path, value


def read_entity_type(service: Service) -> EntityType:
    feed, address = service.feed, urlsplit(service.feed.url)
    path = ENTITY_SET_PATH.fullmatch(address.path)
    assert path
    # The whole of SuccessFactors' metadata is very large.
    root = f"{path['root']}/{path['entity_set']}" if feed.is_successfactors else path["root"]
    url = f"{address.scheme}://{address.netloc}{root}/$metadata"
    document = service.get(url, {"Accept": "application/xml"}, _parse)
    if document is None:
        raise RunError(f"{service.name} has no OData $metadata beside it. Check `url`.")
    version = "v4" if document.get("Version", "").startswith("4") else "v2"
    if (version == "v4") != (feed.protocol == "v4"):
        raise RunError(f"{service.name} speaks OData {version}. Set `protocol: {version}`.")
    schemas = _Schemas(document)
    if (element := schemas.type_of(path["entity_set"], path["navigation"])) is None:
        raise RunError(
            f"{service.name} is not an entity set in the service's $metadata. "
            "Check the end of `url`, and its letter case."
        )
    return schemas.describe(element)


def _parse(response: Response) -> Element | None:
    if response.content.lstrip().startswith(b"{"):
        return None
    try:
        document = fromstring(response.content)
    except ParseError:
        raise RetryableError("sent $metadata that was cut off or is not XML") from None
    return document if document.tag.endswith("}Edmx") else None


def _annotation(element: Element, name: str) -> str | None:
    """Reads an attribute in any namespace, since SuccessFactors need not use Gateway's."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), None)


class _Schemas:
    """The types and entity sets that a $metadata document declares."""

    def __init__(self, document: Element) -> None:
        self._set_types = {e.get("Name"): e.get("EntityType") for e in document.iterfind(".//{*}EntitySet")}
        self._named: dict[str | None, Element] = {
            f"{prefix}.{element.get('Name')}": element
            for schema in document.iterfind(".//{*}Schema")
            for prefix in (schema.get("Namespace"), schema.get("Alias"))
            for element in schema
            if prefix and element.tag.endswith(("}EntityType", "}ComplexType", "}Association"))
        }

    def type_of(self, entity_set: str, navigation: str | None) -> Element | None:
        element = self._named.get(self._set_types.get(entity_set))
        if element is None or navigation is None:
            return element
        link = next(self._children(element, f"NavigationProperty[@Name='{navigation}']"), None)
        if link is None:
            return None
        # v2 names the far end in an association, and v4 on the link itself.
        if (association := self._named.get(link.get("Relationship"))) is not None:
            link = next((end for end in association if end.get("Role") == link.get("ToRole")), link)
        return self._named.get(link.get("Type", "").removeprefix("Collection(").removesuffix(")"))

    def describe(self, element: Element) -> EntityType:
        properties = {p.path: p for p in self._properties(element, "", ())}
        names = [ref.get("Name", "") for ref in self._children(element, "Key/{*}PropertyRef")]
        # An analytical query makes its key up, and asking for it can change what is summed.
        has_key = _annotation(element, "semantics") != "aggregate" and set(names) <= set(properties)
        return EntityType(properties, [properties[name] for name in names] if has_key else [])

    def _properties(self, element: Element, prefix: str, outer: tuple[Element, ...]) -> Iterator[Property]:
        for child in self._children(element, "Property"):
            path, kind = prefix + child.get("Name", ""), child.get("Type", "")
            if kind in self._named and self._named[kind] not in outer:
                yield from self._properties(self._named[kind], f"{path}/", (*outer, self._named[kind]))
            else:
                yield Property(
                    path,
                    path.replace("/", "_"),
                    kind,
                    is_nullable=bool(outer) or child.get("Nullable") != "false",
                    is_sortable=_annotation(child, "sortable") != "false",
                    is_date=_annotation(child, "display-format") == "Date",
                )

    def _children(self, element: Element, pattern: str) -> Iterator[Element]:
        if (base := self._named.get(element.get("BaseType"))) is not None:
            yield from self._children(base, pattern)
        yield from element.iterfind("{*}" + pattern)


class _Number(str):
    """A JSON number, in the digits that were sent."""


def parse_json(body: bytes) -> Any:
    # Not strict, since a raw tab or line break in a text has only one reading.
    return json.loads(body, strict=False, parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def _members(sent: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields an object's properties, without annotations, links, and v2's wrapping of lists."""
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
    """Spells a value by its declared type, so that text which only looks like a date stays as it is."""
    if not isinstance(value, str):
        return None if value is None else _json(value)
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
    """Spells v2's /Date(0+0060)/: the local clock in milliseconds, and its offset in minutes."""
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
    """Writes a value as JSON. Unlike json.dumps, it puts no quotes around a `_Number`."""
    if isinstance(value, list):
        return f"[{','.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_json(name)}:{_json(member)}" for name, member in _members(value)) + "}"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)
