"""A lock that every machine sees: the description of an empty table, which changes only from a known ETag."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread

from google.api_core.exceptions import PreconditionFailed
from google.cloud import bigquery

from dq_monitor.common.errors import Busy, RunError
from dq_monitor.warehouse.base import LeaseHolder
from dq_monitor.warehouse.bigquery.jobs import Jobs, translated_errors

TERM = timedelta(minutes=10)


class Lease:
    def __init__(self, jobs: Jobs, find: Callable[[], bigquery.Table | None]) -> None:
        self._jobs, self._find = jobs, find

    def other_holder(self, me: LeaseHolder) -> str | None:
        with translated_errors():
            return _other_holder(self._find(), me)

    @contextmanager
    def held(self, me: LeaseHolder) -> Iterator[None]:
        self._write(me, TERM)
        has_ended = Event()

        def renew() -> None:
            while not has_ended.wait(TERM.total_seconds() / 5):
                with suppress(RunError):
                    self._write(me, TERM)

        renewer = Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            has_ended.set()
            renewer.join()
            # It lapses all the same.
            with suppress(RunError):
                self._write(me, None)

    def _write(self, me: LeaseHolder, term: timedelta | None) -> None:
        with translated_errors():
            table = self._find()
            if other := _other_holder(table, me):
                raise Busy(other)
            if not table:
                raise RunError("The table that holds the run's lock has been deleted.")
            table.description = term and json.dumps({**vars(me), "until": str(datetime.now(UTC) + term)})
            try:
                self._jobs.client.update_table(table, ["description"], **self._jobs.patience)
            except PreconditionFailed:
                raise Busy("on another machine") from None


def _other_holder(table: bigquery.Table | None, me: LeaseHolder) -> str | None:
    if not (table and table.description):
        return None
    lease = json.loads(table.description)
    until = datetime.fromisoformat(lease["until"])
    if lease["place"] == me.place or until < datetime.now(UTC):
        return None
    return f"{lease['description']}; if it has died, its lock lapses at {until:%H:%M} UTC"
