"""Replays a series: decides when an incident opens and closes, and what the model may learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import copysign, exp
from statistics import median

from dq_monitor.quality.forecast.baseline import Baseline, Shift
from dq_monitor.quality.forecast.calendars import Period, describe
from dq_monitor.quality.forecast.model import Forecast, Model
from dq_monitor.quality.forecast.terms import (
    EXTRA_PATIENCE,
    GAP,
    LEARNING,
    PACES,
    Feedback,
    Grain,
    Point,
    Verdict,
)

# Beyond this, products overflow. No metric comes near it.
_LARGEST = 1e100
# A time of the week that is off so many times in a row, in incidents that each ended, has changed.
_STRIKES = 4
# In patiences. A level that is left sooner was more likely a fault.
_SHORTEST_SEASON = 1.5


def judge(
    points: Iterable[Point], grain: Grain, country: str | None = None, band_width: float = 1.0
) -> list[Verdict]:
    """A verdict for each point, which rests on that point and the earlier ones."""
    history: list[tuple[Period, float]] = []
    monitor: _Monitor | None = None
    verdicts = []
    for start, value, feedback in points:
        if value is None or not abs(value) < _LARGEST:
            verdicts.append(GAP)
        elif monitor:
            verdicts.append(monitor.judge(describe(start, grain, country), float(value), feedback))
        else:
            verdicts.append(LEARNING)
            if feedback != "real":
                history.append((describe(start, grain, country), float(value)))
            if len(history) == PACES[grain].learning:
                monitor = _Monitor(Model(history, grain, band_width), PACES[grain].patience)
    return verdicts


@dataclass
class _Incident:
    # As its latest point outside the band showed it.
    shift: Shift
    points: list[tuple[Forecast, float]] = field(default_factory=list)
    is_real: bool = False

    def add(self, forecast: Forecast, value: float) -> None:
        self.points.append((forecast, value))
        if not forecast.holds(value):
            self.shift = _shift([(forecast, value)])


@dataclass
class _Departure:
    """A level that the series has lately left, and may return to."""

    baseline: Baseline
    # How far from it each point since has been.
    surprises: list[tuple[Period, float]]


class _Monitor:
    def __init__(self, model: Model, patience: int) -> None:
        self._model, self._patience = model, patience
        self._incident: _Incident | None = None
        self._departure: _Departure | None = None
        # A false alarm, with the points that have continued it.
        self._excused: _Incident | None = None
        self._strikes: dict[int, list[float]] = {}
        # By part of the profile: its latest correction, and how many more points may take that back.
        self._corrections: dict[int, tuple[float, int]] = {}

    def judge(self, period: Period, value: float, feedback: Feedback | None) -> Verdict:
        model, was_open = self._model, self._incident is not None
        forecast = model.forecast(period)
        if self._departure and feedback != "real":
            forecast = self._watch_for_return(self._departure, forecast, value)
        if self._corrections and feedback is None:
            forecast = self._watch_corrections(forecast, value)
        if self._excused and feedback is None:
            forecast = self._extend_excuse(self._excused, forecast, value)
        model.observe(value)
        is_anomaly = feedback == "real" or not (
            feedback or (forecast.holds(value) and not self._continues(self._incident, forecast, value))
        )
        if feedback != "real":
            model.remember(forecast, value, is_doubtful=is_anomaly)
        if is_anomaly:
            self._hold(forecast, value, is_real=feedback == "real")
        elif feedback == "new_normal":
            self._accept_level(forecast, value)
        elif feedback == "false_alarm":
            self._excuse(forecast, value)
        elif self._excused:
            if len(self._excused.points) >= self._patience:
                self._depart(self._excused)
        else:
            self._close(period)
            model.learn(forecast, value)
            if gap := model.leak(period):
                model.undo_drift()
                forecast, is_anomaly = model.forecast(period), True
                self._incident = _Incident(Shift(exp(gap)), [(forecast, value)])
        opens = is_anomaly and not was_open
        return Verdict(
            "anomaly" if is_anomaly else "normal", forecast.expected, forecast.lower, forecast.upper, opens
        )

    def _watch_for_return(self, departure: _Departure, forecast: Forecast, value: float) -> Forecast:
        """Restores the old level if the point is back at it. What lay between may be a season."""
        surprise = forecast.ruler.distance(departure.baseline.at(forecast.period.slot), value)
        if forecast.holds(value) or abs(surprise) > min(forecast.width, abs(forecast.error(value)) / 2):
            departure.surprises.append((forecast.period, surprise))
            if len(departure.surprises) > (1 + EXTRA_PATIENCE) * self._patience:
                self._departure = None
            return forecast
        if len(departure.surprises) > _SHORTEST_SEASON * self._patience:
            for period, surprise in departure.surprises:
                self._model.remember_season(period, surprise)
        self._model.rebase(departure.baseline)
        self._departure = self._incident = None
        return self._model.forecast(forecast.period)

    def _watch_corrections(self, forecast: Forecast, value: float) -> Forecast:
        """A time of the week that has just changed, and is back as it was, had a fault that is now mended."""
        for part in self._corrections.keys() & set(forecast.period.slot.parts):
            miss, chances = self._corrections.pop(part)
            if value and not forecast.holds(value) and abs(value + miss - forecast.expected) < abs(miss) / 3:
                self._model.correct(part, -miss, value)
                return self._model.forecast(forecast.period)
            if chances > 1:
                self._corrections[part] = miss, chances - 1
        return forecast

    def _extend_excuse(self, excused: _Incident, forecast: Forecast, value: float) -> Forecast:
        """What caused a false alarm may go on and grow, so the band covers twice as much of the same."""
        ruler, same = forecast.ruler, excused.shift.of(forecast.expected)
        error = forecast.error(same)
        edge = ruler.move(same, error + copysign(forecast.width, error))
        # An outage is never more of the same.
        floor = min(same / 10, edge) if same < 0 else max(same / 10, edge)
        wider = forecast._replace(lower=min(forecast.lower, floor), upper=max(forecast.upper, edge))
        if wider.holds(value) and (not forecast.holds(value) or self._continues(excused, forecast, value)):
            excused.add(forecast, value)
        else:
            self._excused = None
        return wider

    @staticmethod
    def _continues(incident: _Incident | None, forecast: Forecast, value: float) -> bool:
        """Whether a point fits the incident as well as the forecast, as an idle Sunday fits an outage."""
        if not incident:
            return False
        if not (value or forecast.expected or forecast.period.is_workday) and len(incident.points) > 1:
            return True
        off = forecast.ruler.distance(incident.shift.of(forecast.expected), value)
        return abs(off) <= abs(forecast.error(value))

    def _hold(self, forecast: Forecast, value: float, is_real: bool) -> None:
        if not self._incident:
            if is_real and forecast.holds(value):
                # It was a leak that opened here.
                self._model.undo_drift()
                forecast = self._model.forecast(forecast.period)
            elif not is_real:
                self._model.note_alert(forecast, value)
            self._incident = _Incident(_shift([(forecast, value)]))
        incident, self._excused = self._incident, None
        incident.add(forecast, value)
        incident.is_real |= is_real
        is_grave = incident.is_real or not incident.shift.ratio
        if len(incident.points) >= self._patience * (EXTRA_PATIENCE if is_grave else 1):
            self._depart(incident)

    def _depart(self, lasting: _Incident) -> None:
        points = lasting.points[-self._patience :]
        surprises = [(f.period, f.ruler.distance(f.usual, value)) for f, value in points]
        self._departure = _Departure(self._model.baseline, [] if lasting.is_real else surprises)
        self._incident = self._excused = None
        self._model.adopt(_shift(points), points)

    def _close(self, clean: Period) -> None:
        incident, self._incident = self._incident, None
        if incident and not incident.is_real:
            outside = [(forecast, value) for forecast, value in incident.points if not forecast.holds(value)]
            if 0 < len(outside) <= 2:
                self._model.remember_spike(*outside[0])
            for forecast, value in outside:
                self._strike(forecast, value)
        if self._strikes:
            for part in clean.slot.parts:
                self._strikes.pop(part, None)

    def _strike(self, forecast: Forecast, value: float) -> None:
        slot = forecast.period.slot
        for part in slot.parts:
            misses = self._strikes.setdefault(part, [])
            misses.append(value - forecast.usual)
            del misses[:-_STRIKES]
            if len(misses) == _STRIKES and min(misses) * max(misses) > 0:
                self._model.correct(part, median(misses), value)
                self._corrections[part] = median(misses), _STRIKES
                self._strikes = {
                    other: held for other, held in self._strikes.items() if other not in slot.parts
                }
                return

    def _accept_level(self, forecast: Forecast, value: float) -> None:
        self._incident = self._departure = self._excused = None
        if abs(forecast.error(value)) > forecast.width / 3:
            self._model.adopt(_shift([(forecast, value)]), [(forecast, value)])
        else:
            self._model.learn(forecast, value)
            self._model.settle()

    def _excuse(self, forecast: Forecast, value: float) -> None:
        self._incident = None
        self._model.excuse(forecast, value)
        self._model.learn(forecast, value)
        self._model.settle()
        if not forecast.holds(value):
            self._excused = _Incident(_shift([(forecast, value)]), [(forecast, value)])
            self._strike(forecast, value)


def _shift(points: Sequence[tuple[Forecast, float]]) -> Shift:
    """A ratio, unless the forecasts were near zero or of the other sign."""
    least = max(abs(forecast.expected) for forecast, _ in points) / 3
    ratios = [
        value / forecast.expected
        for forecast, value in points
        if abs(forecast.expected) > max(least, forecast.ruler.unit / 2)
    ]
    if ratios and median(ratios) >= 0:
        return Shift(median(ratios))
    return Shift(offset=median(value - forecast.expected for forecast, value in points))
