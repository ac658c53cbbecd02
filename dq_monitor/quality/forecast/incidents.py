"""Replays a series: decides when an incident opens and closes, and what the model may learn from."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import copysign, exp
from operator import itemgetter
from statistics import median

from more_itertools import map_reduce

from dq_monitor.quality.forecast import series
from dq_monitor.quality.forecast.calendars import Period, describe
from dq_monitor.quality.forecast.components import Baseline, LevelShift
from dq_monitor.quality.forecast.model import Forecast, Model
from dq_monitor.quality.forecast.series import EXTRA_PATIENCE, FeedbackKind, Grain, Point, Verdict

# Beyond this, products overflow. No metric comes near it.
_LARGEST = 1e100
# A weekday or hour has changed for good once it is an anomaly so many times in a row, in separate incidents.
_STRIKES = 4
# A level that lasts less than so many times the patience was more likely bad data than a season.
_SHORTEST_SEASON = 1.5
# An incident whose values stay below this share of their forecast is an outage.
_OUTAGE = 0.1
# A point within this share of the band's width is as expected.
_AS_EXPECTED = 1 / 3
# A trickle of rows counts as idle for no more hours than this.
_LONG_WEEKEND = 4 * 24
# A young series is regular after so many working periods of a like size, and of at least that.
_FEWEST_WORKING, _SIZABLE = 4, 10


def judge(
    points: Iterable[Point], grain: Grain, country: str | None = None, band_width: float = 1.0
) -> list[Verdict]:
    """Returns a verdict for each point, which rests on that point and the earlier ones."""
    return list(map(Forecaster(grain, country, band_width).judge, points))


class Forecaster:
    """Judges a series point by point. It can be pickled between two points, to go on from there."""

    def __init__(self, grain: Grain, country: str | None = None, band_width: float = 1.0) -> None:
        self._grain, self._country, self._band_width = grain, country, band_width
        self._history: list[tuple[Period, float]] = []
        self._tracker: _IncidentTracker | None = None
        self._is_out = False

    def judge(self, point: Point) -> Verdict:
        if point.value is None or not abs(point.value) < _LARGEST:
            return series.GAP
        period, value = describe(point.period, self._grain, self._country), float(point.value)
        if self._tracker:
            return self._tracker.judge(period, value, point.feedback, point.length)
        if outage := point.feedback in (None, "real") and self._early_outage(period, value):
            was_out, self._is_out = self._is_out, True
            return outage._replace(opens_incident=not was_out)
        self._is_out = self._is_out and not (value or point.feedback)
        if point.feedback != "real" and not self._is_out:
            self._history.append((period, value))
        if len(self._history) == series.HYPERPARAMETERS[self._grain].learning:
            self._tracker = _IncidentTracker(Model(self._history, self._grain, self._band_width))
            self._history = []
        return series.LEARNING

    def _early_outage(self, period: Period, value: float) -> Verdict | None:
        """Finds an empty workday in a young but regular series, which would learn it as normal."""
        if value or self._grain == "hour" or period.is_weekend or period.occasion:
            return None
        workdays = ((p.slot, one) for p, one in self._history if not (p.is_weekend or p.occasion))
        by_weekday = map_reduce(workdays, itemgetter(0), itemgetter(1))
        working = [one for values in by_weekday.values() if any(values) for one in values]
        is_regular = len(working) >= _FEWEST_WORKING and min(working) >= max(_SIZABLE, max(working) / 2)
        if not (is_regular and any(by_weekday.get(period.slot, ()))):
            return None
        return Verdict("anomaly", median(working), min(working), max(working))


class _Incident:
    def __init__(self, shift: LevelShift, patience: int, is_drift: bool = False) -> None:
        # A drift may lie well inside the band.
        self._as_expected = 0.0 if is_drift else _AS_EXPECTED
        # The change of level that its latest point outside the band showed.
        self.shift, self.is_real = shift, False
        # Its latest points, without the idle ones, and how many it has had.
        self.points: deque[tuple[Forecast, float]] = deque(maxlen=patience)
        self.length = 0

    def add(self, forecast: Forecast, value: float) -> None:
        self.points.append((forecast, value))
        self.length += 1
        if not forecast.holds(value):
            self.shift = _shift([(forecast, value)])

    def explains(self, forecast: Forecast, value: float) -> bool:
        """Tells whether a point is off its forecast, and fits the incident better."""
        off, error = forecast.scale.distance(self.shift.of(forecast.expected), value), forecast.error(value)
        return abs(error) > max(abs(off), self._as_expected * forecast.width)

    def is_hidden(self, forecast: Forecast, value: float) -> bool:
        """Tells whether a point says nothing of it, as an idle Sunday says nothing of an outage."""
        period = forecast.period
        if not forecast.holds(value):
            return False
        if period.occasion and (forecast.is_guess(value) or self.explains(forecast, value)):
            return True
        if not (value or forecast.expected) and (period.is_weekend or period.occasion) and self.length > 1:
            return True
        last = self.points[-1][0]
        if value and period.hours > last.period.hours + _LONG_WEEKEND:
            return False
        return abs(forecast.expected) < min(forecast.scale.unit / 2, _OUTAGE * abs(last.expected))


class _IncidentTracker:
    def __init__(self, model: Model) -> None:
        self._model, self._patience = model, model.spans.patience
        self._incident: _Incident | None = None
        # An alert stays open if the series slides on from a level that was just adopted.
        self._is_open = False
        # A false alarm, with the points that have continued it, and its length when a person last excused it.
        self._false_alarm: _Incident | None = None
        self._excused = 0
        # A level that the series has lately left and may return to, with each later point's residual from it.
        self._former: Baseline | None = None
        self._residuals: list[tuple[Period, float]] = []
        # By part of the profile: its latest misses; and its last correction, with the chances to undo that.
        self._strikes: dict[int, deque[float]] = {}
        self._corrections: dict[int, tuple[float, int]] = {}

    def judge(self, period: Period, value: float, feedback: FeedbackKind, length: float) -> Verdict:
        model = self._model
        forecast, measured = model.forecast(period), value
        if length != 1:
            # A steady feed fills the extra hour, and a daily batch does not. Neither is an error.
            value = median((value, value / length, forecast.expected))
        if self._former and feedback != "real":
            forecast = self._check_for_return(self._former, forecast, value)
        if self._corrections and feedback is None:
            forecast = self._check_corrections(forecast, value)
        if self._false_alarm and feedback in (None, "false_alarm"):
            forecast = self._extend_false_alarm(self._false_alarm, forecast, value)
        model.observe(measured)
        if self._incident and feedback in (None, "real") and self._incident.is_hidden(forecast, value):
            self._incident.is_real |= feedback == "real"
            return Verdict("undecided", *_band(forecast, length), is_idle=not forecast.is_guess(value))
        continues = bool(self._incident and self._incident.explains(forecast, value))
        is_anomaly = feedback == "real" if feedback else continues or not forecast.holds(value)
        event = self._incident if is_anomaly else self._false_alarm
        if feedback != "real" and not (event and event.is_real):
            model.remember(forecast, value, is_doubtful=is_anomaly)
        if is_anomaly:
            self._add_to_incident(forecast, value, is_real=feedback == "real")
        elif feedback == "new_normal":
            self._accept_level(forecast, value)
        elif self._false_alarm:
            self._go_on_excused(self._false_alarm, is_answered=bool(feedback))
        elif feedback == "false_alarm":
            self._accept_false_alarm(forecast, value)
        else:
            self._close_incident(period)
            model.learn(forecast, value)
            if drift := model.drift(period):
                model.undo_drift()
                forecast, is_anomaly = model.forecast(period), True
                self._incident = _Incident(LevelShift(exp(drift)), self._patience, is_drift=True)
                self._incident.add(forecast, value)
        was_open, self._is_open = self._is_open, is_anomaly
        if is_anomaly:
            return Verdict("anomaly", *_band(forecast, length), not was_open)
        is_guess = forecast.is_guess(value) and not feedback
        former = self._former.at(period.slot) if self._former else None
        return Verdict("undecided" if is_guess else "normal", *_band(forecast, length), former=former)

    def _check_for_return(self, former: Baseline, forecast: Forecast, value: float) -> Forecast:
        """Restores the former level if the point is back at it. What lay between may be a season."""
        residual = forecast.scale.distance(former.at(forecast.period.slot), value)
        if forecast.holds(value) or abs(residual) > min(forecast.width, abs(forecast.error(value)) / 2):
            self._residuals.append((forecast.period, residual))
            if len(self._residuals) > (1 + EXTRA_PATIENCE) * self._patience:
                self._former = None
            return forecast
        if len(self._residuals) > _SHORTEST_SEASON * self._patience:
            for period, residual in self._residuals:
                self._model.annual.remember(period, residual, is_doubtful=residual < 0)
        self._model.rebase(former)
        self._former = self._incident = None
        return self._model.forecast(forecast.period)

    def _check_corrections(self, forecast: Forecast, value: float) -> Forecast:
        """Undoes a recent correction if its time of the week is back as it was: the data has been mended."""
        for part in self._corrections.keys() & set(forecast.period.slot):
            miss, chances = self._corrections.pop(part)
            if value and not forecast.holds(value) and abs(value + miss - forecast.expected) < abs(miss) / 3:
                self._model.correct(part, -miss, value)
                return self._model.forecast(forecast.period)
            if chances > 1:
                self._corrections[part] = miss, chances - 1
        return forecast

    def _extend_false_alarm(self, alarm: _Incident, forecast: Forecast, value: float) -> Forecast:
        """Widens the band over twice as much of the same, since the alarm's cause may go on and grow."""
        same = alarm.shift.of(forecast.expected)
        error = forecast.error(same)
        edge = forecast.scale.move(same, error + copysign(forecast.width, error))
        # An outage is never more of the same.
        floor = min(same / 10, edge) if same < 0 else max(same / 10, edge)
        wider = replace(forecast, lower=min(forecast.lower, floor), upper=max(forecast.upper, edge))
        if alarm.is_hidden(forecast, value):
            return forecast
        if wider.holds(value) and (not forecast.holds(value) or alarm.explains(forecast, value)):
            alarm.add(forecast, value)
        else:
            self._false_alarm = None
        return wider

    def _go_on_excused(self, alarm: _Incident, is_answered: bool) -> None:
        """Takes a false alarm that lasts as the new level. An outage teaches nothing, and alerts again."""
        self._excused = alarm.length if is_answered else self._excused
        if alarm.length < self._patience:
            return
        if _shift(alarm.points).ratio >= _OUTAGE:
            self._adopt_level(alarm)
            return
        alarm.is_real = True
        if alarm.length - self._excused >= self._patience:
            self._false_alarm = None

    def _add_to_incident(self, forecast: Forecast, value: float, is_real: bool) -> None:
        if not self._incident:
            if is_real and forecast.holds(value):
                # The alert that was confirmed here can only have been for a drift.
                self._model.undo_drift()
                forecast = self._model.forecast(forecast.period)
            elif not is_real:
                self._model.note_alert(forecast, value)
            self._incident = _Incident(_shift([(forecast, value)]), self._patience)
        incident, self._false_alarm = self._incident, None
        incident.add(forecast, value)
        incident.is_real |= is_real
        if incident.length < self._patience:
            return
        # Only a person can say that an outage is the new normal. Until then it teaches nothing.
        if _shift(incident.points).ratio < _OUTAGE:
            incident.is_real = True
        elif incident.length >= self._patience * (EXTRA_PATIENCE if incident.is_real else 1):
            self._adopt_level(incident)

    def _adopt_level(self, lasting: _Incident) -> None:
        points = lasting.points
        residuals = [(f.period, f.scale.distance(f.usual, value)) for f, value in points]
        self._former, self._residuals = self._model.baseline, [] if lasting.is_real else residuals
        self._incident = self._false_alarm = None
        self._model.adopt(_shift(points), points)

    def _close_incident(self, clean: Period) -> None:
        incident, self._incident = self._incident, None
        if incident and not incident.is_real:
            outside = [(forecast, value) for forecast, value in incident.points if not forecast.holds(value)]
            if outside:
                self._model.remember_spike(*max(outside, key=lambda point: point[1] - point[0].expected))
            for forecast, value in outside:
                self._strike(forecast, value)
        for part in clean.slot:
            self._strikes.pop(part, None)

    def _strike(self, forecast: Forecast, value: float) -> None:
        """Counts a miss against its time of the week, which is corrected after enough on the same side."""
        slot = forecast.period.slot
        for part in slot:
            misses = self._strikes.setdefault(part, deque(maxlen=_STRIKES))
            misses.append(value - forecast.usual)
            if len(misses) == _STRIKES and min(misses) * max(misses) > 0:
                self._model.correct(part, median(misses), value)
                self._corrections[part] = median(misses), _STRIKES
                self._strikes = {other: held for other, held in self._strikes.items() if other not in slot}
                return

    def _accept_level(self, forecast: Forecast, value: float) -> None:
        self._incident = self._former = self._false_alarm = None
        if abs(forecast.error(value)) > _AS_EXPECTED * forecast.width:
            self._model.adopt(_shift([(forecast, value)]), [(forecast, value)])
        else:
            self._model.learn(forecast, value)
            self._model.settle()

    def _accept_false_alarm(self, forecast: Forecast, value: float) -> None:
        self._incident = None
        self._model.note_false_alarm(forecast, value)
        if not forecast.holds(value):
            self._false_alarm = _Incident(_shift([(forecast, value)]), self._patience)
            self._false_alarm.add(forecast, value)
            self._excused = 1
            self._strike(forecast, value)


def _band(forecast: Forecast, length: float) -> tuple[float, float, float]:
    """Returns the forecast, and a band that also covers a period of this length."""
    expected, lower, upper = forecast.expected, forecast.lower, forecast.upper
    if length == 1:
        return expected, lower, upper
    return expected, min(lower, lower * length), max(upper, upper * length)


def _shift(points: Sequence[tuple[Forecast, float]]) -> LevelShift:
    """Returns the points' shift as a ratio, unless their forecasts were near zero or of the other sign."""
    least = max(abs(forecast.expected) for forecast, _ in points) / 3
    ratios = [value / f.expected for f, value in points if abs(f.expected) > max(least, f.scale.unit / 2)]
    if ratios and median(ratios) >= 0:
        return LevelShift(median(ratios))
    return LevelShift(offset=median(value - forecast.expected for forecast, value in points))
