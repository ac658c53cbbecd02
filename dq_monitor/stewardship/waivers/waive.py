"""`dq waive` turns the rows that owners accepted in their work lists into rows of the waivers seed."""

from collections.abc import Sequence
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
from dq_monitor.stewardship.waivers.accepted_rows import AcceptedRow, read_accepted_rows
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED, add_waivers, read_waivers
from dq_monitor.stewardship.work_lists.wording import readable

_CHECK_THE_LETTERS = (
    "The encoding of a CSV file had to be guessed, and gave the new reasons these letters: {}. If they are "
    f"wrong, correct them in {WAIVERS_SEED}, or undo the change and ask for the list as xlsx."
)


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

    def summary(self) -> str:
        sentences = [
            f"Added {plural(self.added, 'waiver')} to {WAIVERS_SEED}.",
            self.known and f"Waived already: {self.known:,}.",
            self.unusable and f"Not used: {len(self.unusable):,}.",
            self.added and "Review the change and commit it. It holds from the next run.",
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
    usable, unusable, added, letters = [], [], [], set()
    for row in found:
        if isinstance(row, str):
            unusable.append(row)
        elif cause := _obstacle(row, tests.get(row.token.rule_key), today):
            unusable.append(f"{row.place}: {cause}")
        else:
            usable.append(row)
    # If a row is accepted twice, the later expiry holds.
    for row in sorted(usable, key=lambda row: row.expiry, reverse=True):
        if expiries.get(key := (row.token.rule_key, row.token.row_id), date.min) < row.expiry:
            expiries[key] = row.expiry
            added.append(Waiver(*key, escape_formula(readable(row.reason)) or "", row.expiry))
            letters |= {letter for letter in added[-1].reason if row.may_be_garbled and not letter.isascii()}
    if added:
        add_waivers(project, definitions, sorted(added, key=lambda w: (tests[w.rule_key].name, w.row_id)))
    blocking = sorted({tests[one.rule_key].name for one in added if tests[one.rule_key].meta.blocking})
    return Waived(len(added), len(usable) - len(added), unusable, blocking, sorted(letters))


def _obstacle(row: AcceptedRow, test: DataTest | None, today: date) -> str | None:
    """Returns why an accepted row cannot become a waiver in the project as it is now."""
    row_key = row.token.row_key
    if row.expiry < today:
        return f"Its last day, {row.expiry}, has passed."
    if not test:
        return "Its rule has been removed or renamed, or belongs to another project."
    if [name.lower() for name in key_columns(row_key)] != [name.lower() for name in test.row_key]:
        return f"The row_key of {test.name} has changed since. Mark the row in a newer list."
    if hashes_key(test) and not is_hashed_key(row_key):
        return (
            "Its key has become sensitive since, and must not be in the seed. Mark the row in a newer list."
        )
    return None if row.token.row_id else "Its key is empty, so no waiver can name it."
