"""Rows that name their own values: JSON Lines, and OData's entities."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.names import column_name
from dq_monitor.ingest.part import Part, PartWriter
from dq_monitor.ingest.readers.text_file import read_lines
from dq_monitor.ingest.spool import check_width, pack
from dq_monitor.project import Extract


class Records:
    """Each new name starts a column."""

    def __init__(self, writer: PartWriter) -> None:
        self._writer = writer
        self._names: list[str] = []
        self._by_lower_name: dict[str, int] = {}
        self._by_key: dict[str, int] = {}

    def add(self, line: int, values: Mapping[str, str | None]) -> None:
        by_position = {self.position(key): value for key, value in values.items()}
        if len(by_position) < len(values):
            raise _RepeatedName
        self._writer.rows.add(line, pack([by_position.get(n) or "" for n in range(len(self._names))]))

    def position(self, key: str) -> int:
        if key not in self._by_key:
            name = column_name(key, len(self._names))
            if name.lower() not in self._by_lower_name:
                self._by_lower_name[name.lower()] = len(self._names)
                self._names.append(name)
                check_width(self._writer.origin, len(self._names))
            self._by_key[key] = self._by_lower_name[name.lower()]
        return self._by_key[key]

    def finish(self) -> Part:
        return self._writer.finish(dict(enumerate(self._names)), len(self._names), has_short_rows=True)


class _RepeatedName(Exception):
    pass


def read_entities_into(entities: Iterable[Mapping[str, str | None]], writer: PartWriter) -> Part:
    records = Records(writer)
    try:
        for number, entity in enumerate(entities, start=1):
            records.add(number, entity)
    except _RepeatedName:
        raise RunError(
            f"{writer.origin} has properties that differ only in letter case. Use `select`."
        ) from None
    return records.finish()


def read_json_lines(path: Path, extract: Extract, writer: PartWriter) -> Part:
    records, is_first = Records(writer), True
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=_without_repeats)
    for number, line in read_lines(path, extract.encoding):
        if not (text := line.strip()):
            continue
        if is_first and (text[0] == "[" or text == "{"):
            raise RunError(
                f"{path} is one JSON document. Save it as JSON Lines, with an object on each line."
            )
        is_first = False
        try:
            members = decoder.decode(text).items()
            records.add(number, {key: _as_text(value, extract.decimal_mark) for key, value in members})
        except (ValueError, ArithmeticError, AttributeError, RecursionError):
            writer.reject(number, line, "The line is not a JSON object.")
        except _RepeatedName:
            writer.reject(number, line, "The line gives a name twice.")
        else:
            writer.number_positions.update(records.position(k) for k, v in members if isinstance(v, Decimal))
    return records.finish()


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(members)
    if len(found) < len(members):
        raise _RepeatedName
    return found


def _as_text(value: object, decimal_mark: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return str(value).replace(".", decimal_mark)
    return json.dumps(value, ensure_ascii=False, default=float)
