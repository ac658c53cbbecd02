"""Gives a date's failing rows the corrections that their rules' own arguments tell."""

import json
from collections.abc import Mapping
from datetime import date

from more_itertools import map_reduce

from dq_monitor.history import DataModel, StoredResult
from dq_monitor.privacy.policy import MASK, SUGGESTION
from dq_monitor.project import DataTest
from dq_monitor.quality.corrections import CORRECTABLE, correct
from dq_monitor.reporting.reader import read_failing_values
from dq_monitor.reporting.rows import ListedRow

_MOST_VALUES = 2000


class Corrections:
    """`results` and `tests` are by rule key. It reads only stored values, so a masked one gets none."""

    def __init__(
        self, dm: DataModel, day: date, results: Mapping[str, StoredResult], tests: Mapping[str, DataTest]
    ) -> None:
        self._stored = {key: json.loads(one.result.row_columns or "[]") for key, one in results.items()}
        self._tested = {
            key: name
            for key, test in tests.items()
            if test.kind in CORRECTABLE and key in results and results[key].result.rows_stored
            for name in self._stored[key]
            if name.lower() == (test.column or "").lower()
        }
        wanted = [(results[key], name) for key, name in self._tested.items()]
        failing = read_failing_values(dm, day, wanted, _MOST_VALUES) if wanted else []
        values = map_reduce(failing, lambda row: row[0], lambda row: row[1])
        self._right = {key: correct(tests[key], set(values[key]) - {MASK}) for key in values}

    def columns(self, rule_key: str) -> list[str]:
        """Returns the names of what `values` gives."""
        return list(dict.fromkeys([*self._stored[rule_key], *[SUGGESTION] * bool(self._right.get(rule_key))]))

    def values(self, row: ListedRow) -> dict[str, str | None]:
        values: dict[str, str | None] = json.loads(row.row_values)
        if right := self._right.get(row.rule_key):
            values[SUGGESTION] = right.get(values[self._tested[row.rule_key]] or "")
        return values
