"""Dataplex as the scanner."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from dq_monitor.common.validation import Declared, Name


def _checked_table(name: str) -> str:
    if name.count(".") not in (1, 2) or not all(name.split(".")):
        raise ValueError("write it as DATASET.TABLE, or as PROJECT.DATASET.TABLE.")
    return name


class Dataplex(Declared):
    # By default, the target's project and a region within the target's location.
    project: Name | None = None
    region: Name | None = None
    # It does not follow dm_schema, since scans that others made write to it too.
    results_table: Annotated[str, AfterValidator(_checked_table)] = "DM.Dataplex_quality"
    timeout_minutes: Annotated[float, Field(gt=0)] = 60
    endpoint: Annotated[str, StringConstraints(pattern=r"^https?://")] = "https://dataplex.googleapis.com"
