"""When the week's scorecard is due."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WRITTEN = re.compile(r"([a-z]{3,}) +([01]?\d|2[0-3]):([0-5]\d)")


@dataclass(frozen=True)
class Deadline:
    weekday: int
    clock: time

    def last_before(self, now: datetime) -> datetime:
        """In the zone of `now`, which it may equal."""
        day = now.date() - timedelta((now.weekday() - self.weekday) % 7)
        due = datetime.combine(day, self.clock, now.tzinfo)
        return due if due <= now else due - timedelta(weeks=1)


def read_deadline(written: object) -> Deadline:
    found = _WRITTEN.fullmatch(str(written).strip().lower())
    days = [number for number, name in enumerate(_DAYS) if found and name.startswith(found[1])]
    if not (found and days):
        raise ValueError("write a day and a time, as in Monday 07:30.")
    return Deadline(days[0], time(int(found[2]), int(found[3])))
