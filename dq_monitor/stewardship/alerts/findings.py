"""What a failing result tells an alert: the finding in words, and whether it is much worse than was told."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from fractions import Fraction

from dq_monitor.common.errors import listed, plural
from dq_monitor.history import History, StoredResult
from dq_monitor.history.records import SegmentResult
from dq_monitor.history.tables import of_rules
from dq_monitor.reporting.reader import read_differing_totals

FORECAST_KINDS = ("dq.volume", "dq.metric", "dq.distribution")
SERIES_KINDS = (*FORECAST_KINDS, "dq.arrival")
_COMPARISON_KINDS = ("dq.agreement", "dq.source_count")
_TOTALS_SHOWN, _TOTALS_MEASURED = 3, 10_000
# A failure is much worse once its size has grown by this factor.
_MUCH_WORSE = 3
# A smaller failure counts as this large, since three times next to nothing is no news.
_LEAST_ROWS, _LEAST_MISS, _LEAST_MINUTES = 4, 0.1, 30
_LONGEST_PAUSE = timedelta(weeks=4)

# The size of a failure, by segment. The rule as a whole is _WHOLE, and a segment's name follows _IN.
Sizes = dict[str, float]
_WHOLE, _IN, _UNNAMED = "", "in ", "(empty)"


def describe_result(history: History, stored: StoredResult) -> str:
    """Says what was expected and what was seen. It quotes only totals, never a record."""
    result, threshold, sentences = stored.result, stored.rule.threshold, []
    if stored.rule.test_kind in _COMPARISON_KINDS:
        for row in read_differing_totals(history, stored, _TOTALS_SHOWN):
            total = json.loads(row.row_values)
            place = [total[key].removesuffix(" 00:00:00") for key in ("period", "segment") if total.get(key)]
            subject = f"For {' in '.join(place)}, it" if place else "It"
            sentences.append(f"{subject} is {total['seen']}, and {total['expected']} was expected.")
        if (more := (result.rows_failed or 0) - _TOTALS_SHOWN) > 0:
            sentences.append(f"And {more:,} more.")
    elif result.rows_evaluated:
        expected = "should on none" if threshold is None else f"may on {(1 - threshold) * 100:.4g}%"
        waived = f" {result.rows_waived:,} of them are waived." if result.rows_waived else ""
        checked = plural(result.rows_evaluated, "row")
        sentences.append(f"It fails on {result.rows_failed:,} of {checked}, and {expected}.{waived}")
    elif not result.message:
        sentences.append(f"It finds {plural(result.rows_failed or 0, 'row')}, and should find none.")
    return " ".join(filter(None, [*sentences, result.message]))


def meets_threshold(failed: int, checked: int | None, threshold: float | None) -> bool:
    needed = 1 if threshold is None else Fraction(str(threshold))
    return not failed or bool(checked and 1 - Fraction(failed, checked) >= needed)


def measure_failures(history: History, results: Sequence[StoredResult]) -> dict[str, Sizes]:
    """Returns the sizes of each result's failure, by the rule's key."""
    sizes: dict[str, Sizes] = defaultdict(dict)
    counted = {}
    for stored in results:
        key, result = stored.rule.rule_key, stored.result
        if judges_totals(stored):
            for row in read_differing_totals(history, stored, _TOTALS_MEASURED):
                total = json.loads(row.row_values)
                place = _IN + (total["segment"] or _UNNAMED) if "segment" in total else _WHOLE
                sizes[key][place] = max(sizes[key].get(place, 0), _miss(total, stored.rule.test_kind))
        else:
            counted[key] = stored
            sizes[key][_WHOLE] = _odds(
                (result.rows_failed or 0) - (result.rows_waived or 0), result.rows_evaluated
            )
    scan = "run_date = $day and attempt_id = $id"
    scans = {key: history.sql(scan, day=one.run_date, id=one.attempt_id) for key, one in counted.items()}
    for one in history.read(SegmentResult, of_rules(scans, history.warehouse.dialect)) if scans else []:
        if not meets_threshold(one.rows_failed, one.rows_evaluated, counted[one.rule_key].rule.threshold):
            sizes[one.rule_key][f"{_IN}{one.segment}"] = _odds(one.rows_failed, one.rows_evaluated)
    return sizes


def judges_totals(stored: StoredResult) -> bool:
    """Returns whether its failing rows are a monitor's totals, and not records."""
    return stored.rule.test_kind in (*SERIES_KINDS, *_COMPARISON_KINDS)


def _odds(failed: int, checked: int | None) -> float:
    """Returns the failing rows for each that passes. Unlike a share, that can triple from half the rows."""
    return max(failed, _LEAST_ROWS) / max((checked or 0) - failed, 1)


def _miss(total: Mapping[str, str | None], kind: str) -> float:
    """Returns how far off a value is: 1 for half or twice the expected, 3 for a quarter, infinite for 0."""
    try:
        seen, expected, lower = (float(total.get(name) or "nan") for name in ("seen", "expected", "lower"))
    except ValueError:
        # The totals are masked, or are no numbers.
        return _LEAST_MISS
    if kind == "dq.arrival":
        return max(seen, _LEAST_MINUTES)
    if kind == "dq.distribution":
        return max(_LEAST_MISS, seen)
    # A period inside its band may belong to an incident, but says nothing of its size.
    if lower <= seen <= float(total.get("upper") or "nan"):
        return _LEAST_MISS
    if not seen or math.isnan(seen) or math.isnan(expected):
        return math.inf
    return max(abs(seen - expected) / (min(abs(seen), abs(expected)) or 1), _LEAST_MISS)


def idle_segments(history: History, stored: StoredResult, told: Sizes, now: Sizes) -> Sizes:
    """Returns the told segments that do not fail today, but have shown no recovery, as on a weekend."""
    if stored.rule.test_kind not in SERIES_KINDS or told.keys() <= now.keys():
        return {}
    metrics = history.metrics(stored.rule.rule_key, since=str(stored.run_date - _LONGEST_PAUSE))
    last_verdicts = {
        _IN + (metric.segment or _UNNAMED): metric.verdict
        for metric in sorted(metrics, key=lambda metric: metric.period_start)
        if metric.verdict == "anomaly" or (metric.verdict == "normal" and metric.row_count)
    }
    return {place: told[place] for place in told.keys() - now.keys() if last_verdicts.get(place) == "anomaly"}


def compare(told: Sizes, now: Sizes, *, names_segments: bool) -> tuple[str | None, Sizes]:
    """Returns why an alert must speak again, if it must, and the sizes to hold the next result against."""
    new = sorted(now.keys() - told.keys() - {_WHOLE})
    worse = sorted(place for place in now if now[place] / told.get(place, math.inf) >= _MUCH_WORSE)
    if not (new or worse):
        # A segment that has recovered is dropped, so that its next failure is news.
        return None, {place: told.get(place, size) for place, size in now.items()}

    def where(places: list[str], noun: str) -> str:
        names = [place.removeprefix(_IN) for place in places]
        return listed(names) if names_segments else plural(len(names), noun)

    sentences = [f"It spread to {where(new, 'other segment')}."] if new else []
    if worse:
        sentences.append(
            "It got much worse." if _WHOLE in worse else f"It got much worse in {where(worse, 'segment')}."
        )
    return " ".join(sentences), {place: max(size, told.get(place, 0)) for place, size in now.items()}
