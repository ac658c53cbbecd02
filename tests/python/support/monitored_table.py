"""A table with a time column, and monitors on it."""


def declare(project, *monitors, **keys):
    meta = {"time_column": "stamp", "monitors": list(monitors), **keys}
    tables = [{"name": "t", "config": {"meta": {"dq": meta}}}, {"name": "totals"}]
    project.write("models/s.yml", {"sources": [{"name": "s", "schema": "main", "tables": tables}]})


def fill(project, first, last, rows=200, system="A", amount=100):
    """So many rows on each day, with a little noise."""
    project.sql("create table if not exists t (stamp timestamp, system text, amount double)")
    project.sql(
        f"insert into t select day + interval 6 hour, '{system}', {amount} * (0.8 + hash(day, n) % 400 / 1000) "
        f"from generate_series(timestamp '{first}', timestamp '{last}', interval 1 day) as days(day), "
        f"range({rows} + 8) as numbers(n) where n < {rows} + hash(day) % 8"
    )
