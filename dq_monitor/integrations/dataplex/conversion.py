"""A rule of a spec file as the dbt test that fails the same rows."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.dialects import BigQuery, DuckDB
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import ConfigError, DqError
from dq_monitor.integrations.dataplex.checks import DATA
from dq_monitor.integrations.dataplex.spec_file import (
    Assertion,
    Condition,
    Range,
    Regex,
    Set,
    SpecRule,
    StatisticRange,
)
from dq_monitor.project import Table
from dq_monitor.quality.rules.subject import grouped
from dq_monitor.warehouse.dialect import BigQueryDialect

_BIGQUERY = BigQueryDialect()
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Stands for the tested table while the SQL is rewritten.
_TABLE = "dq_tested_table"
_RESERVED = {*BigQuery.Generator.RESERVED_KEYWORDS, *DuckDB.Generator.RESERVED_KEYWORDS}
# Its quotes, escapes, comments and raw strings.
_ONLY_BIGQUERY_READS = re.compile(r"""["`\\#]|'{3}|\b[rRbB]'""")
_QUOTES = "'\""
_AGGREGATES = {"MEAN": "avg", "MIN": "min", "MAX": "max"}

# A generic test's name and arguments.
Test = tuple[str, dict[str, Any]]


@dataclass(frozen=True)
class Conversion:
    table: Table
    row_filter: str
    # Whether the tests must also run on DuckDB.
    is_portable: bool
    # The table's, in lower case, or why it cannot be read.
    types: Mapping[str, str] | DqError

    def where(self) -> str | None:
        condition = self.row_filter.strip()
        # dbt closes a bracket right after it, which a comment would swallow.
        return self._for_dbt(grouped(condition) if re.search("--|#", condition) else condition) or None

    def test(self, rule: SpecRule) -> Test:
        [expectation] = rule.expectations.values()
        column = _column_sql(rule.column)
        tested = {"column_name": self._for_dbt(column)} if rule.column else {}
        if rule.non_null_expectation is not None:
            return "not_null", tested
        if rule.uniqueness_expectation is not None and rule.ignore_null:
            return "unique", tested
        if isinstance(expectation, Assertion):
            return self._returns_no_rows(expectation.sql_statement.strip().rstrip(";"), tested)
        if isinstance(expectation, StatisticRange):
            holds = _within(f"{_AGGREGATES[expectation.statistic]}({column})", expectation)
            return self._of_table(holds, tested)
        if isinstance(expectation, Condition) and rule.table_condition_expectation:
            return self._of_table(expectation.sql_expression, tested)
        holds = self._row_condition(expectation, rule.column)
        # Where Dataplex fails a NULL, dbt would skip it.
        if isinstance(expectation, Condition) or not rule.ignore_null:
            holds = f"{grouped(holds.strip())} is true"
        return "meets_condition", {**tested, "condition": self._for_dbt(holds)}

    def _row_condition(self, expectation: object, name: str) -> str:
        column = _column_sql(name)
        match expectation:
            case Condition():
                return expectation.sql_expression
            case Range():
                return _within(column, expectation)
            case Regex():
                return f"regexp_contains({column}, {_BIGQUERY.literal(expectation.regex)})"
            case Set(values=values):
                is_bare = all(_NUMBER.fullmatch(v) or v.lower() in ("true", "false") for v in values)
                listed = values if is_bare and not self._holds_text(name) else map(_BIGQUERY.literal, values)
                return f"{column} in ({', '.join(listed)})"
        return f"{column} in (select {column} from {DATA} group by {column} having count(*) = 1)"

    def _holds_text(self, name: str) -> bool:
        if isinstance(self.types, DqError):
            raise ConfigError(
                f"Only {self.table.name} itself can tell whether a set's values are numbers or text. "
                f"Build it first, as `dq run --to stage` does. {self.types}"
            )
        return self.types[name.strip("`").lower()].startswith(("string", "varchar"))

    def _of_table(self, holds: str, tested: dict[str, str]) -> Test:
        verdict = f"select count(*) as row_count, {grouped(holds.strip())} as holds from {DATA}"
        return self._returns_no_rows(f"select * from ({verdict}) as verdict where holds is not true", tested)

    def _returns_no_rows(self, query: str, tested: dict[str, str]) -> Test:
        return "returns_no_rows", {**tested, "query": self._for_dbt(query)}

    def _for_dbt(self, sql: str) -> str:
        """From BigQuery's SQL as Dataplex takes it, to the Jinja of an argument."""
        rows = (
            f"(select * from {_TABLE} where {grouped(self.row_filter.strip())})"
            if self.row_filter
            else _TABLE
        )
        sql = sql.strip().replace(DATA, rows)
        other = _on_duckdb(sql) if self.is_portable and sql else None
        text = inert(sql)
        if other:
            text = f"{{% if target.type == 'bigquery' %}}{text}{{% else %}}{inert(other)}{{% endif %}}"
        names = self.table.full_name.split(".") if self.table.kind == "source" else [self.table.name]
        call = f"{'source' if self.table.kind == 'source' else 'ref'}({', '.join(map(repr, names))})"
        return text.replace(_TABLE, f"{{{{ {call} }}}}")


def columns_in(condition: str) -> list[str]:
    """The bare names outside its subqueries, or none if it cannot be parsed."""
    try:
        parsed = sqlglot.parse_one(condition.replace(DATA, _TABLE), "bigquery")
    except SqlglotError:
        return []
    nodes = parsed.walk(prune=lambda node: isinstance(node, exp.Query))
    return [node.name for node in nodes if isinstance(node, exp.Column) and not node.table]


def inert(text: str) -> str:
    """dbt renders YAML values as Jinja, which a spec's own words must not become."""
    return re.sub(r"\{[{%#]|[}%#]\}", lambda mark: f"{{{{ {_escaped(mark[0])} }}}}", text)


def _escaped(mark: str) -> str:
    return json.dumps(mark).replace("{", "\\x7b").replace("}", "\\x7d")


def _on_duckdb(sql: str) -> str | None:
    """None if the SQL serves as it is, or cannot be rewritten."""
    try:
        tidied, rewritten = (sqlglot.transpile(sql, "bigquery", name)[0] for name in ("bigquery", "duckdb"))
    except SqlglotError:
        return None
    return None if tidied == rewritten and not _ONLY_BIGQUERY_READS.search(sql) else rewritten


def _column_sql(name: str) -> str:
    is_bare = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in _RESERVED
    return name if is_bare else _BIGQUERY.quote(name.strip("`"))


def _within(value: str, bounds: Range) -> str:
    limits = [
        (">" if bounds.strict_min_enabled else ">=", bounds.min_value),
        ("<" if bounds.strict_max_enabled else "<=", bounds.max_value),
    ]
    return " and ".join(
        f"{value} {sign} {bound if _NUMBER.fullmatch(bound) else _BIGQUERY.literal(bound.strip(_QUOTES))}"
        for sign, bound in limits
        if bound
    )
