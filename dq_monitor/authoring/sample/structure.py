"""Company codes, plants, profit centres and cost centres."""

from datetime import timedelta
from itertools import cycle

from dq_monitor.authoring.sample.companies import EU_COUNTRIES, company
from dq_monitor.authoring.sample.tables import OPEN_END, SampleTable, SampleWeek

_CONTROLLING_AREAS = {"WP1": 1000, "PF1": 2000}
_PROFIT_CENTRES = [f"{9000 + number:010}" for number in range(60)]
# For each ERP system, what the other domains can refer to in every week.
COMPANY_CODES = {name: [str(area + 10 * n) for n in range(9)] for name, area in _CONTROLLING_AREAS.items()}
COST_CENTRES = {
    name: [f"{area * 100 + 10 * n:010}" for n in range(180)] for name, area in _CONTROLLING_AREAS.items()
}
MANAGERS = [f"U{number}" for number in range(10_001, 10_041)]


def generate(sample: SampleWeek) -> None:
    companies, plants = sample.tables["T001"], sample.tables["T001W"]
    for system, area in _CONTROLLING_AREAS.items():
        for code, country in zip(range(area, area + 120, 10), cycle(EU_COUNTRIES)):
            companies.add(system, **company(country, code))
        for code in range(area + 1, area + 31):
            plants.add(system, **company(EU_COUNTRIES[code % len(EU_COUNTRIES)], code))
    dormant = [row for row in companies.rows if row["BUKRS"] not in COMPANY_CODES[str(row["source_system"])]]
    companies.plant("any", companies.rows)
    plants.plant("any", plants.rows)
    if companies.fails("all_company_codes_are_delivered"):
        companies.withhold(dormant)

    # Week 6 is the first within 30 days of `soon`.
    dates = {"last_new_year": sample.new_year(1), "long_ago": sample.new_year(20), "soon": sample.sunday(10)}
    for name, add_rows in (("CEPC", _add_profit_centres), ("CSKS", _add_cost_centres)):
        add_rows(sample, table := sample.tables[name])
        table.plant("current", (row for row in table.rows if row["DATBI"] == OPEN_END), dates=dates)


def _add_profit_centres(sample: SampleWeek, table: SampleTable) -> None:
    for system, area in _CONTROLLING_AREAS.items():
        for number in _PROFIT_CENTRES:
            created = sample.new_year(table.random.randint(4, 12))
            row = table.add(system, area=area, number=number, created=created, managers=MANAGERS)
        # An expired one, for cost centres to refer to wrongly.
        table.copy(row, PRCTR="0000008000", DATBI=sample.new_year(1) - timedelta(days=1))


def _add_cost_centres(sample: SampleWeek, table: SampleTable) -> None:
    for system, area in _CONTROLLING_AREAS.items():
        lists = {"companies": COMPANY_CODES[system], "managers": MANAGERS, "profit_centres": _PROFIT_CENTRES}
        for number in COST_CENTRES[system]:
            since = sample.new_year(table.random.randint(2, 4))
            created = since if table.random.random() < 0.8 else sample.new_year(9)
            row = table.add(system, area=area, number=number, since=since, created=created, **lists)
            if created < since:
                table.copy(row, DATAB=created, DATBI=since - timedelta(days=1))
