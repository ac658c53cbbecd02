"""Works out how a file writes its numbers or its dates, and where that cannot be told."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache

from dq_monitor.authoring.add.layout import Layout
from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.common.errors import listed


@dataclass(frozen=True)
class Notations:
    # The key under `ingest`.
    key: str
    # The default comes first, and of two that read a file alike the earlier one wins.
    choices: tuple[str, ...]
    # SQL for `value` in one of them.
    read: Callable[[str], str]
    # A pattern that spares most other values that SQL.
    gate: str
    # Whether so many values of so many make a column one of this type.
    is_enough: Callable[[int, int], bool]

    def reading(self, choice: str) -> str:
        return f"case when regexp_full_match(value, '{self.gate}') then {self.read(choice)} end"


def settle(
    notations: Notations, profile: Profile, wholes: Mapping[Column, int], layout: Layout
) -> dict[Column, int]:
    """Writes the notation into the layout. Gives the columns that it reads beyond doubt, with their counts.

    `wholes` are the columns to consider, with how many values each has.
    """
    stated = layout.settings.get(notations.key)
    counts: dict[str, dict[Column, int]] = {}
    results = {}
    for choice in [stated] if stated else notations.choices:
        aggregate = "(sum(n) filter (reading is not null), sum(hash(value, reading)))"
        results[choice] = profile.measure(aggregate, notations.reading(choice))
        counts[choice] = {column: (results[choice][column] or [0])[0] or 0 for column in wholes}
    most = {column: max(count[column] for count in counts.values()) for column in wholes}
    columns = [column for column, whole in wholes.items() if notations.is_enough(most[column], whole)]

    votes = {choice: sum(count[column] for column in columns) for choice, count in counts.items()}
    best, *rivals = [choice for choice in counts if votes[choice] == max(votes.values())]

    def is_contested(column: Column, choice: str) -> bool:
        """Whether the values that only `choice` reads are too many to be slips, beside those of the best."""
        if not counts[choice][column] or counts[best][column] == wholes[column]:
            return False
        only_other = only_read_by(choice)[column]
        both = counts[choice][column] - only_other
        only_best = counts[best][column] - both
        return only_other > only_best or (both > 0 and only_other * 10 > only_best)

    @cache
    def only_read_by(choice: str) -> dict[Column, int]:
        return profile.count(
            f"reading is not null and {notations.reading(best)} is null", notations.reading(choice)
        )

    in_doubt = {
        column: choice
        for column in columns
        for choice in reversed(counts)
        if results[choice][column] != results[best][column]
        and (choice in rivals or is_contested(column, choice))
    }
    if in_doubt:
        layout.notices.append(_doubt(notations.key, in_doubt, best, next(iter(in_doubt.values()))))
    clear = [column for column in columns if column not in in_doubt]
    default = counts[stated or notations.choices[0]]
    if needing := [column for column in clear if counts[best][column] > default[column]]:
        layout.find(notations.key, best, f"the values of {_names(needing)}")
    return {column: most[column] for column in clear}


def _doubt(key: str, columns: Collection[Column], one: str, other: str) -> str:
    option = f"--{key.replace('_', '-')}"
    return (
        f"Ambiguous, and so left as text: {_names(columns)}. "
        f"The {key.split('_')[0]}s may be written as {one} or as {other}. "
        f'Run this again with --replace and {option} "{one}" or {option} "{other}".'
    )


def _names(columns: Collection[Column]) -> str:
    return listed([column.name for column in columns])
