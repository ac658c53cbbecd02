"""Writes one week of the sample."""

from datetime import date
from pathlib import Path

from dq_monitor.authoring.sample import dds, finance, hr, marketing, procurement, structure
from dq_monitor.authoring.sample.tables import RowKey, SampleWeek


def write_week(folder: Path, start: date, week: int, seed: int = 1) -> dict[str, list[RowKey]]:
    """Writes the extracts of the day `week` weeks after the Sunday `start` into `folder`.

    Returns, for each rule by name, the row key of every row that was made to fail it. A failing rule about
    a whole table has one empty key.
    """
    if week < 0:
        raise ValueError(f"The sample starts at week 0, so there is no week {week}.")
    sample = SampleWeek(start, week, seed)
    for domain in (structure, hr, finance, marketing, procurement, dds):
        domain.generate(sample)
    for table in sample.tables.values():
        table.write(folder)
    return {rule: keys for table in sample.tables.values() for rule, keys in table.failing_keys().items()}
