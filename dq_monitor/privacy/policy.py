"""The disclosure policy: whether a column's values are clear, masked or absent, and for whom.

A rule's own domain sees its failing rows, as `Evidence` allows. That is applied in the warehouse before a row
is stored, so files, pages and alerts cannot show more. Logs and other domains see no row, and an engine's
error reaches them only through `error_text` and `log_text`.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import RunError
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.lineage import ANY, letters_of, spellings_of, with_its_struct
from dq_monitor.project.nodes import SOURCE_SYSTEM, LogLine, Sensitivity, why_sensitive
from dq_monitor.project.personal_data import TYPICAL, UNMISTAKABLE, is_about_people, why_name_is_personal
from dq_monitor.warehouse import Dialect, QueryError, Sql

MASK = "***"
# The column in which a failing row has the right value of the tested one.
SUGGESTION = "dq_suggestion"
WITHHELD = "Its text is withheld, since it may quote a sensitive value."


_HOW_TO_SEE_IT = "dbt shows it, and so does running the SQL of `dq check --explain`."
# These lines of dbt's log hold only names, counts and times.
_PROGRESS_EVENTS = {
    *("MainReportVersion", "AdapterRegistered", "FoundStats", "ConcurrencyLine", "FinishedRunningStats"),
    *(
        "LogStartLine",
        "LogModelResult",
        "LogSeedResult",
        "LogHookStartLine",
        "LogHookEndLine",
        "SkippingDetails",
    ),
    *("EndOfRunSummary", "RunResultFailure", "RunResultWarning", "SQLCompiledPath", "StatsLine"),
}


class Shown(StrEnum):
    CLEAR = "clear"
    MASKED = "masked"
    ABSENT = "absent"


@dataclass(frozen=True)
class Evidence:
    """Which columns of a rule's failing rows are kept, and which of those are masked."""

    sensitivity: Sensitivity = field(default_factory=dict)
    key: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    # The columns that `show` or the test's own SQL asks for.
    named: tuple[str, ...] = ()
    # For a key that dbt knows but the user did not declare: why each column looks personal, by letters_of.
    personal_key: Mapping[str, str] = field(default_factory=dict)
    # Whether any table that the rule reads is about people.
    among_people: bool = False
    # The letters_of the columns that have `sensitive: false`, however personal they look.
    harmless: frozenset[str] = frozenset()
    # The columns that are kept. `among` sets this field and those below.
    columns: tuple[str, ...] = ()
    # Kept columns that only help to recognize the record. They are dropped if their values look personal.
    optional: frozenset[str] = frozenset()
    why_absent: Mapping[str, str] = field(default_factory=dict)

    def among(self, names: Iterable[str], table_name: str, *, fields: Collection[str] = ()) -> Self:
        """Returns a copy that has chosen which of a table's or a query's columns, and `fields`, to keep."""
        spelt = {name.lower(): name for name in names}
        # A query's lineage knows its columns only by their letters.
        found = (
            {letters_of(name): name for name in spelt.values()} | {one.lower(): one for one in fields} | spelt
        )
        wanted = [name.lower() for name in (*self.key, *self.named, *self.tested)]
        needed = dict.fromkeys(found[name] for name in wanted if name in found)
        others = [one for one in spelt.values() if one not in needed and letters_of(one) not in self.harmless]
        among_people = self.among_people or is_about_people(table_name, spelt.values())
        absent = {name: why for name in others if (why := self._why_absent(name, fields, among_people))}
        chosen = {*map(letters_of, (*self.named, *self.tested)), *self.harmless}
        sensitivity = {
            **self.sensitivity,
            **{name: why for name, why in self.personal_key.items() if name not in chosen},
        }
        kept = tuple(name for name in dict.fromkeys([*spelt.values(), *needed]) if name not in absent)
        optional = frozenset(name for name in others if name not in absent and not self.hides(name))
        return replace(self, sensitivity=sensitivity, columns=kept, optional=optional, why_absent=absent)

    def key_among(self, names: Iterable[str]) -> list[str]:
        """Returns the key as these names spell it, or nothing if they lack a part of it."""
        spelt = {name.lower(): name for name in names}
        key = [spelt.get(name.lower(), "") for name in self.key]
        return key if all(key) else []

    def of(self, column: str) -> tuple[Shown, str]:
        """Returns how a column is shown, and the reason unless it is clear."""
        if column in self.why_absent:
            return Shown.ABSENT, self.why_absent[column]
        told = (column, *self.tested) if column == SUGGESTION else (column,)
        why = next(filter(None, (why_sensitive(self.sensitivity, one) for one in told)), "")
        return Shown.MASKED if why else Shown.CLEAR, why

    def hides(self, *columns: str) -> bool:
        columns += self.tested if SUGGESTION in columns else ()
        return any(why_sensitive(self.sensitivity, column) for column in columns)

    @property
    def hashes_key(self) -> bool:
        """Whether a row's id is a hash. Unlike the row's values, its id is in DM, which all domains read."""
        return bool(self.personal_key) or self.hides(*self.key)

    def protected(self, values: Mapping[str, str], dialect: Dialect) -> dict[str, str]:
        """Takes each column's SQL, and returns it masked where it must be."""
        return {name: masked(sql, dialect) if self.hides(name) else sql for name, sql in values.items()}

    def _why_absent(self, column: str, fields: Collection[str], among_people: bool) -> str | None:
        # The very name of an unknown column may be a value, as after a pivot.
        if self.sensitivity.keys().isdisjoint(spellings_of(column)) and self.sensitivity.get(ANY):
            return self.sensitivity[ANY]
        names = [column, *(path.rpartition(".")[2] for path in fields if path.startswith(f"{column}."))]
        reasons = (why_name_is_personal(name, among_people=among_people) for name in names)
        return None if self.hides(column) else next(filter(None, reasons), None)


def masked(sql: str, dialect: Dialect) -> Sql:
    return dialect.sql("case when $value is not null then $mask end", value=Sql(sql), mask=MASK)


def without_sure_personal_values(sql: str, dialect: Dialect) -> Sql:
    """Returns a value as text, with a made-up address for one that alone makes `values_look_personal`."""
    text = dialect.as_text(sql)
    is_sure = dialect.matches(text, UNMISTAKABLE, "")
    return dialect.sql(
        "case when $is_sure then 'withheld@example.com' else $text end", is_sure=is_sure, text=text
    )


def values_look_personal(text: str, dialect: Dialect) -> Sql:
    """Returns an SQL aggregate that is true for one email address or IBAN, or if half look personal."""
    template = """(
        count(case when $is_sure then 1 end) > 0
        or 2 * count(case when $is_likely then 1 end) >= greatest(count(nullif($text, '')), 1)
    )"""
    is_sure, is_likely = (dialect.matches(text, pattern, "") for pattern in (UNMISTAKABLE, TYPICAL))
    return dialect.sql(template, is_sure=is_sure, is_likely=is_likely, text=Sql(text))


def sensitivity_for(test: DataTest, own_columns: Iterable[str]) -> dict[str, str]:
    """Returns the sensitivity of a test's table, plus `own_columns` if the test itself is `sensitive`."""
    reasons = dict(test.table.sensitivity) if test.table else {}
    for name in own_columns if test.meta.sensitive else ():
        reasons |= dict.fromkeys(
            with_its_struct(name), why_sensitive(reasons, name) or f"{test.name} is marked"
        )
    return reasons


def evidence_for(test: DataTest, sensitivity: Sensitivity, by_values: Collection[str] = ()) -> Evidence:
    """Returns a test's evidence before `among`. `by_values` are key columns whose values look personal."""
    personal_key = {}
    for name in () if test.declares_row_key else test.row_key:
        if why := "its values look personal" if name in by_values else why_name_is_personal(name):
            personal_key[letters_of(name)] = why
    harmless = test.table.harmless_columns if test.table else frozenset()
    return Evidence(sensitivity, test.row_key, personal_key=personal_key, harmless=harmless)


def is_sensitive_itself(test: DataTest) -> bool:
    """Returns whether a test is declared `sensitive` although its column is not."""
    return test.meta.sensitive and not (test.table and test.table.column_meta(test.column).sensitive)


def hides_its_column(test: DataTest) -> bool:
    return test.meta.sensitive or bool(test.table and test.column and test.table.why_sensitive(test.column))


def hashes_key(test: DataTest) -> bool:
    """Returns whether a test's row ids are hashes, as far as the project's files tell."""
    return evidence_for(test, sensitivity_for(test, filter(None, [test.column]))).hashes_key


def revealing_parts(measure: str, dialect: Dialect) -> list[str]:
    """Returns the columns whose values an aggregate may give away, as `max` does and `count` does not."""
    with suppress(SqlglotError):
        parsed = sqlglot.parse_one(measure, dialect=dialect.name)
        for harmless in list(parsed.find_all(exp.Count, exp.CountIf, exp.Predicate)):
            harmless.args.clear()
        return [name.sql(dialect.name) for name in parsed.find_all(exp.Identifier)]
    return [measure]


def refuse_sensitive(table: Table, columns: Iterable[str], consequence: str) -> None:
    """Raises if a column is sensitive. It is for values that are useless when masked, such as segments."""
    for name in columns:
        if why := table.why_sensitive(name):
            raise RunError(
                f"{name} is sensitive, {consequence}. That is because {why}. Use another column, or give "
                "this one `sensitive: false` if its values are harmless."
            )


def readable_rejects(table: Table, project: Project) -> list[str] | None:
    """Returns the columns whose rejected text may be shown, or None if nothing is sensitive."""
    readers = [table, *(view for view in project.tables.values() if table.id in view.parents)]
    if not any(reader.has_sensitive_columns for reader in readers):
        return None
    # The views count too: a sensitive column that a view makes from several makes none of those sensitive.
    declared = {letters_of(name) for one in readers for name in one.columns if one.why_sensitive(name)}
    sensitive = table.sensitive_columns | declared
    # A column that a view has renamed could be any of the table's.
    own = {letters for name in table.columns for letters in with_its_struct(name)}
    if not sensitive <= own or any(one.meta.sensitive for one in readers):
        return []
    return [name for name in table.columns if sensitive.isdisjoint(with_its_struct(name))]


def protected_rejects(
    table: Table, project: Project, cells: Mapping[str, str], dialect: Dialect
) -> dict[str, str]:
    """Takes the SQL of a reject's record, column_name and raw_text, and masks what must be masked."""
    shown, readable = dict(cells), readable_rejects(table, project)
    if readable is not None:
        names, text = ", ".join(map(dialect.literal, readable or [""])), cells["raw_text"]
        # A sensitive value may have slipped into the wrong cell.
        is_misplaced = dialect.matches(text, f"{UNMISTAKABLE}|{TYPICAL}", "")
        is_readable = f"{cells['column_name']} in ({names}) and not {is_misplaced}"
        shown["raw_text"] = f"case when {is_readable} then {text} else {dialect.literal(MASK)} end"
        if not set(map(str.lower, table.record_key)) <= {SOURCE_SYSTEM, *map(str.lower, readable)}:
            shown["record"] = masked(cells["record"], dialect)
    return shown


def reads_sensitive(project: Project, table_ids: Sequence[str]) -> bool:
    """Returns whether anything upstream is sensitive, since an engine's error may quote any of it."""
    return any(table.has_sensitive_columns for table in project.lineage(table_ids))


def error_text(error: Exception, *, is_sensitive: bool, advice: str = _HOW_TO_SEE_IT) -> str:
    """Returns an error's message, without the engine's own text if that may quote a sensitive value."""
    if not (is_sensitive and isinstance(error, QueryError) and error.may_quote_data):
        return str(error)

    return f"{str(error).partition(':')[0]}. {WITHHELD} {advice}"


def may_be_sensitive(project: Project, tables: Iterable[Table]) -> bool:
    """Errs on the safe side, for a text that outlives the run. Standardization may hide any column."""
    is_marked = any(test.meta.sensitive and is_sensitive_itself(test) for test in project.parsed.tests)
    return is_marked or any(table.has_sensitive_columns or table.standardizes for table in tables)


def log_text(project: Project, line: LogLine) -> str:
    """Returns a line of dbt's log, unless it may quote a sensitive value, as an error may."""
    if line.event in _PROGRESS_EVENTS:
        return line.text
    # A hook or a test may read any table.
    read = project.lineage([str(line.node_id)]) if line.node_id in project.tables else project.tables.values()
    if may_be_sensitive(project, read):
        return f"{line.event}{f' in {line.node_id}' if line.node_id else ''}. {WITHHELD}"
    return line.text


@dataclass(frozen=True, kw_only=True)
class ColumnCleaning:
    """What a standardization rule does to a column, as far as the policy needs to know."""

    name: str
    # Whether its rule masks or hashes it, and any SQL that the rule's author wrote.
    hides: bool = False
    raw_sql: str = ""

    def reads_any(self, names: Iterable[str]) -> bool:
        words = re.findall(r'"[^"]+"|`[^`]+`|\w+', self.raw_sql.replace("{value}", ""))
        return not {word.strip('"`').lower() for word in words}.isdisjoint(map(str.lower, names))


def is_sensitive_in(layers: Iterable[Table], column: str) -> bool:
    """Tells whether any layer calls a column sensitive. The helper tables show the values of them all."""
    return any(table.column_meta(column).sensitive for table in layers)


def columns_to_hide(layers: Sequence[Table], columns: Sequence[ColumnCleaning]) -> set[str]:
    """Finds the columns that are sensitive in any layer, that a rule hides, or whose rule reads those."""
    hidden = {column.name for column in columns if column.hides or is_sensitive_in(layers, column.name)}
    for column in columns:
        if column.reads_any(hidden):
            hidden.add(column.name)
    return hidden
