"""Runs `dq suggest`: finds rules for tables that a dbt project has already, and adds them to their YAML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from dq_monitor.authoring.add.analysis import analyze
from dq_monitor.authoring.add.names import SUGGESTIONS, needs_quotes, plain_name
from dq_monitor.authoring.add.new_table import NewRule
from dq_monitor.authoring.add.parents import is_named_after, reference
from dq_monitor.authoring.add.profile import Column, Scratch, open_scratch
from dq_monitor.authoring.add.warehouse_table import profile_sample
from dq_monitor.authoring.discovery.existing import as_called, without_existing
from dq_monitor.authoring.discovery.rules import suggest_rules
from dq_monitor.authoring.discovery.sample import SuggestedRule
from dq_monitor.common.errors import ConfigError, DqError, RunError, UsageError
from dq_monitor.common.progress import track
from dq_monitor.history import History
from dq_monitor.history.lock import reading
from dq_monitor.privacy.policy import error_text, reads_sensitive
from dq_monitor.privacy.profiles import why_private_upstream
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
    result, suggesters = SuggestResult(), []
    table_ids = _selected(project, selection, result)

    @contextmanager
    def or_refused(table: Table) -> Iterator[None]:
        try:
            yield
        except DqError as error:
            why = error_text(error, is_sensitive=reads_sensitive(project, [table.id]), advice="dbt shows it.")
            result.refusals.append(f"Left out {table.full_name}: {why}")

    with reading(project) as warehouse, open_scratch() as scratch:
        require_database(project, warehouse)
        with_masked_columns(project, History(warehouse), [])
        for table in track([project.tables[one] for one in table_ids], "Reading"):
            with or_refused(table):
                suggesters.append(_Suggester(project, warehouse, scratch, table))
        keys = {one.id: one.meta.row_key or one.primary_key for one in project.tables.values()}
        keys |= {one.table.id: one.key for one in suggesters if not keys[one.table.id]}
        for suggester in track(suggesters, "Suggesting rules"):
            with or_refused(table := suggester.table):
                found = suggester.suggest({one: key[0] for one, key in keys.items() if len(key) == 1})
                if writes and found.rules:
                    found.path = add_tests(project.folder, table, [one.under_table() for one in found.rules])
                result.tables.append(found)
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
        if not named:
            # The rules go on a staging view, and not again on its source.
            staged = {parent for one in selected for parent in one.parents}
            selected = [one for one in selected if one.kind != "source" or one.id not in staged]
            result.with_packs += [one.name for one in selected if one.meta.pack]
        ids += [one.id for one in selected if named or not one.meta.pack]
    return list(dict.fromkeys(ids))


class _Suggester:
    """Learns from a sample. Keys and references are checked on all rows, as a sample flatters them."""

    def __init__(self, project: Project, warehouse: Warehouse, scratch: Scratch, table: Table) -> None:
        if not (relation := table.relation):
            raise ConfigError("It is ephemeral. Name a model that is built on it.")
        if not (relation.query or warehouse.ownership([relation])):
            raise RunError(f"{relation} does not exist. {how_to_build(project, table)}")
        self._project, self._warehouse, self.table, self._relation = project, warehouse, table, relation
        self._profile, self._rows = profile, _ = profile_sample(warehouse, scratch, relation)
        analyze(profile, table.name, is_loaded=False)
        for column in profile.columns:
            guess = column.sensitivity or why_private_upstream(project, table, column.name)
            is_harmless = letters_of(column.name) in table.harmless_columns
            column.sensitivity = table.why_sensitive(column.name) or (None if is_harmless else guess)
        known_key = [name.lower() for name in table.meta.row_key or table.primary_key]
        if key := [column for column in profile.columns if column.name.lower() in known_key]:
            profile.key, profile.key_evidence = key, "it is the table's key"
        self.key = tuple(column.name for column in profile.key)

    def suggest(self, keys: Mapping[str, str]) -> Suggestions:
        """`keys` has the key column of each table that has one, by the table's id."""
        project, table, profile = self._project, self.table, self._profile
        sql_of = {column.cell: self._sql(column.name) for column in profile.columns}
        prefix, rules = plain_name(re.sub(r"^stg_.+?__", "", table.full_name), "table"), []
        # A rule's failing rows show the columns that it reads, and a mark on the rule masks only its own.
        unmarked = {c.cell for c in profile.columns if c.sensitivity and not table.why_sensitive(c.name)}
        for found in suggest_rules(profile, dict(self._references(keys)), is_loaded=False):
            own = {found.column.cell} if found.column else found.cells
            if unmarked.isdisjoint(found.cells - own) and (checked := self._on_all_rows(found)):
                rule = checked.on(prefix, sql_of)
                if unmarked & own:
                    rule.definition["config"]["meta"] = {"dq": {"sensitive": True}}
                rules.append(rule._replace(column=sql_of[found.column.cell] if found.column else None))
        rules, lacking = as_called(project, without_existing(project, table, rules))
        return Suggestions(table, self._rows, profile.sampled_rows, rules, lacking)

    def _sql(self, name: str) -> str:
        """Another adapter may fold the letters of a name that has no quotes."""
        is_folded = self._warehouse.target.is_only_read and name not in (name.lower(), name.upper())
        return str(self._warehouse.dialect.quote(name)) if needs_quotes(name) or is_folded else name

    def _on_all_rows(self, rule: SuggestedRule) -> SuggestedRule | None:
        profile, rows = self._profile, self._rows
        if not rule.claim.endswith("is_unique") or rows == profile.rows:
            return rule
        key = [
            self._warehouse.dialect.quote(one.name) for one in ([rule.column] if rule.column else profile.key)
        ]
        is_filled = Sql(" or ".join(f"{one} is not null" for one in key))
        [(repeating,)] = self._warehouse.query(_REPEATING, table=self._relation, is_filled=is_filled, key=key)
        evidence = f"{rows - repeating:,} of all {rows:,} rows have a value of their own"
        return replace(rule, evidence=evidence, failing=repeating) if repeating <= 0.1 * rows else None

    def _references(self, keys: Mapping[str, str]) -> Iterator[tuple[Column, SuggestedRule]]:
        """Tries each column but the table's own key on the keys that it is named after."""
        parents = [self._project.tables[one] for one in keys if one != self.table.id]
        parents = [
            p for p in parents if p.relation and not p.is_in_dm and p.name not in SUGGESTIONS["own_seeds"]
        ]
        for column in (one for one in self._profile.columns if self._profile.key != [one]):
            found = []
            for parent in parents:
                entity, key = re.sub(r"^(stg|dim|int)_(.+?__)?", "", parent.name), keys[parent.id]
                if not is_named_after(column.name, entity, key):
                    continue
                parts = {"value": self._warehouse.dialect.quote(column.name), "key": Sql(self._sql(key))}
                # The parent may not be built, or its key may have another type.
                with suppress(QueryError):
                    [(known, filled)] = self._warehouse.query(
                        _KNOWN, child=self._relation, parent=parent.relation, **parts
                    )
                    rule = reference(column, entity, _call_of(parent), self._sql(key), known, filled)
                    found += [((known, parent.kind == self.table.kind), rule)] if known > 0.8 * filled else []
            if found:
                yield column, max(found, key=lambda one: one[0])[1]


def _call_of(table: Table) -> str:
    if table.kind == "source":
        return f"source('{table.full_name.partition('.')[0]}', '{table.name}')"
    return f"ref('{table.dbt_name}')"
