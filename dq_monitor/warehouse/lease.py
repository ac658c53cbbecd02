"""A lock that every machine sees: a note in the warehouse of who holds it, and until when."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import NamedTuple

from dq_monitor.common.errors import BusyError, RunError

TERM = timedelta(minutes=10)
# Replaces the note with what a function makes of it. It returns False if another machine has come between.
UpdateNote = Callable[[Callable[[str | None], str | None]], bool]


class LeaseHolder(NamedTuple):
    """A run that wants the warehouse to itself."""

    # Its host and lock file. Only one run at a time has those, so an older lease from there is a dead run's.
    place: str
    description: str


@contextmanager
def holding_lease(update: UpdateNote, me: LeaseHolder) -> Iterator[None]:
    """Takes the lease, and renews it in the background until the block ends."""
    write_lease(update, me, TERM)
    has_ended = Event()

    def renew() -> None:
        while not has_ended.wait(TERM.total_seconds() / 5):
            with suppress(RunError):
                write_lease(update, me, TERM)

    renewer = Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        has_ended.set()
        renewer.join()
        # A lease that cannot be freed lapses by itself.
        with suppress(RunError):
            write_lease(update, me, None)


def write_lease(update: UpdateNote, me: LeaseHolder, term: timedelta | None) -> None:
    """Takes the lease for a term, or frees it. Raises BusyError if another run has it."""

    def my_note(note: str | None) -> str | None:
        if other := other_holder(note, me):
            raise BusyError(other)
        return json.dumps({**me._asdict(), "until": str(datetime.now(UTC) + term)}) if term else None

    if not update(my_note):
        raise BusyError("on another machine")


def other_holder(note: str | None, me: LeaseHolder) -> str | None:
    if not note:
        return None
    lease = json.loads(note)
    until = datetime.fromisoformat(lease["until"])
    if lease["place"] == me.place or until < datetime.now(UTC):
        return None
    return f"{lease['description']}; if it has died, its lock lapses at {until:%H:%M} UTC"
