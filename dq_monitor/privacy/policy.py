"""The disclosure policy: whether a column's values are clear, masked or absent, and for whom.

A rule's own domain gets the `Evidence` of its failing rows. It is applied in the warehouse, before a row is
stored, so files, pages and alerts cannot show more. Logs and other domains get no row, and an engine's error
reaches them through `error_text`. Which columns are sensitive is worked out in `project/marks.py`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import RunError
from dq_monitor.privacy import personal
from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.column_sources import ANY, letters_of, spellings_of
from dq_monitor.project.marks import declared_marks
from dq_monitor.project.nodes import SOURCE_SYSTEM, why_sensitive
from dq_monitor.warehouse import Dialect, QueryError

MASK = "***"
WITHHELD = "Its text is withheld, since it may quote a sensitive value."


class Shown(StrEnum):
    CLEAR = "clear"
    MASKED = "masked"
    ABSENT = "absent"


@dataclass(frozen=True)
class Evidence:
    """What is kept of a rule's failing rows."""

    # As `Table.marks`.
    marks: Mapping[str, str] = field(default_factory=dict)
    key: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    # Those that `show` or the test's own SQL asks for.
    named: tuple[str, ...] = ()
    # Why each column of a key that nobody chose looks personal, by its letters_of.
    personal_key: Mapping[str, str] = field(default_factory=dict)
    # Set if a table that the rule reads is about people, whatever its own is.
    among_people: bool = False
    # The letters_of those that have `sensitive: false`, however personal they look.
    harmless: frozenset[str] = frozenset()
    # The rest is set by `among`.
    columns: tuple[str, ...] = ()
    # Those of them that only help to tell which record it is, and stay unless their values look personal.
    optional: frozenset[str] = frozenset()
    why_absent: Mapping[str, str] = field(default_factory=dict)

    def among(self, names: Iterable[str], table_name: str, *, needs_no_others: bool = False) -> Self:
        """Chooses from the columns of a table, or of a query's result."""
        spelt = {name.lower(): name for name in names}
        # A query's lineage knows its columns only by their letters.
        found = {letters_of(name): name for name in spelt.values()} | spelt
        wanted = [name.lower() for name in (*self.key, *self.named, *self.tested)]
        needed = dict.fromkeys(found[name] for name in wanted if name in found)
        if needs_no_others and not self.personal_key:
            return replace(self, columns=tuple(needed))
        others = [
            name for name in spelt.values() if name not in needed and letters_of(name) not in self.harmless
        ]
        among_people = self.among_people or personal.is_about_people(table_name, spelt.values())
        absent = {name: why for name in others if (why := self._why_absent(name, among_people))}
        chosen = {*map(letters_of, (*self.named, *self.tested)), *self.harmless}
        return replace(
            self,
            marks={
                **self.marks,
                **{name: why for name, why in self.personal_key.items() if name not in chosen},
            },
            columns=tuple(name for name in spelt.values() if name not in absent),
            optional=frozenset(name for name in others if name not in absent and not self.hides(name)),
            why_absent=absent,
        )

    def key_among(self, names: Iterable[str]) -> list[str]:
        """As they spell it, and empty unless they hold all of it."""
        spelt = {name.lower(): name for name in names}
        key = [spelt.get(name.lower(), "") for name in self.key]
        return key if all(key) else []

    def of(self, column: str) -> tuple[Shown, str]:
        """With the reason, unless it is clear."""
        if column in self.why_absent:
            return Shown.ABSENT, self.why_absent[column]
        why = why_sensitive(self.marks, column)
        return Shown.MASKED if why else Shown.CLEAR, why

    def hides(self, *columns: str) -> bool:
        return any(why_sensitive(self.marks, column) for column in columns)

    @property
    def hashes_key(self) -> bool:
        """Whether a row's id is a hash. Unlike its values, that is in DM, which all domains read."""
        return bool(self.personal_key) or self.hides(*self.key)

    def protected(self, values: Mapping[str, str], dialect: Dialect) -> dict[str, str]:
        """Each column's SQL, masked where it must be."""
        return {name: masked(sql, dialect) if self.hides(name) else sql for name, sql in values.items()}

    def _why_absent(self, column: str, among_people: bool) -> str | None:
        if self.marks.keys().isdisjoint(spellings_of(column)) and self.marks.get(ANY):
            # Its very name may be a value, as after a pivot.
            return self.marks[ANY]
        return (
            None if self.hides(column) else personal.why_name_is_personal(column, among_people=among_people)
        )


def masked(sql: str, dialect: Dialect) -> str:
    return f"case when {sql} is not null then {dialect.literal(MASK)} end"


def values_look_personal(text: str, dialect: Dialect) -> str:
    """An aggregate. One email address or IBAN is enough; of the other forms, half of the values."""
    any_one, most = (
        f"count(case when {dialect.matches(text, pattern, '')} then 1 end)"
        for pattern in (personal.UNMISTAKABLE, personal.TYPICAL)
    )
    return f"({any_one} > 0 or ({most} > 0 and 2 * {most} >= count(nullif({text}, ''))))"


def marks_for(test: DataTest, own_columns: Iterable[str]) -> dict[str, str]:
    """Its table's, and the test's own mark on the columns that it is about."""
    marks = dict(test.table.marks) if test.table else {}
    for name in own_columns if test.meta.sensitive else ():
        marks[letters_of(name)] = why_sensitive(marks, name) or f"{test.name} is marked"
    return marks


def evidence_for(test: DataTest, marks: Mapping[str, str], by_values: Collection[str] = ()) -> Evidence:
    """Before the columns are chosen. `by_values` are the columns of its key whose values look personal."""
    unchosen_key = () if test.meta.row_key else test.row_key
    reasons = {
        name: "its values look personal" if name in by_values else personal.why_name_is_personal(name)
        for name in unchosen_key
    }
    declared = declared_marks(test.table) if test.table else {}
    return Evidence(
        marks,
        test.row_key,
        personal_key={letters_of(name): why for name, why in reasons.items() if why},
        harmless=frozenset(name for name, why in declared.items() if not why),
    )


def has_own_mark(test: DataTest) -> bool:
    return test.meta.sensitive and not (test.table and test.table.column_meta(test.column).sensitive)


def hides_its_column(test: DataTest) -> bool:
    return test.meta.sensitive or bool(test.table and test.column and test.table.why_sensitive(test.column))


def hashes_key(test: DataTest) -> bool:
    """As far as the project's files tell."""
    return evidence_for(test, marks_for(test, filter(None, [test.column]))).hashes_key


def revealing_parts(measure: str, dialect: Dialect) -> list[str]:
    """What of an aggregate may give a value away, as a maximum does and a count does not."""
    with suppress(SqlglotError):
        parsed = sqlglot.parse_one(measure, dialect=dialect.name)
        for harmless in list(parsed.find_all(exp.Count, exp.CountIf, exp.Predicate)):
            harmless.args.clear()
        return [name.sql(dialect.name) for name in parsed.find_all(exp.Identifier)]
    return [measure]


def refuse_sensitive(table: Table, columns: Iterable[str], consequence: str) -> None:
    """For values that are of no use when masked, such as a segment's."""
    for name in columns:
        if why := table.why_sensitive(name):
            raise RunError(f"{name} is sensitive, {consequence}. That is because {why}.")


def readable_rejects(table: Table, project: Project) -> list[str] | None:
    """The columns whose rejected text may be shown, or None if nothing is sensitive."""
    readers = [table, *(view for view in project.tables.values() if table.id in view.parents)]
    if not any(reader.has_sensitive_columns for reader in readers):
        return None
    # A view's mark on a column that it makes of several reaches none of them.
    marked = {letters_of(name) for one in readers for name in one.columns if one.why_sensitive(name)}
    sensitive = table.sensitive_columns | marked
    # One that a view has renamed could be any of them.
    if not sensitive <= set(map(letters_of, table.columns)) or any(one.meta.sensitive for one in readers):
        return []
    return [name for name in table.columns if letters_of(name) not in sensitive]


def protected_rejects(
    table: Table, project: Project, cells: Mapping[str, str], dialect: Dialect
) -> dict[str, str]:
    """`cells` has SQL for the record, column_name and raw_text of a reject."""
    shown, readable = dict(cells), readable_rejects(table, project)
    if readable is not None:
        names, text = ", ".join(map(dialect.literal, readable or [""])), cells["raw_text"]
        # A sensitive value may have slipped into the wrong cell.
        is_misplaced = dialect.matches(text, f"{personal.UNMISTAKABLE}|{personal.TYPICAL}", "")
        is_readable = f"{cells['column_name']} in ({names}) and not {is_misplaced}"
        shown["raw_text"] = f"case when {is_readable} then {text} else {dialect.literal(MASK)} end"
        if not set(map(str.lower, table.record_key)) <= {SOURCE_SYSTEM, *map(str.lower, readable)}:
            shown["record"] = masked(cells["record"], dialect)
    return shown


def reads_sensitive(project: Project, table_ids: Sequence[str]) -> bool:
    """An engine's error may quote a value from any table upstream."""
    return any(table.has_sensitive_columns for table in project.lineage(table_ids))


def error_text(error: Exception, *, is_sensitive: bool) -> str:
    if not (is_sensitive and isinstance(error, QueryError) and error.may_quote_data):
        return str(error)
    return (
        f"{str(error).partition(':')[0]}. {WITHHELD} "
        "dbt shows it, and so does running the SQL of `dq check --explain`."
    )
