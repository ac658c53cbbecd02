"""Every operation gives the same result on DuckDB as on the reference engine of Google's analyzer."""

import json
from collections import Counter
from datetime import date
from types import SimpleNamespace

import pytest
from support.bigquery_analyzer import AnalyzingWarehouse, keep_offline
from support.sandbox import Sandbox

from dq_monitor.cleaning.hash_key import hash_key_relation
from dq_monitor.cleaning.lookups import LookupResult, store_matches
from dq_monitor.cleaning.plans import read_plans
from dq_monitor.cleaning.validation import count_changes, write_validation_view
from dq_monitor.project import Project

TEXTS = [
    " Maß\u00a0 x\t\n",
    "İSTANBUL ΟΔΟΣ",
    "é名😀-12 345",
    "4711",
    "",
    "N/A",
    "it's \\d",
    "123-45-6789",
    "Frnace",
]
NUMBERS = ["1.005", "-2.675", "0.125", "100.004", "-0.5", "1234567.895", "0", "99.995", "7"]
DAYS = ["1949-12-31", "1950-01-01", "9999-12-31"] * 3
# By the type of the column that each is tried on.
CHAINS = {
    "STRING": [
        *("keep", "trim", "single_spaces", "upper", "lower", "alpha(6)", "mask(4)", "mask(0)", "hash"),
        *(
            "replace('(\\d)\\D', '\\1''')",
            "trim | if_null(' ')",
            "null_if('N/A', '')",
            "null_unless('\\d+|N/A')",
        ),
        "match(countries)",
    ],
    "NUMERIC": ["round(2)", "round(0)", "null_outside(-1, 100)", "null_if(0) | if_null(-1)"],
    "FLOAT64": ["round(2)"],
    "INT64": ["round(2)", "to_text | mask(0)"],
    "DATE": ["null_before(1950-01-01)", "null_if(9999-12-31) | if_null(2000-01-01)"],
}
COLUMNS = {f"c{n}": pair for n, pair in enumerate((kind, chain) for kind in CHAINS for chain in CHAINS[kind])}
RULES = [
    {"rule": name, "layer": "silver", "column_pattern": f"^{name}$", "operations": chain}
    for name, (_, chain) in COLUMNS.items()
]


def dirty_rows():
    def cell(kind, n):
        return {
            "STRING": f"{{{{ dq_core.dq_string({json.dumps(TEXTS[n], ensure_ascii=False)}) }}}}",
            "NUMERIC": f"{{{{ dq_core.dq_try_decimal(\"'{NUMBERS[n]}'\", 3) }}}}",
            "FLOAT64": f"{NUMBERS[n]}e0",
            "INT64": str(n),
            "DATE": f"date '{DAYS[n]}'",
        }[kind]

    rows = [
        f"select {n} as n, " + ", ".join(f"{cell(kind, n)} as {name}" for name, (kind, _) in COLUMNS.items())
        for n in range(len(TEXTS))
    ]
    return "\nunion all ".join([*rows, f"select 99{', null' * len(COLUMNS)}"])


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    sandbox = Sandbox.create(tmp_path_factory.mktemp("operations") / "project", standardizes=True)
    sandbox.write("models/staging/d/dirty.sql", dirty_rows())
    sandbox.write("models/silver/d/t_silver.sql", "{{ dq_silver(ref('dirty')) }}")
    lines = [f'{r["rule"]},silver,,,,{r["column_pattern"]},"{r["operations"]}",' for r in RULES]
    header = "rule,layer,table_name,domain,column_type,column_pattern,operations,sql"
    sandbox.write("seeds/standardization_rules.csv", "\n".join([header, *lines]))
    sandbox.run("--to", "stage")
    return sandbox


@pytest.fixture(scope="module")
def on_bigquery(sandbox):
    """The project, with the answers that the macro would get from the warehouse."""
    columns = [
        {"name": "n", "type": "INT64"},
        *({"name": c, "type": kind} for c, (kind, _) in COLUMNS.items()),
    ]
    subject = {"names": ["t"], "domain": "d", "columns": columns, "has_matches": True}
    subject["matches"] = "`prj-data-dm-d-dev`.`SILVER`.`t_silver__matches`"
    answers = {"dq_subject(relation)": subject, "dq_rule_rows(columns)": RULES}
    sandbox.fork_package()
    for call, answer in answers.items():
        start = f"{{% macro {call} %}}"
        returned = f"{{{{ return(fromjson({json.dumps(json.dumps(answer))})) }}}}"
        sandbox.edit("dbt_packages/dq_core/macros/standardize/inputs.sql", start, start + returned)
    keep_offline(sandbox)
    project = Project(sandbox.folder, target="dev")
    dirty, silver = (project.tables[f"model.dq_monitor.{name}"] for name in ("dirty", "t_silver"))
    compiled = project.compile([dirty.id, silver.id])
    return project, dirty, silver, compiled[dirty.id].sql, compiled[silver.id].sql


def test_the_engines_agree(sandbox, on_bigquery):
    project, dirty, silver, dirty_sql, sql = on_bigquery
    warehouse = AnalyzingWarehouse(project.target.database)
    [(inner, outer)] = sandbox.sql("from DQ_SECRETS.hash_key")
    for relation, rows in {
        dirty.relation: dirty_sql,
        silver.matches: "select 'c13' as column_name, 'countries' as reference, to_hex(md5('Frnace')) as digest, 'FR' as matched_to",
        hash_key_relation(warehouse): f"select '{inner}' as inner_pad, '{outer}' as outer_pad",
    }.items():
        sql = sql.split("\n", 1)[1] if sql.startswith("--") else sql
        assert warehouse.dialect.table(relation) in sql
        sql = sql.replace(warehouse.dialect.table(relation), f"({rows})")
    cells = warehouse.evaluate(f"select to_json_string(t) from ({sql}) as t order by n")
    theirs = [json.loads(cell.string_value) for cell in cells]
    ours = sandbox.sql(f"select {', '.join(COLUMNS)} from t_silver order by n")
    assert len(theirs) == len(TEXTS) + 1
    for position, (name, (kind, chain)) in enumerate(COLUMNS.items()):
        read = float if kind in ("NUMERIC", "FLOAT64") else str
        assert [row[name] is not None and read(row[name]) for row in theirs] == [
            row[position] is not None and read(row[position]) for row in ours
        ], chain
    assert (ours[0][18], ours[-1][-1]) == (1.01, date(2000, 1, 1))


def test_what_dq_sends_around_the_model_passes_the_analyzer(on_bigquery):
    project, dirty, silver, dirty_sql, _ = on_bigquery
    warehouse, plan = AnalyzingWarehouse(project.target.database), read_plans(project, [silver])[silver.id]
    warehouse.define_view(dirty.relation, dirty_sql)
    warehouse.create(hash_key_relation(warehouse), {"inner_pad": str, "outer_pad": str})
    warehouse.rewrite = lambda relation, columns, rows: warehouse.create(relation, columns)
    # The analyzer answers with a row of NULLs.
    lookup = SimpleNamespace(basis="", judge=lambda _: LookupResult("review", None, None, 0))
    store_matches(plan, lambda name: lookup, (), warehouse)
    # The second time, there are stored matches to compare with.
    warehouse.ownership = lambda relations: dict.fromkeys(relations, True)
    store_matches(plan, lambda name: lookup, (), warehouse)
    assert len(count_changes(plan, Counter(), (), warehouse)) == len(COLUMNS) + 1
    write_validation_view([plan], warehouse)
    assert list(warehouse.columns(silver.validation))[-3:] == ["bronze", "silver", "silver_rule"]
