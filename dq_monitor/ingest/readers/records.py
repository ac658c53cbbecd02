"""Reads rows that name their own values: JSON Lines, and OData's entities."""

import json
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.raw_table import RawTable, column_name, pack
from dq_monitor.ingest.readers.text import read_lines

# json cannot write a Decimal as a number. So it writes a text between these marks, which go with the quotes.
_MARK = "\ufdd4"


def read_records(raw: RawTable, records: Iterable[Mapping[str, str | None]]) -> None:
    writer = _RecordWriter(raw)
    for number, record in enumerate(records, start=1):
        writer.add(number, tuple(record), [value or "" for value in record.values()])
    writer.finish()


def read_json_lines(raw: RawTable) -> None:
    writer, is_first, decimal_mark = _RecordWriter(raw), True, raw.extract.decimal_mark
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=_without_repeats)
    with_fractions: set[str] = set()

    def cell(key: str, value: object) -> str:
        if type(value) is Decimal:
            with_fractions.add(key)
        return as_text(value, decimal_mark) or ""

    for number, line in read_lines(raw):
        if not (text := line.strip()):
            continue
        if is_first and (text[0] == "[" or text == "{"):
            raise RunError(
                f"{raw.path} is one JSON document. Save it as JSON Lines, with an object on each line."
            )
        is_first = False
        try:
            members, end = decoder.raw_decode(text)
            if end < len(text):
                raise ValueError("Something follows the object.")
            cells = [
                value if type(value) is str else str(value) if type(value) is int else cell(key, value)
                for key, value in members.items()
            ]
        except (ValueError, ArithmeticError, AttributeError, RecursionError):
            raw.reject(number, line, "The line is not a JSON object.")
        except _RepeatedNameError:
            raw.reject(number, line, "The line gives a name twice.")
        else:
            writer.add(number, tuple(members), cells)
    raw.number_positions.update(map(writer.position, with_fractions))
    writer.finish()


class _RepeatedNameError(Exception):
    """A record has two values for one column."""


class _RecordWriter:
    """Puts each value in the column of its name. A new name starts a column.

    Names that differ only in letter case are one column, unless a record has two of them.
    """

    def __init__(self, raw: RawTable) -> None:
        self._raw = raw
        self._positions: dict[str, int] = {}
        # The spellings of each name, and the names that some record spells in two ways.
        self._spellings: dict[str, list[str]] = {}
        self._twins: set[str] = set()
        self._all_keys: tuple[str, ...] = ()

    def add(self, line: int, keys: tuple[str, ...], cells: list[str]) -> None:
        if keys != self._all_keys:
            cells = self._in_order(dict(zip(keys, cells, strict=True)))
        self._raw.spool.add(line, pack(cells))

    def _in_order(self, values: Mapping[str, str]) -> list[str]:
        if not values.keys() <= self._positions.keys():
            for key in values:
                self.position(key)
        if len(self._spellings) < len(self._positions):
            spellings = self._spellings.items()
            self._twins.update(name for name, keys in spellings if keys[1:] and len(values.keys() & keys) > 1)
        if len(values) == len(self._positions):
            self._all_keys = tuple(self._positions)
        return [values.get(key, "") for key in self._positions]

    def position(self, key: str) -> int:
        if key not in self._positions:
            width = self._positions[key] = len(self._positions)
            self._spellings.setdefault(column_name(key, width).lower(), []).append(key)
            self._raw.check_width(width + 1)
        return self._positions[key]

    def finish(self) -> None:
        headings, merged = {}, []
        for name, keys in self._spellings.items():
            # Twins are sorted, so that each has the same column in every file: `id` before `ID`.
            for key in sorted(keys, reverse=True) if name in self._twins else keys[:1]:
                headings[self._positions[key]] = key
            if keys[1:] and name not in self._twins:
                cells = [f"c{self._positions[key]}" for key in keys]
                merged.append(f"coalesce({', '.join(cells)}) as {cells[0]}")
        self._raw.finish(headings, len(self._positions), has_short_rows=True)
        if merged:
            self._raw.select = f"select * replace ({', '.join(merged)}) from ({self._raw.select})"


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(members)) < len(members):
        raise _RepeatedNameError
    return found


def as_text(value: object, decimal_mark: str, spell: Callable[[Decimal], str] = str) -> str | None:
    """Writes a nested value as JSON, with every digit of its decimals."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return spell(value).replace(".", decimal_mark)
    if isinstance(value, int):
        return str(value).lower()

    def marked(inner: object) -> str:
        return f"{_MARK}{spell(inner)}{_MARK}" if isinstance(inner, Decimal) else str(inner)

    return (
        json.dumps(value, ensure_ascii=False, default=marked)
        .replace(f'"{_MARK}', "")
        .replace(f'{_MARK}"', "")
    )
