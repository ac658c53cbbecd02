"""Spark's SQL, where sqlglot does not get it right."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, lru_cache

from more_itertools import chunked, partition
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.common.core_macros import core_macros
from dq_monitor.warehouse.dialect import Dialect, Relation, Sql
from dq_monitor.warehouse.spark.grammar import OpenSpark

# The name of the catalog in which dbt-spark's names of two parts lie.
CATALOG = "spark_catalog"
# Within a list, a struct or a map, DuckDB writes such a text in quotes.
_NEEDS_QUOTES = r"""(?is)^(?:null|\s.*|.*\s|.*[\[\]{}(),:='"\\].*)?\z"""
_VALUE = "dq_the_value"


@lru_cache(maxsize=1024)
def _rendered(macro: str, *arguments: str) -> str:
    return str(getattr(core_macros("spark/dialect.sql", "spark/patterns.sql"), f"spark__{macro}")(*arguments))


def _with_patterns(macro: str, sql: str, *patterns: str) -> Sql:
    """Renders the macro once for all texts, since a scan applies the same pattern to many columns."""
    literals = (_rendered("dq_string", pattern) for pattern in patterns)
    return Sql(_rendered(macro, _VALUE, *literals).replace(_VALUE, sql, 1))


class SparkDialect(Dialect):
    name = OpenSpark.__name__.lower()
    text_type = "string"
    has_raw_strings = True
    nulls_last = " nulls last"
    row_number = "row_number() over (order by null)"
    # Spark has more, but in a list of values C:\temp is meant to hold no tab.
    escaped_letters = "\\'\""

    @cached_property
    def types(self) -> Mapping[type, str]:
        return {**super().types, datetime: "timestamp"}

    def reserved_words(self) -> set[str]:
        return super().reserved_words() | {"select", "order"}

    def table(self, relation: Relation) -> Sql:
        if relation.database == CATALOG and not relation.query:
            return Sql(f"{self.quote(relation.schema)}.{self.quote(relation.name)}")
        return super().table(relation)

    def gathered_by(self, columns: Iterable[str], query: str) -> str:
        """Spark would group on each worker first, which costs as much again and removes nothing."""
        return f"select /*+ repartition({', '.join(columns)}) */ * from (\n{query}\n)"

    def literal(self, value: str | date) -> Sql:
        """A view's SQL is read again in other people's sessions, which would replace ${env:HOME} in it."""
        return Sql(super().literal(value).replace("${", "$\\u007B"))

    def as_scalar(self, sql: str, sql_type: str) -> Sql:
        """Returns the value as DuckDB writes it, unless a cast to text gives that already."""
        text = self._text(sql, sql_type.lower())
        if sql_type.lower().startswith(("array", "map", "struct")):
            with suppress(SqlglotError):
                text = self._nested_text(f"({sql})", exp.DataType.build(sql_type, dialect=self.name))
        return Sql(sql if text == f"cast({sql} as string)" and not _lacks_equality(sql_type) else text)

    def partition_key(self, sql: str, sql_type: str) -> Sql:
        return self.as_scalar(sql, sql_type) if _lacks_equality(sql_type) else Sql(sql)

    def _text(self, sql: str, sql_type: str) -> str:
        return _rendered("dq_as_text", _VALUE, sql_type).replace(_VALUE, sql)

    def _nested_text(self, sql: str, kind: exp.DataType, item: str = "dq_item") -> str:
        def inner(value: str, kind: exp.DataType) -> str:
            if kind.is_type("array", "map", "struct"):
                return f"coalesce({self._nested_text(value, kind, f'{item}_')}, 'NULL')"
            text = self._text(value, kind.sql(self.name).lower())
            escaped = rf"""regexp_replace({text}, r"['\\]", r'\\$0')"""
            return rf"coalesce(regexp_replace({escaped}, {self.literal(_NEEDS_QUOTES)}, '\'$0\''), 'NULL')"

        def joined(items: str, each: str) -> str:
            return f"array_join(transform({items}, {item} -> {each}), ', ')"

        if kind.is_type("array"):
            return f"('[' || {joined(sql, inner(item, kind.expressions[0]))} || ']')"
        if kind.is_type("map"):
            pair = " || '=' || ".join(map(inner, (f"{item}.key", f"{item}.value"), kind.expressions))
            return f"('{{' || {joined(f'map_entries({sql})', pair)} || '}}')"
        fields = []
        for field in kind.expressions:
            label = "'{}': ".format(re.sub(r"['\\]", r"\\\g<0>", field.name))
            fields.append(f"{self.literal(label)} || {inner(f'{sql}.{self.quote(field.name)}', field.kind)}")
        return f"case when {sql} is not null then '{{' || concat_ws(', ', {', '.join(fields)}) || '}}' end"

    def raises(self, message: str, column: str) -> Sql:
        return Sql(f"raise_error({self.literal(message)})")

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        # A hash passes over a NULL, so that (1, NULL) and (NULL, 1) would be equal.
        return Sql(f"xxhash64({', '.join(f'{sql}, ({sql}) is null' for sql in sqls)})")

    def digest(self, sqls: Iterable[str]) -> Sql:
        return self.md5(f"to_json(array({', '.join(sqls)}))")

    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        return _with_patterns("dq_matches", sql, f"(?{flags}){pattern}" if flags else pattern)

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        return _with_patterns("dq_replace_matches", sql, pattern, replacement)

    def json_object(self, members: Mapping[str, str]) -> Sql:
        pairs = ", ".join(f"{self.literal(name)}, {sql}" for name, sql in members.items())
        return Sql(f"to_json(map({pairs}))" if members else "'{}'")

    def json_member(self, sql: str, name: str) -> Sql:
        return Sql(f"try_element_at(from_json({sql}, 'map<string, string>'), {self.literal(name)})")

    def long_sum(self, sqls: Iterable[str]) -> Sql:
        """Java never compiles a long method. Spark gives what it meets twice a method of its own."""
        joined, plain = partition(lambda sql: not re.search(r"(?i)\b(select|over)\b", sql), sqls)
        parts = (" + ".join(some) for some in chunked(plain, 8))
        return super().long_sum([*(f"(({part}) | ({part}))" for part in parts), *joined])

    def quantile(self, sql: str, share: str) -> Sql:
        return Sql(f"percentile({sql}, {share})")

    def _at_time_zone(self, sql: str, zone: str) -> Sql:
        """It starts from UTC, since the session's clock shows one hour twice in autumn."""
        in_utc = self.later("'1970-01-01'", f"unix_micros({sql})", "microsecond")
        return Sql(f"convert_timezone('UTC', {self.literal(zone)}, {in_utc})")

    def period_start(self, local_time: str, grain: str) -> Sql:
        """`date_trunc` would go through the session's time zone, which skips an hour in spring."""
        day = f"cast({local_time} as date)"
        day = f"trunc({day}, 'week')" if grain == "week" else day
        hours = f"hour({local_time})" if grain == "hour" else None
        return self.later(day, hours, "hour") if hours else Sql(f"cast({day} as timestamp_ntz)")

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"timestampadd({unit}, {amount}, cast({sql} as timestamp_ntz))")


def _lacks_equality(sql_type: str) -> bool:
    return bool(re.search(r"(?i)\b(map<|variant\b)", sql_type))


SPARK = SparkDialect()
