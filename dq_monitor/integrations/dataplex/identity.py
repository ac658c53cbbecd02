"""The key of a rule in someone else's scan. Its results and its spec file must give the same."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

_SQL_KINDS = ("row_condition", "table_condition", "sql_assertion")
ROW_KINDS = ("non_null", "range", "set", "regex", "uniqueness", "row_condition")
# The results table has labels such as `Range Check`. The first word that occurs in one gives the kind.
_KIND_BY_WORD = {
    "statistic": "statistic_range",
    "assert": "sql_assertion",
    "template": "template",
    "table": "table_condition",
    "aggregate": "table_condition",
    "null": "non_null",
    "range": "range",
    "set": "set",
    "regex": "regex",
    "unique": "uniqueness",
    "row": "row_condition",
}
_DIMENSIONS = {"": "validity", "freshness": "timeliness", "volume": "completeness"}


@dataclass(frozen=True)
class ExternalRule:
    name: str
    kind: str
    column: str
    # Its parameters' values, whose names are spelt differently in the two places.
    values: tuple[str, ...]
    threshold: float

    def title(self, scan_id: str) -> str:
        return re.sub(r"\W+", "_", self.name or f"{scan_id} {self.column} {self.kind}")


def kind_of(label: str) -> str:
    return next((kind for word, kind in _KIND_BY_WORD.items() if word in label.lower()), label.lower())


def dimension_of(written: str) -> str:
    return _DIMENSIONS.get(written.lower(), written.lower())


def values_in(parameters: object) -> tuple[str, ...]:
    if isinstance(parameters, dict | list | tuple):
        items = parameters.values() if isinstance(parameters, dict) else parameters
        return tuple(sorted(value for item in items for value in values_in(item)))
    return (
        ()
        if parameters in (None, "") or isinstance(parameters, bool)
        else (" ".join(str(parameters).split()),)
    )


def keys_of(scan_id: str, rules: Sequence[ExternalRule]) -> list[str]:
    """By name, or else by column and kind. Parameters count only where two rules would collide."""
    details: list[Callable[[ExternalRule], object]] = [
        lambda rule: rule.name or [rule.kind, rule.column.lower(), rule.kind in _SQL_KINDS and rule.values],
        lambda rule: [rule.kind, rule.column.lower(), rule.values],
        lambda rule: round(rule.threshold, 6),
    ]
    identities = [json.dumps(scan_id)] * len(rules)
    for number, detail in enumerate(details):
        uses = Counter(identities)
        identities = [
            identity + json.dumps(detail(rule)) if not number or uses[identity] > 1 else identity
            for identity, rule in zip(identities, rules, strict=True)
        ]
    seen: Counter[str] = Counter()
    keys = []
    for identity in identities:
        seen[identity] += 1
        keys.append("x" + hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:16])
    return keys
