"""The chart of accounts, and the accounting documents of the last weeks."""

from datetime import timedelta
from itertools import product

from dq_monitor.authoring.sample.structure import COMPANY_CODES, COST_CENTRES
from dq_monitor.authoring.sample.tables import WORDS, EntryWeek, Row, SampleTable, SampleWeek

_DOCUMENTS_A_WEEK = {"WP1": 60, "PF1": 48, "BW": 24}
_DOCUMENT_TYPES = ("KR", "DR", "KR", "KZ")
# Documents post only to the first accounts of each range.
_POSTED_ACCOUNTS = 10


def generate(sample: SampleWeek) -> None:
    _add_accounts(sample.tables["SKA1"])
    headers, lines = sample.tables["BKPF"], sample.tables["BSEG"]
    outage = headers.spec.failing_weeks["bw_postings_are_arriving"]
    for week in sample.entry_weeks():
        headers.random, first = sample.random("BKPF", week.sunday), len(headers.rows)
        for system, count in _DOCUMENTS_A_WEEK.items():
            for position in range(count):
                _post(headers, lines, system, week, position)
        _plant_in_documents(headers, lines, week, headers.rows[first:])
        if sample.story_week in outage and week.story_week in outage:
            headers.withhold(stuck := [row for row in headers.rows[first:] if row["source_system"] == "BW"])
            lines.withhold(lines.related(headers, stuck))


def _add_accounts(table: SampleTable) -> None:
    for system, accounts in product(_DOCUMENTS_A_WEEK, WORDS["account_ranges"].values()):
        for position in range(accounts["count"]):
            table.add(system, number=accounts["first"] + position, **accounts)
    never_posted = [row for row in table.rows if int(str(row["SAKNR"])) % 1000 >= _POSTED_ACCOUNTS]
    table.plant("profit_and_loss", [row for row in never_posted if row["KTOKS"] == "PL"])
    table.plant("balance_sheet", [row for row in never_posted if row["KTOKS"] != "PL"])


def _post(headers: SampleTable, lines: SampleTable, system: str, week: EntryWeek, position: int) -> None:
    """Adds one document with its lines."""
    # BW has no organisation of its own.
    erp, random = "WP1" if system == "BW" else system, headers.random
    serial, day = week.document(position)
    kind = _DOCUMENT_TYPES[position % len(_DOCUMENT_TYPES)]
    key = {"company": random.choice(COMPANY_CODES[erp]), "serial": serial, "day": day}
    dated = day - timedelta(days=random.randrange(10))
    reference = f"INV-{random.randrange(10**6):06}" if kind == "KR" else ""
    headers.add(system, **key, kind=kind, dated=dated, reference=reference)
    net_cents = random.randint(5_000, 2_500_000)
    for item, (accounts, side, percent) in enumerate(WORDS["postings"][kind], start=1):
        # Rounding down loses the same fraction from the tax and the gross amount, so the lines balance.
        amount = net_cents * percent // 100 / 100
        account = WORDS["account_ranges"][accounts]["first"] + random.randrange(_POSTED_ACCOUNTS)
        cost_centre = random.choice(COST_CENTRES[erp]) if accounts == "expenses" else ""
        lines.add(system, **key, item=item, side=side, account=account, amount=amount, centre=cost_centre)


def _plant_in_documents(headers: SampleTable, lines: SampleTable, week: EntryWeek, rows: list[Row]) -> None:
    def of_type(kind: str, system: str | None = None) -> list[Row]:
        return [row for row in rows if row["BLART"] == kind and system in (None, row["source_system"])]

    dates = {"backdated": week.sunday - timedelta(days=45), "next_year": week.sunday + timedelta(days=365)}
    late = headers.plant("payments", of_type("KZ"), week, dates=dates)["late"]
    for row in late + lines.related(headers, late):
        row["GJAHR"] = str(dates["backdated"].year)

    sales = headers.plant("sales", of_type("DR"), week, lasting=2)
    lines.withhold(lines.related(headers, sales["without_lines"]))
    headers.withhold(sales["without_header"])
    headers.plant("bw_invoices", of_type("KR", "BW"), week, lasting=1)
    pf1 = headers.plant("pf1_invoices", of_type("KR", "PF1"), week, lasting=3)
    lines.withhold(lines.related(headers, pf1["untaxed"], BUZEI="002"))
    wp1 = headers.plant("wp1_invoices", of_type("KR", "WP1"), week, lasting=3)
    # Without a side or an amount, a line drops out of its document's sum.
    lines.failing["debits_equal_credits"] += lines.related(headers, wp1["sideless"] + wp1["unreadable"])
