"""Joins likely pairs into groups. No third record may join two that are known to differ."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# An owner's answer outweighs any number of likely pairs.
_NEVER = -(10**12)


class Pair(NamedTuple):
    left: str
    right: str
    probability: float
    # For joining their groups. Two that are alike for another reason, as twins are, vote against it.
    votes: int
    reason: str


class Member(NamedTuple):
    """A record that has duplicates, with the likeliest pair that it is in."""

    record: str
    confidence: float
    reason: str


def join_pairs(pairs: Sequence[Pair], different: Iterable[tuple[str, str]]) -> list[list[Member]]:
    """Takes the likeliest pairs first. Two groups join if the pairs between them vote for it."""
    likely = [pair for pair in pairs if pair.votes > 0]
    members = {record: [record] for pair in likely for record in pair[:2]}
    group_of = {record: record for record in members}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    ballots = [(pair.left, pair.right, pair.votes) for pair in pairs]
    for left, right, vote in [*ballots, *((left, right, _NEVER) for left, right in different)]:
        if left in members and right in members and left != right:
            votes[left][right] += vote
            votes[right][left] += vote
    for pair in likely:
        small, large = sorted((group_of[pair.left], group_of[pair.right]), key=lambda one: len(members[one]))
        if small != large and votes[small][large] > 0:
            group_of |= dict.fromkeys(members[small], large)
            members[large] += members.pop(small)
            for other, vote in votes.pop(small).items():
                del votes[other][small]
                if other != large:
                    votes[large][other] += vote
                    votes[other][large] += vote
    within = (pair for pair in reversed(likely) if group_of[pair.left] == group_of[pair.right])
    best = {record: Member(record, pair.probability, pair.reason) for pair in within for record in pair[:2]}
    return sorted([best[record] for record in sorted(group)] for group in members.values() if group[1:])
