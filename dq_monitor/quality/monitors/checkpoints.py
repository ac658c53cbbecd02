"""Keeps each series' replay up to its recent periods, so that a run need only replay those.

This is a cache. A run gives the same results without it, and ignores what no longer fits the history.
"""

import hashlib
import io
import pickle
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import atomic_path
from dq_monitor.quality.forecast.series import FeedbackKind
from dq_monitor.quality.monitors.measurement import Reading

_PACKAGES = ("forecast", "monitors")


@dataclass
class Checkpoint:
    """One segment's replay of the periods before `until`, with what it was given."""

    until: datetime
    # It is pickled, since the replay goes on with the object itself.
    state: bytes | None = None
    readings: dict[datetime, Reading] = field(default_factory=dict)
    feedback: dict[datetime, FeedbackKind] = field(default_factory=dict)


@dataclass(frozen=True)
class CheckpointFile:
    """A monitor's checkpoints, by segment. Their `basis` is all else that they rest on."""

    folder: Path
    rule_key: str

    def load(self, basis: object, today: date) -> dict[str, Checkpoint]:
        with suppress(Exception):
            saved_basis, first_day, checkpoints = loads(self._path.read_bytes())
            if saved_basis == repr((_code_digest(), basis)) and first_day <= today:
                return dict(checkpoints)
        return {}

    def save(self, basis: object, first_day: date, checkpoints: dict[str, Checkpoint]) -> None:
        """Saves them for the runs of `first_day` and later. If that fails, the next run is only slower."""
        with suppress(RunError), atomic_path(self._path) as path:
            path.write_bytes(pickle.dumps((repr((_code_digest(), basis)), first_day, checkpoints)))

    @property
    def _path(self) -> Path:
        return self.folder / f"{hashlib.sha256(self.rule_key.encode()).hexdigest()[:32]}.pickle"


def loads(pickled: bytes) -> Any:
    return _Unpickler(io.BytesIO(pickled)).load()


class _Unpickler(pickle.Unpickler):
    """Builds only the classes of a replay, so that a planted file can run no code."""

    def find_class(self, module: str, name: str) -> type:
        is_ours = module.startswith(tuple(f"dq_monitor.quality.{package}." for package in _PACKAGES))
        found = super().find_class(module, name) if is_ours or module in ("collections", "datetime") else None
        if isinstance(found, type) and (found.__module__ == module if is_ours else found in _PLAIN):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a replay.")


_PLAIN = deque, date, datetime


@cache
def _code_digest() -> str:
    files = (file for package in _PACKAGES for file in (Path(__file__).parents[1] / package).glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).hexdigest() + version("holidays")
