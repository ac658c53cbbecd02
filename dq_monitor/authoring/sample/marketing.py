"""Customers, their sales areas, and the sales orders of the last weeks."""

from datetime import timedelta

from dq_monitor.authoring.sample.companies import (
    COUNTRIES,
    UNITED_STATES,
    business_partner,
    plant_untidy_partners,
    trade_names,
)
from dq_monitor.authoring.sample.defects import Backlog, Batch, EntryWeek, entry_weeks
from dq_monitor.authoring.sample.extract import Extract, Row, Table

ORDERS_A_WEEK = {"WP1": 50, "PF1": 35, "BW": 15}

# Customer numbers, the same in each system. Only the regular customers order, unless a defect says otherwise.
BLOCKED = range(100_000, 100_005)
DELETED = range(100_005, 100_015)
REGULAR = range(100_015, 100_250)
NEW_A_WEEK = 2
UNKNOWN_CUSTOMER = f"{199_999:010}"
SALES_AREA = {"VKORG": "1000", "VTWEG": "10", "SPART": "00"}

# Incident: the job that extracts the orders fails in this week.
ORDER_OUTAGE = 2


def generate(extract: Extract) -> None:
    customers = extract.table("KNA1", "source_system", "KUNNR")
    sales_areas = extract.table("KNVV", "source_system", "KUNNR", *SALES_AREA)
    for system in ORDERS_A_WEEK:
        random = extract.random("KNA1", system)
        names = trade_names(random)
        for number in range(BLOCKED.start, REGULAR.stop + NEW_A_WEEK * extract.story_week):
            country = random.choice(list(COUNTRIES.values()))
            customers.add(
                system,
                KUNNR=f"{number:010}",
                **business_partner(names.pop(), country, number),
                AUFSD="01" if number in BLOCKED else "",
                LOEVM="X" if number in DELETED else "",
            )
            sales_areas.add(
                system,
                KUNNR=f"{number:010}",
                **SALES_AREA,
                ZTERM=random.choice(("NT14", "NT30", "NT60")),
                INCO1=random.choice(("EXW", "FCA", "CPT", "DAP", "DDP")),
                WAERS=country.currency,
            )
    _plant_in_customers(extract, customers)
    _plant_in_sales_areas(extract, sales_areas)
    _orders(extract)


def _regular(table: Table) -> list[Row]:
    return [row for row in table.rows if int(str(row["KUNNR"])) in REGULAR]


def _renumbered(row: Row) -> str:
    """A customer number outside the usual range."""
    return f"{int(str(row['KUNNR'])) + 400_000:010}"


def _plant_in_customers(extract: Extract, table: Table) -> None:
    defects = Backlog(extract, table, (row for row in _regular(table) if row["LAND1"] != UNITED_STATES.code))
    # Clean-up: sales collects the missing VAT numbers.
    defects.plant(
        "eu_customer_has_vat_number", {0: 262, 1: 268, 4: 221, 5: 150, 6: 84, 7: 40, 9: 22}, STCEG=""
    )
    defects.plant("customer_has_postcode", {0: 29, 3: 33, 7: 14}, PSTLZ="")
    defects.plant("customer_has_country", {0: 6, 5: 2, 8: 0}, LAND1="")
    for row in defects.plant("customer_postcode_fits_country", {0: 17, 2: 21, 6: 12, 10: 15}):
        row["PSTLZ"] = f"{row['LAND1']}-{row['PSTLZ']}"
    # Some of the collected numbers are typed without their country prefix.
    for row in defects.plant("customer_vat_number_fits_country", {0: 9, 4: 16, 5: 27, 6: 34, 9: 18, 11: 11}):
        row["STCEG"] = str(row["STCEG"])[2:]
    for row in defects.plant("customer_name_is_not_a_placeholder", {0: 8, 6: 3, 9: 0}):
        row["NAME1"] = f"DO NOT USE {row['NAME1']}"
    for copy in defects.repeat("customer_is_not_created_twice", {0: 7, 3: 9, 8: 4}):
        copy["KUNNR"] = _renumbered(copy)
    defects.repeat("customer_number_is_recorded_once", {7: 6, 8: 0}, "customer_is_not_created_twice")
    plant_untidy_partners(defects, table, "customer")


def _plant_in_sales_areas(extract: Extract, table: Table) -> None:
    defects = Backlog(extract, table, _regular(table))
    # The same clean-up replaces withdrawn Incoterms.
    defects.plant("customer_incoterms_are_current", {0: 190, 4: 162, 5: 118, 6: 61, 7: 25}, INCO1="DDU")
    defects.plant("customer_has_payment_terms", {0: 12, 2: 15, 6: 5, 10: 0}, ZTERM="")
    defects.plant("customer_currency_is_not_withdrawn", {0: 5, 5: 0}, WAERS="DEM")
    leftovers = [table.copy(row, KUNNR=f"9{str(row['KUNNR'])[1:]}") for row in defects.take({0: 4, 8: 0})]
    table.record("sales_area_customer_exists", leftovers)


def _orders(extract: Extract) -> None:
    table = extract.table("VBAK", "source_system", "VBELN")
    job_failed = extract.story_week == ORDER_OUTAGE
    inflated = []
    for week in entry_weeks(extract):
        if job_failed and week.age == 0:
            continue
        orders = _weeks_orders(extract, table, week)
        # Incident: the web shop sends values in cents, enough of them to lift the average past its limit.
        web_shop = Batch(extract, table, orders[:30], week, lasting=1)
        for order in web_shop.plant("sales_order_value_is_plausible", {8: 24, 9: 0}, WAERK="EUR"):
            order["NETWR"] = f"{1_500_000 + int(str(order['NETWR']).replace('.', ''))}.00"
            inflated.append(order)
        _plant_in_orders(Batch(extract, table, orders[30:], week, lasting=3), week)
    extract.record("sales_orders_are_arriving", fails=job_failed)
    extract.record("average_sales_order_value_is_in_its_usual_range", fails=bool(inflated))


def _weeks_orders(extract: Extract, table: Table, week: EntryWeek) -> list[Row]:
    random = extract.random("VBAK", week.sunday)
    return [
        table.add(
            system,
            VBELN=week.document_number("10", position),
            ERDAT=week.workday(position),
            AUART="TA",
            **SALES_AREA,
            KUNNR=f"{random.choice(REGULAR):010}",
            VDATU=week.workday(position) + timedelta(days=random.randint(2, 40)),
            # As SAP stores it, with two decimals in every currency: 200.00 are 20,000 yen.
            NETWR=f"{random.randint(200, 20_000)}.{random.randrange(100):02}",
            WAERK=random.choices(("EUR", "USD", "JPY"), weights=(90, 6, 4))[0],
        )
        for system, count in ORDERS_A_WEEK.items()
        for position in range(count)
    ]


def _plant_in_orders(defects: Batch, week: EntryWeek) -> None:
    set_up = "sales_order_customer_is_set_up_for_the_sales_area"
    defects.plant(set_up, {0: 2, 5: 4, 7: 0}, VTWEG="20")
    defects.plant("sales_order_customer_exists", {3: 3, 4: 0}, set_up, KUNNR=UNKNOWN_CUSTOMER)
    # These are fixed before they are 30 days old, when the rule would let them go.
    defects.plant("no_new_sales_order_for_a_blocked_customer", {0: 1, 4: 0, 10: 2}, KUNNR=f"{BLOCKED[0]:010}")
    defects.plant(
        "delivery_is_not_requested_before_the_order", {0: 5, 6: 2}, VDATU=week.sunday - timedelta(days=30)
    )
    defects.plant("sales_order_value_is_plausible", {0: 1, 2: 0}, NETWR="250.00-", WAERK="EUR")
    defects.plant("sales_order_dates_and_values_are_readable", {5: 2, 6: 0}, NETWR="1.250,00")
