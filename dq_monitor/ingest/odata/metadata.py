"""What the service's $metadata says of an entity set: its key, and its properties' types."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit, urlunsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from requests import Response

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import Setback
from dq_monitor.ingest.odata.service import Service
from dq_monitor.project.feeds import ENTITY_SET_PATH, Feed


@dataclass(frozen=True)
class Property:
    """A simple property, or one part of a complex one."""

    path: str
    type: str
    is_nullable: bool
    is_sortable: bool
    # v2 has no type for a date, so SAP marks the timestamps that are one.
    is_date: bool

    @property
    def column(self) -> str:
        return column_of(self.path)


@dataclass(frozen=True)
class EntityType:
    # By path, such as Address/City.
    properties: dict[str, Property]
    key: list[Property]

    def find(self, name: str) -> Property | None:
        """By path or column, in any letter case."""
        alike = (p for p in self.properties.values() if p.column.lower() == column_of(name).lower())
        return self.properties.get(name) or next(alike, None)

    def parts_of(self, path: str) -> list[Property]:
        return [p for p in self.properties.values() if p.path.startswith(f"{path}/")]


def column_of(path: str) -> str:
    return path.replace("/", "_")


def read_entity_type(service: Service, feed: Feed) -> EntityType:
    address = urlsplit(feed.url)
    path = ENTITY_SET_PATH.fullmatch(address.path)
    assert path
    # The whole of SuccessFactors' metadata is very large.
    root = f"{path['root']}/{path['entity_set']}" if feed.is_successfactors else path["root"]
    url = urlunsplit((address.scheme, address.netloc, f"{root}/$metadata", "", ""))
    document = service.get(url, {"Accept": "application/xml"}, _parse)
    if document is None:
        raise RunError(f"{service.name} has no OData $metadata beside it. Check `url`.")
    is_v4 = document.get("Version", "").startswith("4")
    if is_v4 != (feed.protocol == "v4"):
        version = "v4" if is_v4 else "v2"
        raise RunError(f"{service.name} speaks OData {version}. Set `protocol: {version}`.")
    schemas = _Schemas(document)
    element = schemas.type_of(path["entity_set"], path["navigation"])
    if element is None:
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
        raise Setback("sent $metadata that was cut off or is not XML") from None
    return document if document.tag.endswith("}Edmx") else None


def _annotation(element: Element, name: str) -> str | None:
    """In any namespace, since SuccessFactors need not use Gateway's."""
    return next((value for key, value in element.items() if key.endswith("}" + name)), None)


class _Schemas:
    def __init__(self, document: Element) -> None:
        self._entity_sets = {e.get("Name"): e for e in document.iterfind(".//{*}EntitySet")}
        self._named: dict[str | None, Element] = {
            f"{prefix}.{element.get('Name')}": element
            for schema in document.iterfind(".//{*}Schema")
            for prefix in (schema.get("Namespace"), schema.get("Alias"))
            for element in schema
            if prefix and element.tag.endswith(("}EntityType", "}ComplexType", "}Association"))
        }

    def type_of(self, entity_set: str, navigation: str | None) -> Element | None:
        if entity_set not in self._entity_sets:
            return None
        element = self._named.get(self._entity_sets[entity_set].get("EntityType"))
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
                    kind,
                    is_nullable=bool(outer) or child.get("Nullable") != "false",
                    is_sortable=_annotation(child, "sortable") != "false",
                    is_date=_annotation(child, "display-format") == "Date",
                )

    def _children(self, element: Element, pattern: str) -> Iterator[Element]:
        if (base := self._named.get(element.get("BaseType"))) is not None:
            yield from self._children(base, pattern)
        yield from element.iterfind("{*}" + pattern)
