"""Nine months of outbound deliveries, in which monitors find what no rule foresaw."""

from datetime import date, timedelta

from dq_monitor.authoring.sample.extract import Extract
from dq_monitor.quality.forecast import is_workday

COUNTRY = "DE"
_WEEKS = 40
_BY_WEEKDAY = (130, 120, 120, 115, 90)
_POUNDS_IN_A_KILOGRAM = 2.20462

# Incidents, by story week. Each strikes on the week's third workday, and is put right a week later.
POUNDS, LATE_FEED = 8, 10


def half_load_week(first_sunday: date) -> int:
    """Not around the turn of the year, when few deliveries are no news."""
    sunday = first_sunday + timedelta(weeks=5)
    return 5 if (1, 10) < (sunday.month, sunday.day) < (12, 24) else 2


def generate(extract: Extract) -> None:
    table = extract.table("LIKP", "source_system", "VBELN")
    days = (extract.today - timedelta(days=age) for age in reversed(range(7 * _WEEKS)))
    workdays = [day for day in days if is_workday(day, COUNTRY)]
    struck = [day for day in workdays if day > extract.today - timedelta(weeks=1)][:3][-1]
    half_load = half_load_week(extract.sunday(0))
    for day in workdays:
        incident = extract.story_week if day == struck else None
        weights = _weights(extract, day)
        loaded_at = f"{day + timedelta(days=1):%Y%m%d}{'114000' if incident == LATE_FEED else '053000'}"
        for position, weight in enumerate(
            weights[: len(weights) * 2 // 5] if incident == half_load else weights
        ):
            table.add(
                "WP1",
                VBELN=f"8{day.toordinal() % 100_000:05}{position:04}",
                WADAT_IST=day,
                BTGEW=f"{weight * (_POUNDS_IN_A_KILOGRAM if incident == POUNDS else 1):.3f}",
                GEWEI="KG",
                LOADED_AT=loaded_at,
            )


def _weights(extract: Extract, day: date) -> list[float]:
    random = extract.random("LIKP", day)
    count = round(_BY_WEEKDAY[day.weekday()] * random.gauss(1, 0.03))
    return [random.lognormvariate(5, 0.4) for _ in range(count)]
