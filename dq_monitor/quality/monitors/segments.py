"""Holds a monitor's segments against each other, once each has been judged by its own forecast."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from dq_monitor.quality.forecast.peers import Peers
from dq_monitor.quality.monitors.series import JudgedSegment, Metrics, MonitoredSeries

# After a false alarm or a new normal, a segment is not held against the others until its median follows.
_EXCUSED = timedelta(weeks=3)


def compare_segments(
    series: MonitoredSeries, judged: Mapping[str, JudgedSegment], stored: Mapping[str, Metrics]
) -> None:
    """Makes an anomaly of each newly judged period in which a segment has fallen behind the others."""
    if not (series.shape.is_additive and series.shape.moment and len(judged) > 1):
        return
    settings = series.calendar.grain, series.country, series.shape.monitor.band_width
    peers = Peers(judged, lambda segment, period: judged[segment].value(period), *settings)
    for segment, (metrics, *_) in judged.items():
        excused = [period for period, said in series.feedback.get(segment, {}).items() if said != "real"]
        # The past that a first run fills in counts for no result.
        first = min(stored[segment], default=series.first_revised)
        for period in [period for period in metrics if period >= first]:
            if (metric := metrics[period]) is stored[segment].get(period):
                continue
            short = peers.shortfall(segment, period, metric.verdict)
            if short and not any(one <= period < one + _EXCUSED for one in excused):
                expected, lower, upper = *short, max(metric.upper_bound or 0, short.expected)
                metrics[period] = replace(
                    metric, verdict="anomaly", expected=expected, lower_bound=lower, upper_bound=upper
                )
