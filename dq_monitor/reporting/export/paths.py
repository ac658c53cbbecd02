"""Where each file goes, below its date."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from dq_monitor.history import RuleDefinition

_Key = TypeVar("_Key")

_MAX_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def file_paths(rules: Sequence[RuleDefinition]) -> dict[str, Path]:
    """<domain>/<table>/<rule>.csv by rule key."""
    plain = {
        rule.rule_key: Path(_safe(rule.domain), _safe(rule.table_name or "no_table"), _safe(rule.rule_name))
        for rule in rules
    }
    return _distinct(plain, ".csv")


def work_list_paths(owners: Iterable[tuple[str, str]], day: date) -> dict[tuple[str, str], Path]:
    """By domain and owner. The name tells both and the date, since the file travels by mail."""
    plain = {
        (domain, owner): Path(_safe(domain), _safe(f"work-list-{day}-{domain}-{owner or 'no-owner'}"))
        for domain, owner in owners
    }
    return _distinct(plain, ".xlsx")


def _distinct(plain: Mapping[_Key, Path], ending: str) -> dict[_Key, Path]:
    """Even where the file system ignores letter case."""
    uses = Counter(str(path).casefold() for path in plain.values())
    return {
        key: path.with_name(
            path.name + (_suffix(str(key)) if uses[str(path).casefold()] > 1 else "") + ending
        )
        for key, path in plain.items()
    }


def _safe(name: str) -> str:
    safe = re.sub(r"[^\w-]", "_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return f"{safe}_" if _WINDOWS_DEVICE.fullmatch(safe) else safe


def _suffix(key: str) -> str:
    return "-" + sha256(key.encode()).hexdigest()[:8]
