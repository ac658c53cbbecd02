"""Masks, in what earlier runs have stored, a column that has been declared sensitive since.

That cannot be undone, so only a new declaration sets it off. It goes by the lineage that each scan stores
(`record_lineage`), and so finds a value even after the SQL has changed.
This module decides what to mask, and `privacy.history_masking` rewrites the tables.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from graphlib import CycleError

from more_itertools import map_reduce

from dq_monitor.cleaning.trace import mask_helper_tables
from dq_monitor.common.errors import listed
from dq_monitor.common.files import remove
from dq_monitor.history.records import DeclaredSensitivity, Lineage, OutdatedFiles, RuleDefinition
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dbt_log import remove_log
from dq_monitor.privacy.history_masking import HistoryMasker
from dq_monitor.privacy.policy import Evidence, is_sensitive_itself, protected_rejects, revealing_parts
from dq_monitor.privacy.profiles import has_secret_name, hidden_columns
from dq_monitor.project import DataTest, Table
from dq_monitor.project.builtin_tests import LOADED_WHOLE, READABLE
from dq_monitor.project.declarations import Meta
from dq_monitor.project.lineage import ANY, ColumnSources, Origin, Origins, letters_of, with_its_struct
from dq_monitor.project.nodes import in_build_order, upstream_of, why_sensitive
from dq_monitor.project.sensitivity import inherited_sensitivity, with_sensitivity
from dq_monitor.quality.rules.reader import read_rules, with_masked_columns
from dq_monitor.quality.rules.rule_table import words_in
from dq_monitor.quality.rules.shapes import Aggregate, Assertion, Broken, Freshness, Lookup, Rule
from dq_monitor.warehouse import Dialect, Relation

_Declarations = set[DeclaredSensitivity]
_NOT_BUILT = "Earlier rows of a table that is not built are masked once it is, and are clear until then."


def has_masking_to_do(context: RunContext) -> bool:
    """Returns whether the history, or a file, may still show a column that is now sensitive."""
    history = context.history
    if not context.warehouse.ownership([history.relations[DeclaredSensitivity]]):
        return True
    new = _newly_sensitive(_declarations(context), set(history.read(DeclaredSensitivity)))
    return bool(new or history.read(OutdatedFiles))


def mask_history(context: RunContext) -> None:
    """Masks what has become sensitive. Call it before a scan stores anything, since rows may get new ids."""
    declared, applied = _declarations(context), set(context.history.read(DeclaredSensitivity))
    if new := _newly_sensitive(declared, applied):
        for table in context.project.tables.values():
            if table.standardizes:
                mask_helper_tables(table, context.project, context.history)
        context.notes += remove_log(context.project) if applied or context.history.scanned_dates() else []
        context.notes += remove([context.project.checkpoint_dir])
        masking = _LateMasking(context, new)
        masking.apply()
        if masking.awaits_a_table:
            context.notes += [] if _NOT_BUILT in context.notes else [_NOT_BUILT]
            return
    if declared != applied:
        context.history.remove(DeclaredSensitivity, "true")
        context.history.add(list(declared))


def _declarations(context: RunContext) -> _Declarations:
    """Returns all that the project declares today: on columns, on tests, and through standardization."""
    project = context.project
    declared = {DeclaredSensitivity(t.id, t.column or "") for t in project.tests if is_sensitive_itself(t)}
    declared |= {DeclaredSensitivity(*column) for column in _hidden_by_standardization(context)}
    for table in project.tables.values():
        reasons = table.declared_sensitivity
        declared |= {DeclaredSensitivity(table.id, name, is_lifted=not why) for name, why in reasons.items()}
    return declared


def _hidden_by_standardization(context: RunContext) -> list[tuple[str, str]]:
    """Returns the table id and name of each column that a standardization rule masks or hashes."""
    has_any = any(table.standardizes for table in context.project.tables.values())
    return context.project.by_table_id(context.history.masked_columns()) if has_any else []


def _newly_sensitive(declared: _Declarations, applied: _Declarations) -> _Declarations:
    """Returns each `sensitive: true` that was added, and each `sensitive: false` that was removed."""
    return {one for one in declared ^ applied if one.is_lifted == (one in applied)}


class _LateMasking:
    """Finds the stored rules that new declarations concern, and masks what those rules have stored."""

    def __init__(self, context: RunContext, new: _Declarations) -> None:
        # Set if the next run must look again, because a table is not built.
        self.awaits_a_table = False
        self._context, self._new, project = context, new, context.project
        tests = with_masked_columns(project, context.history, project.tests)
        self._tests = {context.rule_key(test): test for test in tests}
        self._failed = context.history.last_loads().failed.keys()
        tables, self._sources = _read_lineage(context)
        # A declaration on a view has reached its source tables by today's SQL.
        roots = (table for table in project.tables.values() if not table.parents)
        in_roots = [(table.id, name) for table in roots for name in table.sensitive_columns - {ANY}]
        self._tables = with_sensitivity(tables, [*in_roots, *_hidden_by_standardization(context)])
        self._subject_ids = {declaration.subject_id for declaration in new}
        upstream = upstream_of(sorted(self._subject_ids), self._tables)
        sensitive = {table.id for table in upstream if table.has_sensitive_columns}
        for table in in_build_order(self._tables):
            if not sensitive.isdisjoint([table.id, *table.parents]):
                sensitive.add(table.id)
        # The tables that may hold the values: their sources, and all that is built on a sensitive one.
        self._related = sensitive | {table.id for table in upstream if not table.parents}
        stored = context.history.read_newest(RuleDefinition, "attempt_id", per="rule_key")
        self._rules = {rule.rule_key: rule for rule in stored if self._is_concerned(rule)}

    def apply(self) -> None:
        context, keys = self._context, self._rules.keys()
        masking = HistoryMasker(context.history, context.day)
        unrelated = context.project.tables.keys() - self._related
        masking.remove_unfinished_scans()
        self._drop_former_helper_tables()
        self._mask_profiles(masking)
        if keys or self._failed - unrelated:
            masking.withhold_errors(keys, unrelated, context.started_at)
        if not keys:
            return
        self._trace_unrecorded_rules()
        reasons = {key: self._sensitivities(key, self._sources.get(key)) for key in keys}
        masking.mask_rows(masking.layouts(keys), lambda key, stored: self._protect(key, stored, reasons[key]))
        masking.mask_segments(keys, lambda key, names: any(why_sensitive(reasons[key], n) for n in names))
        series = [one for one in masking.series(keys) if self._is_revealing(*one)]
        masking.remove_series(series)
        if masking.has_changed:
            subjects: list[Table | DataTest] = [*self._tables.values(), *self._tests.values()]
            names = {subject.id: subject.name for subject in subjects}
            columns = listed(sorted({f"{names.get(d.subject_id)}.{self._as_written(d)}" for d in self._new}))
            monitors = listed(sorted({self._rules[key].rule_name for key, _ in series}))
            deleted = f" The stored periods of {monitors} are deleted." if monitors else ""
            context.notes.append(f"Now masked in the history: {columns}, and what was made of that.{deleted}")

    def _mask_profiles(self, masking: HistoryMasker) -> None:
        hidden, unnamed = set(), set()
        declared = {(one.subject_id, one.column_name) for one in self._new}
        tests = map_reduce(self._tests.values(), lambda test: test.table and test.table.id)
        for table_id, names in masking.profiled_columns().items():
            table, own = self._tables.get(table_id), tests.get(table_id, [])
            if not table:
                # It has left the project without a lineage, so it may be any table under its former name.
                hidden |= {(table_id, name) for name in names}
            elif table_id in self._related or any(
                test.id in self._subject_ids for test in self._tests.values()
            ):
                # Its values may have been shown only for a `sensitive: false`.
                lifted = {name for name in names if (table_id, letters_of(name)) in declared}
                # A column that is new today is no misspelling.
                known = {*names, *table.columns}
                hidden |= {
                    (table_id, name)
                    for name in hidden_columns(self._context.project, table, own, known) | lifted
                }
                unnamed |= {(table_id, name) for name in names if has_secret_name(table, name)}
        masking.mask_profiles(hidden, unnamed)

    def _as_written(self, declared: DeclaredSensitivity) -> str:
        """Returns the column's name in the YAML, since a table's declarations keep only its letters."""
        table = self._context.project.tables.get(declared.subject_id)
        names = (
            (name for name in table.columns if declared.column_name in with_its_struct(name)) if table else ()
        )
        return min(
            names, key=lambda name: letters_of(name) != declared.column_name, default=declared.column_name
        )

    def _is_concerned(self, rule: RuleDefinition) -> bool:
        """Returns whether a rule may have stored such values. One whose table is unknown may have."""
        test, table = self._tests.get(rule.rule_key), self._table_of(rule)
        if not table or (test and test.id in self._subject_ids):
            return True
        traced = self._sources.get(rule.rule_key, ColumnSources()).table_ids
        return not self._related.isdisjoint([table.id, *traced, *(test.parents if test else ())])

    def _trace_unrecorded_rules(self) -> None:
        """Takes today's lineage for the rules that have none stored, as in format 1 of the history."""
        context = self._context
        tests = [test for key, test in self._tests.items() if key in self._rules and key not in self._sources]
        rules = read_rules(context.project, context.warehouse, tests, context.definitions)
        for test, rule in zip(tests, rules, strict=True):
            self._sources |= _sources_of(test, rule, context.warehouse.dialect)
            read = upstream_of(test.parents, self._tables)
            # A slip in a model hides its lineage, and must not cost its history.
            if any(t.id in self._failed and t.column_sources and t.column_sources.untraced for t in read):
                del self._rules[rule.key]
                self.awaits_a_table = True
            elif isinstance(rule.shape, Broken) and rule.shape.lacks_table:
                self.awaits_a_table |= not self._rules[rule.key].table_id

    def _sensitivities(self, key: str, sources: ColumnSources | None) -> Mapping[str, str]:
        """Returns why each of the columns that a rule has stored is sensitive."""
        table, test = self._table_of(self._rules[key]), self._tests.get(key)
        if not table:
            related = (self._tables[one].sensitivity.items() for one in self._related)
            return {name: why for columns in related for name, why in columns if why and name != ANY}
        reasons = dict(table.sensitivity)
        if test and is_sensitive_itself(test):
            if not test.column:
                shown = (*test.row_key, *test.meta.show)
                inherited = self._inherited(key, sources, table, reasons)
                return {ANY: test.name} | {letters_of(name): why_sensitive(inherited, name) for name in shown}
            reasons |= dict.fromkeys(with_its_struct(test.column), "its test is marked")
        return self._inherited(key, sources, table, reasons)

    def _inherited(
        self, key: str, sources: ColumnSources | None, table: Table, reasons: Mapping[str, str]
    ) -> Mapping[str, str]:
        if not sources:
            return reasons
        read = {one: self._tables[one].sensitivity for one in sources.table_ids & self._tables.keys()}
        return inherited_sensitivity(key, sources, read | {table.id: reasons})

    def _is_revealing(self, key: str, declaration: str) -> bool:
        """Returns whether the periods, segments or values of a monitor's series are sensitive."""
        sources = self._sources.get(key + declaration)
        reasons = self._sensitivities(key, sources) if sources else {}
        return any(reasons.get(name) for name in ("period", "segment", "seen"))

    def _protect(self, key: str, stored: Mapping[str, str], reasons: Mapping[str, str]) -> Mapping[str, str]:
        """Takes the SQL of each of a rule's stored columns, and returns the SQL of what may stay."""
        table, dialect = self._table_of(self._rules[key]), self._context.warehouse.dialect
        if table and self._rules[key].test_kind in (LOADED_WHOLE, READABLE) and "raw_text" in stored:
            return protected_rejects(table, self._context.project, stored, dialect)
        column = self._rules[key].column_name or ""
        return Evidence(reasons, tested=(column, *words_in(column, dialect))).protected(stored, dialect)

    def _table_of(self, rule: RuleDefinition) -> Table | None:
        if rule.table_id:
            return self._tables.get(rule.table_id)
        test = self._tests.get(rule.rule_key)
        named = (table for table in self._tables.values() if table.name == rule.table_name)
        return self._tables[test.table.id] if test and test.table else next(named, None)

    def _drop_former_helper_tables(self) -> None:
        """Drops the helpers of silver and gold tables that have left the project: no build renews them."""
        warehouse, current = self._context.warehouse, self._context.project.tables
        in_use = {table.relation for table in current.values()}
        for table in (self._tables[one] for one in self._related - current.keys()):
            if table.matches and table.validation and table.relation not in in_use:
                ours = warehouse.ownership([table.matches, table.validation])
                if ours.get(table.validation):
                    warehouse.execute(warehouse.dialect.sql("drop view $view", view=table.validation))
                if ours.get(table.matches):
                    warehouse.drop(table.matches)


def record_lineage(
    context: RunContext, rules: Sequence[tuple[DataTest, Rule]], table_ids: Sequence[str] = ()
) -> None:
    """Stores the lineage of the rules and tables, and of all that they read. Each version is stored once."""
    project, records = context.project, set()
    # The helper tables of silver and gold hold values whether or not a rule fails.
    read = [*table_ids, *(table.id for table in project.tables.values() if table.standardizes)]
    for test, rule in rules:
        read += test.parents
        for key, sources in _sources_of(test, rule, context.warehouse.dialect).items():
            records.add(Lineage(key, sources.as_json()))
    for table_id, sources in project.column_sources(table.id for table in project.lineage(read)).items():
        table = project.tables[table_id]
        place = json.dumps(astuple(table.relation)[:3]) if table.standardizes and table.relation else None
        records.add(Lineage(table_id, sources.as_json(), table.name, table.standardizes, place))
    context.history.add(list(records - set(context.history.read(Lineage))))


def _sources_of(test: DataTest, rule: Rule, dialect: Dialect) -> dict[str, ColumnSources]:
    """Returns what a rule's stored columns are made of, by its key, unless they are its table's own.

    A monitor's sources are also returned for its series, by its key followed by its declaration.
    """

    def columns(table: Table | None, *sqls: str | None) -> Origins:
        names = (name for sql in sqls if sql for name in (sql, *words_in(sql, dialect)))
        return frozenset(Origin(table.id, letters_of(name)) for name in names if table)

    def measured(table: Table | None, sql: str | None) -> Origins:
        return columns(table, *revealing_parts(sql, dialect)) if sql else frozenset()

    shape, table, monitor = rule.shape, test.table, test.monitor
    if monitor and monitor.kind != "outliers":
        # A comparison reads a second table, under the same names unless it gives others.
        other, when, by = test.table_arguments.get("to"), monitor.time_column, monitor.segment_by
        period = columns(table, when) | columns(other, monitor.to_time_column or when)
        segment = columns(table, *by) | columns(other, *(monitor.to_segment_by or by))
        value = measured(table, monitor.measure) | measured(other, monitor.to_measure or monitor.measure)
        value |= columns(table, monitor.column, monitor.loaded_at)
        values = [(name, value) for name in ("seen", "expected", "lower", "upper")]
        sources = ColumnSources((("period", period), ("segment", segment), *values))
        return {rule.key: sources, rule.key + monitor.declaration: sources}
    if isinstance(shape, Aggregate | Freshness):
        outputs = [
            (letters_of(name), measured(table, sql) if name == shape.name else columns(table, sql))
            for name, sql in shape.outputs.items()
        ]
        return {rule.key: ColumnSources(tuple(outputs))}
    if isinstance(shape, Lookup) and shape.added and table:
        return {rule.key: shape.sources + ColumnSources(passed_on=frozenset([table.id]))}
    return {rule.key: shape.sources} if isinstance(shape, Assertion) and shape.sources else {}


def _read_lineage(context: RunContext) -> tuple[dict[str, Table], dict[str, ColumnSources]]:
    """Returns every table the project has had, with all it was ever made of, and the rules' sources."""
    tables = dict(context.project.tables)
    sources: dict[str, ColumnSources] = defaultdict(ColumnSources)
    for record in sorted(context.history.read(Lineage), key=lambda record: record.sources):
        sources[record.subject_id] += ColumnSources.from_json(record.sources)
        if (name := record.table_name) and record.subject_id not in tables:
            relation = Relation(*json.loads(record.place)) if record.place else None
            former = Table(record.subject_id, "model", name, name, (name,), relation, (), Meta(), {}, False)
            tables[record.subject_id] = replace(former, standardizes=record.layer)
    for table_id in tables.keys() & sources.keys():
        today = tables[table_id].column_sources
        # SQL that cannot be traced today says nothing of what was stored.
        whole = sources.pop(table_id) + (today if today and not today.untraced else ColumnSources())
        parents = tuple(dict.fromkeys([*tables[table_id].parents, *sorted(whole.table_ids - {table_id})]))
        tables[table_id] = replace(tables[table_id], column_sources=whole, parents=parents)
    while True:
        try:
            in_build_order(tables)
            return tables, dict(sources)
        except CycleError as error:
            # Two models have changed places over time, so one of their links is dropped.
            parent, child = error.args[1][:2]
            parents = tuple(other for other in tables[child].parents if other != parent)
            tables[child] = replace(tables[child], parents=parents)
