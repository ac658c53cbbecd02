"""Every operation gives the same result on Spark as on DuckDB, where dbt builds the table on each."""

from support.sandbox import Sandbox
from test_operations import COLUMNS, dirty_rows

DAYS = "case when n < 3 then '1949-12-31 23:30:00' when n < 6 then '1950-01-01 00:00:00' end"
INSTANT = f"cast({DAYS} || '+00' as {{{{ 'timestamp' if target.type == 'spark' else 'timestamptz' }}}})"
# The SQL of more columns, and their operations.
MORE = [
    (INSTANT, "null_before(1950-01-01) | to_text"),
    (INSTANT, "null_if(1950-01-01) | if_null(2000-01-01) | to_text"),
    (f"cast({DAYS} as {{{{ 'timestamp_ntz' if target.type == 'spark' else 'timestamp' }}}})", "null_if(1950-01-01)"),
    ("n * 1e7", "to_text"),
    ("n * 1e7 + 0.125", "round(2)"),
    ("cast(n / 10 as float)", "null_if(0.1) | null_outside(0, 0.3) | to_text"),
    ("cast(n * 0.0000001 as decimal(20, 9))", "to_text"),
    ("chr(160) || n || ' '", "alpha(4)"),
    ("'abc$' || n", "replace('b*', '${x}\\0')"),
]  # fmt: skip
CHAINS = {name: chain for name, (_, chain) in COLUMNS.items()} | {
    f"m{n}": one[1] for n, one in enumerate(MORE)
}


def test_the_engines_agree(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("DQ_HASH_KEY", "a key that both engines are given")
    sandbox = spark.attach(Sandbox.create(tmp_path / "project", standardizes=True))
    # As text, an instant is in the time zone of dbt's session.
    sandbox.edit("profiles.yml", "dq.duckdb\n", "dq.duckdb\n      settings: {TimeZone: Europe/Berlin}\n")
    more = ", ".join(f"{sql} as m{n}" for n, (sql, _) in enumerate(MORE))
    sandbox.write("models/staging/d/dirty.sql", f"select *, {more} from ({dirty_rows()}) as given")
    sandbox.write("models/silver/d/t_silver.sql", "{{ dq_silver(ref('dirty')) }}")
    lines = [f'{name},silver,,,,^{name}$,"{chain}",' for name, chain in CHAINS.items()]
    header = "rule,layer,table_name,domain,column_type,column_pattern,operations,sql"
    sandbox.write("seeds/standardization_rules.csv", "\n".join([header, *lines]))
    for target in ("local", "spark"):
        sandbox.run("--to", "stage", "--target", target)

    def on_both(query):
        on_duckdb = sandbox.sql("set timezone = 'Europe/Berlin';" + query.format("main"))
        return spark.sql(query.format("dq_reference")), on_duckdb

    tables = on_both(f"select {', '.join(CHAINS)} from {{}}.t_silver order by n")
    for chain, ours, theirs in zip(
        CHAINS.values(), *(zip(*rows, strict=True) for rows in tables), strict=True
    ):
        assert ours == theirs, chain
    ours, theirs = on_both("select row_id, column_name, bronze, silver from {}.t_silver__validation")
    assert set(ours) == set(theirs)
