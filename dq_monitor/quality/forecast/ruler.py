"""One measure of error for counts, rates and signed amounts of any size."""

from math import asinh, hypot, sinh

_TINY = 1e-100
# sinh overflows soon after.
_FARTHEST = 500.0


class Ruler:
    """Measures like a logarithm well above its unit and linearly below, which suits zero and negatives."""

    __slots__ = ("is_void", "unit")

    def __init__(self, unit: float) -> None:
        # A series that has only ever been zero has no scale.
        self.is_void = unit < _TINY
        self.unit = _TINY if self.is_void else unit

    def distance(self, start: float, end: float) -> float:
        return asinh(end / self.unit) - asinh(start / self.unit)

    def move(self, start: float, distance: float) -> float:
        if not distance or self.is_void:
            return start
        return self.unit * sinh(clamp(asinh(start / self.unit) + distance, _FARTHEST))

    def leverage(self, value: float) -> float:
        """How much a value tells about the level: nothing at zero, and 1 or -1 far from it."""
        return value / hypot(value, self.unit)


def clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value
