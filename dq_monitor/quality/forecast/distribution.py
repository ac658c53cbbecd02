"""Judges the mix of values in each batch by its population stability index (PSI)."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Mapping
from math import log, sqrt
from statistics import median

from dq_monitor.quality.forecast.terms import EXTRA_PATIENCE, GAP, LEARNING, PACES, Batch, Grain, Verdict

Counts = Mapping[str | float | None, float]

_NUMERIC_BINS = 10
# Categories below this share of the reference are counted as one, together with new ones.
_RARE = 0.01
# By convention, a smaller PSI is no change.
_SMALLEST_SHIFT = 0.1
_DEVIATIONS = 4.5
# How far beyond the top of its own history a PSI may go.
_HEADROOM = 3.0


def judge_batches(
    batches: Iterable[Batch], grain: Grain, band_width: float = 1.0
) -> list[tuple[float | None, Verdict]]:
    """Each batch's PSI against the clean batches before it, and the verdict on that."""
    monitor = _Monitor(grain, band_width)
    return [monitor.judge(batch) if any(batch.counts.values()) else (None, GAP) for batch in batches]


class Reference:
    """The rows of earlier batches, of which the older count for less."""

    def __init__(self, span: int, batches: Iterable[Counts] = ()) -> None:
        self._growth, self._weight = 1 + 1 / span, 1.0
        self._counts: dict[str | float | None, float] = {}
        for counts in batches:
            self.add(counts)

    def __bool__(self) -> bool:
        return bool(self._counts)

    def add(self, counts: Counts) -> None:
        # Weighing each batch more than the last saves a pass that would fade all the others.
        self._weight *= self._growth
        for key, rows in counts.items():
            self._counts[key] = self._counts.get(key, 0) + rows * self._weight
        if self._weight > 100:
            faded = ((key, rows / self._weight) for key, rows in self._counts.items())
            self._counts, self._weight = {key: rows for key, rows in faded if rows > 0.01}, 1.0

    def compare(self, counts: Counts) -> tuple[float, float, float]:
        """The PSI, with the mean and the limit of what sampling alone would give."""
        bins = self._bins(counts)
        known, rows = sum(self._counts.values()), sum(counts.values())
        # Half a row keeps an empty bin finite. Both sides get the same share, so equal mixes give 0.
        padding = 0.5 / min(rows, known / self._weight)
        shares = [(before / known + padding, now / rows + padding) for before, now in bins]
        psi = sum((now - before) * log(now / before) for before, now in shares)
        per_bin, freedom = 1 / rows + self._weight / known, max(len(bins) - 1, 1)
        # Wilson and Hilferty's quantile of the chi-squared distribution.
        spread = 2 / (9 * freedom)
        return psi, per_bin * freedom, per_bin * freedom * (1 - spread + _DEVIATIONS * sqrt(spread)) ** 3

    def _bins(self, counts: Counts) -> list[tuple[float, float]]:
        """The reference's rows and the batch's, per bin."""
        known = sum(self._counts.values())
        common = [
            key
            for key, rows in self._counts.items()
            if key is None or (isinstance(key, str) and rows >= _RARE * known)
        ]
        bins = [(self._counts[key], counts.get(key, 0)) for key in common] + self._numeric_bins(counts)
        rest = known - sum(before for before, _ in bins), sum(counts.values()) - sum(now for _, now in bins)
        return [*bins, rest] if rest[1] or rest[0] > known * 1e-9 else bins

    def _numeric_bins(self, counts: Counts) -> list[tuple[float, float]]:
        """Neighbouring buckets, joined until each bin holds a tenth of the reference."""
        buckets = sorted(key for key in self._counts if isinstance(key, float | int))
        if not buckets:
            return []
        full = sum(self._counts[bucket] for bucket in buckets) / _NUMERIC_BINS
        # The first and the last bin lie outside the reference, which matters if it has few buckets.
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


class _Monitor:
    def __init__(self, grain: Grain, band_width: float) -> None:
        self._pace, self._band_width = PACES[grain], band_width
        self._span = self._pace.noise // 3
        self._reference, self._former = Reference(self._span), Reference(self._span)
        # What each clean batch's PSI had beyond sampling noise.
        self._drifts: deque[float] = deque(maxlen=self._pace.noise)
        self._tolerated = 0.0
        self._seen = 0
        self._incident: list[Batch] = []

    def judge(self, batch: Batch) -> tuple[float | None, Verdict]:
        self._seen += 1
        if not self._reference:
            self._reference.add(batch.counts)
            return None, LEARNING
        psi, noise, noise_limit = self._reference.compare(batch.counts)
        if self._seen <= self._pace.learning or not self._drifts:
            if batch.feedback != "real":
                self._learn(batch, psi - noise)
            return psi, LEARNING
        drifts = sorted(self._drifts)
        usual = max(_SMALLEST_SHIFT, _HEADROOM * drifts[len(drifts) * 9 // 10], self._tolerated)
        expected, upper = noise + median(drifts), self._band_width * (usual + noise_limit)
        is_anomaly = False
        if batch.feedback == "new_normal":
            self._adopt([batch])
        elif batch.feedback == "false_alarm":
            self._tolerated = max(self._tolerated, min(1.2 * psi, 2 * usual))
            self._learn(batch, min(psi - noise, usual))
        elif batch.feedback == "real" or (psi > upper and not self._has_returned(batch, upper)):
            is_anomaly = True
        elif psi > upper:
            self._reference, self._former, self._incident = self._former, Reference(self._span), []
        elif self._incident and self._resembles_incident(batch, psi):
            is_anomaly = True
        else:
            self._learn(batch, psi - noise)
        opens = is_anomaly and not self._incident
        if is_anomaly:
            self._hold(batch)
        return psi, Verdict("anomaly" if is_anomaly else "normal", min(expected, upper), 0.0, upper, opens)

    def _learn(self, batch: Batch, drift: float) -> None:
        self._reference.add(batch.counts)
        self._drifts.append(max(drift, 0))
        self._tolerated *= 1 - 0.2 / self._pace.noise
        self._incident = []

    def _hold(self, batch: Batch) -> None:
        self._incident.append(batch)
        is_real = any(held.feedback == "real" for held in self._incident)
        if len(self._incident) >= self._pace.patience * (EXTRA_PATIENCE if is_real else 1):
            self._adopt(self._incident[-self._pace.patience :])

    def _adopt(self, batches: list[Batch]) -> None:
        self._former, self._incident = self._reference, []
        self._reference = Reference(self._span, (batch.counts for batch in batches))

    def _has_returned(self, batch: Batch, upper: float) -> bool:
        return bool(self._former) and self._former.compare(batch.counts)[0] <= upper

    def _resembles_incident(self, batch: Batch, psi: float) -> bool:
        """A batch that is too small to leave its band must not end an incident that it continues."""
        incident = Reference(self._span, (held.counts for held in self._incident[-3:]))
        return incident.compare(batch.counts)[0] < psi
