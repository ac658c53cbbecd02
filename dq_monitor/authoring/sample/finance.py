"""The chart of accounts, and the accounting documents of the last weeks."""

from dataclasses import dataclass
from datetime import timedelta
from random import Random

from dq_monitor.authoring.sample.defects import WINDOW_WEEKS, Backlog, Batch, EntryWeek, entry_weeks
from dq_monitor.authoring.sample.extract import Extract, Row, Table
from dq_monitor.authoring.sample.structure import UNKNOWN_COST_CENTRE, Organisation

DOCUMENTS_A_WEEK = {"WP1": 60, "PF1": 48, "BW": 24}
BALANCED = "debits_equal_credits"

# Accounts are numbered from these. Documents post to the first ten of a group.
BANK, RECEIVABLES, TAX, PAYABLES, EXPENSES, REVENUE = 113_000, 140_000, 154_000, 160_000, 400_000, 800_000
ACCOUNT_GROUPS = {
    BANK: "CASH",
    RECEIVABLES: "RECN",
    TAX: "TAX",
    PAYABLES: "RECN",
    EXPENSES: "PL",
    REVENUE: "PL",
}
POSTED_ACCOUNTS = 10

# For each document type, its lines: account group, debit (S) or credit (H), and percent of the net amount.
POSTINGS = {
    "KR": ((EXPENSES, "S", 100), (TAX, "S", 19), (PAYABLES, "H", 119)),
    "DR": ((RECEIVABLES, "S", 119), (REVENUE, "H", 100), (TAX, "H", 19)),
    "KZ": ((PAYABLES, "S", 100), (BANK, "H", 100)),
}
DOCUMENT_TYPES = ("KR", "DR", "KR", "KZ")

# Incident: BW's process chain stops, and catches up afterwards.
BW_OUTAGE = (5, 6)


@dataclass(frozen=True)
class Ledger:
    headers: Table
    lines: Table

    def lines_of(self, headers: list[Row]) -> list[Row]:
        if not headers:
            return []
        documents = {(header["source_system"], header["BELNR"]) for header in headers}
        return [line for line in self.lines.rows if (line["source_system"], line["BELNR"]) in documents]

    def nth_lines(self, headers: list[Row], number: int) -> list[Row]:
        return [line for line in self.lines_of(headers) if line["BUZEI"] == f"{number:03}"]

    def spoil_first_lines(self, rule: str, headers: list[Row], **spoiled: str) -> list[Row]:
        lines = self.nth_lines(headers, 1)
        for line in lines:
            line.update(spoiled)
        self.lines.record(rule, lines)
        return lines


def generate(extract: Extract, organisation: Organisation) -> None:
    _accounts(extract)
    document_key = ("source_system", "BUKRS", "GJAHR", "BELNR")
    ledger = Ledger(extract.table("BKPF", *document_key), extract.table("BSEG", *document_key, "BUZEI"))
    bw_is_down = extract.story_week in BW_OUTAGE

    for week in entry_weeks(extract):
        random = extract.random("BKPF", week.sunday)
        first = len(ledger.headers.rows)
        for system, count in DOCUMENTS_A_WEEK.items():
            for position in range(count):
                _post(ledger, system, week, position, organisation, random)
        _plant_in_headers(extract, ledger, week, ledger.headers.rows[first:])
        _plant_in_invoices(extract, ledger, week, ledger.headers.rows[first:])
        if bw_is_down and week.story_week in BW_OUTAGE:
            stuck = [header for header in ledger.headers.rows[first:] if header["source_system"] == "BW"]
            ledger.headers.withhold(stuck)
            ledger.lines.withhold(ledger.lines_of(stuck))

    extract.record("wp1_postings_are_arriving", fails=False)
    extract.record("pf1_postings_are_arriving", fails=False)
    extract.record("bw_postings_are_arriving", fails=bw_is_down)


def _accounts(extract: Extract) -> None:
    table = extract.table("SKA1", "source_system", "KTOPL", "SAKNR")
    never_posted = []
    for system in DOCUMENTS_A_WEEK:
        for first, group in ACCOUNT_GROUPS.items():
            for position in range(40 if group == "PL" else 15):
                row = table.add(
                    system,
                    KTOPL="INT",
                    SAKNR=f"{first + position:010}",
                    KTOKS=group,
                    XBILK="" if group == "PL" else "X",
                    GVTYP="X" if group == "PL" else "",
                )
                if position >= POSTED_ACCOUNTS:
                    never_posted.append(row)

    profit_and_loss = Backlog(extract, table, (row for row in never_posted if not row["XBILK"]))
    profit_and_loss.plant("profit_and_loss_account_has_statement_type", {0: 31, 3: 18, 8: 0}, GVTYP="")
    for row in profit_and_loss.plant("gl_account_number_has_ten_digits", {0: 6, 7: 9, 10: 3}):
        row["SAKNR"] = str(row["SAKNR"]).lstrip("0")
    balance_sheet = Backlog(extract, table, (row for row in never_posted if row["XBILK"]))
    balance_sheet.plant("balance_sheet_account_has_no_statement_type", {0: 7, 3: 4, 8: 0}, GVTYP="X")
    balance_sheet.repeat("gl_account_is_recorded_once", {7: 5, 8: 0})


def _post(
    ledger: Ledger, system: str, week: EntryWeek, position: int, organisation: Organisation, random: Random
) -> None:
    # BW has no organisation of its own.
    erp = "WP1" if system == "BW" else system
    day = week.workday(position)
    document_type = DOCUMENT_TYPES[position % len(DOCUMENT_TYPES)]
    key = {
        "BUKRS": random.choice(organisation.company_codes[erp]),
        "GJAHR": str(day.year),
        "BELNR": week.document_number("19", position),
    }
    ledger.headers.add(
        system,
        **key,
        BLART=document_type,
        BLDAT=day - timedelta(days=random.randrange(10)),
        BUDAT=day,
        MONAT=f"{day.month:02}",
        CPUDT=day,
        XBLNR=f"INV-{random.randrange(10**6):06}" if document_type == "KR" else "",
        WAERS="EUR",
        HWAER="EUR",
    )
    net_cents = random.randint(5_000, 2_500_000)
    for number, (accounts, side, percent) in enumerate(POSTINGS[document_type], start=1):
        # Rounding down loses the same fraction from the tax and the gross amount, so the lines balance.
        euros, cents = divmod(net_cents * percent // 100, 100)
        ledger.lines.add(
            system,
            **key,
            BUZEI=f"{number:03}",
            SHKZG=side,
            HKONT=f"{accounts + random.randrange(POSTED_ACCOUNTS):010}",
            DMBTR=f"{euros}.{cents:02}",
            KOSTL=random.choice(organisation.cost_centres[erp]) if accounts == EXPENSES else "",
        )


def _plant_in_headers(extract: Extract, ledger: Ledger, week: EntryWeek, headers: list[Row]) -> None:
    # A posting's dates cannot be changed, so these stay until the document leaves the extract.
    payments = [header for header in headers if header["BLART"] == "KZ"]
    dates = Batch(extract, ledger.headers, payments, week, lasting=WINDOW_WEEKS)
    dates.plant("document_is_not_dated_after_its_entry", {0: 1, 4: 0}, BLDAT=week.sunday + timedelta(365))
    for header in dates.plant("posting_period_matches_posting_date", {3: 4, 4: 0, 8: 2, 9: 0}):
        header["MONAT"] = f"{int(str(header['MONAT'])) % 12 + 1:02}"
    backdated = week.sunday - timedelta(days=45)
    late = dates.plant(
        "document_is_entered_within_30_days",
        {0: 2, 3: 18, 4: 3, 7: 1},
        BLDAT=backdated,
        BUDAT=backdated,
        MONAT=f"{backdated.month:02}",
    )
    for row in late + ledger.lines_of(late):
        row["GJAHR"] = str(backdated.year)

    sales = [header for header in headers if header["BLART"] == "DR"]
    defects = Batch(extract, ledger.headers, sales, week, lasting=2)
    defects.plant("document_type_is_approved", {0: 2, 6: 0}, BLART="ZZ")
    defects.plant("document_dates_and_periods_are_readable", {2: 3, 3: 0}, BLDAT="20000230")
    # BW repeats a data package when it catches up.
    from_bw = [header for header in headers if header["source_system"] == "BW" and header["BLART"] == "KR"]
    Batch(extract, ledger.headers, from_bw, week, lasting=1).repeat("document_is_recorded_once", {7: 9, 8: 0})

    ledger.lines.withhold(ledger.lines_of(defects.plant("document_has_line_items", {1: 2, 2: 0, 7: 3, 8: 0})))
    lost = defects.take({4: 2, 5: 0})
    ledger.lines.record("line_item_has_document_header", ledger.lines_of(lost))
    ledger.headers.withhold(lost)


def _plant_in_invoices(extract: Extract, ledger: Ledger, week: EntryWeek, headers: list[Row]) -> None:
    def invoices(system: str) -> Batch:
        rows = (row for row in headers if row["BLART"] == "KR" and row["source_system"] == system)
        return Batch(extract, ledger.headers, rows, week, lasting=3)

    # Incident: PF1's invoice interface drops the tax line.
    untaxed = invoices("PF1").take({9: 22, 11: 0})
    ledger.lines.withhold(ledger.nth_lines(untaxed, 2))
    ledger.lines.record(BALANCED, ledger.lines_of(untaxed))

    wp1 = invoices("WP1")
    wp1.plant("vendor_invoice_has_reference", {0: 7, 5: 3, 8: 1}, XBLNR="")
    ledger.spoil_first_lines("expense_line_has_cost_centre", wp1.take({0: 6, 6: 1}), KOSTL="")
    ledger.spoil_first_lines(
        "line_item_cost_centre_exists", wp1.take({4: 8, 6: 0}), KOSTL=UNKNOWN_COST_CENTRE
    )
    ledger.spoil_first_lines("line_item_gl_account_exists", wp1.take({0: 1, 3: 0, 10: 2}), HKONT="0000499999")
    # A negative credit is still a debit, so the document balances.
    for line in ledger.spoil_first_lines(
        "line_item_amount_is_not_negative", wp1.take({0: 1, 7: 0}), SHKZG="H"
    ):
        line["DMBTR"] = f"{line['DMBTR']}-"

    # Without a side or an amount, a line drops out of its document's sum.
    sideless, unreadable = wp1.take({1: 2, 2: 0}), wp1.take({6: 2, 7: 0})
    ledger.spoil_first_lines("line_item_is_debit_or_credit", sideless, SHKZG="D")
    ledger.spoil_first_lines("line_item_amounts_are_readable", unreadable, DMBTR="1.234,56")
    ledger.lines.record(BALANCED, ledger.lines_of(sideless + unreadable))
