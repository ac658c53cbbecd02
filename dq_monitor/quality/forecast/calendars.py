"""What the calendar says about a period. Every series shares the answers."""

from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from dq_monitor.common.errors import ConfigError
from dq_monitor.quality.forecast.terms import Grain

_DAY = timedelta(days=1)
# So many workdays at each end of a month may have a volume of their own.
_CLOSING_DAYS = 3
_LULL_NEAR_HOLIDAY = 0.15


class Slot(NamedTuple):
    """A place in the week."""

    # Slots of a group learn from each other, as the same hour of all workdays does.
    group: int
    # The parts of the profile that add up to it: its group's, and its own if it shares that.
    parts: tuple[int, ...]


class Period(NamedTuple):
    # Since the calendar began.
    hours: int
    slot: Slot
    # The same hour on the weekend's last day. A week has none.
    day_off: Slot | None
    holiday: str | None
    # The share of the usual work that may be missing, as people take days off.
    lull: float
    # Periods that play the same part in their months have the same place.
    place_in_month: tuple[int, ...]
    is_closing: bool
    is_workday: bool = True

    @property
    def is_off(self) -> bool:
        return bool(self.holiday) or self.lull == 1


def check_country(country: str) -> None:
    _holidays(country, 2000)


def is_workday(day: date, country: str | None) -> bool:
    return day.weekday() not in _weekend(country) and not _holiday(day, country)


@cache
def _weekend(country: str | None) -> frozenset[int]:
    if not country:
        return frozenset({5, 6})
    import holidays

    return frozenset(holidays.country_holidays(country.upper().partition("-")[0]).weekend)


@lru_cache(maxsize=50_000)
def describe(start: datetime, grain: Grain, country: str | None) -> Period:
    day, hour = start.date(), start.hour if grain == "hour" else 0
    if grain == "week":
        return _describe_week(day, country)
    closing, ends_month = _closing(day, country), (day + _DAY).day == 1
    is_shared = grain == "hour" and day.weekday() not in _weekend(country)
    return Period(
        hours=day.toordinal() * 24 + hour,
        slot=_slot(day.weekday(), hour, is_shared),
        day_off=_slot(max(_weekend(country)), hour, False),
        holiday=_holiday(day, country),
        lull=1.0 if _is_year_end(day) else _LULL_NEAR_HOLIDAY if _is_near_holiday(day, country) else 0.0,
        place_in_month=(hour, closing, ends_month) if closing or ends_month else (hour, day.day),
        is_closing=bool(closing) or ends_month,
        is_workday=is_workday(day, country),
    )


def _describe_week(start: date, country: str | None) -> Period:
    days = [start + n * _DAY for n in range(7)]
    weekdays = [day for day in days if day.weekday() not in _weekend(country)]
    lull = sum(bool(_holiday(day, country)) or _is_year_end(day) for day in weekdays) / len(weekdays)
    place = tuple(sorted({_closing(day, country) for day in days} & {-1, 1}))
    return Period(start.toordinal() * 24, _slot(0, 0, False), None, None, lull, place, bool(place))


def _slot(weekday: int, hour: int, is_shared: bool) -> Slot:
    own, shared = 24 * weekday + hour, 24 * 7 + hour
    return Slot(shared, (shared, own)) if is_shared else Slot(own, (own,))


def _is_near_holiday(day: date, country: str | None) -> bool:
    """Next to one, or on the long weekend that it makes."""
    reach = 2 if day.weekday() in _weekend(country) else 1
    return any(_holiday(day + n * _DAY, country) for n in range(-reach, reach + 1))


def _is_year_end(day: date) -> bool:
    return not (1, 2) < (day.month, day.day) < (12, 24)


def _closing(day: date, country: str | None) -> int:
    """-1 on a month's last workday, 1 on its first, and 0 away from both."""
    workdays = _workdays(day.year, day.month, country)
    if day in workdays[:_CLOSING_DAYS]:
        return workdays.index(day) + 1
    return workdays.index(day) - len(workdays) if day in workdays[-_CLOSING_DAYS:] else 0


@cache
def _workdays(year: int, month: int, country: str | None) -> list[date]:
    days = (date(year, month, 1) + n * _DAY for n in range(31))
    return [day for day in days if day.month == month and is_workday(day, country)]


def _holiday(day: date, country: str | None) -> str | None:
    return _holidays(country, day.year).get(day) if country else None


@cache
def _holidays(country: str, year: int) -> dict[date, str]:
    import holidays

    code, _, subdivision = country.upper().partition("-")
    try:
        return dict(holidays.country_holidays(code, subdiv=subdivision or None, years=year))
    except NotImplementedError:
        raise ConfigError(
            f"No public holidays are known for '{country}'. Give an ISO code, such as DE or DE-BY."
        ) from None
