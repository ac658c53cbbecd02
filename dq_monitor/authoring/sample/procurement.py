"""Vendors, their bank accounts, materials, and the purchase orders of the last weeks."""

from dq_monitor.authoring.sample.companies import (
    COUNTRIES,
    EU_COUNTRIES,
    UNITED_STATES,
    bank_details,
    business_partner,
    digits,
    plant_untidy_partners,
    trade_names,
)
from dq_monitor.authoring.sample.defects import Backlog, Batch, entry_weeks
from dq_monitor.authoring.sample.extract import Extract, Row, Table
from dq_monitor.authoring.sample.structure import Organisation

ORDERS_A_WEEK = {"WP1": 45, "PF1": 30}
DELIVERY_WEEKS = 3

# Vendor numbers, the same in each system. Only regular vendors get orders, unless a defect says otherwise.
BLOCKED = range(300_000, 300_006)
DELETED = range(300_006, 300_016)
REGULAR = range(300_016, 300_260)
NEW_A_WEEK = 2
UNKNOWN_VENDOR = f"{399_999:010}"


def generate(extract: Extract, organisation: Organisation) -> None:
    vendors = extract.table("LFA1", "source_system", "LIFNR")
    accounts = extract.table("LFBK", "source_system", "LIFNR", "BVTYP")
    for system in ORDERS_A_WEEK:
        random = extract.random("LFA1", system)
        names = trade_names(random)
        for number in range(BLOCKED.start, REGULAR.stop + NEW_A_WEEK * extract.story_week):
            country = random.choice(list(COUNTRIES.values()))
            vendors.add(
                system,
                LIFNR=f"{number:010}",
                **business_partner(names.pop(), country, number),
                SPERR="X" if number in BLOCKED else "",
                SPERM="X" if number in BLOCKED else "",
                LOEVM="X" if number in DELETED else "",
            )
            accounts.add(system, LIFNR=f"{number:010}", BVTYP="0001", **bank_details(country, number))
    _plant_in_accounts(extract, accounts)
    _plant_in_vendors(extract, vendors, accounts)
    _materials(extract)
    _orders(extract, organisation)


def _regular_in_the_eu(table: Table, country_field: str) -> list[Row]:
    return [
        row
        for row in table.rows
        if int(str(row["LIFNR"])) in REGULAR and row[country_field] != UNITED_STATES.code
    ]


def _plant_in_accounts(extract: Extract, table: Table) -> None:
    defects = Backlog(extract, table, _regular_in_the_eu(table, "BANKS"))
    # Incident: a mass upload of bank details leaves 00 in place of the check digits.
    for row in defects.plant("iban_has_correct_check_digits", {9: 205, 10: 168, 11: 104}):
        iban = str(row["IBAN"])
        row["IBAN"] = f"{iban[:2]}00{iban[4:]}"
    # The check digits catch any one wrong digit.
    for row in defects.plant("iban_has_correct_check_digits", {0: 7, 2: 9, 6: 3}):
        iban = str(row["IBAN"])
        row["IBAN"] = f"{iban[:-1]}{(int(iban[-1]) + 1) % 10}"
    defects.plant("european_bank_account_has_iban", {0: 26, 3: 17, 5: 6, 8: 0}, IBAN="")
    defects.plant("iban_fits_bank_country", {0: 2, 4: 3, 7: 0}, BANKS="BE")
    defects.repeat("iban_is_recorded_once", {0: 3, 6: 1, 9: 4}, BVTYP="0002")

    leftovers = []
    for row in defects.take({0: 4, 5: 0}):
        archived = int(str(row["LIFNR"])) + 100_000
        leftovers.append(table.copy(row, LIFNR=f"{archived:010}", **bank_details(EU_COUNTRIES[0], archived)))
    table.record("bank_account_vendor_exists", leftovers)


def _plant_in_vendors(extract: Extract, table: Table, accounts: Table) -> None:
    defects = Backlog(extract, table, _regular_in_the_eu(table, "LAND1"))
    defects.plant("vendor_has_country", {0: 14, 2: 16, 5: 6, 10: 3}, LAND1="")
    for row in defects.plant("vendor_postcode_fits_country", {0: 13, 4: 8, 8: 0}):
        row["PSTLZ"] = str(row["PSTLZ"])[1:]
    for row in defects.plant("vendor_vat_number_fits_country", {0: 22, 3: 25, 6: 13, 10: 9}):
        row["STCEG"] = str(row["STCEG"])[2:]
    defects.repeat("vendor_number_is_recorded_once", {3: 4, 4: 0}, "vendor_is_not_created_twice")

    # A vendor created a second time gets a new number, and nobody enters its bank details again.
    twins = defects.repeat("vendor_is_not_created_twice", {0: 5, 2: 6, 7: 2})
    for twin in twins:
        twin["LIFNR"] = f"{int(str(twin['LIFNR'])) + 200_000:010}"
    table.record("vendor_has_bank_account", twins)

    unpaid = defects.plant("vendor_has_bank_account", {0: 18, 4: 11, 8: 5})
    keys = {(row["source_system"], row["LIFNR"]) for row in unpaid}
    accounts.withhold(row for row in accounts.rows if (row["source_system"], row["LIFNR"]) in keys)
    plant_untidy_partners(defects, table, "vendor")


def _materials(extract: Extract) -> None:
    table = extract.table("MARA", "source_system", "MATNR")
    random = extract.random("MARA")
    for system in ORDERS_A_WEEK:
        for number in range(700_000, 700_400):
            net_weight = random.uniform(0.1, 80)
            table.add(
                system,
                MATNR=f"{number:018}",
                MTART=random.choice(("ROH", "HALB", "FERT", "HAWA")),
                MATKL=f"{random.randint(1, 24):03}",
                MEINS=random.choice(("ST", "ST", "KG", "L", "M")),
                BRGEW=f"{net_weight * 1.1:.3f}",
                NTGEW=f"{net_weight:.3f}",
                GEWEI="KG",
                EAN11=digits("20###########", number) if random.random() < 0.6 else "",
                LVORM="X" if random.random() < 0.03 else "",
            )

    defects = Backlog(extract, table, (row for row in table.rows if not row["LVORM"]))
    # Clean-up: purchasing classifies its materials for a spend analysis.
    defects.plant("material_has_material_group", {0: 310, 2: 264, 3: 181, 4: 97, 5: 30, 9: 34}, MATKL="")
    defects.plant("material_base_unit_is_approved", {0: 12, 5: 4, 7: 0}, MEINS="PCS")
    defects.plant("gross_weight_is_at_least_net_weight", {0: 21, 3: 26, 8: 13}, BRGEW="0.000")
    defects.plant("material_barcode_has_a_gtin_length", {1: 16, 6: 0}, EAN11="2.00E+12")
    defects.plant("material_weights_are_readable", {1: 5, 3: 0}, NTGEW="1,5")


def _orders(extract: Extract, organisation: Organisation) -> None:
    table = extract.table("EKKO", "source_system", "EBELN")
    for week in entry_weeks(extract):
        random = extract.random("EKKO", week.sunday)
        orders = [
            table.add(
                system,
                EBELN=week.document_number("45", position),
                BUKRS=random.choice(organisation.company_codes[system]),
                BSART="NB",
                LIFNR=f"{random.choice(REGULAR):010}",
                BEDAT=week.workday(position),
                WAERS="EUR",
                FRGRL="",
                ELIKZ="X" if week.age >= DELIVERY_WEEKS else "",
                LOEKZ="",
            )
            for system, count in ORDERS_A_WEEK.items()
            for position in range(count)
        ]

        defects = Batch(extract, table, orders, week, lasting=4)
        defects.plant("purchase_order_vendor_exists", {2: 2, 3: 0}, LIFNR=UNKNOWN_VENDOR)
        defects.plant(
            "no_open_order_for_a_blocked_vendor", {0: 2, 4: 0, 10: 3}, LIFNR=f"{BLOCKED[0]:010}", ELIKZ=""
        )
        unreleased = defects.take({0: 3, 3: 14, 5: 2})
        for order in unreleased:
            order.update(FRGRL="X", ELIKZ="")
        # Orders of the last two weeks are still within their 14 days.
        table.record("purchase_order_is_released_within_14_days", unreleased if week.age >= 2 else [])
    table.record("purchase_order_dates_are_readable", [])
    extract.record("purchase_orders_are_arriving", fails=False)
