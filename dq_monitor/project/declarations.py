"""What users declare under `config.meta.dq`, monitors included. `ingest` is in ingest_declarations.py.

The descriptions also serve editors and docs/reference.md. They end with "Default: ..." if that is computed.
"""

import hashlib
import re
from collections.abc import Iterable
from datetime import time, timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    field_validator,
    model_validator,
)

from dq_monitor.common.validation import Declared, Name, Names, advising, as_list
from dq_monitor.project.ingest_declarations import Extract, ExtractOrFeed, Feed, Text

STATIC = "static"
Grain = Literal["hour", "day", "week"]
Kind = Literal["volume", "metric", "distribution", "arrival", "outliers", "agreement", "source_count"]
_Share = Annotated[
    float, Field(ge=0, le=1, strict=True), advising("this is no share from 0 to 1. For 98%, write 0.98.")
]

_FORECAST = ("time_column", "lag", "band_width", "country")
_COMPARISON = ("time_column", "lag", "to_measure", "to_time_column", "to_segment_by", "to_where", "tolerance")
# The keys that each kind of monitor needs, and those that it may have. Any other key is for all kinds.
MONITOR_KEYS: dict[Kind, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "volume": ((), _FORECAST),
    "metric": (("measure",), _FORECAST),
    "distribution": (("column",), ("time_column", "lag", "band_width")),
    "arrival": (("by",), ("time_column", "lag", "loaded_at", "workdays", "country")),
    "outliers": (("column",), ("band_width", "threshold")),
    "agreement": (("measure", "to"), _COMPARISON),
    "source_count": ((), ("to", *_COMPARISON)),
}


def _read_time(value: object) -> time:
    # YAML reads an unquoted 10:30 as the number 630.
    text = f"{value // 60}:{value % 60:02}" if type(value) is int and value >= 60 else str(value)
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)):
        raise ValueError('this is not a time of day. Write a local time, such as "08:00".')
    return time(int(found[1]), int(found[2]))


def _read_duration(value: object) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,3}) ?(h|hours?|d|days?)", str(value))):
        raise ValueError("this is not a duration. Write hours or days, such as 6h or 2d.")
    return timedelta(hours=int(found[1]) * (1 if found[2][0] == "h" else 24))


def _write_duration(span: timedelta) -> str:
    return f"{span // timedelta(hours=1)}h" if span.seconds else f"{span.days}d"


def _read_age(written: object) -> int | str:
    if written == STATIC or (type(written) is int and 0 <= written <= 36_500):
        return written if isinstance(written, int) else STATIC
    raise ValueError(
        f"this is not an age. Write a number of days, or `{STATIC}` for a table that is never renewed."
    )


# The cache stores these two as a user would write them.
_Time = Annotated[
    time,
    BeforeValidator(_read_time, json_schema_input_type=str | int),
    PlainSerializer("{:%H:%M}".format, when_used="json"),
]
_Duration = Annotated[
    timedelta, BeforeValidator(_read_duration, json_schema_input_type=str), PlainSerializer(_write_duration)
]


class RuleSettings(Declared):
    """The keys that any rule may have, be it a dbt test or a monitor."""

    domain: Name | None = Field(
        default=None,
        description="The business area whose scores the rule counts towards, such as `finance`. Default: "
        "the dbt group, package, source or folder, or else the project's name.",
    )
    owner: str | None = Field(
        default=None,
        description="Who fixes the data. Each owner gets a work list. Default: `meta.owner`, or else the "
        "owner of the dbt group.",
    )
    dimension: Name | None = Field(
        default=None,
        description="The side of quality that the rule measures: `completeness`, `accuracy`, `consistency`, "
        "`timeliness`, `validity`, `uniqueness`, or one that you add to the seed `dimensions`. Default: by "
        "the kind of test, or else `validity`.",
    )
    threshold: _Share | None = Field(
        default=None,
        description="The score at which the rule passes. With 0.98, up to 2% of the rows may fail. Default: "
        "the rule passes if it would under `dbt test`.",
    )
    weight: Annotated[float, Field(gt=0, strict=True)] = Field(
        default=1.0,
        description="How much the rule counts in health, which is the weighted mean of the rules' scores.",
    )
    how_to_fix: str | None = Field(default=None, description="Advice for the owner, shown beside the rule.")
    rule_key: Name | None = Field(
        default=None,
        description="The key that the rule's history is stored under. To keep the history across a rename, "
        "first copy the key here from `dq check --json`. Default: a hash of the package, the table and the "
        "test.",
    )
    segment_by: Names = Field(
        default=(), description="Columns by which the rule's counts are also split, such as the company code."
    )
    blocking: bool = Field(
        default=False,
        description="If true, the gold tables that are built on the rule's table are held back while the "
        "rule fails.",
    )


class Monitor(RuleSettings):
    """A check that watches a table over time, or compares it with another."""

    kind: Kind = Field(
        description="What to watch: the row count (`volume`), a SQL aggregate (`metric`), how a column's "
        "values are spread (`distribution`), when data comes (`arrival`), or single extreme numbers "
        "(`outliers`). The other two kinds compare with another table: a measure (`agreement`), or the row "
        "count (`source_count`)."
    )
    name: Name | None = Field(
        default=None,
        description="The monitor's name, which its history is tied to. Default: made of the table, the "
        "kind, the column or measure, and the grain.",
    )
    description: str | None = Field(
        default=None,
        description="What the monitor checks, in words for the owner. Default: a sentence for its kind.",
    )
    grain: Grain | None = Field(
        default=None,
        description="The length of one period, in local time. A week starts on Monday. Default: `day`, or "
        "`week` if there is no time column.",
    )
    stage: Literal["ingestion", "transformation", "distribution"] | None = Field(
        default=None,
        description="The point in the pipeline that the monitor tests, as a label for reports. Default: "
        "`ingestion` for a source, `distribution` for a gold table, or else `transformation`.",
    )
    where: Name | None = Field(
        default=None, description="A SQL condition that selects the rows to watch. Default: all rows."
    )
    segment_by: Names = Field(
        default=(),
        description="Columns by which the table is split. Each combination of their values is watched "
        "separately, up to 2,000 series. Default: the table's, except for `agreement` and `source_count`.",
    )
    time_column: Name | None = Field(
        default=None,
        description="The date or timestamp column that puts a row into a period, or SQL for one. With "
        "`null`, each run measures the whole table. `arrival` needs one, and falls back on `loaded_at`. "
        "Default: the table's, except for `source_count`.",
    )
    lag: _Duration = Field(
        default=timedelta(),
        description="How long after its end a period is complete, such as `6h` or `2d`. For `arrival`, it is "
        "added to the period's start and `by`. Default: none.",
    )
    measure: Name | None = Field(
        default=None, description="The SQL aggregate to watch, such as `sum(netwr)`."
    )
    column: Name | None = Field(default=None, description="The column to watch.")
    band_width: Annotated[float, Field(ge=0.1, le=10, strict=True)] = Field(
        default=1.0,
        description="A factor on the width of the range that counts as normal. Raise it to get fewer alerts.",
    )
    country: Name | None = Field(
        default=None,
        description="The country whose public holidays to expect. Default: `country` in `dq.yml`.",
    )
    threshold: _Share | None = Field(
        default=None,
        description="The score at which the monitor passes, as for a rule. The table's `threshold` is not "
        "inherited.",
    )
    by: _Time = Field(
        default=time(),
        description='The local time at which the data is due, such as `"07:00"`. With the grain `hour`, '
        '`"00:20"` means 20 minutes past.',
    )
    loaded_at: Name | None = Field(default=None, description="The column that says when a row arrived.")
    workdays: bool = Field(
        default=False,
        description="If true, weekends and public holidays need have no data. It applies to the grains "
        "`hour` and `day`, and moves no deadline.",
    )
    to: Name | None = Field(
        default=None, description="The model or source table to compare with. Default: the source table."
    )
    to_measure: Name | None = Field(
        default=None, description="The `measure` for the other table. Default: the same as for this one."
    )
    to_time_column: Name | None = Field(
        default=None, description="The `time_column` of the other table. Default: the same as for this one."
    )
    to_segment_by: Names = Field(
        default=(),
        description="The `segment_by` columns of the other table. Default: the same as for this one.",
    )
    to_where: Name | None = Field(
        default=None,
        description="A SQL condition that selects the other table's rows. `where` does not apply to them. "
        "Default: all rows.",
    )
    tolerance: Annotated[float, Field(ge=0, lt=1, strict=True)] = Field(
        default=0.0,
        description="The difference that is allowed, as a share of the other table's value. 0.01 allows 1%.",
    )

    def takes(self, key: str) -> bool:
        """Returns whether a key that only some kinds have applies to this monitor's kind."""
        return any(key in keys for keys in MONITOR_KEYS[self.kind])

    @property
    def period(self) -> Grain:
        return self.grain or ("day" if self.time_column else "week")

    @property
    def declaration(self) -> str:
        """A digest of what is measured. When it changes, a new series starts."""
        measured = {"kind", "where", "segment_by", "time_column", "measure", "column", "by", "loaded_at"}
        text = repr([self.period, sorted(self.model_dump(include=measured).items())])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @model_validator(mode="after")
    def _fit_the_kind(self) -> Self:
        special = {key for needed, optional in MONITOR_KEYS.values() for key in (*needed, *optional)}
        if unused := sorted(key for key in self.model_fields_set & special if not self.takes(key)):
            raise ValueError(f"a monitor of the kind {self.kind} has no `{unused[0]}`. Remove it.")
        for key in MONITOR_KEYS[self.kind][0]:
            if key not in self.model_fields_set or getattr(self, key) is None:
                raise ValueError(f"a monitor of the kind {self.kind} needs `{key}`. Add it.")
        if self.grain == "hour" and self.by.hour:
            raise ValueError(
                'with the grain hour, `by` is the minutes past the hour. Write it as in "00:20".'
            )
        return self


class Window(Declared):
    """Limits a rule to recent rows, so that less of a big table is read."""

    column: Name = Field(description="The date or timestamp column that says how recent a row is.")
    days: Annotated[int, Field(gt=0, le=36_500, strict=True)] = Field(
        description="How many days to look back, counting the run's date as one."
    )


class Meta(RuleSettings):
    """The optional keys under `config.meta.dq` of a folder, a source, a table, a column or a test."""

    pack: Name | None = Field(
        default=None,
        description="The pack of ready-made rules that the view was made from. `dq add` writes it, and uses "
        "it to find the view for rules that span tables.",
    )
    row_key: Names = Field(
        default=(),
        description="The columns that identify a row, so that a failing row can be followed from run to "
        "run. Default: the primary key or unique test that dbt knows.",
    )
    show: Names = Field(
        default=(), description="Further columns to keep with a failing row, so that its owner can find it."
    )
    sensitive: bool = Field(
        default=False,
        description="If true, the column's values are masked in failing rows, files and messages, and so is "
        "whatever is computed from them. `false` lifts a mark that the column inherits.",
    )
    sample: Annotated[float, Field(ge=0.0001, le=100, strict=True)] | None = Field(
        default=None,
        description="Judge only this percentage of a big table's rows: 5 is 5%, and 0.5 is 0.5%. Default: "
        "all rows.",
    )
    window: Window | None = Field(
        default=None, description="Judge only the rows of the last few days. Default: all rows."
    )
    profile: bool = Field(
        default=True,
        description="On a table: set it to `false` to have no profile of it, no check for gross changes, and "
        "no causes for its rules.",
    )
    scored: bool = Field(
        default=True,
        description="Set it to `false` for a test of the project's own code. Only dbt then runs that test.",
    )
    monitors: Annotated[tuple[Monitor, ...], BeforeValidator(as_list)] = Field(
        default=(), description="On a table: the list of its monitors."
    )
    time_column: Name | None = Field(
        default=None, description="On a table: the `time_column` of those monitors that name none."
    )
    ingest: Annotated[tuple[ExtractOrFeed, ...], BeforeValidator(as_list)] = Field(
        default=(),
        description="On a source table: the files or OData services that dq loads into it. An entry with a "
        "`url` is a service. Default: dq only reads the table.",
    )
    empty_values: Annotated[tuple[Text, ...], BeforeValidator(as_list)] = Field(
        default=(),
        description="On a source table or one of its columns: texts that are loaded as NULL, such as `N/A`. "
        "Default: only a blank.",
    )
    optional: bool = Field(
        default=False,
        description="On a source's column: if true, an extract may lack the column, even though a view or a "
        "rule uses it.",
    )
    max_shrink: _Share | None = Field(
        default=None,
        description="The share of its rows that a table, or one of its source systems, may lose from one "
        "run to the next. After a larger loss, it is not scored until the rows are back or you accept the "
        "loss. A view takes its source's value. Default: a tenth, or more if the table's history has such "
        "losses.",
    )
    max_age_days: Annotated[
        int | str, PlainValidator(_read_age, json_schema_input_type=NonNegativeInt | Literal["static"])
    ] = Field(
        default=7,
        description="How many days older than the run's date the data of an ingested table may be. Write "
        "`static` for a table that is never renewed.",
    )

    @field_validator("ingest")
    @classmethod
    def _name_every_system_or_none(cls, extracts: tuple[Extract | Feed, ...]) -> tuple[Extract | Feed, ...]:
        systems = [extract.source_system for extract in extracts]
        if None in systems and any(systems):
            raise ValueError("only some entries have a `source_system`. Give one to each, or to none.")
        if any(isinstance(e, Feed) and e.changed_on and systems.count(e.source_system) > 1 for e in extracts):
            raise ValueError(
                "a service with `changed_on` shares its `source_system` with another entry. Give it its own."
            )
        return extracts

    def refined_by(self, others: Iterable["Meta"] = (), **last: object) -> Self:
        """Returns a copy with each key that the others set, in order. dbt would replace `dq` as a whole."""
        written = {key: getattr(other, key) for other in others for key in other.model_fields_set}
        return self.model_copy(update=written | last)


SENSITIVE = Meta(sensitive=True)
