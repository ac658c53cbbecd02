"""Keeps the lease's note in numbered views. Only one machine can create the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from dq_monitor.warehouse.base import QueryError
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.spark.catalog import Catalog, Entry


class Note(NamedTuple):
    number: int = 0
    text: str = ""
    # The writer's session of Spark Connect, if it has one.
    session_id: str = ""


@dataclass(frozen=True)
class LeaseNotes:
    catalog: Catalog
    lease: Relation

    def latest(self) -> Note:
        return max(self._all(), default=Note())

    def _all(self) -> dict[Note, Entry]:
        notes = {}
        for name, view in self.catalog.entries(self.lease.schema, f"{self.lease.name}_*").items():
            if (number := name.rpartition("_")[2]).isdigit() and view.query:
                _, text, _, session_id, _ = view.query.split("'")
                notes[Note(int(number), bytes.fromhex(text).decode(), session_id)] = view
        return notes

    def update(self, session_id: str, change: Callable[[str | None], str | None]) -> bool:
        former = self._all()
        last = max(former, default=Note())
        new = Note(last.number + 1, change(last.text) or "", session_id)
        sql = f"select string(x'{new.text.encode().hex()}') as note, '{session_id}' as session_id"
        try:
            self.catalog.define_view(replace(self.lease, name=f"{self.lease.name}_{new.number}"), None, sql)
        except QueryError as error:
            if "alreadyexists" not in str(error).lower().replace("_", ""):
                raise
            return False
        # The name may have been free only because a later note has replaced it.
        if is_latest := self.latest() == new:
            self.catalog.drop_entries(former.values())
        return is_latest
