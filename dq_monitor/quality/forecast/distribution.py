"""Judges the mix of values in each period by its population stability index (PSI)."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Mapping
from math import log, sqrt
from statistics import median
from typing import NamedTuple

from dq_monitor.quality.forecast import series
from dq_monitor.quality.forecast.series import GAP, LEARNING, FeedbackKind, Grain, Verdict

# The rows in each category or numeric bucket. None stands for NULL.
Counts = Mapping[str | float | None, float]
_NUMERIC_BINS = 10
# Categories below this share of the baseline are counted as one, together with new ones.
_RARE = 0.01
# By convention, a smaller PSI is no change.
_SMALLEST_SHIFT = 0.1
_DEVIATIONS = 4.5
# How far beyond the top of its own history a PSI may go.
_HEADROOM = 3.0


class Histogram(NamedTuple):
    """The batch of rows that one period brought."""

    counts: Counts
    feedback: FeedbackKind = None


class _BaselineMix:
    """The usual mix of values: the rows of earlier periods, of which the older count for less."""

    def __init__(self, span: int, batches: Iterable[Counts]) -> None:
        self._growth, self._weight = 1 + 1 / span, 1.0
        self._counts: dict[str | float | None, float] = {}
        for counts in batches:
            self.add(counts)

    def add(self, counts: Counts) -> None:
        # Weighing each batch more than the last saves a pass that would fade all the others.
        self._weight *= self._growth
        for key, rows in counts.items():
            self._counts[key] = self._counts.get(key, 0) + rows * self._weight
        if self._weight > 100:
            faded = ((key, rows / self._weight) for key, rows in self._counts.items())
            self._counts, self._weight = {key: rows for key, rows in faded if rows > 0.01}, 1.0

    def compare(self, counts: Counts) -> tuple[float, float, float]:
        """Returns the PSI, with the mean and the limit of the PSI that sampling alone would give."""
        known, rows = sum(self._counts.values()), sum(counts.values())
        bins = self._bins(counts, known, rows)
        # Half a row keeps an empty bin finite. Both sides get the same share, so equal mixes give 0.
        padding = 0.5 / min(rows, known / self._weight)
        shares = [(before / known + padding, now / rows + padding) for before, now in bins]
        psi = sum((now - before) * log(now / before) for before, now in shares)
        per_bin, freedom = 1 / rows + self._weight / known, max(len(bins) - 1, 1)
        # Wilson and Hilferty's quantile of the chi-squared distribution.
        spread = 2 / (9 * freedom)
        return psi, per_bin * freedom, per_bin * freedom * (1 - spread + _DEVIATIONS * sqrt(spread)) ** 3

    def _bins(self, counts: Counts, known: float, rows: float) -> list[tuple[float, float]]:
        """Returns the baseline's rows and the batch's, for each bin."""
        bins = [
            (before, counts.get(key, 0))
            for key, before in self._counts.items()
            if key is None or (isinstance(key, str) and before >= _RARE * known)
        ] + self._numeric_bins(counts)
        rest = known - sum(before for before, _ in bins), rows - sum(now for _, now in bins)
        return [*bins, rest] if rest[1] or rest[0] > known * 1e-9 else bins

    def _numeric_bins(self, counts: Counts) -> list[tuple[float, float]]:
        """Joins neighbouring buckets until each bin holds a tenth of the baseline."""
        buckets = sorted(key for key in self._counts if isinstance(key, float | int))
        if not buckets:
            return []
        full = sum(self._counts[bucket] for bucket in buckets) / _NUMERIC_BINS
        # The first and the last bin lie outside the baseline, which matters if it has few buckets.
        edges, before = [buckets[0] - abs(buckets[0]) * 1e-9 - 1e-300], [0.0, 0.0]
        for bucket in buckets:
            before[-1] += self._counts[bucket]
            if before[-1] >= full or bucket == buckets[-1]:
                edges.append(bucket)
                before.append(0.0)
        now = [0.0] * len(before)
        for key, rows in counts.items():
            if isinstance(key, float | int):
                now[bisect_left(edges, key)] += rows
        return [pair for pair in zip(before, now, strict=True) if any(pair)]


class MixTracker:
    """Gives the PSI of each period's histogram against the clean ones before it, and the verdict on it."""

    def __init__(self, grain: Grain, band_width: float = 1.0) -> None:
        self._spans, self._band_width = series.HYPERPARAMETERS[grain], band_width
        self._baseline = self._mix([])
        # The baseline before the last change, to which the mix may return.
        self._former: _BaselineMix | None = None
        # How far each clean batch's PSI went beyond sampling noise.
        self._drifts: deque[float] = deque(maxlen=self._spans.noise)
        self._tolerated, self._seen = 0.0, 0
        self._incident: list[Histogram] = []

    def judge(self, batch: Histogram) -> tuple[float | None, Verdict]:
        if not any(batch.counts.values()):
            return None, GAP
        self._seen += 1
        if self._seen == 1:
            self._baseline.add(batch.counts)
            return None, LEARNING
        psi, noise, noise_limit = self._baseline.compare(batch.counts)
        if self._seen <= self._spans.learning or not self._drifts:
            if batch.feedback != "real":
                self._learn(batch, psi - noise)
            return psi, LEARNING
        drifts = sorted(self._drifts)
        usual = max(_SMALLEST_SHIFT, _HEADROOM * drifts[len(drifts) * 9 // 10], self._tolerated)
        expected, upper = noise + median(drifts), self._band_width * (usual + noise_limit)
        band = min(expected, upper), 0.0, upper
        if batch.feedback == "new_normal":
            self._adopt([batch])
        elif batch.feedback == "false_alarm":
            self._tolerated = max(self._tolerated, min(1.2 * psi, 2 * usual))
            self._learn(batch, min(psi - noise, usual))
        elif not batch.feedback and self._former and psi > upper >= self._former.compare(batch.counts)[0]:
            self._baseline, self._former, self._incident = self._former, None, []
        elif batch.feedback == "real" or psi > upper or self._continues_incident(batch, psi):
            verdict = Verdict("anomaly", *band, opens_incident=not self._incident)
            self._incident.append(batch)
            is_real = any(held.feedback == "real" for held in self._incident)
            if len(self._incident) >= self._spans.patience * (series.EXTRA_PATIENCE if is_real else 1):
                self._adopt(self._incident[-self._spans.patience :])
            return psi, verdict
        else:
            self._learn(batch, psi - noise)
        return psi, Verdict("normal", *band)

    def _mix(self, batches: list[Histogram]) -> _BaselineMix:
        return _BaselineMix(self._spans.noise // 3, (batch.counts for batch in batches))

    def _learn(self, batch: Histogram, drift: float) -> None:
        self._baseline.add(batch.counts)
        self._drifts.append(max(drift, 0))
        self._tolerated *= 1 - 0.2 / self._spans.noise
        self._incident = []

    def _adopt(self, batches: list[Histogram]) -> None:
        self._baseline, self._former, self._incident = self._mix(batches), self._baseline, []

    def _continues_incident(self, batch: Histogram, psi: float) -> bool:
        """Tells whether a batch that is too small to leave its band is more like the open incident."""
        return bool(self._incident) and self._mix(self._incident[-3:]).compare(batch.counts)[0] < psi
