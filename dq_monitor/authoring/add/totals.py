"""Finds a row of totals, or a note, below a file's records."""

import re
from collections.abc import Collection

from dq_monitor.authoring.add.layout import Layout
from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.ingest import notation

_LABEL = re.compile(
    r"(?i)(?:grand |overall )?"
    r"(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|totaal|totale|somme|result|ergebnis)"
    r"(?=\s*(?:$|[:(,;\t]))"
)
# A number, or its currency.
_SUM = re.compile(r"[-+(]?[\d.,'\s]+[-)]?|[A-Z]{3}")


def drop_total_row(profile: Profile, layout: Layout, sensitive: Collection[Column] = ()) -> None:
    """Declares it in the layout too. What looks like a note in a sensitive column may be a value."""
    if layout.extract.file_format in ("parquet", "jsonl"):
        return
    ending = profile.warehouse.rows(f"from {profile.table} order by file desc, line desc limit 2")
    if len(ending) < 2:
        return
    (file, line, *cells), (_, line_before, *_) = ending
    if profile.bad_lines and profile.bad_lines[-1][:2] > (file, line):
        if found := _LABEL.match(profile.bad_lines[-1].start.lstrip('"')):
            layout.find("total_label", found[0], f"line {profile.bad_lines.pop().line} starts with it")
        return
    is_last = f"file = {file} and line = {line}"
    first, *others = [cell.strip() for cell in cells if cell] or [""]
    has_only_sums = all(map(_SUM.fullmatch, others))
    if (found := _LABEL.match(first)) and has_only_sums:
        layout.find("total_label", found[0], f"line {line} starts with it")
    elif (
        not others
        and len(cells) > 2
        and not any(cell and c in sensitive for c, cell in zip(profile.columns, cells, strict=True))
        and line > line_before + 1
        and (note := re.match(r"[^\W\d]+ ?[^\W\d]*[ :]", first))
    ):
        layout.find("total_label", note[0].strip(), f"line {line} is a note below the table")
    elif (
        not cells[0]
        and _SUM.fullmatch(first)
        and has_only_sums
        and (levels := _levels(profile, cells, is_last))
    ):
        layout.find("total_label", "", f"line {line} has no first cell, and sums the rows above")
        if levels > 1:
            layout.notices.append("It also has subtotals, which would load as rows. Export it without them.")
    else:
        return
    profile.warehouse.execute(f"delete from {profile.table} where {is_last}")


def _levels(profile: Profile, cells: list[str | None], is_last: str) -> int:
    """How many times the rows above add up to the last one: 1, or more with subtotals, or else 0."""
    numbers = (
        f"try_cast({notation.plain_number(column.cell, number_format)} as decimal(38, 6))"
        for column, cell in zip(profile.columns, cells, strict=True)
        if cell
        for number_format in ("1,234.56", "1.234,56")
    )
    for number in numbers:
        [(count, above, last)] = profile.warehouse.rows(
            "select count(number), sum(number) filter (not is_last), max(number) filter (is_last) "
            f"from (select {number} as number, {is_last} as is_last from {profile.table})"
        )
        for levels in (1, 2, 3):
            if last and count > 2 * levels and abs(above - levels * last) * 100 < 1:
                return levels
    return 0
