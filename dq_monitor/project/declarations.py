"""What users declare under `config.meta.dq`."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BeforeValidator, Discriminator, Field, PlainValidator, Tag, field_validator

from dq_monitor.common.validation import Declared, Name, Names, as_list
from dq_monitor.project.extracts import Extract, Text
from dq_monitor.project.feeds import Feed
from dq_monitor.project.monitors import Monitor

ExtractOrFeed = Annotated[
    Annotated[Extract, Tag("file")] | Annotated[Feed, Tag("OData")],
    Discriminator(lambda keys: "OData" if "url" in (keys if isinstance(keys, dict) else ()) else "file"),
]


STATIC = "static"


def _read_age(written: object) -> int | str:
    if written == STATIC:
        return STATIC
    if type(written) is not int or not 0 <= written <= 36_500:
        raise ValueError(f"write a number of days, or `{STATIC}` for a table that is never renewed.")
    return written


class Window(Declared):
    """The rows of the last `days` days, the run's date included."""

    column: Name
    days: Annotated[int, Field(gt=0, le=36_500, strict=True)]


class Meta(Declared):
    domain: Name | None = None
    owner: str | None = None
    row_key: Names = ()
    show: Names = ()
    sensitive: bool = False
    dimension: Name | None = None
    threshold: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    weight: Annotated[float, Field(gt=0, strict=True)] = 1.0
    how_to_fix: str | None = None
    rule_key: Name | None = None
    segment_by: Names = ()
    # A percentage.
    sample: Annotated[float, Field(ge=0.0001, le=100, strict=True)] | None = None
    window: Window | None = None
    scored: bool = True
    blocking: bool = False
    monitors: Annotated[tuple[Monitor, ...], BeforeValidator(as_list)] = ()
    time_column: Name | None = None
    ingest: Annotated[tuple[ExtractOrFeed, ...], BeforeValidator(as_list)] = ()
    empty_values: Annotated[tuple[Text, ...], BeforeValidator(as_list)] = ()
    # The share of its rows that a table may lose from one run to the next.
    max_shrink: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    max_age_days: Annotated[int | str, PlainValidator(_read_age)] = 7

    @field_validator("ingest")
    @classmethod
    def _name_every_system_or_none(cls, extracts: tuple[Extract | Feed, ...]) -> tuple[Extract | Feed, ...]:
        systems = [extract.source_system for extract in extracts]
        if None in systems and any(systems):
            raise ValueError("give every file a source_system, or none.")
        if any(isinstance(e, Feed) and e.changed_on and systems.count(e.source_system) > 1 for e in extracts):
            raise ValueError("give a feed with `changed_on` a source_system of its own.")
        return extracts

    def refined_by(self, others: Iterable[Self]) -> Self:
        """dbt replaces `dq` whole at each level, so inheriting key by key is done here."""
        written = {key: getattr(other, key) for other in others for key in other.model_fields_set}
        return self.model_copy(update=written)
