"""Company codes, plants, profit centres and cost centres."""

from dataclasses import dataclass
from datetime import timedelta

from dq_monitor.authoring.sample.companies import EU_COUNTRIES, address, digits
from dq_monitor.authoring.sample.defects import Backlog
from dq_monitor.authoring.sample.extract import OPEN_END, Extract

CONTROLLING_AREAS = {"WP1": "1000", "PF1": "2000"}
PROFIT_CENTRES = [f"{9000 + number:010}" for number in range(60)]
EXPIRED_PROFIT_CENTRE = f"{8000:010}"
UNKNOWN_COST_CENTRE = f"{999_999:010}"


@dataclass(frozen=True)
class Organisation:
    """For each ERP system, what the other domains can refer to in every week."""

    company_codes: dict[str, list[str]]
    cost_centres: dict[str, list[str]]


def generate(extract: Extract) -> Organisation:
    company_codes = _company_codes(extract)
    _plants(extract)
    _profit_centres(extract)
    return Organisation(company_codes, _cost_centres(extract, company_codes))


def _company_codes(extract: Extract) -> dict[str, list[str]]:
    table = extract.table("T001", "source_system", "BUKRS")
    trading: dict[str, list[str]] = {}
    dormant = []
    for system, area in CONTROLLING_AREAS.items():
        rows = []
        for position in range(12):
            code = int(area) + 10 * position
            country = EU_COUNTRIES[position % len(EU_COUNTRIES)]
            rows.append(
                table.add(
                    system,
                    BUKRS=str(code),
                    BUTXT=f"Example {code} {country.legal_form}",
                    ORT01=country.city,
                    LAND1=country.code,
                    WAERS=country.currency,
                    KTOPL="INT",
                    STCEG=digits(country.vat_number, code),
                )
            )
        trading[system] = [str(row["BUKRS"]) for row in rows[:9]]
        dormant += rows[9:]

    defects = Backlog(extract, table, table.rows)
    defects.repeat("company_code_is_recorded_once", {1: 1, 3: 0})
    defects.plant("company_vat_number_fits_country", {0: 2, 4: 1, 9: 0}, STCEG="PENDING")
    table.record("company_code_has_currency", [])

    # Incident: a changed selection variant leaves out the dormant companies.
    incomplete = extract.story_week == 7
    if incomplete:
        table.withhold(dormant)
    extract.record("all_company_codes_are_delivered", fails=incomplete)
    return trading


def _plants(extract: Extract) -> None:
    table = extract.table("T001W", "source_system", "WERKS")
    for system, area in CONTROLLING_AREAS.items():
        for code in range(int(area) + 1, int(area) + 31):
            country = EU_COUNTRIES[code % len(EU_COUNTRIES)]
            table.add(system, WERKS=str(code), NAME1=f"{country.city} {code}", **address(country, code))

    defects = Backlog(extract, table, table.rows)
    defects.plant("plant_has_street", {0: 6, 3: 4, 6: 0}, STRAS="")
    defects.plant("plant_postcode_fits_country", {0: 3, 5: 4, 8: 2}, PSTLZ="0")


def _profit_centres(extract: Extract) -> None:
    table = extract.table("CEPC", "source_system", "KOKRS", "PRCTR", "DATBI")
    random = extract.random("CEPC")
    for system, area in CONTROLLING_AREAS.items():
        for number in PROFIT_CENTRES:
            created = extract.new_year(random.randint(4, 12))
            row = table.add(
                system,
                KOKRS=area,
                PRCTR=number,
                DATBI=OPEN_END,
                DATAB=created,
                VERAK=f"U{random.randint(10_001, 10_040)}",
                SEGMENT=random.choice(("CONSUMER", "INDUSTRY", "SERVICES")),
                ERSDA=created,
            )
        table.copy(row, PRCTR=EXPIRED_PROFIT_CENTRE, DATBI=extract.new_year(1) - timedelta(days=1))

    defects = Backlog(extract, table, (row for row in table.rows if row["DATBI"] == OPEN_END))
    # Clean-up: controlling assigns the segments before an audit.
    defects.plant("profit_centre_has_segment", {0: 54, 2: 41, 3: 22, 4: 6, 5: 0}, SEGMENT="")
    defects.repeat("profit_centre_periods_do_not_overlap", {4: 2, 9: 0}, DATBI=extract.new_year(1))
    table.record("profit_centre_dates_are_readable", [])


def _cost_centres(extract: Extract, company_codes: dict[str, list[str]]) -> dict[str, list[str]]:
    table = extract.table("CSKS", "source_system", "KOKRS", "KOSTL", "DATBI")
    random = extract.random("CSKS")
    numbers = {
        system: [f"{int(area) * 100 + 10 * position:010}" for position in range(180)]
        for system, area in CONTROLLING_AREAS.items()
    }
    current = []
    for system, area in CONTROLLING_AREAS.items():
        for number in numbers[system]:
            since = extract.new_year(random.randint(2, 4))
            created = since if random.random() < 0.8 else extract.new_year(9)
            row = table.add(
                system,
                KOKRS=area,
                KOSTL=number,
                DATBI=OPEN_END,
                DATAB=since,
                BUKRS=random.choice(company_codes[system]),
                KOSAR=random.choice("EFGHLMVW"),
                VERAK=f"U{random.randint(10_001, 10_040)}",
                PRCTR=random.choice(PROFIT_CENTRES),
                BKZKP="",
                ERSDA=created,
            )
            current.append(row)
            if created < since:
                table.copy(row, DATAB=created, DATBI=since - timedelta(days=1))

    defects = Backlog(extract, table, current)
    # The same clean-up names the people responsible.
    defects.plant("cost_centre_has_person_responsible", {0: 112, 2: 90, 3: 51, 4: 20, 5: 9, 9: 12}, VERAK="")
    defects.plant("cost_centre_company_code_exists", {0: 3, 6: 0}, BUKRS="0001")
    defects.plant("cost_centre_category_is_known", {0: 5, 2: 7, 10: 0}, KOSAR="9")
    defects.plant(
        "cost_centre_has_a_valid_profit_centre", {0: 14, 4: 8, 8: 11, 11: 7}, PRCTR=EXPIRED_PROFIT_CENTRE
    )
    # Week 6 is the first within 30 days of this end.
    defects.plant("open_cost_centre_is_extended_in_time", {6: 24, 8: 9, 10: 0}, DATBI=extract.sunday(10))
    defects.repeat("cost_centre_periods_do_not_overlap", {0: 4, 3: 5, 7: 2}, DATBI=extract.new_year(1))
    table.record(
        "cost_centre_period_ends_after_it_starts",
        [table.copy(row, DATBI=extract.new_year(20)) for row in defects.take({2: 2, 6: 0})],
    )
    table.record("cost_centre_dates_are_readable", [])
    return numbers
