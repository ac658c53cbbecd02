"""Holds a column's profile against its earlier ones. Only a gross change that chance cannot give counts.

No sentence quotes a value, since it goes into results and alerts, which retention does not reach.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from math import exp, log, sqrt
from statistics import fmean

from dq_monitor.history.records import ColumnProfile
from dq_monitor.quality.profiles.counts import LEAST_ROWS, surprise
from dq_monitor.quality.profiles.profiler import MOST_LISTED

DATES_REMEMBERED = 10
# So many dates make a habit: they are needed to judge by, and a change that lasts so long is the new normal.
_HABIT = 4
_LEAST_USUAL = _HABIT - 1
_SURE, _STANDARD_ERRORS = log(1e5), 6
_USUAL_SHARE, _LEAST_CODE_SHARE = 0.1, 0.02
# Pounds for kilograms are a factor of 2.2. With fewer values, a column holds codes or months.
_LEAST_FACTOR, _LEAST_AMOUNTS = 2, 8
_LEAST_SIZED = 30
_PERIOD = re.compile(r"(19|20)\d\d(\D.*|\d{2,4})")


def usual_profiles(earlier: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """Returns the profiles to judge by, or none if there are too few. `earlier` has the oldest first."""
    usual: list[ColumnProfile] = []
    changed: list[ColumnProfile] = []
    for one in (one for one in earlier if one.rows_profiled):
        # A further change must last as long by itself.
        changed = [] if changed and _in_amounts(one, changed) else changed
        changed = [*changed, one] if one.gross_change else []
        if len(changed) >= _HABIT:
            usual = changed[-_HABIT:]
        elif not changed:
            usual = [*usual, one]
    if len(usual) < _HABIT:
        return []
    # Nothing has judged the first dates. One of them that is far off would make any change look like a swing.
    odd = [one for one in usual if _in_amounts(one, [other for other in usual if other is not one])]
    return [one for one in usual if one not in odd] if len(odd) == 1 else usual


def with_change(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> ColumnProfile:
    """Notes in a profile how it differs grossly from the usual ones, if it does."""
    if not (usual and now.rows_profiled):
        return now
    if change := _in_amounts(now, usual) or _one_value(now, usual) or _other_numbers(now, usual):
        return replace(now, gross_change=change)
    if lost := _lost_code(now, usual):
        change = f"has lost a value that {lost[1]:.0%} of its filled rows had"
        return replace(now, gross_change=change, lost_value=lost[0])
    return now


def _in_amounts(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> str | None:
    return _gone_empty(now, usual) or _new_unit(now, usual)


def _has_fallen(part: int, whole: int, usual: Sequence[tuple[int, int]], factor: float) -> bool:
    """Returns whether a share is far below the lowest usual one. The more those swing, the further."""
    shares, rows = [one / out_of for one, out_of in usual], sum(out_of for _, out_of in usual)
    least, most = min(shares), max(shares)
    is_gross = least > 0 and part / whole < factor * least * least / most
    return is_gross and least > most / 3 and surprise(part, whole, least * rows, rows) > _SURE


def _gone_empty(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> str | None:
    filled, rows = now.rows_filled or 0, now.rows_profiled or 1
    counts = [(one.rows_filled or 0, one.rows_profiled or 1) for one in usual]
    share = fmean(part / whole for part, whole in counts)
    # A rare flag comes and goes with the business, so it counts only once it has gone altogether.
    if (share >= _USUAL_SHARE or not filled) and _has_fallen(filled, rows, counts, 0.6):
        return f"is empty in {1 - filled / rows:.0%} of the rows, and used to be in {1 - share:.0%}"
    return None


def _new_unit(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> str | None:
    """Compares geometric means, which neither zeros, signs nor a few huge amounts move."""
    sized = [one for one in usual if one.log_mean is not None]
    if now.log_mean is None or len(sized) < _LEAST_USUAL or (sized[-1].distinct_count or 0) < _LEAST_AMOUNTS:
        return None
    means = [one.log_mean or 0 for one in sized]
    shift, deviation = now.log_mean - fmean(means), max(one.log_deviation or 0 for one in (now, *sized))
    error = deviation * sqrt(1 / (now.rows_sized or 1) + 1 / sum(one.rows_sized or 1 for one in sized))
    # A running number grows with its table.
    is_serial = (now.distinct_count or 0) >= 0.9 * _filled_rows(now) and (now.median or "").isdigit()
    growth = abs(log(_filled_rows(now) / _filled_rows(sized[0]))) if is_serial else 0
    if abs(shift) < max(log(_LEAST_FACTOR) + growth, 3 * (max(means) - min(means)), _STANDARD_ERRORS * error):
        return None
    factor = float(f"{exp(abs(shift)):.2g}")
    return f"has values about {factor:,.10g} times {'larger' if shift > 0 else 'smaller'} than usual"


def _one_value(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> str | None:
    """A system without NULL empties a column by a zero, by N/A or by 1900-01-01."""

    def varied(one: ColumnProfile) -> tuple[int, int]:
        commonest = max((count for _, count in json.loads(one.common_values or "[]")), default=1)
        return (one.rows_filled or 1) - commonest, one.rows_filled or 1

    counts = [varied(one) for one in usual if one.common_values]
    (others, filled), was_varied = varied(now), all(2 * part > whole for part, whole in counts)
    if now.common_values and counts and was_varied and _has_fallen(others, filled, counts, 0.2):
        return f"has one and the same value in {1 - others / filled:.0%} of its filled rows"
    return None


def _other_numbers(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> str | None:
    """Finds numbers that have changed their sign, or are now written so that they are none."""
    if not now.common_values or any(
        min(one.rows_sized or 0, now.rows_filled or 0) < _LEAST_SIZED for one in usual
    ):
        return None
    # A column that is only just numbers may dip below that by chance.
    if now.median is None and all((one.rows_sized or 0) >= 0.98 * (one.rows_filled or 0) for one in usual):
        return "no longer holds only numbers"
    signs = {(one.lower_quartile or "").startswith("-") for one in usual}
    signs |= {(one.upper_quartile or "").startswith("-") for one in usual}
    today = {(quartile or "").startswith("-") for quartile in (now.lower_quartile, now.upper_quartile)}
    return "has changed its sign" if now.rows_sized and signs.isdisjoint(today) else None


def _filled_rows(column: ColumnProfile) -> float:
    return (column.rows_filled or 1) * 100 / (column.sample_percent or 100)


def _lost_code(now: ColumnProfile, usual: Sequence[ColumnProfile]) -> tuple[str, float] | None:
    """Returns the commonest value that was always there and has all but vanished, with its share."""
    listed = [
        (dict(json.loads(one.common_values)), one.rows_filled or 1) for one in usual if one.common_values
    ]
    if not (now.common_values and now.rows_filled) or len(listed) < _LEAST_USUAL:
        return None
    today = dict(json.loads(now.common_values))
    # The most rows that a value can have without being listed.
    unlisted = min(today.values()) if len(today) == MOST_LISTED else LEAST_ROWS - 1
    if not now.sample_percent:
        unlisted = min(unlisted, now.rows_filled - sum(today.values()))
    # Where values come and go, as a batch's number does, the loss of one is no news.
    first, last = listed[0][0], listed[-1][0]
    if sum(count for value, count in last.items() if value not in first) > 0.25 * sum(last.values()):
        return None
    for value in last:
        counts = [(values.get(value, 0), filled) for values, filled in listed]
        share = fmean(part / whole for part, whole in counts)
        is_lost = _has_fallen(today.get(value, unlisted), now.rows_filled, counts, 0.25)
        if is_lost and share >= _LEAST_CODE_SHARE and not _is_past_period(value, list(last), list(today)):
            return value, share
    return None


def _is_past_period(value: str, before: list[str], today: list[str]) -> bool:
    """A date leaves a table of recent rows, and so does a year or a month when the next has come."""
    if value.isdecimal() and not _PERIOD.fullmatch(value):
        old, new = ({int(one) for one in values if one.isdecimal()} for values in (before, today))
        return max(old) + 1 in new or (max(old) in (12, 52, 53) and 1 in new - old)
    return bool(_PERIOD.fullmatch(value))
