"""`dq waive` turns what owners marked in their work lists into waivers, and into pairs that differ."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from dq_monitor.common.errors import ConfigError, plural
from dq_monitor.common.progress import track
from dq_monitor.history.records import Waiver, is_hashed_key, key_columns
from dq_monitor.privacy.policy import hashes_key
from dq_monitor.project import DataTest, Project
from dq_monitor.project.settings import SETTINGS_FILE
from dq_monitor.quality.rules.definitions import define_rules
from dq_monitor.reporting.csv_files import escape_formula
from dq_monitor.stewardship.waivers.accepted_rows import AcceptedRow, DifferentRow, read_accepted_rows
from dq_monitor.stewardship.waivers.not_duplicates import (
    NOT_DUPLICATES_SEED,
    add_not_duplicates,
    read_not_duplicates,
)
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED, add_waivers, read_waivers
from dq_monitor.stewardship.work_lists.wording import readable

_CHECK_THE_LETTERS = (
    "The encoding of a CSV file had to be guessed, and gave the new reasons these letters: {}. If they are "
    f"wrong, correct them in {WAIVERS_SEED}, or undo the change and ask for the list as xlsx."
)
# The pairs in a group grow with the square of its size.
_LARGEST_GROUP = 100


class Waived(NamedTuple):
    """What `dq waive` did."""

    added: int
    # The accepted rows that a waiver covers already.
    known: int
    # Says of each row that cannot be used where it is, and why not.
    unusable: list[str]
    # The names of the blocking rules that got a waiver.
    blocking: list[str]
    # The letters outside ASCII in those new reasons that come from a file whose encoding was guessed.
    doubtful_letters: list[str]
    # The pairs of records that are no duplicates: those added, and those that the seed has already.
    pairs_added: int = 0
    pairs_known: int = 0

    def summary(self) -> str:
        sentences = [
            f"Added {plural(self.added, 'waiver')} to {WAIVERS_SEED}.",
            (self.pairs_added or self.pairs_known)
            and f"Added {plural(self.pairs_added, 'pair')} to {NOT_DUPLICATES_SEED}.",
            self.known and f"Waived already: {self.known:,}.",
            self.unusable and f"Not used: {len(self.unusable):,}.",
            (self.added or self.pairs_added)
            and "Review the change and commit it. It holds from the next run.",
            self.blocking and f"Gold stays held for as long as these fail: {', '.join(self.blocking)}.",
            self.doubtful_letters and _CHECK_THE_LETTERS.format(" ".join(self.doubtful_letters)),
        ]
        return " ".join(one for one in sentences if one) if any(self) else "No row is marked as accepted."


def waive(project: Project, files: Sequence[Path]) -> Waived:
    """Adds the waivers. It needs no warehouse, so a list from production can be read anywhere."""
    if not (project.folder / SETTINGS_FILE).exists():
        raise ConfigError(
            f"{WAIVERS_SEED} counts only in a project with a {SETTINGS_FILE}. Add an empty one."
        )
    found = [row for path in track(files, "Reading lists") for row in read_accepted_rows(path)]
    today, definitions = project.today, define_rules(project)
    tests = {definitions[test.id].rule_key: test for test in project.tests}
    expiries = {(one.rule_key, one.row_id): one.expiry for one in read_waivers(project, definitions, today)}
    usable, different, unusable, added, letters = [], [], [], [], set()
    for row in found:
        if isinstance(row, str):
            unusable.append(row)
        elif cause := _obstacle(row, tests.get(row.token.rule_key), today):
            unusable.append(f"{row.place}: {cause}")
        elif isinstance(row, DifferentRow):
            different.append(row)
        else:
            usable.append(row)
    pairs = _add_pairs(project, tests, different)
    # If a row is accepted twice, the later expiry holds.
    for row in sorted(usable, key=lambda row: row.expiry, reverse=True):
        if expiries.get(key := (row.token.rule_key, row.token.row_id), date.min) < row.expiry:
            expiries[key] = row.expiry
            added.append(Waiver(*key, escape_formula(readable(row.reason)) or "", row.expiry))
            letters |= {letter for letter in added[-1].reason if row.may_be_garbled and not letter.isascii()}
    if added:
        add_waivers(project, definitions, sorted(added, key=lambda w: (tests[w.rule_key].name, w.row_id)))
    blocking = sorted({tests[one.rule_key].name for one in added if tests[one.rule_key].meta.blocking})
    return Waived(len(added), len(usable) - len(added), unusable, blocking, sorted(letters), *pairs)


def _add_pairs(
    project: Project, tests: Mapping[str, DataTest], rows: Sequence[DifferentRow]
) -> tuple[int, int]:
    """Returns how many pairs were added, and how many the seed had already."""
    in_seed, reasons = read_not_duplicates(project), dict[tuple[str, str, str], str]()
    for row in rows:
        table = tests[row.token.rule_key].table
        assert table
        for other in row.others:
            pair = table.full_name, min(row.token.row_id, other), max(row.token.row_id, other)
            reasons[pair] = reasons.get(pair) or escape_formula(readable(row.reason)) or ""
    if new := sorted((*pair, why) for pair, why in reasons.items() if pair[1:] not in in_seed[pair[0]]):
        add_not_duplicates(project, new)
    return len(new), len(reasons) - len(new)


def _obstacle(row: AcceptedRow | DifferentRow, test: DataTest | None, today: date) -> str | None:
    """Returns why a marked row cannot go into a seed of the project as it is now."""
    row_key = row.token.row_key
    if isinstance(row, AcceptedRow) and row.expiry < today:
        return f"Its last day, {row.expiry}, has passed."
    if isinstance(row, DifferentRow) and not row.others:
        return "No row of its group has another key. If you deleted some, mark the row in a fresh copy."
    if isinstance(row, DifferentRow) and len(row.others) >= _LARGEST_GROUP:
        return f"Its group has more than {_LARGEST_GROUP} records. Leave them out with the rule's `where`."
    if not test:
        return "Its rule has been removed or renamed, or belongs to another project."
    if [name.lower() for name in key_columns(row_key)] != [name.lower() for name in test.row_key]:
        return f"The row_key of {test.name} has changed since. Mark the row in a newer list."
    if hashes_key(test) and not is_hashed_key(row_key):
        return (
            "Its key has become sensitive since, and must not be in the seed. Mark the row in a newer list."
        )
    return None if row.token.row_id else "Its key is empty, so no waiver can name it."
