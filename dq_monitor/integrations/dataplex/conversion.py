"""Converts a rule of a spec file into the dbt test that fails the same rows."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot.errors import SqlglotError

from dq_monitor.common.errors import ConfigError, DqError
from dq_monitor.integrations.dataplex import spec_file
from dq_monitor.integrations.dataplex.translation import DATA, DATA_TABLE
from dq_monitor.project import Table
from dq_monitor.quality.rules.rule_table import bracketed
from dq_monitor.warehouse import BIGQUERY, Dialect, reserved_words

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# BigQuery's quotes, escapes, comments and raw strings, which other engines read differently.
_ONLY_BIGQUERY_READS = re.compile(r"""["`\\#]|'{3}|\b[rRbB]'""")
_BY_ENGINE = "{{% if target.type == 'bigquery' %}}{}{{% else %}}{}{{% endif %}}"
_AGGREGATES = {"MEAN": "avg", "MIN": "min", "MAX": "max"}


@dataclass(frozen=True)
class Converter:
    table: Table
    row_filter: str
    # The tests must run in this dialect as well as in BigQuery's.
    dialect: Dialect
    # The table's column types in lower case, or why it cannot be read.
    types: Mapping[str, str] | DqError

    def test(self, rule: spec_file.SpecRule, name: str, meta: dict[str, Any]) -> dict[str, Any]:
        """Returns the test's entry for a dbt properties file."""
        kind, sqls = self._kind_and_arguments(rule)
        sqls = {"column_name": _column_sql(rule.column), **sqls} if rule.column else sqls
        # dbt closes a bracket right after the filter, which a comment would swallow.
        where = bracketed(self.row_filter) if re.search("--|#", self.row_filter) else self.row_filter
        config = {"where": self._for_dbt(where)} if where else {}
        entry = {
            "name": _escape_jinja(name),
            "description": _escape_jinja(rule.description),
            "arguments": {key: self._for_dbt(sql) for key, sql in sqls.items()},
            "config": {**config, "severity": "warn", "meta": {"dq": meta}},
        }
        return {kind: {key: value for key, value in entry.items() if value}}

    def _kind_and_arguments(self, rule: spec_file.SpecRule) -> tuple[str, dict[str, str]]:
        column = _column_sql(rule.column)
        match rule.expectation:
            case "non_null_expectation", _:
                return "not_null", {}
            case "uniqueness_expectation", _ if rule.ignore_null:
                return "unique", {}
            case _, spec_file.SqlAssertion(sql_statement=sql):
                return "returns_no_rows", {"query": sql.strip().rstrip(";")}
            case _, spec_file.StatisticRange(statistic=statistic) as bounds:
                return _of_table(_within(f"{_AGGREGATES[statistic]}({column})", bounds))
            case "table_condition_expectation", spec_file.SqlCondition(sql_expression=sql):
                return _of_table(sql)
            case _, spec_file.SqlCondition(sql_expression=sql):
                return "meets_condition", {"condition": f"{bracketed(sql.strip())} is true"}
            case _, spec_file.Range() as bounds:
                holds = _within(column, bounds)
            case _, spec_file.Regex(regex=pattern):
                holds = BIGQUERY.matches(column, pattern, "")
            case _, spec_file.ValueSet(values=values):
                is_bare = all(_NUMBER.fullmatch(v) or v.lower() in ("true", "false") for v in values)
                to_sql = str if is_bare and not self._holds_text(rule.column) else BIGQUERY.literal
                holds = f"{column} in ({', '.join(map(to_sql, values))})"
            case _:
                holds = f"{column} in (select {column} from {DATA} group by {column} having count(*) = 1)"
        # Without `is true`, dbt would skip a NULL that Dataplex fails.
        return "meets_condition", {"condition": holds if rule.ignore_null else f"{bracketed(holds)} is true"}

    def _holds_text(self, name: str) -> bool:
        if isinstance(self.types, DqError):
            raise ConfigError(
                f"Only {self.table.name} itself can tell whether a set's values are numbers or text. "
                f"Build it first, as `dq run --to stage` does. {self.types}"
            )
        return self.types[name.strip("`").lower()].startswith(self.dialect.types[str])

    def _for_dbt(self, sql: str) -> str:
        """Turns Dataplex's SQL into a test's argument, with a branch for each dialect if they differ."""
        filtered = f"(select * from {DATA_TABLE} where {bracketed(self.row_filter)})"
        sql = sql.strip().replace(DATA, filtered if self.row_filter else DATA_TABLE)
        text = _escape_jinja(sql)
        with suppress(SqlglotError):
            tidy, other = (sqlglot.transpile(sql, "bigquery", to.name)[0] for to in (BIGQUERY, self.dialect))
            if self.dialect is not BIGQUERY and (tidy != other or _ONLY_BIGQUERY_READS.search(sql)):
                text = _BY_ENGINE.format(text, _escape_jinja(other))
        is_source = self.table.kind == "source"
        names = ", ".join(map(repr, self.table.full_name.split(".") if is_source else [self.table.name]))
        return text.replace(DATA_TABLE, f"{{{{ {'source' if is_source else 'ref'}({names}) }}}}")


def _of_table(holds: str) -> tuple[str, dict[str, str]]:
    verdict = f"select count(*) as row_count, {bracketed(holds.strip())} as holds from {DATA}"
    return "returns_no_rows", {"query": f"select * from ({verdict}) as verdict where holds is not true"}


def _escape_jinja(text: str) -> str:
    """Keeps a spec's own words from being run, since dbt renders YAML values as Jinja."""

    def escaped(delimiter: re.Match[str]) -> str:
        return "{{ " + json.dumps(delimiter[0]).replace("{", "\\x7b").replace("}", "\\x7d") + " }}"

    return re.sub(r"\{[{%#]|[}%#]\}", escaped, text)


def _column_sql(name: str) -> str:
    is_bare = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in reserved_words()
    return name if is_bare else BIGQUERY.quote(name.strip("`"))


def _within(value: str, bounds: spec_file.Range) -> str:
    signs = (">" if bounds.strict_min_enabled else ">=", "<" if bounds.strict_max_enabled else "<=")
    limits = [(sign, n) for sign, n in zip(signs, (bounds.min_value, bounds.max_value), strict=True) if n]
    sqls = [(sign, n if _NUMBER.fullmatch(n) else BIGQUERY.literal(n.strip("'\""))) for sign, n in limits]
    return " and ".join(f"{value} {sign} {sql}" for sign, sql in sqls)
