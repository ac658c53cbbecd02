"""Which columns of which tables the columns of a query are made from."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple, Self

# In place of a column's name: any column that is not listed, or any at all.
ANY = "*"


class Origin(NamedTuple):
    table_id: str
    # Its letters_of, or ANY.
    column: str


Origins = frozenset[Origin]


@dataclass(frozen=True)
class ColumnSources:
    """It needs no table's list of columns, so it is known before anything is built."""

    # In order, by their letters_of. An expression that the engine names has none.
    listed: tuple[tuple[str, Origins], ...] = ()
    # The tables whose columns a star passes on under their own names.
    passed_on: frozenset[str] = frozenset()
    # What may be in any of its columns, because the SQL does not tell.
    untraced: Origins = frozenset()
    # Whether `listed` has all its columns, each at its position.
    is_complete: bool = False

    @classmethod
    def unknown(cls, table_ids: tuple[str, ...]) -> Self:
        return cls(untraced=frozenset(Origin(table_id, ANY) for table_id in table_ids))

    @classmethod
    def from_json(cls, text: str) -> Self:
        def origins(pairs: list[list[str]]) -> Origins:
            return frozenset(Origin(*pair) for pair in pairs)

        listed, passed_on, untraced = json.loads(text)
        return cls(
            tuple((name, origins(pairs)) for name, pairs in listed), frozenset(passed_on), origins(untraced)
        )

    def as_json(self) -> str:
        return json.dumps([self.listed, self.passed_on, self.untraced], default=sorted)

    @property
    def table_ids(self) -> set[str]:
        return {origin.table_id for origin in self.everything}

    @property
    def everything(self) -> Origins:
        passed_on = (Origin(table_id, ANY) for table_id in self.passed_on)
        return self.untraced.union(passed_on, *(origins for _, origins in self.listed))

    def of(self, column: str) -> Origins:
        names = spellings_of(column)
        passed_on = frozenset(Origin(table_id, name) for table_id in self.passed_on for name in names)
        return passed_on.union(*map(self.computed_from, names))

    def computed_from(self, letters: str) -> Origins:
        """Leaves out what a star passes on."""
        named = [origins for name, origins in self.listed if name == letters]
        return self.untraced.union(*(named or (origins for name, origins in self.listed if not name)))

    def __add__(self, other: "ColumnSources") -> "ColumnSources":
        return ColumnSources(
            self.listed + other.listed,
            self.passed_on | other.passed_on,
            self.untraced | other.untraced,
            self.is_complete and other.is_complete,
        )


def letters_of(column: str) -> str:
    """The same for `Bank Account` in a source and `bank_account` in its view."""
    return "".join(filter(str.isalnum, column.lower()))


def spellings_of(column: str) -> list[str]:
    """Its letters, and those without the number that an engine adds to the second column of a name."""
    return list(dict.fromkeys(map(letters_of, (column, re.sub(r"[_:]\d+$", "", column)))))
