"""A table with a time column, and monitors on it."""

from contextlib import closing

from dq_monitor.history import History
from dq_monitor.project import Project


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


def scan(project, day, *options, code=0):
    return project.run("--date", day, "--from", "scan", "--to", "scan", *options, code=code).rules


def by_period(rows):
    """Or by segment and period."""
    return {
        f"{segment or ''} {str(start)[5:13].removesuffix(' 00')}".strip(): (value, verdict)
        for segment, start, value, verdict in rows
    }


def metrics(project, rule):
    """From the history, which spares building DM."""
    with closing(Project(project.folder).open_warehouse(read_only=True)) as warehouse:
        stored = History(warehouse).metrics(rule["key"])
    return by_period((m.segment, m.period_start, m.value, m.verdict) for m in stored)
