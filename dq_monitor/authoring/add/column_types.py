"""Suggests each column's type, and the file's number and date formats.

What may be an identifier stays text, since a number would lose its leading zeros.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from dq_monitor.authoring.add.names import SUGGESTIONS, VOCABULARY, has_word
from dq_monitor.authoring.add.profile import Column, Profile, is_among, is_nearly
from dq_monitor.common.errors import listed
from dq_monitor.ingest import casts
from dq_monitor.project.ingest_declarations import ColumnType

ZERO_DATE = r"[-0./: ]*0[-0./: ]*"
# These patterns spare most other values the slow parsing.
_MAY_BE_DATE = r"\s*(\w+[-./ ]\w+[-./, ]+\d.*|(19|20)\d{6}(\d{6})?\s*|99991231(\d{6})?\s*)"
_MAY_BE_NUMBER = r"[^\pL]*\d[^\pL]*([eE][-+]?\d+ *)?"
_OTHER_TYPES = {"boolean": "(?i)true|false", "time": r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)?"}
_IS_TYPED_PLACEHOLDER = is_among("value", VOCABULARY["placeholders"]["in_typed_columns"])
# BigQuery keeps no more.
_MOST_DECIMALS = 9
_MEASURE_HINTS = {"money", "quantity"}
# Some columns, each with the number of its values.
_Sizes = dict[Column, int]


def apply_types(profile: Profile, known: Mapping[Column, ColumnType], evidence: str) -> None:
    """Finds the formats for columns whose types are known. A file may write more decimals than those."""
    for column, kind in known.items():
        column.hints = {"date" if kind.name.startswith(("date", "timestamp")) else "quantity"}
    suggest_types(profile, list(known), {column: kind.decimals for column, kind in known.items()})
    options, dates = profile.options, [column for column in known if "date" in column.hints]
    if dates and all(not c.native_type and c.matches(ZERO_DATE) == c.filled for c in dates):
        # SAP's own YYYYMMDD is read under any format.
        options.suggest("date_format", "DD.MM.YYYY", "no date shows it, and it cannot be misread")
    # Numbers that are written for people have their currency's decimals, and some currencies have three.
    fewest = 3 if "number_format" in options.settings else 0
    for column, kind in known.items():
        found, is_date = column.kind, "date" in column.hints
        if column.native_type or column.is_ambiguous or (is_date and column.is_date):
            continue
        if not found and column.filled > column.matches(SUGGESTIONS["initial_value"]):
            problem = casts.describe_failure(kind, options.extract)
            options.notices.append(f"A load will reject most of {column.name}. {problem}")
        decimals = max(
            kind.decimals, fewest, min(_written_decimals(column)[1] if found else 0, _MOST_DECIMALS)
        )
        column.kind = replace(kind, decimals=decimals) if kind.name == "decimal" else kind
        column.kind_evidence = evidence


def suggest_types(profile: Profile, columns: list[Column], decimals: _Sizes | None = None) -> None:
    """Sets each column's `kind`, and adds the formats and any doubts to the profile's options.

    `decimals` has how many some columns are known to have.
    """
    sizes = {c: c.filled - c.count(_IS_TYPED_PLACEHOLDER) for c in columns if not c.native_type}
    _suggest_dates(profile, sizes)
    _suggest_numbers(
        profile, {column: size for column, size in sizes.items() if not column.kind}, decimals or {}
    )
    for column, size in sizes.items():
        for name, pattern in _OTHER_TYPES.items():
            if is_nearly(column.matches(pattern), size):
                _set_type(column, ColumnType(name), column.matches(pattern), size)
    untyped = ((column, _why_untyped(column)) for column in sizes if not (column.kind or decimals))
    profile.options.notices += (f"Left as text: {column.name}. {why}" for column, why in untyped if why)
    if cells := [column.cell for column in sizes if column.kind and column.count(_IS_TYPED_PLACEHOLDER)]:
        profile.move_to_placeholders(f"cell in {cells} and {_IS_TYPED_PLACEHOLDER}")


def _suggest_dates(profile: Profile, all_sizes: _Sizes) -> None:
    @cache
    def parse(date_format: str) -> str:
        return _only_if(_MAY_BE_DATE, casts.cast_datetime("value", ColumnType("timestamp"), date_format))

    sizes = {c: size - c.matches(ZERO_DATE) for c, size in all_sizes.items() if _may_be_date(c, size)}
    found = _choose_format(profile, "date_format", parse, sizes)
    if not found and any(column.matches(r"00\.00\.0000") for column in sizes):
        profile.options.suggest("date_format", "DD.MM.YYYY", "its empty dates are 00.00.0000")
    parsed = parse(profile.options.extract.date_format)
    for column, size in sizes.items():
        if column in found:
            has_zone = column.matches(r".*:\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)\s*")
            has_time = column.count("cast(parsed as time) != '0:00'", parsed)
            kind = "timestamptz" if has_zone else "timestamp" if has_time else "date"
            _set_type(column, ColumnType(kind), found[column], size)
        elif is_nearly(column.matches(r"\d\d?[-./](\d\d?|[A-Za-z]{3})[-./]\d\d( .*)?"), size):
            advice = 'a --date-format such as "DD.MM.YY" or "MM/DD/YY"'
            _leave_as_ambiguous([column], "As dates, their years have two digits.", advice)


def _may_be_date(column: Column, size: int) -> bool:
    """Digits alone are a date if the name says so, or if it says nothing and nearly all look like one."""
    if column.matches(r"\s*\d+\s*") * 2 <= size:
        return True
    date_like = column.matches(r"\s*((19|20)\d\d[01]\d[0-3]\d|99991231|0{8})\s*")
    return not _is_identifier(column) and ("date" in column.hints or is_nearly(date_like, size))


def _suggest_numbers(profile: Profile, all_sizes: _Sizes, known_decimals: _Sizes) -> None:
    # A load spells a workbook's own numbers in whatever format is stated, so they fit every one.
    native_cells = ["", *(column.cell for column in profile.columns if column.has_native_numbers)]
    as_loaded = casts.plain_number("value", profile.options.extract.number_format)
    native = f"case when cell in {native_cells} then {as_loaded} end"

    sizes = {column: size for column, size in all_sizes.items() if _may_be_number(column)}

    @cache
    def parse(number_format: str) -> str:
        number = _only_if(_MAY_BE_NUMBER, f"coalesce({native}, {casts.plain_number('value', number_format)})")
        # Keys have the most different values, and are spared the parsing.
        return f"case when cell in {['', *(column.cell for column in sizes)]} then {number} end"

    def as_known(number_format: str) -> int:
        """Counts the values with just their known decimals, which shows that 1.500 kg is no 1500."""
        endings = {c: rf".*[{number_format[-3]}]\d{{{n}}}-?\s*" for c, n in known_decimals.items() if n == 3}
        return sum(c.filled for c, pattern in endings.items() if c.matches(pattern) == c.filled)

    found = _choose_format(profile, "number_format", parse, sizes, as_known)
    if found:
        _assume_number_format(profile, list(found), parse)
    parsed = parse(profile.options.extract.number_format)
    extremes = f"(max({casts.decimals_needed('parsed')}), max(abs(try_cast(parsed as double))))"
    for column, fitting in found.items():
        needed, largest = column.measure(extremes, parsed)
        fewest, written = _written_decimals(column)
        has_fractions = has_word(column.name, SUGGESTIONS["fraction_name"])
        if needed is None or needed > _MOST_DECIMALS or largest >= 1e28:
            if not (wide := _wide_type(column, parsed, needed, largest)):
                continue
            kind = wide
        elif (
            needed > 0
            or written
            or "money" in column.hints
            or largest >= 1e18
            or has_fractions
            or _is_rate(column)
        ):
            decimals = min(max(needed, written, 2), _MOST_DECIMALS)
            # A spreadsheet drops the zeros at the end, so next week's numbers may have more decimals.
            is_cents = "money" in column.hints and decimals == 2
            if (fewest < written and not is_cents) or (_is_rate(column) and decimals < 5):
                decimals = _MOST_DECIMALS
            kind = ColumnType("decimal", 18 if largest < 10 ** (14 - decimals) else 38, decimals)
        elif column.hints & _MEASURE_HINTS or column.count("parsed like '-%'", parsed):
            kind = ColumnType("bigint")
        else:
            continue
        _set_type(column, kind, fitting, sizes[column])


def _assume_number_format(profile: Profile, columns: list[Column], parse: Callable[[str], str]) -> None:
    """Small or whole numbers fit several formats, and next week's 1.200 only one. The file's style tells."""
    options, extract = profile.options, profile.options.extract
    is_list = extract.file_format in ("sap_list", "sap_spreadsheet", "fixed_width")
    likely = ["1.234,56"] if extract.cell_separator == ";" or extract.date_format == "DD.MM.YYYY" else []
    likely += ["1,234.56"] if is_list or extract.date_format == "MM/DD/YYYY" else []
    for form in likely:
        if not any(
            c.count(f"parsed is distinct from {parse(extract.number_format)}", parse(form)) for c in columns
        ):
            options.suggest("number_format", form, "no number shows it, and such files usually have it")
            return
    is_whole = not any(column.matches(r".*[.,].*") for column in columns)
    is_text = extract.file_format == "csv" and extract.cell_separator != ","
    if is_whole and is_text and "number_format" not in options.settings:
        options.notices.append(
            "No number shows its notation, so 1.100 would be read as 1.1. "
            'If that is wrong, run this again with --replace and --number-format "1.234,56".'
        )


def _wide_type(column: Column, parsed: str, decimals: int | None, largest: float) -> ColumnType | None:
    """Returns a type that loses no digit of numbers with very many, or None if they must stay text."""
    digits = r"trim(regexp_replace({}, '[eE].*|\D', '', 'g'), '0')".format
    if not column.count(
        f"{digits('parsed')} != {digits('cast(try_cast(parsed as double) as text)')}", parsed
    ):
        return ColumnType("double")
    if decimals is not None and decimals < 38 and largest < 10 ** (37 - max(decimals, 0)):
        return ColumnType("decimal", 38, max(decimals, 0))
    column.profile.options.notices.append("No type holds all of its digits.")
    return None


def _written_decimals(column: Column) -> tuple[int, int]:
    """Returns the fewest and the most decimals with which its numbers are written, zeros included."""
    mark = column.profile.options.extract.decimal_mark
    digits = (
        f"length(regexp_extract(value, '[{'.' if column.has_native_numbers else ''}{mark}](\\d+)\\W*$', 1))"
    )
    number = _only_if(
        _MAY_BE_NUMBER, casts.plain_number("value", column.profile.options.extract.number_format)
    )
    fewest, most = column.measure("(min(parsed), max(parsed))", f"if({number} is null, null, {digits})")
    return fewest or 0, most or 0


def _is_rate(column: Column) -> bool:
    return has_word(column.name, SUGGESTIONS["rate_name"])


def _may_be_number(column: Column) -> bool:
    """Without a name that says so, only a sign or a fraction shows that digits are an amount."""
    codes = column.matches(r"\s*(0|\+)\d.*|\s*\d+(\.\d+){2,}\s*")
    amounts = column.filled - codes - column.matches(r"\s*[1-9]\d*\s*|\s*0\s*|[^0+].*[\pL#].*|[\pL#].*")
    # Among many amounts, one that looks like a code is a bad cell.
    are_amounts = amounts > 0 and (not codes or amounts >= 9 * codes)
    return not _is_identifier(column) and (bool(column.hints & _MEASURE_HINTS) or are_amounts)


def _choose_format(
    profile: Profile,
    key: str,
    parse: Callable[[str], str],
    sizes: _Sizes,
    bonus: Callable[[str], int] = lambda _: 0,
) -> _Sizes:
    """Finds the format that reads most values. Returns the columns that it reads beyond doubt.

    `parse` gives the SQL that reads `value` in a format. Each column comes with how many values fit.
    """
    options = profile.options
    formats: list[str] = [getattr(options.extract, key)] if key in options.settings else VOCABULARY[key]

    def outcome(column: Column, form: str) -> tuple[int, int]:
        """Returns how many values a format reads, and a checksum of what it makes of them."""
        aggregate = "(coalesce(sum(n) filter (parsed is not null), 0), sum(hash(value, parsed)))"
        return column.measure(aggregate, parse(form)) or (0, 0)

    fits = {column: {form: outcome(column, form)[0] for form in formats} for column in sizes}
    most = {column: max(fits[column].values()) for column in sizes}
    # A date is hard to mistake, and so is an amount with a name that says so. For those, half is enough.
    plain = {c for c in sizes if key == "date_format" or c.hints & _MEASURE_HINTS}
    columns = [
        c for c, n in most.items() if is_nearly(n, sizes[c]) or (c in plain and n * 2 >= max(sizes[c], 1))
    ]
    votes = {form: sum(fits[column][form] for column in columns) + bonus(form) for form in formats}
    best = max(formats, key=votes.__getitem__)

    def is_rival(column: Column, form: str) -> bool:
        """Tells whether a format reads the column differently, and too well for that to be a few slips."""
        if outcome(column, form) == outcome(column, best):
            return False
        if votes[form] == votes[best]:
            return True
        if not fits[column][form] or fits[column][best] == sizes[column]:
            return False
        only_rival = column.count(f"parsed is not null and {parse(best)} is null", parse(form))
        both = fits[column][form] - only_rival
        only_best = fits[column][best] - both
        return only_rival > only_best or (both > 0 and only_rival * 10 > only_best)

    rivals = {column: form for column in columns for form in reversed(formats) if is_rival(column, form)}
    if rivals:
        rival, option = next(iter(rivals.values())), f"--{key.replace('_', '-')}"
        reason = f"The {key.removesuffix('_format')}s may be written as {best} or as {rival}."
        _leave_as_ambiguous(list(rivals), reason, f'{option} "{best}" or {option} "{rival}"')
    clear = [column for column in columns if column not in rivals]
    if needing := [column.name for column in clear if fits[column][best] > fits[column][formats[0]]]:
        options.suggest(key, best, f"the values of {listed(needing)}")
    return {column: most[column] for column in clear}


def _leave_as_ambiguous(columns: list[Column], reason: str, option: str) -> None:
    for column in columns:
        column.is_ambiguous = True
    columns[0].profile.options.notices.append(
        f"Ambiguous, and so left as text: {listed([column.name for column in columns])}. {reason} "
        f"Run this again with --replace and {option}."
    )


def _why_untyped(column: Column) -> str | None:
    """Returns advice about a column that nearly has a type."""
    with_unit = r"[-+(]?(\p{Sc}|[A-Z]{3}) ?[-\d].*|[-+(]?\d[\d.,' \pZ]*(\p{Sc}|%|\pL{1,3})"

    if "date" in column.hints and is_nearly(column.matches(r"[1-6]\d{4}([.,]\d+)?"), column.filled):
        return "If those are Excel's day numbers, format them as dates."
    if column.hints & _MEASURE_HINTS and column.matches(with_unit) * 10 > column.filled:
        return "Its numbers have units, which need a column of their own."
    return None


def _is_identifier(column: Column) -> bool:
    return "code" in column.hints or ("key" in column.hints and "number_of" not in column.name.lower())


def _only_if(pattern: str, sql: str) -> str:
    return f"case when regexp_full_match(value, '{pattern}') then {sql} end"


def _set_type(column: Column, kind: ColumnType, fitting: int, size: int) -> None:
    column.kind, column.kind_evidence = kind, f"{fitting:,} of {size:,} values fit"
