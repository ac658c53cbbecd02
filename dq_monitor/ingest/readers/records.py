"""Reads rows that name their own values: JSON Lines, and OData's entities."""

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import RawTable, column_name, pack
from dq_monitor.ingest.readers.text import read_lines


def read_records(raw: RawTable, records: Iterable[Mapping[str, str | None]]) -> None:
    writer = _RecordWriter(raw)
    try:
        for number, record in enumerate(records, start=1):
            writer.add(number, record)
    except _RepeatedNameError:
        raise RunError(
            f"{raw.origin} has properties that differ only in letter case. Use `select`."
        ) from None
    writer.finish()


def read_json_lines(raw: RawTable) -> None:
    writer, is_first, decimal_mark = _RecordWriter(raw), True, raw.extract.decimal_mark
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=_without_repeats)
    for number, line in read_lines(raw):
        if not (text := line.strip()):
            continue
        if is_first and (text[0] == "[" or text == "{"):
            raise RunError(
                f"{raw.path} is one JSON document. Save it as JSON Lines, with an object on each line."
            )
        is_first = False
        try:
            members = decoder.decode(text).items()
            writer.add(number, {key: _as_text(value, decimal_mark) for key, value in members})
        except (ValueError, ArithmeticError, AttributeError, RecursionError):
            raw.reject(number, line, "The line is not a JSON object.")
        except _RepeatedNameError:
            raw.reject(number, line, "The line gives a name twice.")
        else:
            raw.number_positions.update(writer.position(k) for k, v in members if isinstance(v, Decimal))
    writer.finish()


class _RepeatedNameError(Exception):
    """A record has two values for one column."""


class _RecordWriter:
    """Puts each value in the column of its name, in any letter case. A new name starts a column."""

    def __init__(self, raw: RawTable) -> None:
        self._raw = raw
        self._headings: dict[int, str] = {}
        self._by_lower_name: dict[str, int] = {}
        self._by_key: dict[str, int] = {}

    def add(self, line: int, values: Mapping[str, str | None]) -> None:
        by_position = {self.position(key): value for key, value in values.items()}
        if len(by_position) < len(values):
            raise _RepeatedNameError
        self._raw.spool.add(line, pack([by_position.get(position) or "" for position in self._headings]))

    def position(self, key: str) -> int:
        if key not in self._by_key:
            width = len(self._headings)
            self._by_key[key] = self._by_lower_name.setdefault(column_name(key, width).lower(), width)
            self._headings.setdefault(self._by_key[key], key)
            self._raw.check_width(len(self._headings))
        return self._by_key[key]

    def finish(self) -> None:
        self._raw.finish(self._headings, len(self._headings), has_short_rows=True)


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(members)) < len(members):
        raise _RepeatedNameError
    return found


def _as_text(value: object, decimal_mark: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return str(value).replace(".", decimal_mark)
    return json.dumps(value, ensure_ascii=False, default=float)
