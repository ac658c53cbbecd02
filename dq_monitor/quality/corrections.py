"""Works out a failing value's correction where its rule's own arguments tell it.

A test that needs the table's other rows for that returns the correction itself, as `dq_suggestion`.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from more_itertools import map_reduce
from rapidfuzz.distance import OSA

from dq_monitor.project import DataTest

# The kinds of test for which `correct` may find something.
CORRECTABLE = ("accepted_values", "matches_pattern", "avoids_pattern")
_LONGEST_REPAIRED = 80


def correct(test: DataTest, values: Collection[str]) -> dict[str, str]:
    """Returns the right value for each of the failing ones that has exactly one."""
    if test.kind == "accepted_values":
        listed = test.arguments.get("values")
        allowed = [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []
        # dbt renders Jinja, and pastes the values into SQL as they are.
        if not test.arguments.get("quote", True) or any(re.search(r"[{'\\]", one) for one in allowed):
            return {}
        return {value: right for value in values if (right := nearest(value, allowed))}
    pattern, must_match = str(test.arguments.get("pattern")), test.kind == "matches_pattern"
    if re.search(r"\{[{%#]", pattern):
        return {}
    pairs = [(value, one) for value in values for one in {_tidied(value), *_repairs(value, must_match)}]
    verdicts = _matches([one for _, one in pairs], f"^(?:{pattern})$" if must_match else pattern)
    passing = (pair for pair, matches in zip(pairs, verdicts, strict=False) if matches == must_match)
    repairs = map_reduce(passing, lambda pair: pair[0], lambda pair: pair[1])
    return {value: found[0] for value, found in repairs.items() if not found[1:] and found[0]}


def nearest(value: str, allowed: Collection[str]) -> str | None:
    """Returns the one allowed value of which this is a misspelling."""
    slips = {one: count for one in allowed if (count := slips_between(value, one)) is not None}
    best = [one for one, count in slips.items() if count == min(slips.values())]
    return best[0] if len(best) == 1 and not (len(allowed) > 1 and _may_be_real(value, best[0])) else None


def _may_be_real(value: str, near: str) -> bool:
    """A list may lack a rare value that is right: XXL beside XL, or Ireland beside Iceland."""
    if sorted(_tidied(value).lower()) == sorted(near.lower()):
        return False
    return bool(re.fullmatch("[A-Z0-9]{1,5}", value)) or len(value) == len(near) < 9


def slips_between(value: str, right: str) -> int | None:
    """Counts the typing slips in a value, or returns None if it may as well be another word or code."""
    value, right = _tidied(value).lower(), right.lower()
    most = max(1, len(right) // 4)
    if (slips := OSA.distance(value, right, score_cutoff=most)) > most or _digits(value) != _digits(right):
        return None
    # DK is no misspelling of DE.
    is_other_code = len(value) == len(right) <= 3 and sorted(value) != sorted(right)
    return None if is_other_code or not value else int(slips)


def _repairs(value: str, must_match: bool) -> Iterator[str]:
    """Yields the value in capitals, without one character, and with two swapped. No digit is guessed at."""
    if must_match and len(value) <= _LONGEST_REPAIRED:
        yield from [_tidied(value).upper()] if value.islower() and len(re.findall("[a-z]", value)) > 1 else []
        for n, character in enumerate(value):
            without, swapped = value[:n] + value[n + 1 :], value[:n] + value[n + 1 : n + 2] + character
            yield from (one for one in (without, swapped + value[n + 2 :]) if _digits(one) == _digits(value))


def _matches(texts: list[str], pattern: str) -> list[bool]:
    """Arrow has RE2, as the engines do. It returns nothing for a pattern that RE2 refuses."""
    import pyarrow as pa
    from pyarrow import compute

    with suppress(pa.ArrowInvalid):
        return list(compute.match_substring_regex(pa.array(texts, pa.string()), pattern).to_pylist())
    return []


def _tidied(value: str) -> str:
    return " ".join(value.split())


def _digits(value: str) -> str:
    """A minus before them counts too."""
    return re.sub(r"(?!^-\d)\D", "", value)
