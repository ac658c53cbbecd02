"""How scores and counts are written for people."""

MISSING = "-"


def percent(share: float | None, is_sampled: object = False) -> str:
    if share is None:
        return MISSING
    # One failing row in a million must not read as 100%.
    return f"{'~' if is_sampled else ''}{min(share, 0.999) if share < 1 else share:.1%}"


def points(change: float | None) -> str:
    """Writes a change in percentage points: 0.012 is "+1.2"."""
    if change is None:
        return MISSING
    return f"{rounded:+.1f}" if (rounded := round(change * 100, 1)) else "0.0"


def count(number: int | None) -> str:
    return MISSING if number is None else f"{number:,}"
