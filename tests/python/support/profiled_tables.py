"""Profiles and causes without a project, and made-up tables whose data is steady from run to run."""

import re
from dataclasses import fields
from datetime import UTC, date, datetime

from dq_monitor.history import History, StoredResult
from dq_monitor.history.records import ColumnProfile, FailingRow, Result, RuleDefinition
from dq_monitor.privacy.policy import Evidence
from dq_monitor.quality.profiles.causes import find_causes
from dq_monitor.quality.profiles.changes import DATES_REMEMBERED, usual_profiles, with_change
from dq_monitor.quality.profiles.profiler import profile_columns
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import RowCondition, Rule
from dq_monitor.quality.scan.context import Scan, subquery

NOW = datetime(2026, 3, 1, tzinfo=UTC)
# In these, `i` is a row's number, `born` the run that brought it, `run` the present one, and `u` and `v` are
# two draws from 0 to 1 that stay the same for a row and a column.
STEADY = {
    "id": "i + 1",
    "document": "(4500000000 + i)::text",
    "prefixed_id": "'D' || i",
    "created_on": "date '2025-11-02' + (7 * born + floor(7 * u))::int",
    "loaded_at": "timestamp '2025-11-02 06:00' + to_days(7 * run)",
    "month": "month(date '2025-11-02' + 7 * born::int)",
    "week": "week(date '2025-11-02' + 7 * born::int)",
    "year": "year(date '2025-11-02' + 7 * born::int)",
    "period": "strftime(date '2025-11-02' + 7 * born::int, '%Y%m')",
    "batch": "'B' || born",
    "amount": "round(exp(4 + 1.5 * sqrt(-2 * ln(u)) * cos(6.283 * v)), 2)",
    "heavy_tail": "round(1 / u ** 2, 2)",
    "signed": "round((u - 0.5) * 2000, 2)",
    "mostly_zero": "if(u < 0.5, 0, round(v * 500))",
    "two_humps": "round(if(u < 0.5, 1, 1000) * (1 + v), 2)",
    "inflating": "round((50 + 50 * u) * 1.03 ** born, 2)",
    "quantity": "1 + floor(-3 * ln(u))::int",
    "constant": "'100'",
    "plant": "(1000 + 100 * floor(8 * u * u))::int::text",
    "long_tail": "'C' || floor(1 / u)",
    "many_codes": "'K' || floor(30 * u)",
    "flag": "if(u < 0.03, 'X', null)",
    "half_empty": "if(u < 0.5, 'a' || floor(4 * v), null)",
    "mostly_empty": "if(u < 0.12, round(v * 90), null)",
    "closed_on": "if(run - born > 3 * u, date '2025-11-09' + 7 * born::int, null)",
    "status": "if(run - born > 4 * u, 'done', 'open')",
    "is_active": "u < 0.9",
    "note": "md5(i::text)",
}
# Which runs' rows a table holds, as the first and the last.
HOLDINGS = {
    "renewed": lambda run: (run, run),
    "rolling": lambda run: (run - 5, run),
    "growing": lambda run: (-5, run),
    "young": lambda run: (0, run),
    "static": lambda run: (0, 0),
}


def steady_table(holding, rows_a_run, run, seed, columns=STEADY):
    first, last = HOLDINGS[holding](run)

    def drawn(sql, name):
        for letter in "uv":
            draw = f"((hash(md5(concat(i, '{name}{letter}{seed}'))) % 1000003 + 0.5) / 1000003)"
            sql = re.sub(rf"\b{letter}\b", draw, sql)
        return f'{sql} as "{name}"'

    rows = f"range({(first + 5) * rows_a_run}, {(last + 6) * rows_a_run}) as t(i)"
    outputs = ", ".join(drawn(sql, name) for name, sql in columns.items())
    return f"select {outputs} from (select i, i // {rows_a_run} - 5 as born, {run} as run from {rows})"


def _table(warehouse, query):
    relation = subquery(query, "made")
    return RuleTable(relation, warehouse.columns(relation), warehouse.dialect)


def profiles_of(warehouse, query, hidden=()):
    scan, table = Scan(warehouse, NOW), _table(warehouse, query)
    blank = [ColumnProfile("made", "made", 0, *column) for column in table.types.items()]
    return {
        one.column_name: one
        for one in profile_columns(scan, table, scan.count(table.relation), blank, hidden)
    }


def judged_runs(warehouse, queries):
    """Yields each run's profiles by column, as far as they have a history to be held against."""
    earlier = []
    for query in queries:
        now = profiles_of(warehouse, query)
        usual = {name: usual_profiles([run[name] for run in earlier[-DATES_REMEMBERED:]]) for name in now}
        earlier.append({name: with_change(now[name], usual[name]) for name in now})
        yield {name: one for name, one in earlier[-1].items() if usual[name]}


def causes_of(warehouse, query, conditions, where=None, profiles=None):
    """Each condition is a rule's. If the table has an `id`, its failing rows are stored as a scan's are."""
    scan, table, history, failing = Scan(warehouse, NOW), _table(warehouse, query), History(warehouse), []
    key, stored = "id" if "id" in table.types else None, []
    for fails in conditions:
        counts = [f"count({fails})", f"count(case when {fails} then 1 end)"]
        [(evaluated, failed)] = scan.rows(scan.select(counts, table.relation, where))
        result = Result(fails, "fail", evaluated, failed, rows_stored=failed, row_key=key)
        definition = RuleDefinition(
            **dict.fromkeys(field.name for field in fields(RuleDefinition)) | {"rule_key": fails}
        )
        evidence = Evidence(tested=tuple(table.columns_in([fails])))
        rule = Rule(definition, RowCondition(fails), table.relation, where, evidence, table=table)
        failing.append((rule, StoredResult("scan", date(2026, 3, 1), NOW, definition, result)))
        outputs = "'scan' as attempt_id", f"{warehouse.dialect.literal(NOW.date())} as run_date"
        outputs += (
            f"{warehouse.dialect.literal(fails)} as rule_key",
            f"{warehouse.dialect.as_text('id')} as row_id",
        )
        stored.append(scan.select(outputs, table.relation, where, fails))
    if key:
        history.relations[FailingRow] = subquery(" union all ".join(stored))
    return find_causes(scan, history, failing, list((profiles or profiles_of(warehouse, query)).values()))


def random_failures(rows, seed, columns=40):
    """A table whose columns have nothing to do with `luck`, which lies between 0 and 1."""
    draw = "(hash(md5(concat(i, '/{}/" + str(seed) + "'))) % {})"
    codes = (f"'c' || {draw.format(n, 2 + n * n % 47)} as code_{n}" for n in range(columns))
    day = f"date '2025-01-01' + {draw.format('day', 400)}::int as day"
    return f"select i as id, {draw.format('luck', 10**6)} / 1e6 as luck, {day}, {', '.join(codes)} from range({rows}) as t(i)"
