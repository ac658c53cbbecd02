"""Rules that a file keeps or nearly keeps. Those that nearly hold are the ones that find defects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from dq_monitor.authoring.add import words
from dq_monitor.authoring.add.data_types import ZERO_DATE
from dq_monitor.authoring.add.keys import Parent, suggest_reference
from dq_monitor.authoring.add.profile import Column, is_nearly
from dq_monitor.authoring.add.sql_text import column_sql
from dq_monitor.authoring.add.survey import Survey
from dq_monitor.ingest import notation
from dq_monitor.privacy.personal import EMAIL, IBAN

# Fewer values than these show nothing.
_FEWEST_FOR_A_FORM, _FEWEST_FOR_A_SIGN, _FEWEST_FOR_A_LIST = 5, 20, 50
_LONGEST_LIST = 10


@dataclass(frozen=True)
class Suggestion:
    # None for a rule about several columns.
    column: Column | None
    test: str
    # The end of the rule's name, after the table and the column.
    claim: str
    description: str
    evidence: str
    arguments: dict[str, Any] = field(default_factory=dict)


def suggest_rules(survey: Survey, parents: Sequence[Parent]) -> list[Suggestion]:
    references = list(_references(survey, parents))
    lists = [rule for rule in _lists(survey) if all(rule.column is not other.column for other in references)]
    covered = {rule.column for rule in (*references, *lists)}
    forms = [rule for rule in _forms(survey) if rule.column not in covered]
    rules = [
        *_filled(survey),
        *_unique(survey),
        *references,
        *lists,
        *forms,
        *_signs(survey),
        *_periods(survey),
    ]
    order = {column: position for position, column in enumerate([None, *survey.profile.columns])}
    return sorted(rules, key=lambda rule: order[rule.column])


def _filled(survey: Survey) -> Iterator[Suggestion]:
    rows, profile = survey.profile.sampled_rows, survey.profile
    zeros = profile.count_matches(ZERO_DATE)
    for column in profile.columns:
        filled = column.filled - (zeros[column] if _is_date(survey, column) else 0)
        if is_nearly(filled, rows) or (survey.key and column in survey.key.columns):
            evidence = f"{filled:,} of {rows:,} rows have a value"
            yield Suggestion(
                column, "not_null", "is_filled", f"Every row has a value in {column.name}.", evidence
            )


def _unique(survey: Survey) -> Iterator[Suggestion]:
    if key := survey.key:
        description = f"No two rows have the same {' and '.join(column.name for column in key.columns)}."
        if key.columns[1:]:
            arguments = {"column_list": [column_sql(survey.names[column]) for column in key.columns]}
            test = "dbt_expectations.expect_compound_columns_to_be_unique"
            yield Suggestion(None, test, "key_is_unique", description, key.evidence, arguments)
        else:
            yield Suggestion(key.columns[0], "unique", "is_unique", description, key.evidence)


def _references(survey: Survey, parents: Sequence[Parent]) -> Iterator[Suggestion]:
    for column in survey.profile.columns:
        is_key = survey.key and survey.key.columns == (column,)
        # Of two tables with the same key, the smaller one refers to the larger.
        others = [
            p
            for p in parents
            if p.key is not column and not (is_key and p.profile.rows <= survey.profile.rows)
        ]
        if column not in survey.types and (
            found := suggest_reference(survey.profile, column, others, is_key=bool(is_key))
        ):
            parent, evidence = found
            arguments = {"to": f"ref('{parent.view}')", "field": column_sql(parent.field)}
            description = f"Every {column.name} is in {parent.name}."
            yield Suggestion(
                column, "relationships", f"is_in_{parent.name}", description, evidence, arguments
            )


def _lists(survey: Survey) -> Iterator[Suggestion]:
    for column in survey.profile.columns:
        usual = {value: n for value, n in column.common.items() if n >= max(3, column.filled / 100)}
        is_plain_text = column not in survey.types and not column.own_type and column not in survey.sensitive
        if (
            is_plain_text
            and column.filled >= _FEWEST_FOR_A_LIST
            and 1 < len(usual) <= _LONGEST_LIST
            and sum(usual.values()) >= 0.95 * column.filled
            and all(re.fullmatch(r"\w[\w ./-]{0,30}", value) for value in usual)
        ):
            values = sorted(usual)
            description = f"{column.name} is one of {', '.join(values)}."
            evidence = f"{sum(usual.values()):,} of {column.filled:,} values are one of {len(values)}"
            yield Suggestion(column, "accepted_values", "is_known", description, evidence, {"values": values})


def _forms(survey: Survey) -> Iterator[Suggestion]:
    profile = survey.profile
    shape = "regexp_replace(regexp_replace(value, '[A-Z]', 'A', 'g'), '[0-9]', '9', 'g')"
    shapes = profile.measure("list((reading, n))", f"case when length(value) <= 24 then {shape} end")
    ibans, emails = profile.count_matches(IBAN), profile.count_matches(EMAIL)
    for column in profile.columns:
        if column in survey.types or column.own_type or column.filled < _FEWEST_FOR_A_FORM:
            continue
        counts: dict[str, int] = {}
        for found, times in shapes[column]:
            counts[found or ""] = counts.get(found or "", 0) + times
        usual = max(counts, key=counts.__getitem__)
        if is_nearly(ibans[column], column.filled):
            evidence = f"{ibans[column]:,} of {column.filled:,} values look like IBANs"
            yield Suggestion(column, "is_iban", "is_an_iban", f"{column.name} is a correct IBAN.", evidence)
        elif emails[column] * 4 >= column.filled * 3:
            yield _form(column, "an email address", EMAIL, emails[column])
        elif column in survey.sensitive:
            # Any other form would be drawn from its values.
            continue
        elif is_nearly(counts[usual], column.filled) and _is_a_fixed_form(usual, column):
            yield _form(column, _form_in_words(usual), _form_as_pattern(usual), counts[usual])


def _is_a_fixed_form(shape: str, column: Column) -> bool:
    """A running number may grow a digit, and a word in capitals is no code."""
    if shape.isdigit():
        return column.name in words.CODE or len(shape) > 5 or any(value[0] == "0" for value in column.common)
    return bool(re.fullmatch(r"A{1,4}|[-A9_/.]*9[-A9_/.]*", shape))


def _form_in_words(shape: str) -> str:
    plural = "" if len(shape) == 1 else "s"
    if len(set(shape)) == 1:
        return f"{len(shape)} {'digit' if shape.isdigit() else 'capital letter'}{plural}"
    return f"of the form {shape}"


def _form_as_pattern(shape: str) -> str:
    classes = {"A": "[A-Z]", "9": "[0-9]", ".": "[.]"}
    runs = (run[0] for run in re.finditer(r"(.)\1*", shape))
    return "".join(classes.get(run[0], run[0]) + (f"{{{len(run)}}}" if run[1:] else "") for run in runs)


def _form(column: Column, form: str, pattern: str, matches: int) -> Suggestion:
    evidence = f"{matches:,} of {column.filled:,} values are {form}"
    description = f"{column.name} is {form}."
    return Suggestion(
        column, "matches_pattern", "is_well_formed", description, evidence, {"pattern": pattern}
    )


def _signs(survey: Survey) -> Iterator[Suggestion]:
    negative = survey.profile.count_matches(r"\s*[-(\x{2212}].*[1-9].*|.*[1-9].*[-\x{2212}]\s*")
    for column in survey.profile.columns:
        kind = str(survey.types[column].kind) if column in survey.types else (column.own_type or "").lower()
        is_number = (
            bool(re.match(r"decimal|double|float|\w*int(eger)?$", kind)) and column.name not in words.KEY
        )
        if is_number and column.filled >= _FEWEST_FOR_A_SIGN and negative[column] <= 0.05 * column.filled:
            evidence = f"{negative[column]:,} of {column.filled:,} values are negative"
            arguments = {"condition": f"{column_sql(survey.names[column])} >= 0"}
            description = f"{column.name} is not negative."
            yield Suggestion(column, "meets_condition", "is_not_negative", description, evidence, arguments)


def _periods(survey: Survey) -> Iterator[Suggestion]:
    dates = [column for column in survey.profile.columns if _is_date(survey, column)]
    starts, ends = ([column for column in dates if column.name in said] for said in (words.START, words.END))
    for start, end in zip(starts, ends, strict=False):
        first, last = (
            notation.typed(c.cell, survey.types[c].kind, "", survey.layout.extract.date_format)
            for c in (start, end)
        )
        [(ordered, both)] = survey.profile.warehouse.rows(
            f"select count(*) filter (holds), count(holds) "
            f"from (select {first} <= {last} as holds from {survey.profile.table}_sample)"
        )
        if start is not end and is_nearly(ordered, both):
            arguments = {"condition": f"{column_sql(survey.names[start])} <= {column_sql(survey.names[end])}"}
            description, evidence = (
                f"{end.name} is not before {start.name}.",
                f"it holds in {ordered:,} of {both:,} rows",
            )
            yield Suggestion(end, "meets_condition", "is_not_before_start", description, evidence, arguments)


def _is_date(survey: Survey, column: Column) -> bool:
    return column in survey.types and survey.types[column].kind.name.startswith(("date", "timestamp"))
