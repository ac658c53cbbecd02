"""Marker values in the sensitive columns of random projects leave the warehouse nowhere."""

import json
import random
import re
from contextlib import contextmanager
from datetime import date

import duckdb
import pytest
from support.leaks import places
from support.sandbox import changed_on
from support.webhook import route

from dq_monitor.warehouse.duckdb import DuckDbWarehouse

# By column, what each of its values begins with. No name or value looks personal, so only marks protect them.
MARKERS = {"ref": "SECRETREF", "grade": "SECRETGRADE", "points": "918273645"}
COLUMNS = ["id", *MARKERS, "site", "size", "day"]
MARKS = [
    {"config": {"meta": {"dq": {"sensitive": True}}}},
    {"config": {"meta": {"contains_pii": True}}},
    {"policy_tags": ["projects/p/locations/eu/taxonomies/1/policyTags/2"]},
]


class RandomProject:
    def __init__(self, sandbox, seed):
        self.sandbox, self.chance, self.database = sandbox, random.Random(seed), duckdb.connect()
        self.database.execute(
            f"create view people as select {', '.join(f'null::text as {c}' for c in COLUMNS)}"
        )
        self.tables = {"people": "{{ source('main', 'people') }}"}
        types = {
            "points": {"data_type": "bigint"},
            "size": {"data_type": "integer"},
            "day": {"data_type": "date"},
        }
        self.columns = {name: {"name": name} | types.get(name, {}) for name in COLUMNS}
        meta = {"ingest": {"path": "people.csv"}, "row_key": self.chance.choice([[], ["id"], ["id", "ref"]])}
        meta["monitors"] = [
            {"kind": "volume", "time_column": "day", "segment_by": self.chance.choice(["grade", "site"])},
            {"kind": "metric", "time_column": "day", "measure": "max(points)"},
            {"kind": "distribution", "time_column": "day", "column": "grade"},
            {"kind": "agreement", "to": "people", "measure": "max(points)", "to_measure": "count(*)"},
        ]
        self.columns["site"]["data_tests"] = [
            {"accepted_values": {"name": "site_is_known", "arguments": {"values": ["x"]}}}
        ]
        self.columns["points"]["data_tests"] = [
            {"dbt_expectations.expect_column_max_to_be_between": {"arguments": {"max_value": 1}}}
        ]
        source = {"name": "people", "config": {"meta": {"dq": meta}}, "columns": list(self.columns.values())}
        self.declared = {"sources": [{"name": "main", "tables": [source]}], "models": []}
        for name in ("ma", "mb", "mc"):
            self._add_model(name)
        for number in range(3):
            sandbox.write(f"tests/dbt/own_{number}.sql", self._with_refs(self._query(f"t{number}")))
        table = self.chance.choice(list(self.tables))
        cast = f"{{{{ config(materialized='table') }}}} select cast({self._column(table)} as int) as n from {table}"
        sandbox.write("models/staging/hr/broken.sql", self._with_refs(cast))

    def mark(self, columns):
        for name in columns:
            self.columns[name] |= self.chance.choice(MARKS)
        self.sandbox.write("models/staging/hr/hr.yml", json.dumps(self.declared))

    def deliver(self, day):
        lines = [
            f"{n},SECRETREF{n},SECRETGRADE{n % 2},918273645{n},PLAIN{n % 3},{n},2026-02-{20 + n}"
            for n in sorted(self.chance.sample(range(7), 6))
        ]
        lines += [
            f"7,SECRETREF7,SECRETGRADE1,918273645x,PLAIN1,many,{day}",
            "8,SECRETREF8,SECRETGRADE1,,,,,,too long",
        ]
        changed_on(self.sandbox.write("people.csv", "\n".join([",".join(COLUMNS), *lines, ""])), day)

    def _add_model(self, name):
        sql = self._query(name)
        self.database.execute(f"create view {name} as {sql}")
        kind = self.chance.choice(["view", "view", "table", "ephemeral"])
        self.sandbox.write(
            f"models/staging/hr/{name}.sql", f"{{{{ config(materialized='{kind}') }}}}{self._with_refs(sql)}"
        )
        self.tables[name] = f"{{{{ ref('{name}') }}}}"
        one, other, third = (self._column(name) for _ in range(3))
        meta = self.chance.choice([{}, {"row_key": [other]}, {"row_key": [other], "show": [third]}])
        tests = [
            {"accepted_values": {"arguments": {"column_name": one, "values": ["x"]}}},
            {"unique": {"arguments": {"column_name": self._column(name)}}},
            {"meets_condition": {"arguments": {"condition": f"cast({self._column(name)} as int) > 0"}}},
            {
                "meets_condition": {
                    "name": f"{name}_by_segment",
                    "arguments": {"condition": f"{other} is null"},
                    "config": {"meta": {"dq": {"segment_by": [third]}}},
                }
            },
            {
                "dbt_expectations.expect_table_row_count_to_be_between": {
                    "arguments": {"max_value": 0, "group_by": [self._column(name)]}
                }
            },
        ]
        declared = {
            "name": name,
            "config": {"meta": {"dq": meta}},
            "data_tests": self.chance.sample(tests, 4),
        }
        self.declared["models"].append(declared)

    def _query(self, name):
        one, other = (self.chance.choice(list(self.tables)) for _ in range(2))

        def value(table, alias=""):
            form = self.chance.choice(["{0}", "{0}", "lower({0})", "{0} || {1}", "coalesce({0}, {1})"])
            return form.format(*(f"{alias}{self._column(table)}::text" for _ in range(2)))

        def listed(table):
            return (
                f"select {', '.join(f'{value(table)} as {name}_{letter}' for letter in 'abc')} from {table}"
            )

        return self.chance.choice(
            [
                listed(one),
                f"with c as ({listed(one)}) select * from c",
                f"{listed(one)} union all {listed(other)}",
                f"select *, {value(one)} as {name}_x from {one}",
                f"select {value(one, 'a.')} as {name}_x, {value(other, 'b.')} as {name}_y from {one} a, {other} b limit 20",
                f"select {value(one)} as {name}_x, max({value(one)}) as {name}_y from {one} group by all",
                f"select * from {one} union all select * from {one}",
            ]
        )

    def _column(self, table):
        return self.chance.choice(self.database.execute(f"describe {table}").fetchall())[0]

    def _with_refs(self, sql):
        return re.sub(rf"\b({'|'.join(self.tables)})\b", lambda found: self.tables[found[1]], sql)


@pytest.fixture
def scratches(monkeypatch):
    """The text of each scratch table."""
    texts, scratch = [], DuckDbWarehouse.scratch

    @contextmanager
    def watched(warehouse, sql):
        with scratch(warehouse, sql) as relation:
            texts.append(str(warehouse.rows(f"select t::text from {warehouse.dialect.table(relation)} as t")))
            yield relation

    monkeypatch.setattr(DuckDbWarehouse, "scratch", watched)
    return texts


@pytest.mark.parametrize("seed", range(4))
def test_no_marked_value_leaves_and_the_others_stay_readable(empty, hook, scratches, monkeypatch, seed):
    monkeypatch.setenv("DQ_LOG_FORMAT", "json")
    project = RandomProject(empty, seed)
    route(empty, {"url_env": "HOOK_ALL"})
    order = project.chance.sample(list(MARKERS), 3)
    early, late = order[: seed % 3], order[seed % 3 :]

    def leaks(columns, *arguments):
        hook.messages, scratches[:] = [], []
        printed = (
            [empty.run(*arguments, code=1)] if "--from" not in arguments else [empty.dq("run", *arguments)]
        )
        printed += [
            empty.dq(*command) for command in (["check"], ["alerts", "--all"], ["status"], ["disclosures"])
        ]
        texts = places(empty) | {
            "printed": str(printed),
            "sent": str(hook.messages),
            "scratch": str(scratches),
        }
        return {(name, place) for name in columns for place in texts if MARKERS[name] in texts[place].upper()}

    project.mark(early)
    project.deliver(date(2026, 3, 1))
    first = leaks(MARKERS, "--date", "2026-03-01")
    assert set() < {name for name, _ in first} <= set(late), first
    counted = "select attempt_id, rule_key, status, rows_failed, rows_stored from DQ_HISTORY.results"
    counts, turnover = empty.sql(counted), empty.sql("from DM.FACT_row_turnover")

    project.mark(late)
    project.deliver(date(2026, 3, 8))
    assert not leaks(
        MARKERS, *(["--date", "2026-03-01", "--from", "export"] if seed % 2 else ["--date", "2026-03-08"])
    )
    assert set(counts) <= set(empty.sql(counted)) and set(turnover) <= set(
        empty.sql("from DM.FACT_row_turnover")
    )
    [file] = empty.folder.glob("output/exports/2026-03-01/*/people/site_is_known.csv")
    assert "PLAIN1" in file.read_text()
