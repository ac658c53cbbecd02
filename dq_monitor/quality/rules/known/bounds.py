"""A range that a value must lie in. A bound is a number or a SQL expression."""

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.subject import grouped


def within(value: str, low: object, high: object, strictly: bool) -> str:
    if low is None and high is None:
        raise RunError("The test needs a min_value, a max_value or both.")
    equal_sign = "" if strictly else "="
    limits = [(">", low), ("<", high)]
    return " and ".join(f"{value} {sign}{equal_sign} {grouped(n)}" for sign, n in limits if n is not None)


def in_words(low: object, high: object, strictly: bool) -> str:
    words = ("above", "below") if strictly else ("at least", "at most")
    return " and ".join(f"{word} {n}" for word, n in zip(words, (low, high), strict=True) if n is not None)
