"""Suggests which columns to mask."""

from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.privacy import personal

_SAMPLE_VALUES = 200


def sensitive_by_name(profile: Profile, table: str) -> dict[Column, str]:
    """With the evidence."""
    among_people = personal.is_about_people(table, (column.name for column in profile.columns))
    reasons = {c: personal.why_name_is_personal(c.name, among_people=among_people) for c in profile.columns}
    return {column: reason for column, reason in reasons.items() if reason}


def sensitive_by_values(profile: Profile) -> dict[Column, str]:
    """Each value counts once, so that a frequent filler such as `unknown` hides nothing."""
    samples = profile.measure(f"min_by(value, hash(value), {_SAMPLE_VALUES})")
    reasons = {column: personal.why_values_are_personal(values or []) for column, values in samples.items()}
    return {column: reason for column, reason in reasons.items() if reason}
