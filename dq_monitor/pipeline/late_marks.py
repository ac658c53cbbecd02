"""A column that is marked after some runs is masked in what those have stored.

That cannot be undone, so only a new declaration sets it off. A slip in a model's SQL, which hides its lineage
and so masks its columns for a run, does not.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from dq_monitor.disclosure import Evidence, has_own_mark, masked, protected_rejects
from dq_monitor.history import RuleDefinition
from dq_monitor.history.masking import Masking
from dq_monitor.history.records import Mark, OutdatedFiles
from dq_monitor.pipeline.job import Job
from dq_monitor.project import Table
from dq_monitor.project.column_sources import letters_of
from dq_monitor.project.marks import declared_marks
from dq_monitor.rules import read_rules, with_masked_columns
from dq_monitor.rules.declared import evidence_of_results
from dq_monitor.rules.shapes import Broken, Rule, Series
from dq_monitor.standardize import mask_helper_tables
from dq_monitor.warehouse import QueryError

# Tells a project that had no marks from a history of the first format, which did not record them.
_RECORDED = Mark("", "")


def has_masking_to_do(job: Job) -> bool:
    if not job.warehouse.ownership([job.history.relations[Mark]]):
        return True
    return bool(_newly_marked(_marks(job), set(job.history.read(Mark))) or job.history.read(OutdatedFiles))


def mask_history(job: Job) -> None:
    """Call it before a scan stores anything, since rows may get other ids."""
    marks, honoured = _marks(job), set(job.history.read(Mark))
    if marks == honoured:
        return
    if subjects := _newly_marked(marks, honoured):
        for table in job.project.tables.values():
            if table.standardizes:
                mask_helper_tables(table, job.project, job.history)
        late_marks = _LateMarks(job, subjects, are_known_to_be_late=bool(honoured))
        late_marks.apply()
        if late_marks.awaits_a_table:
            return
    job.history.remove(Mark, "true")
    job.history.add(list(marks))


def _marks(job: Job) -> set[Mark]:
    project = job.project
    standardized = {table.name: table.id for table in project.tables.values() if table.standardizes}
    hidden = job.history.masked_columns() if standardized else []
    return {
        _RECORDED,
        *(
            Mark(table.id, column, is_lifted=not why)
            for table in project.tables.values()
            for column, why in declared_marks(table).items()
        ),
        *(Mark(standardized[name], column) for name, column in hidden if name in standardized),
        *(Mark(test.id, test.column or "") for test in project.tests if has_own_mark(test)),
    }


def _newly_marked(marks: set[Mark], honoured: set[Mark]) -> set[str]:
    return {
        mark.subject_id for mark in (marks ^ honoured) - {_RECORDED} if mark.is_lifted == (mark in honoured)
    }


class _LateMarks:
    def __init__(self, job: Job, subject_ids: set[str], *, are_known_to_be_late: bool) -> None:
        # Set if the next run must look again, because a table is not built.
        self.awaits_a_table = False
        self._are_late = are_known_to_be_late
        self._job, self._masking = job, Masking(job.history, job.run.run_date)
        project = job.project
        tests = with_masked_columns(project, job.history, project.tests)
        upstream = project.lineage(sorted(subject_ids))
        origins = {table.id for table in upstream if table.has_sensitive_columns}
        # All that may hold a newly marked value, or may have held it before an edit.
        self._tables = {table.id: table for table in upstream if not table.parents} | {
            table.id: table
            for table in project.tables.values()
            if any(one.id in origins for one in project.lineage([table.id]))
        }
        self._tests = {
            job.definitions[test.id].rule_key: test
            for test in tests
            if test.id in subject_ids or not self._tables.keys().isdisjoint(test.parents)
        }
        self._definitions = self._stored_definitions()
        self._rules: dict[str, Rule] = {}
        self._evidence, self._columns = cache(self._read_evidence), cache(self._read_columns)

    def apply(self) -> None:
        job, masking, keys = self._job, self._masking, self._definitions.keys()
        masking.remove_unfinished_scans()
        if keys or not self._tables.keys().isdisjoint(job.history.last_loads()[1]):
            masking.withhold_errors(keys, self._tables, job.started_at)
        if not keys:
            return
        tests = [test for key, test in self._tests.items() if key in keys]
        self._rules = {
            rule.key: rule for rule in read_rules(job.project, job.warehouse, tests, job.definitions)
        }
        series = [one for one in masking.series(keys) if one[1] != self._harmless_series(one[0])]
        trusted = {key for key, rule in self._rules.items() if isinstance(rule.shape, Series)}
        trusted -= {key for key, _ in series}
        masking.mask_rows(masking.layouts(keys - trusted), self._protect)
        masking.mask_segments(keys, lambda key, names: any(self._hides(key, name) for name in names))
        masking.remove_series([one for one in series if self._doubts(one[0])])
        if masking.has_changed:
            job.notes.append("Columns that have become sensitive are now masked in the earlier runs too.")

    def _stored_definitions(self) -> dict[str, RuleDefinition]:
        """The last of each rule that is concerned, or whose table has left the project and so may be."""
        latest = "true qualify row_number() over (partition by rule_key order by attempt_id desc) = 1"
        tables = self._job.project.tables
        unrelated = {table.name for table in tables.values()} - {
            table.name for table in self._tables.values()
        }
        return {
            rule.rule_key: rule
            for rule in self._job.history.read(RuleDefinition, latest)
            if rule.rule_key in self._tests
            or not (rule.table_name in unrelated or rule.table_id in tables.keys() - self._tables.keys())
        }

    def _harmless_series(self, key: str) -> str | None:
        """A monitor that would show a sensitive value cannot be read."""
        shape = self._rules[key].shape if key in self._rules else None
        return shape.monitor.declaration if isinstance(shape, Series) else None

    def _protect(self, key: str, stored: Mapping[str, str]) -> Mapping[str, str]:
        test, dialect = self._tests.get(key), self._job.warehouse.dialect
        if test and test.table and test.is_about_a_load and "raw_text" in stored:
            return protected_rejects(test.table, self._job.project, stored, dialect)
        return {name: masked(sql, dialect) if self._hides(key, name) else sql for name, sql in stored.items()}

    def _hides(self, key: str, column: str) -> bool:
        evidence, table = self._evidence(key), self._table_of(key)
        if evidence and column in (*evidence.columns, *evidence.why_absent):
            return evidence.hides(column)
        if not table:
            return any(one.marks.get(letters_of(column)) for one in self._tables.values())
        # A column that its table does not have, or no longer has, may have been made of any.
        return bool(table.why_sensitive(column)) or (
            self._doubts(key) and column.lower() not in self._columns(table.id)
        )

    def _doubts(self, key: str) -> bool:
        """Whether to mask what cannot be shown to be harmless. An upgrade or a missing table is no reason to."""
        shape, table = self._rules[key].shape if key in self._rules else None, self._table_of(key)
        if isinstance(shape, Broken) and shape.would_disclose:
            return True
        return bool(self._are_late and table and self._columns(table.id))

    def _table_of(self, key: str) -> Table | None:
        if (test := self._tests.get(key)) and test.table:
            return test.table
        rule = self._definitions[key]
        named = (table for table in self._tables.values() if table.name == rule.table_name)
        return self._job.project.tables.get(rule.table_id or "") or next(named, None)

    def _read_evidence(self, key: str) -> Evidence | None:
        with suppress(QueryError):
            if (rule := self._rules.get(key)) and not isinstance(rule.shape, Broken | Series):
                return evidence_of_results(rule, self._job.warehouse)
        return None

    def _read_columns(self, table_id: str) -> set[str]:
        """Empty if they are unknown."""
        read = (rule.relation for rule in self._rules.values() if rule.definition.table_id == table_id)
        if not (relation := self._job.project.tables[table_id].relation or next(filter(None, read), None)):
            return set()
        try:
            return set(map(str.lower, self._job.warehouse.columns(relation)))
        except QueryError:
            self.awaits_a_table = True
            return set()
