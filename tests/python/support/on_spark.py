"""Checks one project on DuckDB and on Spark, with the same tables on both."""

_COMPARED = ("status", "rows_evaluated", "rows_failed", "rows_skipped", "failing_rows", "row_digests")


def copy_tables(sandbox, spark):
    """Gives Spark each table of the sandbox's DuckDB, as a Parquet file that it reads in place."""
    tables = sandbox.sql("select schema_name, table_name from duckdb_tables()")
    for schema in {schema for schema, _ in tables}:
        spark.sql(f"create schema {schema}")
    for schema, name in tables:
        folder = sandbox.folder / "lake" / schema / name
        folder.mkdir(parents=True)
        sandbox.sql(f"""copy {schema}."{name}" to '{folder}/rows.parquet'""")
        spark.sql(f"create table {schema}.`{name}` using parquet location '{folder}'")


def checked(sandbox, *options):
    printed = sandbox.dq("check", "--json", "--rows", 10_000, *options)
    assert printed.out, printed.err
    return printed.rules


def differences(on_spark, on_duckdb):
    """By rule: Spark's message, and each count, row or row id that differs, as Spark's and DuckDB's."""
    assert on_spark.keys() == on_duckdb.keys()
    found = {}
    for name, rule in on_spark.items():
        pairs = {key: (rule.get(key), on_duckdb[name].get(key)) for key in _COMPARED}
        if differing := {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}:
            found[name] = rule["message"], differing
    return found
