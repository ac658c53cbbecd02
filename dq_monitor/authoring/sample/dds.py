"""Two lists that were kept by hand, for standardization to clean: states and producers."""

from datetime import date, timedelta
from itertools import cycle

from dq_monitor.authoring.sample.companies import digits, trade_names
from dq_monitor.authoring.sample.defects import Backlog, Course
from dq_monitor.authoring.sample.extract import Extract, Table

SYSTEM = "DDS"
_STATES = {
    "US": "AL Alabama, AZ Arizona, CA California, CO Colorado, FL Florida, GA Georgia, IL Illinois, "
    "IN Indiana, MI Michigan, NV Nevada, NY New York, OH Ohio, OR Oregon, PA Pennsylvania, TX Texas, UT Utah",
    "CA": "AB Alberta, BC British Columbia, MB Manitoba, NS Nova Scotia, ON Ontario, QC Québec",
    "DE": "BW Baden-Württemberg, BY Bayern, BE Berlin, HH Hamburg, HE Hessen, SN Sachsen, TH Thüringen",
}
_SPELLINGS = {
    "US": ("U.S.A.", "United States", "Untied States", "Estados Unidos"),
    "CA": ("Canada", "KANADA", "CAN"),
    "DE": ("Germany", "Deutschland", "Germnay", "Allemagne"),
}
# What a spreadsheet makes of an empty date.
_NO_DATE = date(1899, 12, 30)


def generate(extract: Extract) -> None:
    _states(extract)
    _producers(extract)


def _states(extract: Extract) -> None:
    table = extract.table("DDS_STATE", "STATE_ID")
    listed = [(country, state) for country, states in _STATES.items() for state in states.split(", ")]
    for number, (country, state) in enumerate(listed, start=1):
        table.add(
            SYSTEM,
            STATE_ID=f"{number:03}",
            STATE_CODE=state[:2],
            STATE_NAME=state[3:] + " " * (number % 3),
            COUNTRY=country,
            USER_CODE=("", "u01", " U02")[number % 3],
            UPDATED_ON=extract.new_year(1) + timedelta(days=number),
        )
    defects = Backlog(extract, table, table.rows)
    lower_case = defects.plant("state_code_is_two_capitals", {0: 3, 6: 2})
    for row in lower_case:
        row["STATE_CODE"] = f" {str(row['STATE_CODE']).lower()}"
    table.mend("silver", lower_case)
    _spell_out_countries(defects, table, "state_country_is_an_iso_code", {0: 4, 8: 3})
    table.mend("gold", defects.plant("state_update_is_after_1950", {0: 2}, UPDATED_ON=_NO_DATE))
    table.carry("state_code_is_two_capitals", "state_country_is_an_iso_code", "state_update_is_after_1950")


def _producers(extract: Extract) -> None:
    table = extract.table("DDS_PRODUCER", "PRODUCER_ID")
    names = trade_names(extract.random("DDS_PRODUCER"))[:200]
    for number, (name, country) in enumerate(zip(names, cycle(_STATES)), start=1):
        table.add(
            SYSTEM,
            PRODUCER_ID=f"{number:05}",
            PRODUCER_NAME=name,
            EMAIL=f"{name.replace(' ', '.')}@example.com",
            # No social security number starts with 000, and no card with 0.
            SSN=digits("000-##-####", number),
            CARD_NUMBER=digits("0000 #### #### ####", number),
            COUNTRY=country,
            COMMISSION_AMOUNT=digits("1###.####", number),
            LICENSED_ON=extract.new_year(9) + timedelta(days=11 * number),
        )
    defects = Backlog(extract, table, table.rows)
    _spell_out_countries(defects, table, "producer_country_is_an_iso_code", {0: 24, 4: 30})
    # Too doubtful to match.
    defects.plant("producer_country_is_an_iso_code", {0: 2}, COUNTRY="Korea")
    table.mend("gold", defects.plant("producer_licence_is_after_1950", {0: 7, 7: 4}, LICENSED_ON=_NO_DATE))
    table.mend("gold", notes := defects.plant("producer_email_is_an_address", {0: 6}, EMAIL="ask sales"))
    defects.plant("producer_has_email", {0: 3}, EMAIL="")
    table.carry(
        "producer_country_is_an_iso_code",
        "producer_licence_is_after_1950",
        "producer_email_is_an_address",
        "producer_has_email",
    )
    # An invalid value that becomes NULL is then a missing one.
    table.record("producer_has_email_in_gold", notes)


def _spell_out_countries(defects: Backlog, table: Table, rule: str, course: Course) -> None:
    rows = defects.plant(rule, course)
    for row in rows:
        spellings = _SPELLINGS[str(row["COUNTRY"])]
        row["COUNTRY"] = spellings[int(str(row[table.key[0]])) % len(spellings)]
    table.mend("gold", rows)
