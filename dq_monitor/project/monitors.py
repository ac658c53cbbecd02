"""Monitors, as declared under `config.meta.dq.monitors`."""

import hashlib
import re
from datetime import time, timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dq_monitor.common.validation import Declared, Name, Names

Grain = Literal["hour", "day", "week"]
Kind = Literal["volume", "metric", "distribution", "arrival", "outliers", "agreement", "source_count"]

_FORECAST_KEYS = ("time_column", "lag", "band_width", "country")
_OTHER_TABLE_KEYS = ("to", "to_measure", "to_time_column", "to_segment_by", "to_where", "tolerance")
# Beside the keys that every kind has.
_KEYS_BY_KIND: dict[Kind, tuple[str, ...]] = {
    "volume": _FORECAST_KEYS,
    "metric": ("measure", *_FORECAST_KEYS),
    "distribution": ("column", "time_column", "lag", "band_width"),
    "arrival": ("by", "time_column", "lag", "loaded_at", "workdays", "country"),
    "outliers": ("column", "band_width", "threshold"),
    "agreement": ("measure", "time_column", "lag", *_OTHER_TABLE_KEYS),
    "source_count": ("time_column", "lag", *_OTHER_TABLE_KEYS),
}
_NEEDED_BY_KIND: dict[Kind, tuple[str, ...]] = {
    "metric": ("measure",),
    "distribution": ("column",),
    "arrival": ("by",),
    "outliers": ("column",),
    "agreement": ("measure", "to"),
}


def _as_time(value: object) -> time:
    # YAML reads an unquoted 10:30 as the number 630.
    text = f"{value // 60}:{value % 60:02}" if type(value) is int and value >= 60 else str(value)
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)):
        raise ValueError('write a local time, such as "08:00".')
    return time(int(found[1]), int(found[2]))


def _as_duration(value: object) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,3}) ?(h|hours?|d|days?)", str(value))):
        raise ValueError("write hours or days, such as 6h or 2d.")
    return timedelta(hours=int(found[1]) * (1 if found[2][0] == "h" else 24))


class Monitor(Declared):
    kind: Kind
    name: Name | None = None
    description: str | None = None
    grain: Grain | None = None
    stage: Literal["ingestion", "transformation", "distribution"] | None = None
    where: Name | None = None
    segment_by: Names = ()

    time_column: Name | None = None
    lag: Annotated[timedelta, BeforeValidator(_as_duration)] = timedelta()
    measure: Name | None = None
    column: Name | None = None
    band_width: Annotated[float, Field(ge=0.1, le=10, strict=True)] = 1.0
    country: Name | None = None

    by: Annotated[time, BeforeValidator(_as_time)] = time()
    loaded_at: Name | None = None
    workdays: bool = False

    to: Name | None = None
    to_measure: Name | None = None
    to_time_column: Name | None = None
    to_segment_by: Names = ()
    to_where: Name | None = None
    tolerance: Annotated[float, Field(ge=0, lt=1, strict=True)] = 0.0

    # As for any rule.
    domain: Name | None = None
    dimension: Name | None = None
    owner: str | None = None
    weight: Annotated[float, Field(gt=0, strict=True)] = 1.0
    threshold: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    blocking: bool = False
    how_to_fix: str | None = None
    rule_key: Name | None = None

    def takes(self, key: str) -> bool:
        return key in _KEYS_BY_KIND[self.kind]

    @property
    def period(self) -> Grain:
        return self.grain or ("day" if self.time_column else "week")

    @property
    def declaration(self) -> str:
        """A digest of what is measured. A new one starts a new series."""
        measured = {"kind", "where", "segment_by", "time_column", "measure", "column", "by", "loaded_at"}
        text = repr([self.period, sorted(self.model_dump(include=measured).items())])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @model_validator(mode="after")
    def _fit_the_kind(self) -> Self:
        special = {key for keys in _KEYS_BY_KIND.values() for key in keys}
        if unused := sorted(key for key in self.model_fields_set & special if not self.takes(key)):
            raise ValueError(f"a monitor of the kind {self.kind} has no `{unused[0]}`. Remove it.")
        for key in _NEEDED_BY_KIND.get(self.kind, ()):
            if key not in self.model_fields_set or getattr(self, key) is None:
                raise ValueError(f"a monitor of the kind {self.kind} needs `{key}`.")
        if self.grain == "hour" and self.by.hour:
            raise ValueError('for each hour, `by` is the minutes past it, such as "00:20".')
        return self
