"""A monitor's periods as a rule's result for the day."""

import json
from dataclasses import replace
from datetime import datetime

from dq_monitor.history import FailingRow, Metric, Result
from dq_monitor.quality.monitors.arrival import deadline_of
from dq_monitor.quality.monitors.context import Watch

_NAMED_IN_MESSAGE = 3


def conclude(watch: Watch, todays: list[Metric], *, is_ongoing: bool) -> tuple[Result, list[FailingRow]]:
    """The worst of the day's periods decides."""
    key, verdicts = watch.rule.key, {metric.verdict for metric in todays}
    failing = sorted((m for m in todays if m.verdict == "anomaly"), key=_severity, reverse=True)
    if not failing:
        if "normal" in verdicts:
            return Result(key, "pass", rows_failed=0, score=1.0), []
        why = (
            "It is learning, and has too little history yet."
            if "learning" in verdicts
            else "Its last period has no value."
        )
        return Result(key, "no_data", rows_failed=0, message=why), []
    more = failing[_NAMED_IN_MESSAGE:]
    sentences = [_sentence(watch, metric) for metric in failing[:_NAMED_IN_MESSAGE]]
    cells = [_cells(watch, metric) for metric in failing]
    result = Result(
        key,
        "fail",
        rows_failed=len(failing),
        score=0.0,
        message=" ".join([*sentences, *([f"And {len(more):,} more."] if more else [])]),
        rows_stored=len(failing),
        row_columns=json.dumps(list(cells[0])),
    )
    rows = [
        FailingRow(key, f"{metric.segment}|{metric.period_start}", json.dumps(values), None, None)
        for metric, values in zip(failing, cells, strict=True)
    ]
    return replace(result, has_recovered=watch.calendar.grain == "hour" and not is_ongoing), rows


def _severity(metric: Metric) -> tuple[float, str, str]:
    width = (metric.upper_bound or 0) - (metric.lower_bound or 0)
    return (
        abs((metric.value or 0) - (metric.expected or 0)) / (width or 1),
        metric.period_start,
        metric.segment,
    )


def _sentence(watch: Watch, metric: Metric) -> str:
    monitor, period = watch.series.monitor, datetime.fromisoformat(metric.period_start)
    place = f"For {watch.calendar.label(period)}" + (f" in {metric.segment}" if watch.series.segment else "")
    if monitor.kind == "arrival":
        hours, minutes = divmod(round(metric.value or 0), 60)
        delay = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        state = f"came {delay} late" if metric.row_count else f"is still missing {delay} later"
        return f"{place}, the data was due at {deadline_of(watch, period):%a %H:%M}, and {state}."
    seen, upper = _number(metric.value), _number(metric.upper_bound)
    if monitor.kind == "distribution":
        return f"{place}, {monitor.column} has shifted: its PSI is {seen}, and up to {upper} was expected."
    if metric.value is None:
        return f"{place}, {monitor.measure} has no value, though there are rows."
    expected = f"{_number(metric.expected)} was expected ({_number(metric.lower_bound)} to {upper})"
    return f"{place}, {monitor.measure or 'the row count'} is {seen}, and {expected}."


def _cells(watch: Watch, metric: Metric) -> dict[str, str | None]:
    numbers = {
        "seen": metric.value,
        "expected": metric.expected,
        "lower": metric.lower_bound,
        "upper": metric.upper_bound,
    }
    return {
        "period": metric.period_start,
        **({"segment": metric.segment} if watch.series.segment else {}),
        **{
            name: None if number is None else _cell(number, is_exact=name == "seen")
            for name, number in numbers.items()
        },
    }


def _cell(number: float, *, is_exact: bool) -> str:
    return f"{number if is_exact else float(f'{number:.4g}'):.12g}"


def _number(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
