"""dq waive: the faults that owners accepted in their work lists become rows of the waivers seed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from dq_monitor.common.errors import ConfigError, plural
from dq_monitor.history import Waiver
from dq_monitor.history.records import is_hashed_key, key_columns
from dq_monitor.privacy.policy import hashes_key
from dq_monitor.project import DataTest, Project
from dq_monitor.project.settings import SETTINGS_FILE
from dq_monitor.quality.rules import define_rules
from dq_monitor.reporting.export.csv_files import as_text
from dq_monitor.stewardship.waivers.marks import Mark, Unusable, read_marks
from dq_monitor.stewardship.waivers.seed import WAIVERS_SEED, add_waivers, read_waivers
from dq_monitor.stewardship.work_lists.wording import readable


@dataclass
class Waived:
    added: list[Waiver] = field(default_factory=list)
    # Marks that a waiver covers already.
    known: int = 0
    unusable: list[Unusable] = field(default_factory=list)
    # The names of blocking rules that got a waiver.
    blocking: list[str] = field(default_factory=list)

    def summary(self) -> str:
        if not (self.added or self.known or self.unusable):
            return "No row is marked as accepted."
        sentences = [
            f"Added {plural(len(self.added), 'waiver')} to {WAIVERS_SEED}.",
            self.known and f"Waived already: {self.known:,}.",
            self.unusable and f"Not used: {len(self.unusable):,}.",
            self.added and "Review the change and commit it. It holds from the next run.",
            self.blocking and f"Gold stays held for as long as these fail: {', '.join(self.blocking)}.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)


def waive(project: Project, files: Sequence[Path]) -> Waived:
    """It needs no warehouse, so a list from production can be read anywhere."""
    if not (project.folder / SETTINGS_FILE).exists():
        raise ConfigError(
            f"{WAIVERS_SEED} counts only in a project with a {SETTINGS_FILE}. Add an empty one."
        )
    marks = [mark for path in files for mark in read_marks(path)]
    today, definitions = datetime.now(project.settings.time_zone).date(), define_rules(project)
    tests = {definitions[test.id].rule_key: test for test in project.tests}
    held = {(waiver.rule_key, waiver.row_id): waiver for waiver in read_waivers(project, definitions, today)}
    waived, usable = Waived(), []
    for mark in marks:
        if isinstance(mark, Unusable):
            waived.unusable.append(mark)
        elif cause := _obstacle(mark, tests.get(mark.reference.rule_key), today):
            waived.unusable.append(Unusable(mark.place, cause))
        else:
            usable.append(mark)
    # The longest comes first, since it is the one that holds.
    for mark in sorted(usable, key=lambda mark: mark.expiry, reverse=True):
        fault = mark.reference.rule_key, mark.reference.row_id
        if fault in held and held[fault].expiry >= mark.expiry:
            waived.known += 1
        else:
            held[fault] = Waiver(*fault, as_text(readable(mark.reason)) or "", mark.expiry)
            waived.added.append(held[fault])
    waived.blocking = sorted(
        {tests[w.rule_key].name for w in waived.added if tests[w.rule_key].meta.blocking}
    )
    if waived.added:
        add_waivers(
            project, definitions, sorted(waived.added, key=lambda w: (tests[w.rule_key].name, w.row_id))
        )
    return waived


def _obstacle(mark: Mark, test: DataTest | None, today: date) -> str | None:
    row_key = mark.reference.row_key
    if mark.expiry < today:
        return f"Its last day, {mark.expiry}, has passed."
    if not test:
        return "Its rule has been removed or renamed, or belongs to another project."
    if [name.lower() for name in key_columns(row_key)] != [name.lower() for name in test.row_key]:
        return f"The row_key of {test.name} has changed since. Mark the row in a newer list."
    if hashes_key(test) and not is_hashed_key(row_key):
        return (
            "Its key has become sensitive since, and must not be in the seed. Mark the row in a newer list."
        )
    return None if mark.reference.row_id else "Its key is empty, so no waiver can name it."
