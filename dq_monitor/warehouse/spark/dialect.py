"""Spark's SQL, where sqlglot does not get it right."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property

from more_itertools import chunked, partition

from dq_monitor.warehouse.dialect import Dialect, Relation, Sql

# The name of the catalog in which dbt-spark's names of two parts lie.
CATALOG = "spark_catalog"


class SparkDialect(Dialect):
    # Unlike sqlglot's `spark`, this keeps `qualify`, and takes `cast` for one that can fail.
    name = "databricks"
    text_type = "string"
    has_raw_strings = True

    @cached_property
    def types(self) -> Mapping[type, str]:
        return {**super().types, datetime: "timestamp"}

    def reserved_words(self) -> set[str]:
        return super().reserved_words() | {"select", "order"}

    def table(self, relation: Relation) -> Sql:
        if relation.database == CATALOG and not relation.query:
            return Sql(f"{self.quote(relation.schema)}.{self.quote(relation.name)}")
        return super().table(relation)

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        # A hash passes over a NULL, so that (1, NULL) and (NULL, 1) would be equal.
        return Sql(f"xxhash64({', '.join(f'{sql}, ({sql}) is null' for sql in sqls)})")

    def digest(self, sqls: Iterable[str]) -> Sql:
        members = ", ".join(f"regexp_extract(to_json(array({sql})), '(?s)^.(.*).$')" for sql in sqls)
        return self.md5(f"'[' || concat_ws(',', {members}) || ']'")

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        replacement = replacement.replace("\\", "$")
        return Sql(f"regexp_replace({sql}, {self.literal(pattern)}, {self.literal(replacement)})")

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
        return Sql(f"convert_timezone({self.literal(zone)}, {sql})")

    def period_start(self, local_time: str, grain: str) -> Sql:
        """`date_trunc` would go through the session's time zone, which skips an hour in spring."""
        day = f"trunc({local_time}, 'week')" if grain == "week" else f"cast({local_time} as date)"
        midnight = f"cast({day} as timestamp_ntz)"
        return self.later(midnight, f"hour({local_time})", "hour") if grain == "hour" else Sql(midnight)

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"timestampadd({unit}, {amount}, cast({sql} as timestamp_ntz))")


SPARK = SparkDialect()
