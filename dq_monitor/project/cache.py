"""Keeps what dbt found, so that a run on an unchanged project need not even import dbt."""

import hashlib
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from dq_monitor.project.column_sources import ColumnSources
from dq_monitor.project.nodes import Compiled, DataTest, Table

_READ_BY_DBT = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".jinja", ".j2", ".jinja2")


@dataclass(frozen=True)
class Inputs:
    """All that a parse depends on: files, folders and environment variables."""

    paths: tuple[str, ...]
    # Everything below these counts too.
    folders: tuple[str, ...]
    variables: tuple[str, ...]

    def files(self) -> Iterator[tuple[str, os.stat_result]]:
        below = [
            f"{folder}/{name}"
            # With this package's own code, which decides what is kept.
            for top in (*self.folders, str(Path(__file__).parents[1]))
            for folder, _, names in os.walk(top, followlinks=True)
            for name in names
            if name.lower().endswith(_READ_BY_DBT)
        ]
        for file in (*self.paths, *sorted(below)):
            with suppress(OSError):
                yield file, Path(file).stat()

    def fingerprint(self, context: str) -> str:
        files = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in self.files()]
        values = [os.environ.get(name) for name in self.variables]
        return hashlib.sha256(
            repr([context, list(map(metadata.version, ("dbt-core", "dbt-adapters"))), files, values]).encode()
        ).hexdigest()


@dataclass
class Parsed:
    tables: dict[str, Table]
    tests: list[DataTest]
    warnings: list[str]
    inputs: Inputs
    # None if a file changed while dbt was reading.
    fingerprint: str | None = None
    # False if the same files may be parsed otherwise tomorrow.
    is_stable: bool = True
    has_start_hooks: bool = False
    unit_test_count: int = 0
    default_selector: str | None = None
    selections: dict[str, set[str]] = field(default_factory=dict)
    sources: dict[str, ColumnSources] = field(default_factory=dict)
    compiled: dict[str, Compiled] = field(default_factory=dict)


def load(path: Path, context: str) -> Parsed | None:
    try:
        with path.open("rb") as file:
            parsed: Parsed = _ValuesOnly(file).load()
        return parsed if parsed.fingerprint == parsed.inputs.fingerprint(context) else None
    except Exception:  # Missing, cut short, or from another version.
        return None


def save(path: Path, parsed: Parsed) -> None:
    # Without a cache the next run is only slower.
    with suppress(OSError):
        path.write_bytes(pickle.dumps(parsed))


class _ValuesOnly(pickle.Unpickler):
    """A file that came with a project must not be able to run code."""

    _MODULES = (
        "cache",
        "nodes",
        "declarations",
        "extracts",
        "feeds",
        "monitors",
        "column_types",
        "column_sources",
    )

    def find_class(self, module: str, name: str) -> Any:
        allowed = ("datetime", "dq_monitor.warehouse.dialect", *(f"{__package__}.{m}" for m in self._MODULES))
        found = super().find_class(module, name) if module in allowed else None
        if not isinstance(found, type) or found.__module__ != module:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return found
