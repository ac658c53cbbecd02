"""Plants the defects that a table's spec lists.

A row is handed out for one defect only. So no defect can hide or cause another, and the generator need not
evaluate any rule to know what fails.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from dq_monitor.authoring.sample.tables import STORY_WEEKS, WORDS, Defect, Row, SampleTable, SampleWeek

# Documents stay in the extracts for this many weeks.
WINDOW_WEEKS = 6

EDITS: dict[str, Callable[[str], str]] = {
    "lower_case": str.lower,
    "drop_first_character": lambda text: text[1:],
    "drop_leading_zeros": lambda text: text.lstrip("0"),
    "drop_at_sign": lambda address: address.replace("@", " "),
    "drop_country_prefix": lambda vat_number: vat_number[2:],
    "untidy_country_prefix": lambda vat_number: f"{vat_number[:2].lower()} {vat_number[2:]}",
    "three_letter_country": lambda code: WORDS["countries"][code]["alpha_3"],
    "zero_check_digits": lambda iban: f"{iban[:2]}00{iban[4:]}",
    "wrong_last_digit": lambda iban: f"{iban[:-1]}{(int(iban[-1]) + 1) % 10}",
    "next_month": lambda month: f"{int(month) % 12 + 1:02}",
    "renumber": lambda number: f"00005{number[5:]}",
    "start_with_nine": lambda number: f"9{number[1:]}",
    "inflate": lambda amount: f"{1_500_000 + int(amount.replace('.', ''))}.00",
}


class EntryWeek(NamedTuple):
    """A week whose documents are in the extract. The current week's age is 0."""

    sunday: date
    story_week: int
    age: int

    def document(self, position: int) -> tuple[str, date]:
        """Returns a document's serial number and its day, which is Monday to Friday in turn."""
        serial = f"{self.sunday.toordinal() // 7 % 100_000:05}{position:03}"
        return serial, self.sunday - timedelta(days=6 - position % 5)


def entry_weeks(sample: SampleWeek) -> list[EntryWeek]:
    weeks = range(sample.story_week - WINDOW_WEEKS + 1, sample.story_week + 1)
    return [EntryWeek(sample.sunday(week), week, sample.story_week - week) for week in weeks]


def plant(
    table: SampleTable,
    group: str,
    candidates: Iterable[Row],
    entered: EntryWeek | None = None,
    lasting: int = WINDOW_WEEKS,
    dates: Mapping[str, date] = {},
) -> dict[str, list[Row]]:
    """Plants a group of defects in the candidates, and returns the rows of each defect by its `name`.

    In master data, a defect's `rows` counts the open cases: a rise adds rows, and a fall fixes the oldest.
    In the documents `entered` in one week it counts the new cases, which stay for `lasting` weeks.
    The candidates must be the same in every week that has them. Templates may name the `dates`.
    """
    clean, planted = list(candidates), {}
    table.sample.random("defects", table.name, *([entered.sunday] if entered else [])).shuffle(clean)
    for defect in table.spec.defects[group]:
        if entered:
            # The weeks before the story are like its first.
            count = defect.count(max(entered.story_week, 0)) if entered.age < lasting else 0
            reserved = appeared = count
        else:
            # Rows for the whole story are set aside, so that the next defect gets the same rows every week.
            week = table.sample.story_week
            rises = [max(0, defect.count(w) - defect.count(w - 1)) for w in range(STORY_WEEKS)]
            count, reserved, appeared = defect.count(week), sum(rises), sum(rises[: week + 1])
        if reserved > len(clean):
            raise ValueError(f"The story needs more clean rows than {table.name} has.")
        rows, clean = clean[appeared - count : appeared], clean[reserved:]
        planted[defect.name] = _spoil(table, defect, rows, dates)
    return planted


def _spoil(table: SampleTable, defect: Defect, rows: list[Row], dates: Mapping[str, date]) -> list[Row]:
    """Applies a defect and records its failing rows. Returns the given rows, or the copies made of them."""
    chosen = [table.copy(row) for row in rows] if defect.copy_as else rows
    target = table.sample.tables[defect.in_table or table.name]
    spoiled = target.related(table, chosen, **defect.where) if defect.in_table else chosen
    for row in spoiled:
        target.fill(row, defect.set, {**row, **dates})
        row.update({column: EDITS[edit](str(row[column])) for column, edit in defect.edit.items()})
    failing = rows + spoiled if defect.copy_as == "duplicate" else spoiled
    for rule in defect.rules:
        target.failing[rule] += failing
        for layer in ("silver", "gold") if rule in table.spec.layered else ():
            target.failing[f"{rule}_in_{layer}"] += [] if defect.repaired_in in ("silver", layer) else failing
    return chosen
