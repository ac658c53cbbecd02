"""Lifts the failure condition out of a compiled test that is a plain filter on the tested table.

Whatever is in doubt is declined, and then runs as dbt wrote it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.shapes import RowCondition
from dq_monitor.quality.rules.subject import Subject
from dq_monitor.warehouse import Relation

ColumnsOf = Callable[[Relation], Mapping[str, str]]

# A row's verdict would depend on more than the row and the tables.
_NEVER = (exp.Window, exp.Rand, exp.Randn, exp.Uuid, exp.Columns, exp.TableSample, exp.Pivot, exp.With)
# In a select list these can change the number of rows. An unknown function may be an aggregate.
_NOT_SELECTED = (exp.AggFunc, exp.Explode, exp.Unnest, exp.Anonymous, exp.GenerateSeries, exp.Star)
# Stands for the tested table until all other tables have their aliases.
_TESTED = "dq_tested"
# The database and schema that an ephemeral model is given.
EPHEMERAL = "ephemeral"


class _Declined(Exception):
    pass


@dataclass(frozen=True)
class _Filter:
    """A chain of selects, with its outputs and conditions written on the tested table."""

    outputs: dict[str, exp.Expr]
    conditions: list[exp.Expr]


def lift(sql: str, subject: Subject, has_where: bool, columns_of: ColumnsOf) -> RowCondition | None:
    """`has_where` says that dbt wrapped the table in the test's `where`, which stays out of the condition."""
    dialect = subject.dialect.name
    try:
        query = _inline_ctes(_with_ephemeral_as_table(sqlglot.parse_one(sql, dialect), subject.relation))
        if has_where:
            _drop_outer_where(query)
        if query.find(*_NEVER):
            return None
        schema = _schema(query, lambda t: subject.types if t.database == EPHEMERAL else columns_of(t))
        query = qualify(query, dialect=dialect, schema=schema, canonicalize_table_aliases=True)
        conditions = _flatten(query, subject).conditions
        if not conditions:
            return None
        fails = _verdict([part for condition in conditions for part in _conjuncts(condition)])
        if any(table.catalog == EPHEMERAL for table in fails.find_all(exp.Table)):
            return None
        for column in fails.find_all(exp.Column):
            if column.table == _TESTED:
                column.set("table", exp.to_identifier(subject.relation.name, quoted=True))
        return RowCondition(fails.sql(dialect, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE))
    except (_Declined, SqlglotError, RunError):
        return None


def _with_ephemeral_as_table(query: exp.Expr, tested: Relation) -> exp.Expr:
    """dbt pastes an ephemeral model in as a step, whose own filter is no part of the test."""
    for table in list(query.find_all(exp.Table)):
        if tested.database == EPHEMERAL and table.name == f"__dbt__cte__{tested.name}":
            table.replace(exp.table_(tested.name, EPHEMERAL, EPHEMERAL, alias=table.alias_or_name))
    return query


def _inline_ctes(query: exp.Expr) -> exp.Expr:
    clause = query.args.get("with_")
    if not clause or clause.args.get("recursive"):
        return query
    clause.pop()
    bodies: dict[str, exp.Query] = {}

    def expand(node: exp.Expr) -> exp.Expr:
        for table in list(node.find_all(exp.Table)):
            if not table.db and table.name.lower() in bodies:
                _only(table, "this", "alias")
                alias = table.args.get("alias") or exp.TableAlias(this=table.this)
                table.replace(exp.Subquery(this=bodies[table.name.lower()].copy(), alias=alias))
        return node

    for cte in clause.expressions:
        if cte.alias_column_names:
            raise _Declined
        expand(cte.this)
        bodies[cte.alias.lower()] = cte.this
    return expand(query)


def _drop_outer_where(query: exp.Expr) -> None:
    """Only the judged rows lose the filter. A subquery that reads the table again keeps it."""
    source = _source(query)
    while isinstance(source, exp.Subquery) and source.alias != "dbt_subquery":
        source = _source(source.this)
    if not isinstance(source, exp.Subquery):
        raise _Declined
    source.this.set("where", None)


def _schema(query: exp.Expr, columns_of: ColumnsOf) -> dict[str, object]:
    schema: dict[str, dict[str, dict[str, dict[str, str]]]] = {}
    for table in query.find_all(exp.Table):
        if not table.catalog:
            raise _Declined
        columns = columns_of(Relation(table.catalog, table.db, table.name))
        schema.setdefault(table.catalog, {}).setdefault(table.db, {})[table.name] = dict.fromkeys(
            columns, "unknown"
        )
    return dict(schema)


def _flatten(query: exp.Expr, subject: Subject) -> _Filter:
    source = _source(query)
    if isinstance(source, exp.Subquery):
        inner = _flatten(source.this, subject)
    elif Relation(source.catalog, source.db, source.name).folded() == subject.relation.folded():
        inner = _Filter({name.lower(): exp.column(name, _TESTED, quoted=True) for name in subject.types}, [])
    else:
        raise _Declined

    def rewritten(node: exp.Expr) -> exp.Expr:
        holder = exp.Paren(this=node.copy())
        if holder.find(exp.TableColumn):
            raise _Declined
        for column in list(holder.find_all(exp.Column)):
            if column.table == source.alias:
                if column.name.lower() not in inner.outputs:
                    raise _Declined
                value = inner.outputs[column.name.lower()].copy()
                column.replace(value if isinstance(value, exp.Column) else exp.Paren(this=value))
        return holder.unnest()

    outputs = {output.alias_or_name.lower(): rewritten(output.unalias()) for output in query.expressions}
    if len(outputs) < len(query.expressions) or any(map(_may_change_row_count, query.expressions)):
        raise _Declined
    where = query.args.get("where")
    return _Filter(outputs, [*inner.conditions, *([rewritten(where.this)] if where else [])])


def _source(query: exp.Expr) -> exp.Table | exp.Subquery:
    if not isinstance(query, exp.Select) or not query.args.get("from_"):
        raise _Declined
    _only(query, "expressions", "from_", "where")
    source = query.args["from_"].this
    if not isinstance(source, exp.Table | exp.Subquery) or source.alias_column_names:
        raise _Declined
    _only(source, "this", "db", "catalog", "alias")
    return source


def _only(node: exp.Expr, *allowed: str) -> None:
    if any(value for key, value in node.args.items() if key not in allowed):
        raise _Declined


def _may_change_row_count(output: exp.Expr) -> bool:
    return output.find(*_NOT_SELECTED) is not None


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


def _verdict(conjuncts: list[exp.Expr]) -> exp.Expr:
    """The conjuncts' `and`, in which each one shields those after it, as it would in a `where`."""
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
    """In `x is not null and bad(x)`, a NULL escapes only for being NULL: it is skipped, not passed."""
    check = conjunct.this.this if isinstance(conjunct, exp.Not) else conjunct.this
    if not (isinstance(check, exp.Is) and isinstance(check.expression, exp.Null)):
        return None
    if isinstance(conjunct, exp.Not) == bool(check.args.get("negate")):
        return None
    others = {column for other in conjuncts if other is not conjunct for column in other.find_all(exp.Column)}
    value: exp.Expr = check.this
    return value if others & set(value.find_all(exp.Column)) else None
