"""Builds DuckDB's SQL that casts a cell's text to its declared type, or to NULL if it does not fit.

DuckDB's own casts round, cut and guess. So a text is cast only once a pattern has shown what it is.
The arguments `cell`, `text` and `plain` are SQL expressions, and so is every result.
"""

import re
from collections.abc import Collection, Sequence

from dq_monitor.project.ingest_declarations import (
    DATE_PART,
    MAX_DIGITS,
    NUMBER_FORMAT,
    TEXT,
    ColumnType,
    Extract,
)
from dq_monitor.warehouse import DUCKDB

_literal = DUCKDB.literal

_FLOATS = ("DOUBLE", "FLOAT")
FRACTIONAL_TYPES = ("DECIMAL", *_FLOATS)
_NATIVE_NUMBER = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DOUBLE|FLOAT|DECIMAL\([\d, ]+\)")
_NATIVE_INTEGER = re.compile("U?(TINYINT|SMALLINT|INTEGER)|BIGINT")
# Thousands separators, with the characters that may be typed for each.
_SEPARATORS = {"": None, " ": r"\pZ", "'": "['\u2019]"}
# Each part of a `date_format`, as strptime and as a regular expression spell it.
_DATE_PARTS = {
    "YYYY": ("%Y", r"\d{4}"),
    "YY": ("%y", r"\d\d"),
    "MMM": ("%b", "[A-Za-z]{3}"),
    "MM": ("%m", r"\d\d?"),
    "DD": ("%d", r"\d\d?"),
}
_ISO_DATE = r"[1-9]\d{3}-\d\d-\d\d"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_HALF_DAY_CLOCK = r"\d\d?:\d\d(?::\d\d)? ?[AaPp][Mm]"
_ZONE = r"(?:Z|[+-]\d\d(?::?\d\d)?)"
_SPACES = " \t\n\r\u00a0\u202f\u3000"
_TRUE_WORDS, _FALSE_WORDS = ("true", "yes", "y", "x", "1"), ("false", "no", "n", "0")


def null_if_empty(
    cell: str, empty_values: Sequence[str] = (), kind: ColumnType = TEXT, *, trim: bool = False
) -> str:
    """Turns a blank, one of the `empty_values` or a date of zeros into NULL. SAP has no NULL of its own."""
    # The comparison spares most cells the slower pattern.
    tests = [f"({cell} between '!' and '~' or regexp_matches({cell}, '[^\\s\\pZ]'))"]
    if empty_values:
        tests.append(f"{_trimmed(cell)} not in ({', '.join(map(_literal, empty_values))})")
    if kind.name in ("date", "timestamp", "timestamptz"):
        tests.append(f"({cell} >= '1' or not {_is(cell, '[-0./: ]*0[-0./:T ]*')})")
    value = _trimmed(cell) if trim else cell
    # With the tests in the first branch, DuckDB's time to plan grows as the square of the columns.
    return f"case when {cell} is null then null when {' and '.join(tests)} then {value} end"


def null_if_among(value: str, empty_values: Sequence[str], native_type: str) -> str:
    """Turns the `empty_values` of a Parquet column into NULL. A float is compared as one, so NaN is nan."""
    if not empty_values:
        return value
    kind = native_type if native_type in _FLOATS else "text"
    listed = ", ".join(f"try_cast({_literal(text)} as {kind})" for text in empty_values)
    # Without the detour through text, DuckDB would trust the file's statistics, which omit NaN.
    return f"case when cast(cast({value} as text) as {kind}) in ({listed}) then null else {value} end"


def common_type(native_types: Collection[str]) -> ColumnType:
    """Returns the type of a column that its files store in several: a number if all are, or else text."""
    if not native_types or not all(_NATIVE_NUMBER.fullmatch(kind) for kind in native_types):
        return TEXT
    if any(kind in _FLOATS for kind in native_types):
        return ColumnType("double")
    decimals = [int(found) for kind in native_types for found in re.findall(r"(\d+)\)", kind)]
    if decimals or "UBIGINT" in native_types:
        return ColumnType("decimal", MAX_DIGITS, max(decimals, default=0))
    return ColumnType("bigint")


def holds(kind: ColumnType, native_type: str) -> bool:
    """Tells whether every value of a Parquet column fits a type as it is, so that none needs a check."""
    if kind.name == "bigint":
        return bool(_NATIVE_INTEGER.fullmatch(native_type))
    found = re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", native_type)
    if not found or kind.name != "decimal":
        return False
    digits, decimals = map(int, found.groups())
    return decimals <= kind.decimals and digits - decimals <= kind.digits - kind.decimals


def cast(text: str, kind: ColumnType, extract: Extract) -> str:
    """Casts a text to a type, in the extract's `number_format` or `date_format`."""
    match kind.name:
        case "bigint" | "decimal" | "double":
            return _cast_number(text, kind, extract.number_format)
        case "date" | "timestamp" | "timestamptz":
            return cast_datetime(text, kind, extract.date_format)
        case "time":
            unpacked = f"regexp_replace({_trimmed(text)}, '^(\\d\\d)(\\d\\d)(\\d\\d)$', '\\1:\\2:\\3')"
            return _let("clock", _plain_clock(unpacked), _cast_if("clock", _CLOCK, kind))
        case "boolean":
            word = f"lower({_trimmed(text)})"
            return f"case when {word} in {_TRUE_WORDS} then true when {word} in {_FALSE_WORDS} then false end"
    return text


def describe_failure(kind: ColumnType, extract: Extract) -> str:
    """Returns the sentence that tells a data owner why a cell was rejected."""
    number, day = f"a number like {extract.number_format}", f"a real date like {extract.date_format}"
    expected = {
        "bigint": "a whole number",
        "decimal": f"{number} with up to {kind.digits} digits, {kind.decimals} of them decimals",
        "double": number,
        "date": day,
        "time": "a time of day",
        "boolean": "true or false",
    }
    return f"It is not {expected.get(kind.name, f'{day}, with or without a time')}."


def plain_number(text: str, number_format: str) -> str:
    """Rewrites a number as text in the form -1234.5e6, so that `1.234,50-` becomes `-1234.50`."""
    marks = NUMBER_FORMAT.fullmatch(number_format)
    assert marks
    point, group = re.escape(marks["point"]), _SEPARATORS.get(marks["group"], re.escape(marks["group"]))
    # India groups by twos above the thousands.
    whole = rf"(?:\d+|[1-9]\d?\d?(?:{group}\d\d\d?)*{group}\d\d\d)" if group else r"\d+"
    size = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)"
    signed = rf"[-+\x{{2212}}]? ?{size}(?:[eE][-+]?\d\d?\d?)?|{size} ?[-+\x{{2212}}]|\({size}\)"
    marks_to_drop = "|".join(filter(None, ["^[-+\u2212( ]+", "[-+\u2212) ]+$", group]))
    digits = f"replace(regexp_replace(number, {_literal(marks_to_drop)}, '', 'g'), ',', '.')"
    sign = "case when regexp_matches(number, '^[-\u2212(]|[-\u2212]$') then '-' else '' end"
    return _let("number", _trimmed(text), f"case when {_is('number', signed)} then {sign} || {digits} end")


def decimals_needed(plain: str) -> str:
    """Counts the decimals that are needed to hold the result of `plain_number` exactly."""
    fraction = f"length(regexp_extract({plain}, '\\.(\\d*?)0*(?:[eE]|$)', 1))"
    return f"({fraction} - coalesce(try_cast(regexp_extract({plain}, '[eE](.*)', 1) as int), 0))"


def _cast_number(text: str, kind: ColumnType, number_format: str) -> str:
    if kind.name == "double":
        fits = "isfinite(try_cast(plain as double))"
    else:
        fits = f"{decimals_needed('plain')} <= {kind.decimals}"
    value = f"case when {fits} then try_cast(plain as {kind}) end"
    decimals = 15 if kind.name == "double" else kind.decimals
    whole = r"-?\d{1,30}"
    usual = whole + (rf"(?:\.\d{{1,{decimals}}})?" if decimals else "")
    rewritten = _let("plain", plain_number(text, number_format), _cast_if("plain", usual, kind, value))
    # Most numbers are plain already, and skip the slower rewriting.
    return _cast_if(text, usual if number_format[-3] == "." else whole, kind, otherwise=rewritten)


def cast_datetime(text: str, kind: ColumnType, date_format: str) -> str:
    """Casts a date or timestamp. ISO dates and SAP's YYYYMMDD are read too, since they are unmistakable."""
    forms = dict.fromkeys([date_format, "YYYY-MM-DD", *([] if date_format.isalpha() else ["YYYYMMDD"])])
    patterns = {form: _date_pattern(form) for form in forms}
    days = (f"when {_is('written.day', patterns[f])} then {_parsed('written.day', f)}" for f in forms)
    whole = f"^({'|'.join(patterns.values())})(?:(?:T|,? +)({_CLOCK}|{_HALF_DAY_CLOCK}) ?({_ZONE})?)?$"
    # SAP's time stamps are YYYYMMDDhhmmss.
    spaced = f"regexp_replace({_trimmed(text)}, '^(\\d{{8}})(\\d\\d)(\\d\\d)(\\d\\d)$', '\\1 \\2:\\3:\\4')"
    written = f"regexp_extract({spaced}, {_literal(whole)}, ['day', 'clock', 'zone'])"
    clock = f"try_cast(coalesce(nullif({_plain_clock('written.clock')}, ''), '0:00') as time)"
    if kind.name == "date":
        value = "case when cast(moment as time) = time '0:00' then cast(moment as date) end"
    else:
        instant = "try_cast(strftime(moment, '%Y-%m-%d %H:%M:%S.%f') || written.zone as timestamptz)"
        value = f"case when written.zone = '' then cast(moment as {kind}) else cast({instant} as {kind}) end"
    moment = f"cast(case {' '.join(days)} end as date) + {clock}"
    general = _let("written", written, _let("moment", moment, f"case when year(moment) > 0 then {value} end"))
    usual = _ISO_DATE if kind.name == "date" else rf"{_ISO_DATE}(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?)?"
    if kind.name == "date":
        # A bare date needs no taking apart, unless its year may be 0.
        bare = " ".join(
            f"when {_is(text, patterns[form])} and not contains({text}, '0000') "
            f"then cast({_parsed(text, form)} as date)"
            for form in forms
        )
        general = f"case {bare} else {general} end"
    return _cast_if(text, usual, kind, otherwise=general)


def _date_pattern(form: str) -> str:
    pattern = DATE_PART.sub(lambda part: _DATE_PARTS[part[0]][1], form.replace(".", r"\."))
    # With nothing between them, the parts must have their full lengths.
    return pattern.replace("?", "") if form.isalpha() else pattern


def _parsed(text: str, form: str) -> str:
    return f"try_strptime({text}, {_literal(DATE_PART.sub(lambda part: _DATE_PARTS[part[0]][0], form))})"


def _plain_clock(text: str) -> str:
    """Puts a time on the 24-hour clock, so that 6:30 PM becomes 18:30:00."""
    read = f"try_strptime(upper(replace({text}, ' ', '')), ['%I:%M%p', '%I:%M:%S%p'])"
    spelt = f"coalesce(strftime({read}, '%H:%M:%S'), '?')"
    return f"case when {_is(text, _HALF_DAY_CLOCK)} then {spelt} else {text} end"


def _cast_if(text: str, pattern: str, kind: ColumnType, otherwise: str = "null") -> str:
    return f"case when {_is(text, pattern)} then try_cast({text} as {kind}) else {otherwise} end"


def _is(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {_literal(pattern)})"


def _trimmed(text: str) -> str:
    # With a list of characters, `trim` takes several times as long as the search for them.
    is_padded = f"regexp_matches({text}, '^[{_SPACES}]|[{_SPACES}]$')"
    return f"case when {is_padded} then trim({text}, '{_SPACES}') else {text} end"


def _let(name: str, value: str, sql: str) -> str:
    """Binds `name` to `value` inside `sql`, so that the value is computed only once."""
    return f"list_transform([{value}], lambda {name}: {sql})[1]"
