"""Sample SAP extracts: clean tables, into which a twelve-week story plants defects."""

from datetime import date
from pathlib import Path

from dq_monitor.authoring.sample import dds, deliveries, finance, hr, marketing, procurement, structure
from dq_monitor.authoring.sample.extract import Extract, RowKey

__all__ = ["write_week"]


def write_week(folder: Path, start: date, week: int, seed: int = 1) -> dict[str, list[RowKey]]:
    """Write the extracts of the day `week` weeks after the Sunday `start` into `folder`.

    Returns, for each rule by name, the row key of every row that was made to fail it. A failing rule about
    a whole table has one empty key.
    """
    if week < 0:
        raise ValueError(f"The sample starts at week 0, so there is no week {week}.")
    extract = Extract(start, week, seed)
    organisation = structure.generate(extract)
    hr.generate(extract, organisation)
    finance.generate(extract, organisation)
    marketing.generate(extract)
    procurement.generate(extract, organisation)
    deliveries.generate(extract)
    dds.generate(extract)
    extract.write(folder)
    return extract.failures()
