"""The time as a rule sees it, which is the time that the scan is as of, and not the real clock's."""

import calendar
import re
from datetime import UTC, datetime, timedelta

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import TokenError

from dq_monitor.warehouse import Dialect

_CLOCK = re.compile(r"current_(timestamp|date)\b(\s*\(\s*\)|(?!\s*\())|(now|today)\s*\(\s*\)", re.IGNORECASE)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


def pin_clock(sql: str, as_of: datetime, dialect: Dialect) -> str:
    """Replaces each `current_date`, `now()` and the like in the SQL with `as_of`."""
    if not _CLOCK.search(sql):
        return sql
    try:
        tokens = sqlglot.tokenize(sql, dialect.name)
    except TokenError:
        return sql  # The engine will say what is wrong with it.
    # Only the start of a token counts, so strings, comments and quoted names stay as they are.
    starts = {
        token.start
        for before, token in zip([None, *tokens], tokens, strict=False)
        if not before or before.token_type not in (TokenType.DOT, TokenType.ALIAS)
    }

    def pinned(found: re.Match[str]) -> str:
        if found.start() not in starts:
            return found[0]
        is_date = (found[1] or found[3]).lower() in ("date", "today")
        return dialect.literal(as_of.date() if is_date else as_of)

    return _CLOCK.sub(pinned, sql)


def earlier(moment: datetime, amount: int, unit: str) -> datetime:
    """Subtracts from a moment. Hours are elapsed time, while days and longer follow the local calendar."""
    if unit in _MONTHS_IN:
        year, month = divmod(moment.year * 12 + moment.month - 1 - amount * _MONTHS_IN[unit], 12)
        return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    start = moment if unit in ("day", "week") else moment.astimezone(UTC)
    return start - timedelta(**{f"{unit}s": amount})


def age(moment: datetime, as_of: datetime) -> str:
    hours = (as_of.astimezone(UTC) - moment.astimezone(UTC)) / timedelta(hours=1)
    return f"{round(hours, 1):g} hours" if hours < 72 else f"{hours // 24:g} days"
