"""Finds the lines of a file that are totals or notes, and so are no records."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise, tee

from dq_monitor.authoring.add.header import value_kind
from dq_monitor.authoring.add.names import name_hints
from dq_monitor.authoring.add.profile import Profile, is_nearly
from dq_monitor.authoring.add.read_options import ReadOptions
from dq_monitor.common.errors import listed
from dq_monitor.ingest.raw_table import RawTable, column_names, describe_left_out
from dq_monitor.ingest.readers import footers, totals
from dq_monitor.ingest.readers.formats import GRID_READERS
from dq_monitor.ingest.readers.grid import split_off_header
from dq_monitor.ingest.readers.rows import TOTAL, Row, cells_of

_TOTAL_LABEL = re.compile(rf"(?i)(?:{totals.TOTAL_WORD})(?=\s*(?:$|[:(]))")
# Subtotals are looked for in the first rows, with this many cells, and in this many of their columns.
_SAMPLE_CELLS, _MAX_COLUMNS_TRIED = 200_000, 6


def drop_total_row(profile: Profile, sensitive_positions: Sequence[int] = ()) -> None:
    """Declares the footer, totals and subtotals of the first file, and reads the files again without them."""
    options, first = profile.options, profile.raws[0]

    def read() -> tuple[list[str], Iterator[Row]]:
        raw = RawTable(first.file, options.extract, first.folder, options.sheets)
        headings, _, rows = split_off_header(raw, GRID_READERS[raw.extract.file_format](raw))
        return headings, rows

    if options.extract.file_format in GRID_READERS and len(profile.columns) > 1:
        before, (headings, rows) = options.extract, read()
        top = list(islice(rows, _SAMPLE_CELLS // len(headings)))
        ending = deque(top, 200)
        ending.extend(rows)
        # A sensitive column's value must not be taken for a note, whose first word is written down.
        sensitive = {profile.columns[position].name for position in sensitive_positions}
        names = column_names(dict(enumerate(headings)))
        end = _detect_footer(list(ending), options, [name in sensitive for name in names])
        _detect_totals(top, list(ending)[:end], names, options, lambda: read()[1])
        if options.extract != before:
            profile.read()
    # This was the last reading, and a folder may hold many more workbooks.
    options.sheets.clear()
    if left_out := describe_left_out(profile.raws):
        lines = sorted(line for lines in profile.raws[0].left_out_lines.values() for line in lines)
        places = f", at line{'s' * bool(lines[1:])} {listed(list(map(str, lines)))}" if lines else ""
        options.notices.append(
            f"A run will leave out {left_out}{places}{' and in later files' * bool(profile.raws[1:])}."
        )


def _detect_footer(rows: list[Row], options: ReadOptions, is_sensitive: list[bool]) -> int:
    """Declares how the notes below the table start, and returns the index of the first."""
    start = footers.start_of_ending(rows)
    ending = rows[start:]
    starts = footers.footer_starts(ending, options.extract, len(is_sensitive))
    above = [cells_of(row) for row in rows[: start + min(starts, default=0)] if footers.is_content(row)]
    for index in starts if above else ():
        cells, is_apart = cells_of(ending[index]), footers.is_set_apart(ending, index)
        if _is_note(cells, above[-50:], is_sensitive, is_apart=is_apart):
            label = (
                ""
                if is_apart and footers.starts_unnamed_footer(ending, index)
                else footers.first_word(ending[index])
            )
            options.suggest("footer_label", label, f"line {ending[index][0]} starts notes below the table")
            return start + index
    return len(rows)


def _is_note(cells: list[str], records: list[list[str]], is_sensitive: list[bool], *, is_apart: bool) -> bool:
    """Tells a note from a record with gaps, by its wording and by how little it is like the records."""
    (position, text), *others = ((position, cell) for position, cell in enumerate(cells) if cell)
    values = [row[position] for row in records if position < len(row) and row[position]]
    # Words are no value in a column of numbers or codes, or in an empty one.
    is_foreign = sum(bool(value_kind(value)) for value in values) >= 0.9 * len(values)
    is_alone = not others and all(sum(map(bool, row)) > 1 for row in records)
    if footers.USUAL_NOTE.match(text):
        return is_apart or is_foreign or is_alone or ":" in text
    if any(is_sensitive[position : position + 1]) or (others and totals.find_label(cells)):
        return False
    words = len(re.findall(r"[^\W\d_]{2,}", text))
    is_labelled = words > 0 and bool(re.search(":( |$)", text))
    if is_apart:
        return is_labelled or (words > 1 and (is_foreign or is_alone))
    is_sentence = words > max([4, *(len(value.split()) + 2 for value in values)])
    return (is_foreign and (is_labelled or words > 2)) or (is_alone and (is_labelled or is_sentence))


def _detect_totals(
    top: list[Row],
    ending: list[Row],
    names: list[str],
    options: ReadOptions,
    read: Callable[[], Iterator[Row]],
) -> None:
    """Tries the load's own test on the columns that may be summed, and declares what finds most totals."""
    last_rows = _cells_by_line(ending, names)
    last = max(last_rows, default=0)
    rows = _cells_by_line((row for row in top if row[0] <= last), names)
    if len(rows) < 2:
        return
    first, *others = filter(None, cells_of(next(row for row in ending if row[0] == last)))
    label = _TOTAL_LABEL.match(first) if totals.has_only_sums(others, ()) else None
    filled = Counter(position for cells in rows.values() for position, cell in enumerate(cells) if cell)
    usual = [position for position in sorted(filled) if filled[position] * 3 >= len(rows)]
    labelled = {line: cells for line, cells in rows.items() if totals.find_label(cells)}
    # A total shows best by a gap in the column that tells the records apart.
    gaps = {n for cells in (last_rows[last], *labelled.values()) for n in usual if not cells[n]}
    key = sorted(gaps, key=lambda position: len({cells[position] for cells in rows.values()}))[-1:]
    record = next((cells for cells in reversed(last_rows.values()) if key and cells[key[0]]), [])
    ends_in_sums = key and not last_rows[last][key[0]] and totals.has_only_sums(last_rows[last], record)
    suspects = [*islice(labelled.values(), 1000), *([last_rows[last]] if ends_in_sums else [])]
    measures = [n for n, name in enumerate(names) if name_hints(name) != {"key"}] if suspects else []
    summed = Counter(n for cells in suspects for n in measures if totals.read_amounts(cells, n))

    best, best_column = dict[int, list[str]](), 0
    # Of columns that do equally well, the last is most likely an amount.
    for column in sorted(summed, key=lambda position: (-summed[position], -position))[:_MAX_COLUMNS_TRIED]:
        for blanks in (key, []) if key else ([],):
            # All rows are added up, which is slow, only for a last row whose gap no other row has.
            needs_all_rows = blanks and ends_in_sums and not label and filled[key[0]] == len(rows)
            found = _totals_of(read() if needs_all_rows else top, column, blanks, names)
            if len(found) > len(best) and _is_no_chance(found, column, blanks, rows, last):
                best, best_column = found, column

    shapes = list(best.values())
    if label and (last not in best or len(best) == 1):
        options.suggest("total_label", label[0], f"line {last} starts with it")
        best.pop(last, None)
        labelled.pop(last, None)
        shapes.append(last_rows[last])
    if shapes:
        # The key counts even if some records lack it, since the totals were found by it.
        always = [n for n in usual if n in key or is_nearly(filled[n], len(rows) - len(shapes))]
        empty = [names[n] for n in always if not any(cells[n] for cells in shapes)]
        options.suggest("total_blanks", empty or (), "the totals leave these empty, and records do not")
    if best:
        options.suggest("total_column", names[best_column], f"line {min(best)} sums it for the rows above")
    elif lines := [str(line) for line, cells in labelled.items() if _is_doubtful(cells, usual)]:
        options.notices.append(
            f"These lines look like totals, but do not sum the rows above them, and load as records: "
            f"{listed(lines)}. If they are totals, export the file without them."
        )


def _is_doubtful(cells: list[str], usual: list[int]) -> bool:
    has_gaps = sum(not cells[position] for position in usual) * 2 >= len(usual)
    return has_gaps or totals.is_plain_label(totals.find_label(cells) or "", ())


def _totals_of(rows: Iterable[Row], column: int, blanks: list[int], names: list[str]) -> dict[int, list[str]]:
    """Returns the cells of the rows that a load would newly take for totals, by line."""
    given, passed = tee(rows)
    pairs = zip(given, totals.flag_totals(passed, column, blanks), strict=True)
    flagged = [(row, after[1]) for row, after in pairs if after[1] is not row[1]]
    found = {row[0]: _padded(row, names) for row, kind in flagged if kind is TOTAL}
    # If most such rows do not add up, the others do so by chance.
    return found if len(found) * 2 >= len(flagged) else {}


def _is_no_chance(
    found: dict[int, list[str]], column: int, blanks: list[int], rows: dict[int, list[str]], last: int
) -> bool:
    """Tells whether the rows that add up are more than records that happen to, as 3 follows 1 and 2."""
    labels = [totals.find_label(cells) for cells in found.values()]

    above = {line: rows[before] for before, line in pairwise(rows)}
    sums_several = any(
        line not in above or cells[column] != above[line][column] for line, cells in found.items()
    )
    if any(label and totals.is_plain_label(label, ()) for label in labels):
        # A company code repeats the row above it too.
        return sums_several or (bool(blanks) and len(found) * 2 >= len(rows))
    # Totals come with each group, or once at the end. Few other rows have their gap, or else a label.
    are_regular = len(found) > 1 or (last in found and len(rows) > (2 if all(labels) else 3))
    alike = sum(not cells[blanks[0]] if blanks else bool(totals.find_label(cells)) for cells in rows.values())
    return sums_several and are_regular and len(found) * 3 >= alike * 2


def _cells_by_line(rows: Iterable[Row], names: list[str]) -> dict[int, list[str]]:
    return {row[0]: _padded(row, names) for row in rows if footers.is_content(row)}


def _padded(row: Row, names: list[str]) -> list[str]:
    return (cells_of(row) + [""] * len(names))[: len(names)]
