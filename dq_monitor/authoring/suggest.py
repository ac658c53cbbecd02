"""Runs `dq suggest`: finds rules for tables that a dbt project has already, and adds them to their YAML."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from dq_monitor.authoring.add.analysis import analyze
from dq_monitor.authoring.add.names import needs_quotes, plain_name
from dq_monitor.authoring.add.new_table import NewRule
from dq_monitor.authoring.add.parents import is_named_after, reference
from dq_monitor.authoring.add.profile import Column, Profile, Scratch, open_scratch
from dq_monitor.authoring.add.warehouse_table import profile_sample
from dq_monitor.authoring.discovery.existing import as_called, without_existing
from dq_monitor.authoring.discovery.rules import suggest_rules
from dq_monitor.authoring.discovery.sample import SuggestedRule
from dq_monitor.common.errors import ConfigError, DqError, RunError, UsageError
from dq_monitor.common.progress import track
from dq_monitor.history import History
from dq_monitor.history.lock import reading
from dq_monitor.privacy.policy import error_text, reads_sensitive
from dq_monitor.project import Project, Table
from dq_monitor.project.advice import how_to_build, require_database
from dq_monitor.project.lineage import letters_of
from dq_monitor.project.properties_file import add_tests
from dq_monitor.quality.rules.reader import with_masked_columns
from dq_monitor.warehouse import QueryError, Sql, Warehouse

_KNOWN = """
    select count(parent.dq_key), count(child.dq_value)
    from (select $value as dq_value from $child as t) as child
    left join (select distinct $key as dq_key from $parent as t) as parent
        on child.dq_value = parent.dq_key"""
_REPEATING = """
    select coalesce(sum(copies), 0)
    from (select count(*) as copies from $table as t where $is_filled group by $key) as keys
    where copies > 1"""


@dataclass
class Suggestions:
    table: Table
    rows: int
    sampled_rows: int
    rules: list[NewRule]
    # The names of the rules whose tests the project lacks.
    lacking: list[str]
    path: Path | None = None


@dataclass
class SuggestResult:
    tables: list[Suggestions] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    # The names of the selected tables that have their pack's rules.
    with_packs: list[str] = field(default_factory=list)


def suggest_for_tables(project: Project, selection: Sequence[str], *, writes: bool) -> SuggestResult:
    result = SuggestResult()
    table_ids = _selected(project, selection, result)
    with reading(project) as warehouse, open_scratch() as scratch:
        require_database(project, warehouse)
        with_masked_columns(project, History(warehouse), [])
        for table in track([project.tables[one] for one in table_ids], "Suggesting rules"):
            try:
                found = _Suggester(project, warehouse, table).suggest(scratch)
                result.tables.append(found)
                if writes and found.rules:
                    found.path = add_tests(
                        project.folder, table, [rule.under_table() for rule in found.rules]
                    )
            except DqError as error:
                why = error_text(
                    error, is_sensitive=reads_sensitive(project, [table.id]), advice="dbt shows it."
                )
                result.refusals.append(f"Left out {table.full_name}: {why}")
    return result


def _selected(project: Project, selection: Sequence[str], result: SuggestResult) -> list[str]:
    """Takes each word for a table's name, or else for one of dbt's selectors."""
    tables, ids = [one for one in project.tables.values() if not one.is_in_dm], []
    for word in selection:
        named = [one for one in tables if word == one.full_name] or [
            one for one in tables if word == one.name
        ]
        selected = named or [one for one in tables if one.id in project.select_nodes(word)]
        if not selected:
            raise UsageError(f"'{word}' matches no table. Give a table's name, or try it with `dbt ls`.")
        ids += [one.id for one in selected if named or not one.meta.pack]
        result.with_packs += [one.name for one in selected if one.id not in ids]
    return list(dict.fromkeys(ids))


class _Suggester:
    """Learns from a sample. Keys and references are checked on all rows, as a sample flatters them."""

    def __init__(self, project: Project, warehouse: Warehouse, table: Table) -> None:
        if not table.relation:
            raise ConfigError("It is ephemeral. Name a model that is built on it.")
        self._project, self._warehouse, self._table, self._relation = (
            project,
            warehouse,
            table,
            table.relation,
        )

    def suggest(self, scratch: Scratch) -> Suggestions:
        project, table = self._project, self._table
        if not (self._relation.query or self._warehouse.ownership([self._relation])):
            raise RunError(f"{self._relation} does not exist. {how_to_build(project, table)}")
        profile, rows = profile_sample(self._warehouse, scratch, self._relation)
        analyze(profile, table.name, is_loaded=False)
        for column in profile.columns:
            is_harmless = letters_of(column.name) in table.harmless_columns
            column.sensitivity = table.why_sensitive(column.name) or (
                None if is_harmless else column.sensitivity
            )
        known_key = [name.lower() for name in table.meta.row_key or table.primary_key]
        if key := [column for column in profile.columns if column.name.lower() in known_key]:
            profile.key, profile.key_evidence = key, "it is the table's key"
        sql_of = {column.cell: self._sql(column.name) for column in profile.columns}
        prefix = plain_name(re.sub(r"^stg_.+?__", "", table.full_name), "table")
        rules = [
            rule.on(prefix, sql_of)._replace(column=sql_of[rule.column.cell] if rule.column else None)
            for found in suggest_rules(profile, dict(self._references(profile)), is_loaded=False)
            if (rule := self._on_all_rows(found, profile, rows))
        ]
        rules, lacking = as_called(project, without_existing(project, table, rules))
        return Suggestions(table, rows, profile.sampled_rows, rules, lacking)

    def _sql(self, name: str) -> str:
        """Another adapter may fold the letters of a name that has no quotes."""
        is_folded = self._warehouse.target.is_only_read and name not in (name.lower(), name.upper())
        return str(self._warehouse.dialect.quote(name)) if needs_quotes(name) or is_folded else name

    def _on_all_rows(self, rule: SuggestedRule, profile: Profile, rows: int) -> SuggestedRule | None:
        if not rule.claim.endswith("is_unique") or rows == profile.rows:
            return rule
        key = [
            self._warehouse.dialect.quote(one.name) for one in ([rule.column] if rule.column else profile.key)
        ]
        is_filled = Sql(" or ".join(f"{one} is not null" for one in key))
        [(repeating,)] = self._warehouse.query(_REPEATING, table=self._relation, is_filled=is_filled, key=key)
        evidence = f"{rows - repeating:,} of all {rows:,} rows have a value of their own"
        return replace(rule, evidence=evidence, failing=repeating) if repeating <= 0.1 * rows else None

    def _references(self, profile: Profile) -> Iterator[tuple[Column, SuggestedRule]]:
        """Tries each column on the keys that it is named after. A table's own copies are no parents."""
        project, table, quote = self._project, self._table, self._warehouse.dialect.quote
        upstream = {one.id for one in project.lineage([table.id])}
        for column in profile.columns:
            found = []
            for parent, key in _keys(project):
                entity = re.sub(r"^(stg|dim|int)_(.+?__)?", "", parent.name)
                is_copy = profile.key == [column] and (
                    parent.id in upstream or table in project.lineage([parent.id])
                )
                if parent.id == table.id or is_copy or not is_named_after(column.name, entity, key):
                    continue
                parts = {"value": quote(column.name), "key": Sql(self._sql(key)), "parent": parent.relation}
                # The parent may not be built, or its key may have another type.
                with suppress(QueryError):
                    [(known, filled)] = self._warehouse.query(_KNOWN, child=self._relation, **parts)
                    rule = reference(column, entity, _call_of(parent), self._sql(key), known, filled)
                    found += [((known, parent.kind == table.kind), rule)] if known > 0.8 * filled else []
            if found:
                yield column, max(found, key=lambda one: one[0])[1]


def _keys(project: Project) -> Iterator[tuple[Table, str]]:
    for table in project.tables.values():
        if table.relation and not table.is_in_dm and len(key := table.meta.row_key or table.primary_key) == 1:
            yield table, key[0]


def _call_of(table: Table) -> str:
    if table.kind == "source":
        return f"source('{table.full_name.partition('.')[0]}', '{table.name}')"
    return f"ref('{table.dbt_name}')"
