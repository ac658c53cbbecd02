"""Column lineage: which columns of which tables each column of a query is made from.

What is in doubt may come from anywhere. sqlglot's own `lineage` will not do: it needs every table's columns
to see through a star, and a table that is not built yet has none.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

import sqlglot
from pydantic import TypeAdapter
from sqlglot import exp
from sqlglot.errors import SqlglotError

if TYPE_CHECKING:
    from dq_monitor.project.nodes import Table

# Stands in place of a column's name for any column that is not listed, or for any at all.
ANY = "*"
# After a table's name, these mean its whole row: nothing, or a function, as in PostgreSQL's `people.to_json`.
_OF_A_ROW = re.compile(
    r"|(row_)?to_jsonb?|jsonb?_(agg(_strict)?|build_array)|array_agg|any_value|record_(out|send)|concat|hstore"
    r"|quote_(literal|nullable)"
)


@cache
def letters_of(column: str) -> str:
    """Returns the name by which columns are compared. It is the same for `Bank Name` and `bank_name`."""
    return "".join(filter(str.isalnum, column.lower()))


def spellings_of(column: str) -> list[str]:
    """Returns its letters, and those without the number that an engine adds to a repeated name (`id_1`)."""
    return list(dict.fromkeys(map(letters_of, (column, re.sub(r"[_:]\d+$", "", column)))))


def struct_of(column: str) -> str | None:
    """Returns the column that a name such as `address.city` would be a field of."""
    found = re.match(r'([^.]*\w["`]?)\.["`]?\w', column)
    return found[1] if found else None


def with_its_struct(column: str) -> list[str]:
    """Returns the letters_of all that a mark on a column covers. Lineage follows only whole structs."""
    return [letters_of(name) for name in (column, struct_of(column)) if name is not None]


class Origin(NamedTuple):
    table_id: str
    # The column's letters_of, or ANY.
    column: str


Origins = frozenset[Origin]


@dataclass(frozen=True)
class ColumnSources:
    """The lineage of one query's columns. It is known before anything is built."""

    # The columns that the query lists, in order, by their letters_of. One without an alias has no name.
    listed: tuple[tuple[str, Origins], ...] = ()
    # The tables whose columns a star passes on under their own names.
    passed_on: frozenset[str] = frozenset()
    # What may be in any of its columns, because the SQL does not tell.
    untraced: Origins = frozenset()
    # Whether `listed` has all its columns, each at its position.
    is_complete: bool = False

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads the form in which the history stores it."""
        return cls(*_STORED_FORM.validate_json(text))

    def as_json(self) -> str:
        return json.dumps([self.listed, self.passed_on, self.untraced], default=sorted)

    @property
    def table_ids(self) -> set[str]:
        return {origin.table_id for origin in self.everything}

    @property
    def everything(self) -> Origins:
        passed_on = (Origin(table_id, ANY) for table_id in self.passed_on)
        return self.untraced.union(passed_on, *(origins for _, origins in self.listed))

    def of(self, column: str) -> Origins:
        names = spellings_of(column)
        passed_on = frozenset(Origin(table_id, name) for table_id in self.passed_on for name in names)
        return passed_on.union(*map(self.computed_from, names))

    def computed_from(self, letters: str) -> Origins:
        """Returns a column's origins without those that a star passes on."""
        named = [origins for name, origins in self.listed if name == letters]
        return self.untraced.union(*(named or (origins for name, origins in self.listed if not name)))

    def __add__(self, other: "ColumnSources") -> "ColumnSources":
        passed_on, untraced = self.passed_on | other.passed_on, self.untraced | other.untraced
        is_complete = self.is_complete and other.is_complete
        return ColumnSources(self.listed + other.listed, passed_on, untraced, is_complete)


_STORED_FORM = TypeAdapter(tuple[tuple[tuple[str, Origins], ...], frozenset[str], Origins])
_NOTHING: Origins = frozenset()
_NO_COLUMNS = ColumnSources(is_complete=True)


def trace_models(
    tables: Mapping[str, "Table"], rendered: Mapping[str, list[str | None]], dialect: str
) -> dict[str, ColumnSources]:
    """Traces each model in `rendered`, which has its SQL for a first build and for any later ones."""
    found = {}
    for table_id, (first, *later) in rendered.items():
        table = tables[table_id]
        parents = [tables[parent] for parent in table.parents if parent in tables]
        # An incremental model may read its own earlier rows.
        traced = [trace_columns(sql, dialect, [*parents, table]) for sql in later]
        traced += [trace_columns(None, dialect, parents)] if table.is_changed_by_hooks else []
        found[table_id] = sum(traced, trace_columns(first, dialect, parents))
    return found


def trace_columns(sql: str | None, dialect: str, parents: Sequence["Table"]) -> ColumnSources:
    """Traces a query that reads these tables. Without readable SQL, any column may come from anywhere."""
    unknown = ColumnSources(untraced=frozenset(Origin(table.id, ANY) for table in parents))
    try:
        query = sqlglot.parse_one(sql or "", dialect)
        written = {table.name.lower() for table in query.find_all(exp.Table)}
        unnamed = frozenset(Origin(t.id, ANY) for t in parents if _name_in_sql(t) not in written)
        return _Scope(parents, unknown, ColumnSources(untraced=unnamed)).query(query)
    except (SqlglotError, RecursionError):
        return unknown


def _name_in_sql(table: "Table") -> str:
    return (table.relation.name if table.relation else f"__dbt__cte__{table.name}").lower()


@dataclass(frozen=True)
class _Scope:
    """The tables and CTEs that one part of a query can see."""

    parents: Sequence["Table"]
    unknown: ColumnSources
    # Stands for the parents that the SQL does not name, such as a file that a function reads.
    unnamed: ColumnSources
    ctes: Mapping[str, ColumnSources] = field(default_factory=dict)
    # The tables after `from` and `join`, by alias. Those of the enclosing queries come first.
    sources: tuple[tuple[str, ColumnSources], ...] = ()

    def query(self, node: exp.Expr) -> ColumnSources:
        scope = self._with_ctes(node)
        if isinstance(node, exp.Select):
            return scope._select(node)
        if isinstance(node, exp.SetOperation):
            return _union(scope.query(node.this), scope.query(node.expression), node)
        if isinstance(node, exp.Subquery) and not node.args.get("joins"):
            return scope.query(node.this)
        return self.unknown

    def _with_ctes(self, node: exp.Expr) -> "_Scope":
        scope = self
        for cte in node.ctes if isinstance(node, exp.Query) else []:
            name = cte.alias.lower()
            # An ephemeral model's CTE counts as that model, which has its own sensitive columns.
            if any(not table.relation and _name_in_sql(table) == name for table in self.parents):
                continue
            is_recursive = cte.parent and cte.parent.args.get("recursive")
            inner = replace(scope, ctes={**scope.ctes, name: self.unknown}) if is_recursive else scope
            scope = replace(scope, ctes={**scope.ctes, name: _renamed(inner.query(cte.this), cte)})
        return scope

    def _select(self, select: exp.Select) -> ColumnSources:
        clauses = [select.args.get("from_"), *select.args.get("joins", [])]
        if select.args.get("laterals") or select.args.get("kind"):
            return self.unknown
        scope = self
        for node in (clause.this for clause in clauses if clause):
            source = node.alias_or_name.lower(), _renamed(scope._source(node), node)
            scope = replace(scope, sources=(*scope.sources, source))
        own, result = scope.sources[len(self.sources) :], _NO_COLUMNS
        windows = _NOTHING.union(*map(scope._origins, select.args.get("windows") or []))
        for node in select.expressions:
            # An expression may use an alias from its left.
            aliases = ColumnSources(tuple((name, origins) for name, origins in result.listed if name))
            seen = replace(scope, sources=(*scope.sources, ("", aliases)))
            if isinstance(star := node.this if isinstance(node, exp.Column) else node, exp.Star):
                meant = [one for alias, one in own if alias == node.text("table").lower()]
                whole = sum(meant or (one for _, one in own), _NO_COLUMNS)
                # In `x.*`, an x that is no table's alias is a struct.
                result += seen._star(star, whole) if meant or star is node else _untraced(whole)
            elif node.find(exp.Columns, exp.Explode) or isinstance(node, exp.Dot):
                result += ColumnSources(untraced=seen._origins(node))
            else:
                name = letters_of(node.alias_or_name) if isinstance(node, exp.Alias | exp.Column) else ""
                origins = seen._origins(node) | (windows if node.find(exp.Window) else _NOTHING)
                result += ColumnSources(((name, origins),), is_complete=True)
        # A star over a join may give the shared columns only once.
        return replace(result, is_complete=False) if select.is_star and own[1:] else result

    def _source(self, node: exp.Expr) -> ColumnSources:
        if node.args.get("pivots") or node.args.get("joins"):
            return self.unknown
        if isinstance(node, exp.Subquery):
            return self.query(node)
        if isinstance(node, exp.Unnest) and node.alias and (names := node.alias_column_names):
            return ColumnSources((("", self._origins(node)),) * len(names), is_complete=True)
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            # Such as unnest, values, or a function that gives a table.
            return ColumnSources(untraced=self._origins(node)) + self.unnamed
        name = node.name.lower()
        if not node.db and name in self.ctes:
            return self.ctes[name]
        if ids := frozenset(table.id for table in self.parents if _name_in_sql(table) == name):
            return ColumnSources(passed_on=ids)
        # BigQuery writes an array of a joined table like a table.
        return ColumnSources(untraced=self._named_by(node.parts)) + self.unnamed

    def _star(self, star: exp.Star, whole: ColumnSources) -> ColumnSources:
        left_out = {letters_of(one.name) for one in star.args.get("except_") or [] if not one.text("table")}
        replaced = {letters_of(one.alias): self._origins(one) for one in star.args.get("replace") or []}
        renamed = {letters_of(one.alias): self._origins(one) for one in star.args.get("rename") or []}
        listed = tuple((name, replaced.get(name, old)) for name, old in whole.listed if name not in left_out)
        if whole.is_complete and not renamed and len(left_out) == len(star.args.get("except_") or []):
            return replace(whole, listed=listed)
        return replace(whole, listed=(*listed, *replaced.items(), *renamed.items()), is_complete=False)

    def _origins(self, expression: exp.Expr) -> Origins:
        return _NOTHING.union(*self._parts_of(expression))

    def _parts_of(self, expression: exp.Expr) -> Iterator[Origins]:
        for node in expression.walk(prune=lambda node: isinstance(node, exp.Query) or _shows_no_value(node)):
            if isinstance(node, exp.Query):
                yield self.query(node).everything
            elif isinstance(node, exp.Column):
                yield self._named_by(node.parts)
            elif isinstance(node, exp.Identifier) and self._is_receiver(node):
                yield self._named_by([node])
            elif isinstance(node, exp.Star | exp.Columns | exp.PositionalColumn):
                yield from (source.everything for _, source in self.sources)

    def _is_receiver(self, name: exp.Identifier) -> bool:
        """Recognizes the column in a call such as `email.lower()`, which sqlglot does not parse as one."""
        parent, is_alias = name.parent, name.name.lower() in dict(self.sources)
        after = parent.expression if isinstance(parent, exp.Dot) and parent.this is name else None
        is_qualifier = is_alias and isinstance(after, exp.Identifier)
        return bool(name.find_ancestor(exp.Dot)) and not isinstance(parent, exp.Column) and not is_qualifier

    def _named_by(self, path: Sequence[exp.Expr]) -> Origins:
        """Resolves a dotted name, up to schema.table.column.field. A table alone means its whole row."""
        parts = [part.name.lower() for part in path]
        pairs = pairwise([*parts, ""])
        wanted = [(source, name) for part, name in pairs for alias, source in self.sources if part == alias]
        wanted = [one for one in wanted if one[1]] or [*wanted, *((one, parts[0]) for _, one in self.sources)]
        return _NOTHING.union(
            *(one.everything if _OF_A_ROW.fullmatch(name) else one.of(name) for one, name in wanted)
        )


def _shows_no_value(node: exp.Expr) -> bool:
    """Recognizes a count, and a test for NULL, which tells nothing new since masks leave NULL as it is."""
    return isinstance(node, exp.Count) or (isinstance(node, exp.Is) and isinstance(node.expression, exp.Null))


def _untraced(sources: ColumnSources) -> ColumnSources:
    return ColumnSources(untraced=sources.everything)


def _renamed(sources: ColumnSources, node: exp.Expr) -> ColumnSources:
    """Applies the list of column names after an alias, as in `people(a, b)`."""
    if not (names := [letters_of(name) for name in node.alias_column_names]):
        return sources
    if not sources.is_complete:
        return _untraced(sources)
    renamed = [(name, origins) for name, (_, origins) in zip(names, sources.listed, strict=False)]
    return replace(sources, listed=(*renamed, *sources.listed[len(names) :]))


def _union(upper: ColumnSources, lower: ColumnSources, operation: exp.SetOperation) -> ColumnSources:
    if operation.args.get("by_name"):
        return replace(upper + lower, is_complete=False)
    if not lower.everything:
        return upper
    if upper.is_complete and lower.is_complete and len(upper.listed) == len(lower.listed):
        pairs = zip(upper.listed, lower.listed, strict=True)
        return replace(upper, listed=tuple((name, above | below) for (name, above), (_, below) in pairs))
    return upper + _untraced(lower)
