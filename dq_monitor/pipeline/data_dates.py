"""The date of each table's data, and which date's results it may give.

A load records the date and the fingerprint of its extract. A built table takes those of its inputs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from dq_monitor.history import History, Load, Run, StoredResult
from dq_monitor.ingest.stamps import combined
from dq_monitor.project import Project, Table


@dataclass(frozen=True)
class DataVersion:
    # Of its oldest input, and of its newest.
    data_date: date
    changed_on: date
    # None if the data cannot be recognized again.
    fingerprint: str | None = None


class DataDates:
    """As the history has them now, for a run of that day."""

    def __init__(self, project: Project, history: History, day: date, *, is_backfill: bool = False) -> None:
        self._project, self._day, self._is_backfill = project, day, is_backfill
        self._today = datetime.now(project.settings.time_zone).date()
        loads, failures = history.last_loads()
        # A table's past is forgotten once it is no longer ours to load or build.
        ours = (
            [*project.ingested_tables, *project.staged_tables, *project.released_tables]
            if loads or failures
            else []
        )
        self.loads = {t.id: loads[t.id] for t in ours if t.id in loads and _holds_data(t)}
        self.failures = {table.id: failures[table.id] for table in ours if table.id in failures}

    def version_of(self, table_ids: Iterable[str]) -> DataVersion:
        """What dq does not load is read as it is today."""
        inputs = self.stored_inputs(table_ids)
        # A seed or a static table beside other data says nothing of that data's age.
        renewed = [t for t in inputs if t.kind != "seed" and isinstance(t.meta.max_age_days, int)] or inputs
        loads = [self.loads.get(table.id) for table in renewed] or [None]
        return DataVersion(
            min(load.data_date if load and load.data_date else self._today for load in loads),
            max(load.changed_on if load and load.changed_on else self._today for load in loads),
            combined([load.fingerprint if load else None for load in loads]),
        )

    def stored_inputs(self, table_ids: Iterable[str]) -> list[Table]:
        """The tables that hold the rows, which a view only passes on."""
        queue, found = list(dict.fromkeys(table_ids)), []
        for table in (
            self._project.tables[table_id] for table_id in queue if table_id in self._project.tables
        ):
            if table.id in self.loads or not table.parents:
                found.append(table)
            else:
                queue += [parent for parent in table.parents if parent not in queue]
        return found

    def add_build(self, table: Table, now: datetime, run: Run) -> Load:
        """The record of a table that has just been built from its inputs."""
        inputs = (self.loads.get(one.id) for one in self.stored_inputs(table.parents))
        build = Load(
            table.id,
            now,
            extract_date=next((load.extract_date for load in inputs if load and load.extract_date), None),
            loaded_for=None if run.grain else run.run_date,
            **vars(self.version_of(table.parents)),
        )
        if _holds_data(table):
            self.loads[table.id] = build
        return build

    def shown_date(self, version: DataVersion) -> date:
        """A delivery that comes after its date counts as that date's, unless a later date has been run."""
        return version.data_date if self._is_backfill else min(version.data_date, self._day)

    def days_late(self, table: Table) -> int:
        load, allowed = self.loads.get(table.id), table.meta.max_age_days
        if not (table.meta.ingest and load and load.data_date and isinstance(allowed, int)):
            return 0
        return max((self._day - load.data_date).days - allowed, 0)

    def may_replace(self, standing: StoredResult | None, table_ids: Iterable[str]) -> bool:
        """Whether a result on those tables, as they are, may take the place of the one that stands."""
        if not standing:
            return True
        table_ids = list(table_ids)
        new, old = self.version_of(table_ids), standing.result
        if new.fingerprint and new.fingerprint == old.fingerprint:
            return True
        old_changed_on = old.changed_on or standing.run_date
        if new.changed_on > self._day:
            return not self._is_backfill and (
                standing.run_date < self._day or new.changed_on <= old_changed_on
            )
        is_late = any(map(self.days_late, self._project.lineage(table_ids)))
        return not (is_late and new.changed_on < min(old_changed_on, standing.run_date))

    def other_date_of(self, table: Table, *, allows_later: bool) -> date | None:
        """The date that its rows belong to, if they are known not to be this one's."""
        load, lineage = self.loads.get(table.id), self._project.lineage([table.id])
        # Rules on and below a table that failed are not scored.
        if not load or any(one.id in self.failures for one in lineage):
            return None
        if load.extract_date:
            return load.extract_date if load.extract_date != self._day else None
        if not load.loaded_for or load.loaded_for == self._day:
            return None
        is_later = load.loaded_for > self._day and not allows_later
        return load.loaded_for if is_later or self._is_behind(load, lineage) else None

    def _is_behind(self, build: Load, lineage: list[Table]) -> bool:
        sources = (self.loads.get(table.id) for table in lineage if table.kind == "source")
        return any(load and load.ended_at > build.ended_at for load in sources)


def _holds_data(table: Table) -> bool:
    """A view or a seed is the same for every date."""
    return bool(table.relation) and not table.is_view and table.kind != "seed"
