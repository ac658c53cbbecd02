"""Takes the failure condition, or a table's filter, out of SQL that dbt has compiled.

A test such as `select * from t where amount < 0` then shares its table's scan, and gets true row counts.
Whatever is in doubt is declined, and runs as dbt wrote it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.pushdown_projections import pushdown_projections
from sqlglot.optimizer.qualify import qualify

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.rule_table import ColumnsOf, RuleTable, tokens_in
from dq_monitor.quality.rules.shapes import Lookup, RowCondition
from dq_monitor.warehouse import Dialect, Relation

# With one of these, a row's verdict would depend on more than the row and the tables.
_NEVER = (exp.Window, exp.Rand, exp.Randn, exp.Uuid, exp.Columns, exp.TableSample, exp.Pivot, exp.With)
# In a select list these can change the number of rows. An unknown function may be an aggregate.
_NOT_SELECTED = (exp.AggFunc, exp.Explode, exp.Unnest, exp.Anonymous, exp.GenerateSeries, exp.Star)
# This name stands for the tested table until all other tables have their aliases.
_TESTED = "dq_tested"
# The database and schema that an ephemeral model is given.
EPHEMERAL = "ephemeral"
_UNIT_OF_TIME = re.compile(r"(?i)[-\d\s]*(year|quarter|month|week|day|hour|minute|second)s?")
_FILTERED = re.compile(r"(?is)\(\s*select\s+\*\s+from\s+(.+?)\s+where\s(.*)\)[\w\s]*")

# dbt puts an ephemeral model's CTE before it.
_BY_LOOKUP = re.compile(
    r"(?s)\s*(?P<ctes>with\s.*?)?select /\* dq_lookup \*/ (?P<outputs>.*?)\n"
    r"from \((?P<query>.*)\) as dq_lookup\n"
    r"(?P<join>right|full) join \(select \* from .*? as dq_tested\n"
    r"on (?P<same_keys>.*?)\nwhere (?P<fails>.*)"
)


class _Declined(Exception):
    """The SQL is more than a plain filter on one table."""


def split_filter(sql: str, dialect: Dialect) -> tuple[str, str | None]:
    """Splits `(select * from t where c) as x` into t and c. Anything else is returned whole, with None."""
    with suppress(_Declined, SqlglotError):
        if (found := _FILTERED.fullmatch(sql)) and _table_named(found[1], dialect):
            _source(_source(sqlglot.parse_one(f"select * from {sql}", dialect.name)).this)
            return found[1], found[2]
    return sql, None


def relation_of(sql: str, declared: Relation, dialect: Dialect) -> Relation:
    """Returns the relation for what a project's own ref() has put in place of the declared table."""
    table = _table_named(sql, dialect)
    if not table or not table.db:
        return Relation(declared.database, declared.schema, declared.name, f"select * from {sql}\n")
    named = Relation(table.catalog or declared.database, table.db, table.name)
    return declared if named.folded() == declared.folded() else named


def _table_named(sql: str, dialect: Dialect) -> exp.Table | None:
    with suppress(_Declined, SqlglotError):
        query = sqlglot.parse_one(f"select * from {sql}", dialect.name)
        table = _source(query)
        has_more = table.alias or query.args.get("where")
        if isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier) and not has_more:
            return table
    return None


def extract_lookup(sql: str) -> Lookup | None:
    """Returns the parts of a test that the macro dq_rows_by_lookup has written."""
    if not (found := _BY_LOOKUP.fullmatch(sql)):
        return None
    query = f"{found['ctes']}select * from ({found['query']}) as dq_own" if found["ctes"] else found["query"]
    outputs = (output.rpartition("\nas ") for output in found["outputs"].split("\n, "))
    added = {name: value for value, is_named, name in outputs if is_named}
    return Lookup(found["fails"].strip(), query, found["same_keys"], added, is_full=found["join"] == "full")


def may_have_condition(sql: str, tested: RuleTable) -> bool:
    """Returns False if `extract_condition` would decline the SQL whatever columns its tables have."""
    with suppress(_Declined, SqlglotError):
        return bool(_nested_selects(sql, tested))
    return False


def extract_condition(sql: str, tested: RuleTable, columns_of: ColumnsOf) -> RowCondition | None:
    """Returns the condition of a test that only filters the tested table, without the test's `where`."""
    dialect, name = tested.dialect.name, tested.relation.name
    try:
        query = _nested_selects(sql, tested)
        schema = _schema(query, lambda one: tested.types if one.database == EPHEMERAL else columns_of(one))
        query = qualify(query, dialect=dialect, schema=schema, canonicalize_table_aliases=True)
        # A star in a subquery would make every column a tested one, which failing rows then show.
        _, conditions = _flatten(pushdown_projections(query), tested)
        if not conditions:
            return None
        conjuncts = [part for condition in conditions for part in _conjuncts(condition)]
        if not tested.dialect.joins_subqueries_anywhere and any(map(_is_a_join, conjuncts)):
            return None
        fails = _verdict(conjuncts)
        if any(table.catalog == EPHEMERAL for table in fails.find_all(exp.Table)):
            return None
        for column in fails.find_all(exp.Column):
            if column.table == _TESTED:
                column.set("table", exp.to_identifier(name, quoted=True))
        return RowCondition(fails.sql(dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE))
    except (_Declined, SqlglotError, RunError):
        return None


def _nested_selects(sql: str, tested: RuleTable) -> exp.Expr:
    """Returns a test as plain selects within each other, without its `where`. It declines any other."""
    query, name = sqlglot.parse_one(sql, tested.dialect.name), tested.relation.name
    if not (tested.dialect.is_tested or _keeps_its_texts(sql, query, tested.dialect)):
        raise _Declined
    # dbt pastes an ephemeral model in as a CTE, whose own filter is no part of the test.
    for table in list(query.find_all(exp.Table)):
        if tested.relation.database == EPHEMERAL and table.name == f"__dbt__cte__{name}":
            table.replace(exp.table_(name, EPHEMERAL, EPHEMERAL, alias=table.alias_or_name))
        if table.db and not table.catalog:
            table.set("catalog", exp.to_identifier(tested.relation.database))
    _inline_ctes(query)
    if tested.filter:
        _drop_outer_where(query)
    inner = query
    while isinstance(inner, exp.Query):
        inner = _source(inner).unnest()
    if query.find(*_NEVER):
        raise _Declined
    return query


def _keeps_its_texts(sql: str, query: exp.Expr, dialect: Dialect) -> bool:
    """sqlglot words formats and paths anew, and does not always keep their meaning."""

    def texts(sql: str) -> Counter[str]:
        strings = (token.text for token in tokens_in(sql, dialect) if token.token_type == TokenType.STRING)
        return Counter(text for text in strings if not _UNIT_OF_TIME.fullmatch(text))

    return texts(sql) <= texts(query.sql(dialect.name))


def _inline_ctes(query: exp.Expr) -> None:
    """Replaces each reference to a CTE with a subquery."""
    clause = query.args.get("with_")
    if not clause or clause.args.get("recursive"):
        return
    bodies: dict[str, exp.Query] = {}
    # A CTE may read those before it, and the query may read them all.
    for reader in (*clause.pop().expressions, query):
        for table in list(reader.find_all(exp.Table)):
            if not table.db and table.name.lower() in bodies:
                _only(table, "this", "alias")
                alias = table.args.get("alias") or exp.TableAlias(this=table.this)
                table.replace(exp.Subquery(this=bodies[table.name.lower()].copy(), alias=alias))
        if reader.alias_column_names:
            raise _Declined
        if isinstance(reader, exp.CTE):
            bodies[reader.alias.lower()] = reader.this


def _drop_outer_where(query: exp.Expr) -> None:
    """Takes the test's `where` off the judged rows. A subquery that reads the table again keeps it."""
    source = _source(query)
    while isinstance(source, exp.Subquery) and source.alias != "dbt_subquery":
        source = _source(source.this)
    if not isinstance(source, exp.Subquery):
        raise _Declined
    source.this.set("where", None)


def _schema(query: exp.Expr, columns_of: ColumnsOf) -> dict[str, Any]:
    schema: dict[str, Any] = {}
    tables, named = list(query.find_all(exp.Table)), _names_in(query)
    for table in tables:
        if not table.catalog:
            raise _Declined
        columns = list(columns_of(Relation(table.catalog, table.db, table.name)))
        # A star takes time for each column. With no subquery to read them, the unnamed ones cannot matter.
        if len(tables) == 1:
            columns = [name for name in columns if name.lower() in named] or columns[:1]
        known = dict.fromkeys(columns, "unknown")
        schema.setdefault(table.catalog, {}).setdefault(table.db, {})[table.name] = known
    return schema


def _names_in(query: exp.Expr) -> set[str]:
    return {identifier.name.lower() for identifier in query.find_all(exp.Identifier)}


def _flatten(query: exp.Expr, tested: RuleTable) -> tuple[dict[str, exp.Expr], list[exp.Expr]]:
    """Returns the outputs and conditions of nested selects, rewritten on the tested table's columns."""
    source = _source(query)
    if isinstance(source, exp.Subquery):
        inputs, conditions = _flatten(source.this, tested)
    elif Relation(source.catalog, source.db, source.name).folded() == tested.relation.folded():
        named = _names_in(query)
        inputs = {n.lower(): exp.column(n, _TESTED, quoted=True) for n in tested.types if n.lower() in named}
        conditions = []
    else:
        raise _Declined

    def rewritten(node: exp.Expr) -> exp.Expr:
        holder = exp.Paren(this=node.copy())
        if holder.find(exp.TableColumn):
            raise _Declined
        for column in list(holder.find_all(exp.Column)):
            if column.table == source.alias:
                if column.name.lower() not in inputs:
                    raise _Declined
                value = inputs[column.name.lower()].copy()
                column.replace(value if isinstance(value, exp.Column) else exp.Paren(this=value))
        return holder.unnest()

    outputs = {output.alias_or_name.lower(): rewritten(output.unalias()) for output in query.expressions}
    if len(outputs) < len(query.expressions) or any(one.find(*_NOT_SELECTED) for one in query.expressions):
        raise _Declined
    where = query.args.get("where")
    return outputs, [*conditions, rewritten(where.this)] if where else conditions


def _source(query: exp.Expr) -> exp.Table | exp.Subquery:
    """Returns what a plain `select … from … where` reads, and declines any other query."""
    if not isinstance(query, exp.Select) or not query.args.get("from_"):
        raise _Declined
    _only(query, "expressions", "from_", "where")
    source = query.args["from_"].this
    if not isinstance(source, exp.Table | exp.Subquery) or source.alias_column_names:
        raise _Declined
    _only(source, "this", "db", "catalog", "alias")
    return source


def _only(node: exp.Expr, *allowed: str) -> None:
    """Declines a node that has any other part, such as a join or a limit."""
    if any(value for key, value in node.args.items() if key not in allowed):
        raise _Declined


def _conjuncts(condition: exp.Expr, negated: bool = False) -> Iterator[exp.Expr]:
    node = condition.unnest() if isinstance(condition, exp.Paren) else condition
    if isinstance(node, exp.Select):
        node = exp.Subquery(this=node)
    if isinstance(node, exp.Not):
        yield from _conjuncts(node.this, not negated)
    elif isinstance(node, exp.Or if negated else exp.And):
        yield from _conjuncts(node.this, negated)
        yield from _conjuncts(node.expression, negated)
    else:
        yield exp.Not(this=exp.Paren(this=node)) if negated else exp.Paren(this=node)


def _is_a_join(conjunct: exp.Expr) -> bool:
    """Returns whether an engine can plan the condition as a join, as long as it stands in a `where`."""
    check = (conjunct.this if isinstance(conjunct, exp.Not) else conjunct).this
    return isinstance(check, exp.Exists) or (isinstance(check, exp.In) and bool(check.args.get("query")))


def _verdict(conjuncts: list[exp.Expr]) -> exp.Expr:
    """Joins the conditions by `and`, so that each one shields those after it, as it would in a `where`."""
    guards = [_guarded_value(conjunct, conjuncts) for conjunct in conjuncts]
    tests = [conjunct for conjunct, guard in zip(conjuncts, guards, strict=True) if guard is None]
    if not tests:
        tests, guards = conjuncts, [None] * len(conjuncts)
    branches = []
    for conjunct, guard in zip(conjuncts, guards, strict=True):
        if guard is not None:
            branches.append(exp.If(this=exp.paren(guard).is_(exp.null()), true=exp.null()))
        elif conjunct is not tests[-1]:
            branches.append(exp.If(this=exp.not_(conjunct), true=exp.false()))
    conjunction = exp.and_(*tests)
    return exp.Case(ifs=branches, default=conjunction) if branches else conjunction


def _guarded_value(conjunct: exp.Expr, conjuncts: list[exp.Expr]) -> exp.Expr | None:
    """Returns the x of `x is not null and bad(x)`. A row in which that is NULL is skipped, not passed."""
    check = conjunct.this.this if isinstance(conjunct, exp.Not) else conjunct.this
    if not (isinstance(check, exp.Is) and isinstance(check.expression, exp.Null)):
        return None
    if isinstance(conjunct, exp.Not) == bool(check.args.get("negate")):
        return None
    others = {column for other in conjuncts if other is not conjunct for column in other.find_all(exp.Column)}
    value: exp.Expr = check.this
    return value if others & set(value.find_all(exp.Column)) else None
