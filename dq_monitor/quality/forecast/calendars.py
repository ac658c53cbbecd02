"""What the calendar says of a period: its weekday, holiday and place in the month. Answers are cached."""

from datetime import date, datetime, timedelta
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from dq_monitor.common.errors import ConfigError
from dq_monitor.quality.forecast.series import Grain

_DAY = timedelta(days=1)
# So many workdays at each end of a month may have a volume of their own.
_CLOSING_DAYS = 3
_LULL_NEAR_HOLIDAY = 0.15
# A place in the week, as the parts of the weekly profile that add up to it. The first is its group: the same
# hour of all workdays shares one part, and each of them adds a second part of its own.
Slot = tuple[int, ...]


class Occasion(NamedTuple):
    """A time at which much of the work may rest. Occasions of one kind say something of each other."""

    kind: Literal["holiday", "eve", "between the years", "week"]
    name: str


class Period(NamedTuple):
    # The hours since the calendar began.
    hours: int
    slot: Slot
    # The same hour on the weekend's last day. A week has none.
    day_off: Slot | None
    occasion: Occasion | None
    # The share of the usual work that may be missing, as people take days off.
    lull: float
    # It is equal for periods that play the same part in their months, such as the last workday. Most weeks
    # play none.
    place_in_month: tuple[int, ...]
    is_closing: bool
    is_weekend: bool = False


def check_country(country: str) -> None:
    _holidays(country, 2000)


def is_workday(day: date, country: str | None) -> bool:
    return day.weekday() not in _weekend(country) and not _holiday(day, country)


@lru_cache(maxsize=50_000)
def describe(start: datetime, grain: Grain, country: str | None) -> Period:
    day, hour, weekend = start.date(), start.hour if grain == "hour" else 0, _weekend(country)
    if grain == "week":
        days = [day + n * _DAY for n in range(7)]
        occasions = [_occasion(one, country) for one in days if one.weekday() not in weekend]
        names = [occasion.name for occasion in occasions if occasion]
        # The weeks of Christmas and of New Year keep their names, whichever dates they have.
        name = next((f"{one:%m-%d}" for one in days if (one.month, one.day) in ((12, 25), (1, 1))), None)
        week = Occasion("week", name or names[0]) if len(names) > 1 else None
        place = tuple(sorted({_closing(one, country) for one in days} & {-1, 1}))
        return Period(day.toordinal() * 24, (0,), None, week, len(names) / len(occasions), place, bool(place))
    closing, ends_month, own_part = _closing(day, country), (day + _DAY).day == 1, 24 * day.weekday() + hour
    # It is next to a holiday, or on the long weekend that one makes.
    reach = 2 if day.weekday() in weekend else 1
    is_near_holiday = any(_holiday(day + n * _DAY, country) for n in range(-reach, reach + 1))
    # Work is slow to start again in January.
    is_near_holiday |= (day.month, day.day) <= (1, 7)
    occasion = _occasion(day, country)
    return Period(
        hours=day.toordinal() * 24 + hour,
        slot=(24 * 7 + hour, own_part) if grain == "hour" and day.weekday() not in weekend else (own_part,),
        day_off=(24 * max(weekend) + hour,),
        occasion=occasion,
        lull=1.0 if occasion else _LULL_NEAR_HOLIDAY if is_near_holiday else 0.0,
        place_in_month=(hour, closing, ends_month) if closing or ends_month else (hour, day.day),
        is_closing=bool(closing) or ends_month,
        is_weekend=day.weekday() in weekend,
    )


def _occasion(day: date, country: str | None) -> Occasion | None:
    if holiday := _holiday(day, country):
        return Occasion("holiday", holiday)
    if (1, 2) < (day.month, day.day) < (12, 24):
        return None
    if not country and day.day in (25, 26, 1):
        return Occasion("holiday", f"{day:%m-%d}")
    return Occasion("eve" if day.day in (24, 31) else "between the years", f"{day:%m-%d}")


def _closing(day: date, country: str | None) -> int:
    """Returns 1, 2 or 3 on a month's first workdays, -3, -2 or -1 on its last, and otherwise 0."""
    workdays = _workdays(day.year, day.month, country)
    if day in workdays[:_CLOSING_DAYS]:
        return workdays.index(day) + 1
    return workdays.index(day) - len(workdays) if day in workdays[-_CLOSING_DAYS:] else 0


@cache
def _workdays(year: int, month: int, country: str | None) -> list[date]:
    days = (date(year, month, 1) + n * _DAY for n in range(31))
    return [day for day in days if day.month == month and is_workday(day, country)]


@cache
def _weekend(country: str | None) -> frozenset[int]:
    if not country:
        return frozenset({5, 6})
    import holidays

    return frozenset(holidays.country_holidays(country.upper().partition("-")[0]).weekend)


def _holiday(day: date, country: str | None) -> str | None:
    return _holidays(country, day.year).get(day) if country else None


@cache
def _holidays(country: str, year: int) -> dict[date, str]:
    import holidays

    code, _, subdivision = country.upper().partition("-")
    try:
        return dict(holidays.country_holidays(code, subdiv=subdivision or None, years=year))
    except NotImplementedError:
        advice = "Give an ISO code, such as DE or DE-BY."
        raise ConfigError(f"No public holidays are known for '{country}'. {advice}") from None
