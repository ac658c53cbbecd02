"""Vendors, their bank accounts, materials in SAP and in the warehouse, and the last weeks' orders."""

from itertools import product

from dq_monitor.authoring.sample import companies
from dq_monitor.authoring.sample.structure import COMPANY_CODES
from dq_monitor.authoring.sample.tables import SampleTable, SampleWeek

_ORDERS_A_WEEK = {"WP1": 45, "PF1": 30}
_WEEKS_TO_DELIVER = 3
# Vendor numbers, the same in each system. Only regular vendors get orders, unless a defect says otherwise.
_BLOCKED, _REGULAR = range(300_000, 300_006), range(300_016, 300_260)


def generate(sample: SampleWeek) -> None:
    vendors, accounts = sample.tables["LFA1"], sample.tables["LFBK"]
    companies.add_partners(vendors, accounts, _ORDERS_A_WEEK, _BLOCKED, _REGULAR)
    for row in accounts.plant("regular", companies.regular_rows(accounts, _REGULAR))["orphans"]:
        archived_vendor = companies.company("DE", int(str(row["LIFNR"])) + 100_000)
        accounts.fill(row, accounts.spec.columns, archived_vendor)

    planted = vendors.plant("regular", companies.regular_rows(vendors, _REGULAR))
    accounts.withhold(accounts.related(vendors, planted["without_account"]))
    # Nobody enters the bank details again for a vendor that is created a second time.
    for name in ("twins", "respelled", "without_account"):
        vendors.failing["vendor_has_bank_account"] += planted[name]
    _add_materials(sample.tables["MARA"])
    _add_warehouse_items(sample.tables["WMS_ITEM"], sample.tables["MARA"])
    _add_orders(sample, sample.tables["EKKO"])


def _add_materials(table: SampleTable) -> None:
    random, groups = table.random, [f"{group:03}" for group in range(1, 25)]
    for system, number in product(_ORDERS_A_WEEK, range(700_000, 700_400)):
        net = random.uniform(0.1, 80)
        row = table.add(system, number=number, groups=groups, net=net, gross=net * 1.1)
        row["EAN11"] = companies.digits("20###########", number) if random.random() < 0.6 else ""
        row["LVORM"] = "X" if random.random() < 0.03 else ""
    table.plant("in_use", (row for row in table.rows if not row["LVORM"]))


def _add_warehouse_items(table: SampleTable, materials: SampleTable) -> None:
    """The warehouse system gets WP1's materials as they are, defects included, and rounds their weights."""
    for row in materials.rows:
        if row["source_system"] == "WP1" and not row["LVORM"]:
            table.add("WMS", gross=float(str(row["BRGEW"])), **row)
    table.plant("any", table.rows)


def _add_orders(sample: SampleWeek, table: SampleTable) -> None:
    vendors = [f"{number:010}" for number in _REGULAR]
    for week in sample.entry_weeks():
        table.random, first = sample.random("EKKO", week.sunday), len(table.rows)
        delivered = "X" if week.age >= _WEEKS_TO_DELIVER else ""
        for system, count in _ORDERS_A_WEEK.items():
            lists = {"companies": COMPANY_CODES[system], "vendors": vendors}
            for serial, day in map(week.document, range(count)):
                table.add(system, serial=serial, day=day, delivered=delivered, **lists)
        unreleased = table.plant("any", table.rows[first:], week, lasting=4)["unreleased"]
        # Orders of the last two weeks are still within their 14 days.
        table.failing["purchase_order_is_released_within_14_days"] += unreleased if week.age >= 2 else []
