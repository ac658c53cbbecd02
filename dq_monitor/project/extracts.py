"""Files that feed a source table, as declared under `config.meta.dq.ingest`."""

import re
from pathlib import PurePath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from dq_monitor.common.validation import Declared

Format = Literal["csv", "xlsx", "parquet", "jsonl", "sap_list", "sap_spreadsheet"]

NUMBER_FORMAT = re.compile(r"1(?P<group>[.,' ]?)234(?P<point>[.,])56")
DATE_PART = re.compile(r"YYYY|YY|MMM|MM|DD")

_FORMAT_BY_SUFFIX: dict[str, Format] = {
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_ROW_KEYS = ("header_row", "first_data_row", "total_label")
# Beside the keys that every format has.
_KEYS_BY_FORMAT: dict[Format, tuple[str, ...]] = {
    "csv": ("encoding", "separator", "quote", "ragged_rows", *_ROW_KEYS),
    "xlsx": ("sheet", *_ROW_KEYS),
    "parquet": (),
    "jsonl": ("encoding",),
    "sap_list": ("encoding", *_ROW_KEYS),
    "sap_spreadsheet": ("encoding", *_ROW_KEYS),
}


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(
            f"there is no encoding '{name}'. Common ones are utf-8, cp1252 and utf-16."
        ) from None
    return name


def _checked_number_format(example: str) -> str:
    marks = NUMBER_FORMAT.fullmatch(example)
    if not marks or marks["group"] == marks["point"]:
        raise ValueError("write 1234.56 as the file would, such as '1.234,56' or '1,234.56'.")
    return example


def _checked_date_format(pattern: str) -> str:
    pattern = pattern.upper()
    parts = sorted(part[0] for part in DATE_PART.findall(pattern))
    if parts != ["D", "M", "Y"] or not re.fullmatch(r"[-./, ]*", DATE_PART.sub("", pattern)):
        raise ValueError("write it with DD, MM or MMM, and YYYY or YY, such as DD.MM.YYYY.")
    return pattern


def _checked_mark(mark: str) -> str:
    mark = "\t" if mark in ("\\t", "tab") else mark
    if mark[1:] or mark in ("\n", "\r"):
        raise ValueError("write one character.")
    return mark


def as_text(value: object) -> object:
    """YAML reads 1000 and 1234.56 as numbers."""
    return str(value) if type(value) in (int, float) else value


Text = Annotated[str, BeforeValidator(as_text), StringConstraints(min_length=1)]


class Extract(Declared):
    path: Text
    source_system: Text | None = None
    format: Format | None = None
    encoding: Annotated[str, AfterValidator(_checked_encoding)] = "utf-8"
    separator: Annotated[Text, AfterValidator(_checked_mark)] | None = None
    # Empty if cells are never quoted.
    quote: Annotated[str, AfterValidator(_checked_mark)] = '"'
    sheet: Text | None = None
    # 0 if there is none.
    header_row: Annotated[int, Field(ge=0, strict=True)] = 1
    first_data_row: Annotated[int, Field(ge=1, strict=True)] | None = None
    # What its first cell starts with. Empty if that cell is.
    total_label: str | None = None
    ragged_rows: bool = False
    trim: bool = False
    number_format: Annotated[Text, AfterValidator(_checked_number_format)] = "1234.56"
    date_format: Annotated[str, AfterValidator(_checked_date_format)] = "YYYY-MM-DD"

    @property
    def file_format(self) -> Format:
        return self.format or _FORMAT_BY_SUFFIX.get(self._suffix, "csv")

    @property
    def cell_separator(self) -> str:
        return self.separator or ("\t" if self._suffix == ".tsv" else ",")

    @property
    def decimal_mark(self) -> str:
        return self.number_format[-3]

    @property
    def _suffix(self) -> str:
        return PurePath(self.path).suffix.lower()

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        special = {key for keys in _KEYS_BY_FORMAT.values() for key in keys}
        if unused := sorted(self.model_fields_set & special - set(_KEYS_BY_FORMAT[self.file_format])):
            raise ValueError(
                f"the format {self.file_format} has no `{unused[0]}`. Remove it, or set `format`."
            )
        if self.first_data_row and self.first_data_row <= self.header_row:
            raise ValueError("`first_data_row` must come after `header_row`.")
        if self.quote == self.cell_separator:
            raise ValueError("`quote` and `separator` must differ.")
        return self
