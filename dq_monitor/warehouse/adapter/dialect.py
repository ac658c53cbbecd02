"""sqlglot's dialect for an adapter. Nobody has tested that engine, so each function is proven on literals."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from functools import wraps
from hashlib import md5
from threading import RLock
from typing import Any, TypeVar, cast

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from dq_monitor.warehouse.base import AccessError, QueryError, Row, UnprovenError
from dq_monitor.warehouse.dialect import Dialect, Relation, Sql

_F = TypeVar("_F", bound=Callable[..., Sql])
# The value that each expression must have.
Proof = Mapping[str, object]

_ODD = 'd\'Ivoire "a" \\d 5% %s :a ? ${a} -- ; ü\nb'
_INSTANT = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
_NUMBERS = "(select 1 as n union all select 2 union all select 3 union all select 10) as numbers"
_IN_PATTERN = re.compile(r"(?s)\[\^?(?:\\.|[^]\\])+\]|\\.|\(\?.|\.")
# Engines differ on whether these take in other scripts than ASCII, so they are written out.
_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": "\t\n\f\r "}


def _proven(what: str, proof: Callable[[Any], Proof]) -> Callable[[_F], _F]:
    """Makes a method raise UnprovenError, unless the proof holds on the engine."""

    def decorate(method: _F) -> _F:
        @wraps(method)
        def checked(self: "AdapterDialect", *arguments: object) -> Sql:
            self.require(what, proof)
            return method(self, *arguments)

        return cast(_F, checked)

    return decorate


def _of_the_pass(dialect: "AdapterDialect") -> Proof:
    elsewhere = _INSTANT.astimezone(timezone(timedelta(hours=1)))
    copies = "(select max(c) from (select count(1) over (partition by nullif(n, n)) as c from {}) as counted)"
    return {
        dialect.literal(_ODD): _ODD,
        dialect.sql("cast((1 < 2) as boolean)"): True,
        f"({dialect.as_bit('1 < 2')} * 2 + 1) * {4**30} + {dialect.as_bit('1 > 2')}": 3 * 4**30,
        dialect.as_bit("1 = nullif(1, 1)"): None,
        dialect.sql("$number & ($number >> 1)", number=3 * 4**30): 4**30,
        f"{dialect.as_text('12')} || 'a'": "12a",
        f"{dialect.literal(_INSTANT)} = {dialect.literal(elsewhere)}": True,
        copies.format(_NUMBERS): 4,
    }


def _of_patterns(dialect: "AdapterDialect") -> Proof:
    found = {("a 12.b", r"\d{2}\.(?:b|c)"): True, ("a", "A"): False, ("a\nb", "^b|a.b"): False}
    found |= {("ü", "^.$"): True, ("B", "[a-c]"): False, ("\n", "[^a]"): True, ("a\n", "a$"): False}
    return {dialect.matches(dialect.literal(text), one, ""): is_in for (text, one), is_in in found.items()}


def _of_local_times(dialect: "AdapterDialect") -> Proof:
    monday = dialect.local_time(dialect.literal(_INSTANT), dialect.types[datetime], "Europe/Berlin")
    sunday = dialect.local_time(dialect.literal(_INSTANT.date()), "date", "Europe/Berlin")
    times = {
        monday: "2026-03-02 00:30",
        dialect.period_start(monday, "hour"): "2026-03-02",
        dialect.period_start(sunday, "week"): "2026-02-23",
    }
    return {sql: datetime.fromisoformat(time) for sql, time in times.items()}


class AdapterDialect(Dialect):
    """`ask` runs a query. Without it, nothing is proven, and the SQL is only to be read."""

    names_types_as_dbt = False
    is_tested = False
    has_quick_hash = False
    cached_patterns = 30
    judges_keys_apart = True
    joins_subqueries_anywhere = False

    def __init__(self, engine: str, ask: Callable[[str], list[Row]] | None = None) -> None:
        self._engine, self._ask = engine, ask
        # An empty name is sqlglot's own dialect, in which no query is sent.
        self.name = engine if sqlglot.Dialect.get(engine) else ""  # type: ignore[misc]
        self.text_type = exp.DataType.build("text").sql(self.name).lower()  # type: ignore[misc]
        self._verdicts: dict[str, bool] = {}
        self._lock = RLock()

    def holds(self, what: str, proof: Callable[[Any], Proof]) -> bool:
        with self._lock:
            if self._ask and what not in self._verdicts:
                # The proof calls the very method that it is to prove.
                self._verdicts[what], is_proven = True, False
                try:
                    expected = proof(self)
                    outputs = (f"{sql} as c{number}" for number, sql in enumerate(expected))
                    is_proven = self._ask(f"select {', '.join(outputs)}") == [tuple(expected.values())]
                except QueryError as error:
                    if isinstance(error, AccessError):
                        raise
                finally:
                    self._verdicts[what] = is_proven
            return self._verdicts.get(what, True)

    def require(self, what: str, proof: Callable[[Any], Proof]) -> None:
        if not self.holds(what, proof):
            raise UnprovenError(f"On {self._engine}, dq cannot rely on {what}.")

    def require_basics(self) -> None:
        """Raises UnprovenError if no query of dq's can be trusted here."""
        if not self.name:
            raise UnprovenError(f"dq does not know the SQL of {self._engine}.")
        self.require("literals, booleans, bits and windows", _of_the_pass)

    def sql(self, template: str, /, **parts: object) -> Sql:
        try:
            return super().sql(template, **parts)
        except SqlglotError:
            raise UnprovenError(f"dq cannot word this rule for {self._engine}.") from None

    def as_stored(self, relation: Relation, written: str) -> Relation:
        """The engine folds a name that dbt does not quote, and may have no databases."""
        with suppress(SqlglotError):
            if self.name and not relation.query:
                table = normalize_identifiers(exp.to_table(written, dialect=self.name), dialect=self.name)
                return Relation(table.catalog, table.db, table.name)
        return replace(relation, database=relation.database or "")

    def table(self, relation: Relation) -> Sql:
        parts = filter(None, (relation.database, relation.schema, relation.name))
        return super().table(relation) if relation.query else Sql(".".join(map(self.quote, parts)))

    def evaluated_once(self, query: str) -> str:
        """A planner such as PostgreSQL's would copy each output's expression to wherever it is read."""
        has_offset = self.holds("offset", lambda _: {"(select 1 as n offset 0)": 1})
        return f"{query}\noffset 0" if has_offset else query

    @property
    def unique_id(self) -> Sql:
        has_uuid = self.holds("uuid", lambda _: {self.sql("uuid() = uuid()"): False})
        return self.sql("uuid()" if has_uuid else "random()")

    def literal(self, value: str | date) -> Sql:
        # Not every engine takes ISO's T.
        return self._cast(f"'{value}'", datetime) if isinstance(value, datetime) else super().literal(value)

    @_proven(
        "instants", lambda d: {d.as_instant("'2026-03-01 23:30:00+00'") + f" = {d.literal(_INSTANT)}": True}
    )
    def as_instant(self, sql: str) -> Sql:
        return super().as_instant(sql)

    def as_bit(self, sql: str) -> Sql:
        return self.sql("cast(cast($condition as int) as bigint)", condition=Sql(sql))

    def as_dbt_float(self, sql: str) -> Sql:
        return Sql(f"cast({sql} as float)")

    def raises(self, message: str, column: str) -> Sql:
        if self.holds("lenient casts", lambda _: {"coalesce(cast('a' as int), 0)": 0}):
            raise UnprovenError(f"On {self._engine}, dq cannot rely on a wrong cast being an error.")
        template = "cast($message || coalesce(substr($text, 1, 0), '') as int) = 0"
        return self.sql(template, message=message, text=self.as_text(column))

    @_proven("md5", lambda dialect: {dialect.md5("'ü'"): md5("ü".encode()).hexdigest()})
    def md5(self, sql: str) -> Sql:
        return super().md5(sql)

    def digest(self, sqls: Iterable[str]) -> Sql:
        """No digest is stored from here, so it need not be that of the other engines."""
        return self.md5(" || ".join(f"coalesce({self.md5(sql)}, '-')" for sql in sqls))

    @_proven("regular expressions", _of_patterns)
    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        if flags not in ("", "i"):
            raise UnprovenError(f"On {self._engine}, dq cannot rely on the flags '{flags}'.")
        if flags:
            self.require("the flag i", lambda _: {self.matches("'aÜ'", "Aü", "i"): True})
        return super().matches(sql, _IN_PATTERN.sub(self._portable, pattern), flags)

    def _portable(self, found: re.Match[str]) -> str:
        """Words a part of an RE2 pattern so that no engine reads it otherwise."""
        part = {".": "[^\n]"}.get(found[0], f"[{found[0]}]" if found[0] in _CLASSES else found[0])
        part = re.sub(r"(?s)\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), part)
        if re.search(r"\\\w|^\(\?[^:]|.\[|&&", re.sub(r"\\\W", "_", part)):
            raise UnprovenError(f"On {self._engine}, dq cannot rely on {found[0]} in a pattern.")
        return part

    def json_member(self, sql: str, name: str) -> Sql:
        raise UnprovenError(f"On {self._engine}, dq reads no JSON.")

    @_proven("quantiles", lambda dialect: {f"(select {dialect.quantile('n', '0.5')} from {_NUMBERS})": 2.5})
    def quantile(self, sql: str, share: str) -> Sql:
        return super().quantile(sql, share)

    @_proven(
        "quantiles over a window",
        lambda dialect: {f"(select distinct {dialect.quantile_over('n', 0.5, '')} from {_NUMBERS})": 2.5},
    )
    def quantile_over(self, sql: str, share: float | str, window: str) -> Sql:
        return super().quantile_over(sql, share, window)

    @_proven("local times", _of_local_times)
    def local_time(self, sql: str, sql_type: str, zone: str) -> Sql:
        return self.sql("cast($time as datetime)", time=super().local_time(sql, sql_type, zone))

    @_proven(
        "intervals",
        lambda dialect: {
            f"cast({dialect.later(dialect.literal(date(2026, 1, 31)), '2 - 1', unit)} as date)": day
            for unit, day in {"day": date(2026, 2, 1), "month": date(2026, 2, 28)}.items()
        },
    )
    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return self.sql(f"($time + ($amount) * interval 1 {unit})", time=Sql(sql), amount=Sql(amount))
