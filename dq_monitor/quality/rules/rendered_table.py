"""The rows that a project's own ref(), source() or get_where_subquery give a test."""

import re
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.warehouse import Dialect, Relation

_FILTER = re.compile(r"\(\s*select\s+\*\s+from\s+(.+?)\s+where\s(.*)\)[\w\s]*", re.IGNORECASE | re.DOTALL)


class RenderedTable(NamedTuple):
    # As it follows a `from`.
    sql: str
    filter: str | None = None

    @classmethod
    def read(cls, rendered: str, dialect: Dialect) -> "RenderedTable":
        """A plain filter is taken apart, so that the table's rules still share one pass."""
        found, source = _FILTER.fullmatch(rendered.strip()), _source(rendered, dialect)
        if found and isinstance(source, exp.Subquery) and isinstance(source.this, exp.Select):
            clauses = {name for name, value in source.this.args.items() if value}
            if clauses == {"expressions", "from_", "where"} and _table(found[1], dialect):
                return cls(found[1], found[2])
        return cls(rendered.strip())

    def relation(self, declared: Relation, dialect: Dialect) -> Relation:
        table = _table(self.sql, dialect)
        if not table or not table.catalog:
            return Relation(declared.database, declared.schema, declared.name, f"select * from {self.sql}\n")
        named = Relation(table.catalog, table.db, table.name)
        return declared if named.folded() == declared.folded() else named


def _table(sql: str, dialect: Dialect) -> exp.Table | None:
    """If it is nothing but a name."""
    source = _source(sql, dialect)
    if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
        return (
            source
            if {key for key, value in source.args.items() if value} <= {"this", "db", "catalog"}
            else None
        )
    return None


def _source(sql: str, dialect: Dialect) -> exp.Expr | None:
    try:
        query = sqlglot.parse_one(f"select * from {sql}", dialect.name)
    except SqlglotError:
        return None
    is_alone = {name for name, value in query.args.items() if value} == {"expressions", "from_"}
    return query.args["from_"].this if is_alone else None
