"""Gives each new table of a pack its rules, and earlier tables the rules that the new ones make possible."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta

from more_itertools import map_reduce

from dq_monitor.authoring.add.new_table import NewRule, NewTable
from dq_monitor.authoring.add.pack_rules import LeftOut, PackTable, fit_declarations, fit_rule, refs_of
from dq_monitor.authoring.add.packs import Pack, PackRule
from dq_monitor.authoring.sample import sample_tables
from dq_monitor.ingest import casts
from dq_monitor.project import Project, Table
from dq_monitor.project.ingest_declarations import ColumnType
from dq_monitor.project.properties_file import written_tests

_RECENT = timedelta(days=7)


class Linker:
    def __init__(self, project: Project, packs: Mapping[str, Pack], tables: list[NewTable]) -> None:
        self._project, self._packs = project, packs
        views, sample = {table.view for table in tables}, {table.id for table in sample_tables(project)}
        # Real records must not be looked up among the sample's invented ones.
        self._earlier = {
            table.id: PackTable(pack, table.name, table.columns)
            for table in project.tables.values()
            if (pack := packs.get((table.meta.pack or "").lower())) and sample.isdisjoint(table.parents)
        }
        self._had = {one.pack for one in self._earlier.values()}
        self._earlier = {key: one for key, one in self._earlier.items() if one.view not in views}
        new = [table.as_pack_table for table in tables if table.as_pack_table]
        self._new: Mapping[Pack, list[PackTable]] = map_reduce(new, lambda one: one.pack)
        self._names = {test.name for test in project.tests if not (test.table and test.table.name in views)}
        # A disabled rule keeps its name for the day when it is enabled.
        written = (
            test for key in self._earlier for test in written_tests(project.folder, project.tables[key])
        )
        self._names |= {str(keys.get("name")) for *_, keys in written}

    def fit_rules(self, table: NewTable) -> None:
        assert table.as_pack_table
        table.declarations = fit_declarations(table.as_pack_table)
        for monitor in (one for one in table.declarations.get("monitors", ()) if "name" in one):
            monitor["name"] = self._unique_name(monitor["name"], table.identifier)
        self._suit_monitors_to_the_extract(table)
        for rule in table.as_pack_table.pack.rules:
            try:
                table.rules.append(self._fit(rule, table.as_pack_table, table.identifier))
            except LeftOut as reason:
                table.left_out.setdefault(str(reason), []).append(rule.definition["name"])
        table.rules += [self._readable_values(table)] if table.read_from_text else []

    def _suit_monitors_to_the_extract(self, table: NewTable) -> None:
        """In an extract of a past period, such as a fiscal year, every week since would be an empty one."""
        profile, today = table.profile, self._project.today
        columns = {column.alias: column for column in table.named_columns}
        column = columns.get(table.declarations.get("time_column", ""))
        if not column or table.relation or "monitors" not in table.declarations:
            return
        day = casts.cast(column.cell, ColumnType("timestamp"), profile.options.extract)
        is_recent = f"cast({day} as date) between '{today - _RECENT}' and '{today}'"
        if not profile.duckdb.rows(f"select 1 from {profile.table} where {is_recent} limit 1"):
            for monitor in table.declarations["monitors"]:
                monitor.setdefault("time_column", None)
            profile.options.notices.append(
                f"No {column.name} is of the last {_RECENT.days} days, so its monitor counts the whole "
                "table. For an extract that is kept current, remove the monitor's `time_column: null`."
            )

    def _readable_values(self, table: NewTable) -> NewRule:
        """No load checks a warehouse table's cells, so this rule does."""
        advice = "Compare the record with SE16N, and correct it or the loader's mapping."
        definition = {
            "name": self._unique_name(f"{table.name}_has_readable_values", table.domain),
            "description": "A date or number that cannot be read is empty, and escapes the other rules.",
            "arguments": dict(map_reduce(table.read_from_text, lambda name: table.read_from_text[name][1])),
            "config": {"severity": "warn", "meta": {"dq": {"how_to_fix": advice}}},
        }
        return NewRule(None, "has_readable_values", definition, "it keeps dates or numbers as text")

    def _unique_name(self, name: str, table: str) -> str:
        """A second table of a pack, such as another system's, has its own name before its rules'."""
        name = f"{table}_{name}" if name in self._names else name
        self._names.add(name)
        return name

    def rules_for_earlier_tables(self) -> list[tuple[Table, list[NewRule]]]:
        """Only the first table of a pack brings rules, so that one which was deleted does not come back."""
        arrived, found = {pack.name.lower() for pack in self._new.keys() - self._had}, []
        for table_id, table in self._earlier.items():
            rules = []
            for rule in (one for one in table.pack.rules if arrived & set(map(str.lower, refs_of(one)))):
                with suppress(LeftOut):
                    rules.append(self._fit(rule, table, table.view.rpartition("__")[2]))
            found += [(self._project.tables[table_id], rules)] if rules else []
        return found

    def _fit(self, rule: PackRule, table: PackTable, prefix: str) -> NewRule:
        definition = fit_rule(rule, table, self._find)
        definition["name"] = self._unique_name(definition["name"], prefix)
        return NewRule(rule.column, rule.test, definition, f"the pack {table.pack.name}")

    def _find(self, name: str) -> PackTable | None:
        if not (pack := self._packs.get(name.lower())):
            if not any(table.dbt_name == name for table in self._project.tables.values()):
                raise LeftOut(f"the project has no model or seed {name}")
            return None
        found = self._new.get(pack) or [one for one in self._earlier.values() if one.pack is pack]
        if not found:
            raise LeftOut(f"the project has no {pack.name} yet")
        if found[1:]:
            raise LeftOut(f"several tables are {pack.name}. Add it in one folder with the one that it means")
        return found[0]
