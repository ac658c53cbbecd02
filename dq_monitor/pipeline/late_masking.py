"""A column that is marked after some runs is masked in what those have stored.

That cannot be undone, so only a new declaration sets it off, and it goes by the lineage that was stored.
"""

from collections.abc import Mapping

from dq_monitor.cleaning import mask_helper_tables
from dq_monitor.common.errors import listed
from dq_monitor.history import RuleDefinition
from dq_monitor.history.records import Mark, OutdatedFiles
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.stored_lineage import sources_of, stored_sources
from dq_monitor.privacy.history_masking import Masking
from dq_monitor.privacy.policy import Evidence, has_own_mark, protected_rejects
from dq_monitor.project import Table
from dq_monitor.project.column_sources import ANY, ColumnSources, letters_of
from dq_monitor.project.inheritance import upstream_of
from dq_monitor.project.load_tests import LOADED_WHOLE, READABLE
from dq_monitor.project.marks import declared_marks, inherited_marks, with_marks
from dq_monitor.project.nodes import why_sensitive
from dq_monitor.quality.rules import read_rules, with_masked_columns
from dq_monitor.quality.rules.shapes import Broken


def has_masking_to_do(job: Job) -> bool:
    if not job.warehouse.ownership([job.history.relations[Mark]]):
        return True
    return bool(_newly_marked(_marks(job), set(job.history.read(Mark))) or job.history.read(OutdatedFiles))


def mask_history(job: Job) -> None:
    """Call it before a scan stores anything, since rows may get other ids."""
    marks, honoured = _marks(job), set(job.history.read(Mark))
    if marks == honoured:
        return
    if new := _newly_marked(marks, honoured):
        for table in job.project.tables.values():
            if table.standardizes:
                mask_helper_tables(table, job.project, job.history)
        late_marks = _LateMarks(job, new)
        late_marks.apply()
        if late_marks.awaits_a_table:
            note = (
                "Earlier rows of a table that is not built are masked once it is, and are clear until then."
            )
            job.notes += [] if note in job.notes else [note]
            return
    job.history.remove(Mark, "true")
    job.history.add(list(marks))


def _marks(job: Job) -> set[Mark]:
    project = job.project
    return {
        *(
            Mark(table.id, column, is_lifted=not why)
            for table in project.tables.values()
            for column, why in declared_marks(table).items()
        ),
        *_hidden_by_standardization(job),
        *(Mark(test.id, test.column or "") for test in project.tests if has_own_mark(test)),
    }


def _hidden_by_standardization(job: Job) -> list[Mark]:
    ids = {table.name: table.id for table in job.project.tables.values() if table.standardizes}
    hidden = job.history.masked_columns() if ids else []
    return [Mark(ids[name], column) for name, column in hidden if name in ids]


def _newly_marked(marks: set[Mark], honoured: set[Mark]) -> set[Mark]:
    return {mark for mark in marks ^ honoured if mark.is_lifted == (mark in honoured)}


class _LateMarks:
    def __init__(self, job: Job, marks: set[Mark]) -> None:
        self._new, subject_ids = marks, {mark.subject_id for mark in marks}
        # Set if the next run must look again, because a table is not built.
        self.awaits_a_table = False
        self._job, self._masking, project = job, Masking(job.history, job.run.run_date), job.project
        self._tests = {
            job.definitions[t.id].rule_key: t
            for t in with_masked_columns(project, job.history, project.tests)
        }
        tables, self._sources = stored_sources(job)
        # A mark on a view has reached its sources by today's SQL.
        in_sources = [
            (t.id, name)
            for t in project.tables.values()
            if not t.parents
            for name in t.sensitive_columns - {ANY}
        ]
        hidden = [(mark.subject_id, mark.column_name) for mark in _hidden_by_standardization(job)]
        self._tables = with_marks(tables, [*in_sources, *hidden])
        upstream = upstream_of(sorted(subject_ids), self._tables)
        origins = {table.id for table in upstream if table.has_sensitive_columns}
        self._related = {table.id for table in upstream if not table.parents} | {
            one
            for one in self._tables
            if any(table.id in origins for table in upstream_of([one], self._tables))
        }
        self._definitions = self._stored_definitions(subject_ids)
        self._marks: dict[str, Mapping[str, str]] = {}

    def apply(self) -> None:
        job, masking, keys = self._job, self._masking, self._definitions.keys()
        masking.remove_unfinished_scans()
        self._drop_former_helper_tables()
        unrelated = job.project.tables.keys() - self._related
        failed = job.history.last_loads()[1].keys() - unrelated
        if keys or failed:
            masking.withhold_errors(keys, unrelated, job.started_at)
        if not keys:
            return
        self._trace_the_unrecorded()
        self._marks = {key: self._marks_of(key, self._sources.get(key)) for key in keys}
        masking.mask_rows(masking.layouts(keys), self._protect)
        masking.mask_segments(
            keys, lambda key, names: any(why_sensitive(self._marks[key], name) for name in names)
        )
        series = [
            (key, declaration)
            for key, declaration in masking.series(keys)
            if self._is_revealing(key, declaration)
        ]
        masking.remove_series(series)
        if masking.has_changed:
            monitors = sorted({self._definitions[key].rule_name for key, _ in series})
            names = {t.id: t.name for t in self._tables.values()} | {
                t.id: t.name for t in self._tests.values()
            }
            columns = listed(sorted(f"{names.get(m.subject_id)}.{m.column_name}" for m in self._new))
            deleted = f" The stored periods of {listed(monitors)} are deleted." if monitors else ""
            job.notes.append(f"Now masked in the history: {columns}, and what was made of that.{deleted}")

    def _stored_definitions(self, subject_ids: set[str]) -> dict[str, RuleDefinition]:
        """The last of each rule that is concerned, or whose table is unknown and so may be."""
        latest = "true qualify row_number() over (partition by rule_key order by attempt_id desc) = 1"

        def is_concerned(rule: RuleDefinition) -> bool:
            test, table = self._tests.get(rule.rule_key), self._table_of(rule)
            read = {
                *(test.parents if test else ()),
                *self._sources.get(rule.rule_key, ColumnSources()).table_ids,
            }
            return not table or bool(self._related & {table.id, *read} or (test and test.id in subject_ids))

        return {
            rule.rule_key: rule
            for rule in self._job.history.read(RuleDefinition, latest)
            if is_concerned(rule)
        }

    def _trace_the_unrecorded(self) -> None:
        """The first format of the history kept no lineage, so for its rules today's must do."""
        job, failures = self._job, self._job.history.last_loads()[1]
        tests = [
            test for key, test in self._tests.items() if key in self._definitions and key not in self._sources
        ]
        for test, rule in zip(
            tests, read_rules(job.project, job.warehouse, tests, job.definitions), strict=True
        ):
            self._sources |= dict(sources_of(test, rule, job.warehouse.dialect))
            read = upstream_of(test.parents, self._tables)
            # A slip in a model hides its lineage, and must not cost its history.
            if any(t.id in failures and t.column_sources and t.column_sources.untraced for t in read):
                del self._definitions[rule.key]
                self.awaits_a_table = True
            elif (
                isinstance(rule.shape, Broken)
                and rule.shape.lacks_table
                and not self._definitions[rule.key].table_id
            ):
                self.awaits_a_table = True

    def _marks_of(self, key: str, sources: ColumnSources | None) -> Mapping[str, str]:
        table, test = self._table_of(self._definitions[key]), self._tests.get(key)
        if not table:
            related = (self._tables[one].marks.items() for one in self._related)
            return {name: why for marks in related for name, why in marks if why and name != ANY}
        own = [test.column] if test and test.column and has_own_mark(test) else []
        if test and has_own_mark(test) and not own:
            return {ANY: test.name} | {
                letters_of(n): table.why_sensitive(n) for n in (*test.row_key, *test.meta.show)
            }
        marks = {**table.marks, **dict.fromkeys(map(letters_of, own), "its test is marked")}
        if not sources:
            return marks
        read = {one: self._tables[one].marks for one in sources.table_ids & self._tables.keys()}
        return inherited_marks(key, sources, read | {table.id: marks})

    def _is_revealing(self, key: str, declaration: str) -> bool:
        sources = self._sources.get(key + declaration)
        return bool(sources) and any(
            self._marks_of(key, sources).get(name) for name in ("period", "segment", "seen")
        )

    def _protect(self, key: str, stored: Mapping[str, str]) -> Mapping[str, str]:
        rule, dialect = self._definitions[key], self._job.warehouse.dialect
        if (
            rule.test_kind in (LOADED_WHOLE, READABLE)
            and (table := self._table_of(rule))
            and "raw_text" in stored
        ):
            return protected_rejects(table, self._job.project, stored, dialect)
        return Evidence(self._marks[key]).protected(stored, dialect)

    def _table_of(self, rule: RuleDefinition) -> Table | None:
        if rule.table_id:
            return self._tables.get(rule.table_id)
        test = self._tests.get(rule.rule_key)
        named = (table for table in self._tables.values() if table.name == rule.table_name)
        return self._tables[test.table.id] if test and test.table else next(named, None)

    def _drop_former_helper_tables(self) -> None:
        """No build will ever write them anew."""
        warehouse, current = self._job.warehouse, self._job.project.tables
        in_use = {table.relation for table in current.values()}
        for table in (self._tables[one] for one in self._related - current.keys()):
            if table.matches and table.validation and table.relation not in in_use:
                ours = warehouse.ownership([table.matches, table.validation])
                if ours.get(table.validation):
                    warehouse.execute(f"drop view {warehouse.dialect.table(table.validation)}")
                if ours.get(table.matches):
                    warehouse.drop(table.matches)
