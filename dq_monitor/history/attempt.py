"""Adds to the history."""

import getpass
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from dq_monitor.history.records import Attempt, FailingRow, Run, Waiver, columns_of
from dq_monitor.history.tables import History


class OpenAttempt:
    """A step at work. If it never ends, nothing that it added counts."""

    def __init__(self, history: History, run: Run, step: str, *, is_backfill: bool = False) -> None:
        self._history = history
        self._warehouse = history.warehouse
        self._run = run
        self._step = step
        self._is_backfill = is_backfill
        self._started_at = datetime.now(UTC)
        # With the time in front, an engine can pass over older rows.
        self.id = f"{self._started_at:%y%m%d%H%M%S-%f}{uuid4().hex[:6]}"
        id_sql, day_sql = (
            self._warehouse.dialect.literal(self.id),
            self._warehouse.dialect.literal(run.run_date),
        )
        self._identity = f"{id_sql}, {day_sql}"
        self._is_own = f"attempt_id = {id_sql} and run_date = {day_sql}"

    def add(self, records: Sequence[Any]) -> None:
        """Adds records of one class."""
        self._history.add(records, self.id, self._run.run_date)

    def own(self, kind: type) -> str:
        """A subquery for the records that it has added."""
        return f"(select * from {self._history.table(kind)} where {self._is_own})"

    def add_selected(self, kind: type, select: str) -> None:
        """`select` gives the record's fields, in their order."""
        self._warehouse.execute(
            f"insert into {self._history.table(kind)} ({', '.join(columns_of(kind))})\n"
            f"select {self._identity}, * from (\n{select}\n) as added"
        )

    def add_failing_rows(self, select: str) -> None:
        """`select` gives rule_key, row_id and row_values. The attempt's waivers must have been added."""
        self.add_selected(
            FailingRow,
            f"select rule_key, row_id, row_values, reason, expiry from (\n{select}\n) as failing "
            f"left join {self.own(Waiver)} as waivers using (rule_key, row_id)",
        )

    def waived_rows(self) -> dict[str, int]:
        """By rule key."""
        sql = f"select rule_key, count(waiver_reason) from {self.own(FailingRow)} as own group by rule_key"
        return dict(self._warehouse.rows(sql))

    def end(self, status: str, message: str | None = None) -> None:
        number, run = self._history.next_attempt_number(), self._run
        ended = (status, message, self._started_at, datetime.now(UTC), run.grain, self._is_backfill)
        self.add([Attempt(number, run.run_number, run.run_date, self._step, *ended)])


def user_name() -> str | None:
    """For the record of a person's decision."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container's user may have no name.
        return None
