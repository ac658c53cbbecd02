"""Reads what Spark's catalog says of tables and views."""

import re
from dataclasses import dataclass
from functools import cached_property

from dq_monitor.warehouse.base import OWNERSHIP_COMMENT

# A version of the table `x` is named as in x__dq_0123abcd. The dq_table materialization does the same.
VERSION_MARK = "__dq_"
_VERSION = re.compile(rf"(\w+){VERSION_MARK}[0-9a-f]{{8}}")


def table_of_version(name: str) -> str | None:
    return found[1] if (found := _VERSION.fullmatch(name)) else None


@dataclass(frozen=True)
class Entry:
    """A table or view, as `show table extended` describes it."""

    name: str
    information: str

    @cached_property
    def query(self) -> str | None:
        """A view's SQL."""
        found = re.search(r"(?s)\nView Text: (.*?)\nView Original Text: ", self.information)
        return found[1] if found else None

    @property
    def kind(self) -> str:
        return "view" if self.query else "table"

    @property
    def is_ours(self) -> bool:
        return f"{OWNERSHIP_COMMENT}\n" in self.information.partition("View Text: ")[0]

    @property
    def version(self) -> str | None:
        """The table that holds the rows, if this is the view that stands for it."""
        found = re.fullmatch(
            r"select \* from \S+\.(\w+)", (self.query or "").lower().replace("`", "").strip()
        )
        return found[1] if found and table_of_version(found[1]) == self.name else None
