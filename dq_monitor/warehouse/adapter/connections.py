"""Runs queries on the connections that a dbt adapter opens, without parsing the project."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from multiprocessing import get_context
from threading import Lock
from types import SimpleNamespace
from typing import Any

from dq_monitor.common.errors import ConfigError, RunError
from dq_monitor.warehouse.base import AccessError, QueryError, Row

# These are SQLSTATEs, and words for a driver that has none: no right, no connection, no room or no time.
_NO_ACCESS = re.compile(r"42501|08|28|53|57")
_SAYS_NO_ACCESS = re.compile(
    r"(?i)(permission|access)[ _]denied|insufficient[ _]p|connection .*(closed|reset|lost)"
)
_EXCERPT = re.compile(r"\n\s*LINE \d+:")


class Connections:
    """A pool. `output` is the target's entry in profiles.yml."""

    def __init__(self, target_name: str, output: Mapping[str, Any]) -> None:
        self._name, self._output, self._lock = target_name, output, Lock()
        self._idle: list[Any] = []

    @cached_property
    def _manager(self) -> Any:
        from dbt.adapters.factory import get_adapter_class_by_name, load_plugin

        engine, output = self._output["type"], dict(self._output)
        try:
            kind = load_plugin(engine)
        except Exception:  # dbt's error differs by its version.
            raise ConfigError(
                f"Target '{self._name}' is on {engine}, whose adapter is missing. Install dbt-{engine} "
                "beside dq, or choose another --target."
            ) from None
        threads, _ = output.pop("threads", 1), output.pop("type")
        try:
            kind.validate(output := kind.translate_aliases(output))
            profile = SimpleNamespace(credentials=kind.from_dict(output), threads=threads, query_comment=None)
        except Exception:  # Its text may quote a password.
            raise ConfigError(f"dbt refuses target '{self._name}'. `dbt debug` says why.") from None
        return get_adapter_class_by_name(engine).ConnectionManager(profile, get_context("spawn"))

    def run(self, sql: str) -> tuple[list[tuple[str, object]], list[Row]]:
        """Returns each column's name and the driver's code for its type, and the rows."""
        connection = self._take()
        try:
            cursor = self._manager.add_query(sql, auto_begin=False)[1]
            rows = [tuple(map(_plain, row)) for row in cursor.fetchall()]
            return [(column[0], column[1]) for column in cursor.description], rows
        except Exception as error:  # Each driver has errors of its own.
            raise _translated(error) from None
        finally:
            # An error aborts the transaction, and one that stays open holds locks. Not every engine has any.
            with suppress(Exception):
                connection.handle.rollback()
            self._manager.clear_thread_connection()
            self._idle.append(connection)

    def _take(self) -> Any:
        from dbt_common.context import set_invocation_context

        set_invocation_context(os.environ)
        with self._lock:
            manager = self._manager
            if self._idle:
                manager.set_thread_connection(connection := self._idle.pop())
                return connection
        try:
            handle = (connection := manager.set_connection_name("dq")).handle
        except Exception as error:
            manager.clear_thread_connection()
            raise RunError(f"Cannot connect to target '{self._name}': {error}") from None
        # A rollback would otherwise undo the profile's `role`.
        with suppress(Exception):
            handle.commit()
        return connection

    def close(self) -> None:
        while self._idle:
            with suppress(Exception):
                self._manager.close(self._idle.pop())


def _plain(value: object) -> object:
    """Turns a Decimal, which even a sum of integers may be, into an int or a float."""
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value


def _translated(error: Exception) -> QueryError:
    cause = error.__cause__ or error
    state = str(getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None) or "")
    text = _EXCERPT.split(str(getattr(error, "msg", error)))[0]
    lacks_access = _NO_ACCESS.match(state) if state else _SAYS_NO_ACCESS.search(text)
    # Only the part before the colon is shown of a sensitive table. Class 42 is about names and syntax.
    message = f"The query failed{state and f' with SQLSTATE {state}'}: {text}"
    return (AccessError if lacks_access else QueryError)(message, may_quote_data=not state.startswith("42"))
