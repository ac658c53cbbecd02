"""Customers, their sales areas, the last weeks' sales orders, and nine months of deliveries."""

from datetime import date, timedelta

from dq_monitor.authoring.sample.companies import add_partners, regular_rows
from dq_monitor.authoring.sample.tables import EntryWeek, Row, SampleTable, SampleWeek
from dq_monitor.quality.forecast.calendars import is_workday

_ORDERS_A_WEEK = {"WP1": 50, "PF1": 35, "BW": 15}
# Customer numbers, the same in each system. Only the regular customers order, unless a defect says otherwise.
_BLOCKED, _REGULAR = range(100_000, 100_005), range(100_015, 100_250)

_DELIVERY_WEEKS, _DELIVERIES_BY_WEEKDAY = 40, (130, 120, 120, 115, 90)
_POUNDS_IN_A_KILOGRAM = 2.20462
# The story weeks in which a day's deliveries are weighed in pounds, and loaded late.
_POUNDS_WEEK, _LATE_FEED_WEEK = 8, 10


def half_load_week(first_sunday: date) -> int:
    """Returns the week with a half-loaded day. It avoids New Year, when few deliveries are no news."""
    sunday = first_sunday + timedelta(weeks=5)
    return 5 if (1, 10) < (sunday.month, sunday.day) < (12, 24) else 2


def generate(sample: SampleWeek) -> None:
    customers, sales_areas, orders = (sample.tables[name] for name in ("KNA1", "KNVV", "VBAK"))
    add_partners(customers, sales_areas, _ORDERS_A_WEEK, _BLOCKED, _REGULAR)
    for table in (customers, sales_areas):
        table.plant("regular", regular_rows(table, _REGULAR))
    for week in sample.entry_weeks():
        if week.age or not orders.fails("sales_orders_are_arriving"):
            orders.random = sample.random("VBAK", week.sunday)
            rows = [
                _order(orders, name, week, n) for name, count in _ORDERS_A_WEEK.items() for n in range(count)
            ]
            orders.plant("web_shop", rows[:30], week, lasting=1)
            dates = {"month_ago": week.sunday - timedelta(days=30)}
            orders.plant("others", rows[30:], week, lasting=3, dates=dates)
    _add_deliveries(sample, sample.tables["LIKP"])


def _order(table: SampleTable, system: str, week: EntryWeek, position: int) -> Row:
    random, (serial, day) = table.random, week.document(position)
    customer, due = random.choice(_REGULAR), day + timedelta(days=random.randint(2, 40))
    # As SAP stores it, with two decimals in every currency: 200.00 are 20,000 yen.
    value = f"{random.randint(200, 20_000)}.{random.randrange(100):02}"
    [currency] = random.choices(("EUR", "USD", "JPY"), weights=(90, 6, 4))
    return table.add(
        system, serial=serial, day=day, customer=customer, due=due, value=value, currency=currency
    )


def _add_deliveries(sample: SampleWeek, table: SampleTable) -> None:
    """Adds the deliveries, whose incidents only monitors find. Each hits the week's third workday."""
    days = (sample.today - timedelta(days=age) for age in reversed(range(7 * _DELIVERY_WEEKS)))
    workdays = [day for day in days if is_workday(day, "DE")]
    incident_day = [day for day in workdays if day > sample.today - timedelta(weeks=1)][:3][-1]
    for day in workdays:
        incident, random = sample.story_week if day == incident_day else None, sample.random("LIKP", day)
        count = round(_DELIVERIES_BY_WEEKDAY[day.weekday()] * random.gauss(1, 0.03))
        factor = _POUNDS_IN_A_KILOGRAM if incident == _POUNDS_WEEK else 1
        loaded_at = f"{day + timedelta(days=1):%Y%m%d}{'114000' if incident == _LATE_FEED_WEEK else '053000'}"
        of_the_day = table.new_row("WP1", day=day, loaded_at=loaded_at)
        for position in range(count * 2 // 5 if incident == half_load_week(sample.sunday(0)) else count):
            number, weight = f"8{day.toordinal() % 100_000:05}{position:04}", random.lognormvariate(5, 0.4)
            table.copy(of_the_day, VBELN=number, BTGEW=f"{weight * factor:.3f}")
