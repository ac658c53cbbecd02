"""Suggests the pattern that a column's values have, or one of damage that they should not have."""

import re
from collections import Counter
from collections.abc import Callable

from more_itertools import map_reduce
from rapidfuzz.distance import OSA

from dq_monitor.authoring.add.names import SUGGESTIONS
from dq_monitor.authoring.add.profile import Column, is_nearly
from dq_monitor.authoring.discovery.sample import Sample, SuggestedRule
from dq_monitor.common.errors import plural
from dq_monitor.project.personal_data import EMAIL, IBAN
from dq_monitor.warehouse import DUCKDB

_MIN_FOR_PATTERN, _MIN_FOR_SLIPS, _MOST_SHAPES = 5, 50, 3
_CLASSES = {"A": "[A-Z]", "a": "[a-z]", "9": "[0-9]"} | {sign: f"[{sign}]" for sign in ".+*()$|"}
# A shape with a digit, and with no character that a pattern would have to escape.
_OF_A_CODE = re.compile(r"(?=.*9)[-Aa9_/.,:+*()$|%# ]+")


def pattern(sample: Sample, column: Column) -> SuggestedRule | None:
    if column.filled < _MIN_FOR_PATTERN:
        return None
    if is_nearly(ibans := column.matches(IBAN), column.filled):
        failing = sample.count_failing("is_iban", column)
        evidence = f"{ibans:,} of {column.filled:,} values look like IBANs"
        return SuggestedRule(
            column, "is_iban", "is_an_iban", f"{column.name} is a correct IBAN.", evidence, failing
        )
    is_email = column.matches(EMAIL) * 4 >= column.filled * 3
    if not (found := ("an email address", EMAIL) if is_email else _usual_shapes(sample, column)):
        return None
    if column.sensitivity and not is_email:
        return _usual_shape(sample, column, found[1])
    words, arguments = found[0], {"pattern": found[1]}
    failing = sample.count_failing("matches_pattern", column, **arguments)
    filled = sample.count(f"{column.cell} is not null")
    description = f"{column.name} is {words}."
    evidence = f"{filled - failing:,} of {filled:,} values are {words}"
    return SuggestedRule(
        column, "matches_pattern", "is_well_formed", description, evidence, failing, arguments
    )


def _usual_shape(sample: Sample, column: Column, found: str) -> SuggestedRule | None:
    """A pattern would tell of sensitive values. This test names none, and must find about the same rows."""
    failing = sample.count_failing("has_usual_shape", column)
    if not 0 < failing <= 1.1 * sample.count_failing("matches_pattern", column, pattern=found):
        return None
    description, evidence = f"{column.name} has the form that it has in other rows.", "a few have a rare form"
    return SuggestedRule(column, "has_usual_shape", "is_well_formed", description, evidence, failing)


def _usual_shapes(sample: Sample, column: Column) -> tuple[str, str] | None:
    """Returns them in words and as a pattern. If lengths vary, a shape is only the order of its classes."""
    # One value shows no shape.
    if len(column.common) < 2:
        return None
    shapes = sample.counts(sample.macros.dq_shape(column.cell), 2000)
    filled, (commonest, fitting) = sample.count(f"{column.cell} is not null"), next(iter(shapes.items()))
    if filled >= _MIN_FOR_SLIPS and (mixed := _of_mixed_code(shapes, filled)):
        return mixed
    exact = _majority(shapes, filled, str)
    if len(exact) < 2 and is_nearly(fitting, filled) and _is_fixed(commonest, column):
        exact = [commonest]
    kinds = set(map(_loose, exact))
    # A code of another length is wrong, but a fraction may have fewer digits.
    resized = sum(n for shape, n in shapes.items() if _loose(shape) in kinds and shape not in exact)
    has_free_lengths = len(kinds) < len(exact) or ("9.9" in commonest and resized > 0.02 * filled)
    if exact and not has_free_lengths and all(_is_fixed(one, column) for one in exact):
        return " or ".join(map(_in_words, exact)), "|".join(_as_pattern(one, is_exact=True) for one in exact)
    loose = _majority(shapes, filled, _loose)
    # Such a pattern says little, unless some values break it.
    if loose and sum(n for shape, n in shapes.items() if _loose(shape) in loose) < filled:
        examples = (next(shape for shape in shapes if _loose(shape) == one) for one in loose)
        return f"like {' or '.join(examples)}", "|".join(_as_pattern(one, is_exact=False) for one in loose)
    return None


def _of_mixed_code(shapes: dict[str, int], filled: int) -> tuple[str, str] | None:
    """Where letters and digits take each other's places, as in B6 and UA, only a code's length is fixed."""
    plain = {shape: n for shape, n in shapes.items() if re.fullmatch("[A9]{1,12}", shape)}
    common = [len(shape) for shape, n in plain.items() if n >= 0.05 * filled]
    if len(set(common)) == len(common) or sum(plain.values()) < 0.85 * filled:
        return None
    by_length = map_reduce(plain, len, lambda shape: plain[shape])
    lengths = [length for length, counts in by_length.items() if sum(counts) >= 0.005 * filled]
    bounds = list(dict.fromkeys(map(str, (min(lengths), max(lengths)))))
    return f"{' to '.join(bounds)} capitals or digits", f"[A-Z0-9]{{{','.join(bounds)}}}"


def _majority(shapes: dict[str, int], filled: int, simplified: Callable[[str], str]) -> list[str]:
    """Returns a few shapes that most values have, if nearly all the others are one slip away from those."""
    counts, usual = Counter[str](), list[str]()
    for shape, n in shapes.items():
        counts[simplified(shape)] += n
    for shape, n in counts.most_common():
        is_slip = any(counts[one] >= 10 * n and OSA.distance(shape, one) == 1 for one in usual)
        usual += [shape] if n >= max(5, 0.04 * filled) and not is_slip else []
    others = filled - sum(counts[shape] for shape in usual)
    if filled < _MIN_FOR_SLIPS or len(usual) > _MOST_SHAPES or others > 0.3 * filled:
        return []

    def is_near(shape: str) -> bool:
        shortened = (simplified(shape[:n] + shape[n + 1 :]) for n in range(len(shape)))
        return any(OSA.distance(simplified(shape), one) <= 1 for one in usual) or bool(
            {*shortened} & {*usual}
        )

    unexplained = filled - sum(n for shape, n in shapes.items() if is_near(shape))
    return usual if unexplained <= 0.2 * others and all(map(_OF_A_CODE.fullmatch, usual)) else []


def _loose(shape: str) -> str:
    return re.sub(r"([Aa9])\1+", r"\1", shape)


def _is_fixed(shape: str, column: Column) -> bool:
    """Tells whether a shape is a code's. A running number may grow a digit, and a word is no code."""
    if shape.isdigit():
        return "code" in column.hints or len(shape) > 5 or any(value[0] == "0" for value in column.common)
    is_code = _OF_A_CODE.fullmatch(shape) and len(shape) <= 24 and "aaa" not in shape
    return bool(is_code or re.fullmatch("A{1,4}", shape))


def _in_words(shape: str) -> str:
    if len(set(shape)) > 1:
        return f"of the form {shape}"
    return plural(len(shape), "digit" if shape.isdigit() else "capital letter")


def _as_pattern(shape: str, *, is_exact: bool) -> str:
    def part(run: re.Match[str]) -> str:
        times = f"{{{len(run[0])}}}" if run[0][1:] else "" if is_exact or run[1] not in "Aa9" else "+"
        return _CLASSES.get(run[1], run[1]) + times

    return re.sub(r"(.)\1*", part, shape)


def no_damage(sample: Sample, column: Column) -> SuggestedRule | None:
    """Looks for the signs of damage in suggestions.yml. One that is frequent is the column's style."""
    signs = {}
    for words, sign in SUGGESTIONS["damage"].items():
        found = f"nullif(regexp_extract({column.cell}, {DUCKDB.literal(sign['pattern'])}), '')"
        rows, different = sample.measure(f"count({found})", f"count(distinct {found})")
        if different >= sign["forms"] and rows <= 0.15 * column.filled:
            signs[words] = sign["pattern"]
    if not signs:
        return None
    arguments, words = {"pattern": "|".join(signs.values())}, " or ".join(signs)
    failing = sample.count_failing("avoids_pattern", column, **arguments)
    description, evidence = f"{column.name} has no {words}.", f"some values have a {words}"
    return SuggestedRule(column, "avoids_pattern", "is_undamaged", description, evidence, failing, arguments)
