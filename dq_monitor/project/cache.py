"""Keeps what dbt found as JSON, so that a run on an unchanged project need not even import dbt."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, TypeAdapter

from dq_monitor.project.lineage import ColumnSources
from dq_monitor.project.nodes import Compiled, DataTest, Table
from dq_monitor.project.template import CORE_DIR

_T = TypeVar("_T")
_READ_BY_DBT = (".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".jinja", ".j2", ".jinja2")


@dataclass(frozen=True)
class Inputs:
    """All that a parse depends on: single files, whole folders and environment variables."""

    paths: tuple[str, ...]
    folders: tuple[str, ...]
    variables: tuple[str, ...]

    def files(self, *more_folders: Path) -> Iterator[tuple[str, os.stat_result]]:
        below = [
            f"{folder}/{name}"
            for top in (*self.folders, *map(str, more_folders))
            for folder, _, names in os.walk(top, followlinks=True)
            for name in names
            if name.lower().endswith(_READ_BY_DBT)
        ]
        for file in (*self.paths, *sorted(below)):
            with suppress(OSError):
                yield file, Path(file).stat()

    def fingerprint(self, context: str) -> str:
        # dq's own code and its dbt package count too, since they decide what is kept.
        stats = self.files(Path(__file__).parents[1], CORE_DIR)
        files = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats]
        facts = [context, version("dbt-core"), version("dbt-adapters"), *map(os.environ.get, self.variables)]
        return hashlib.sha256(repr([facts, files]).encode()).hexdigest()


@dataclass
class Parsed:
    """What dbt found in a project. The fields from `selections` on fill up as more is asked for."""

    # A test is stored with its tables' ids, and finds the tables in the context as it is read back.
    tables: Annotated[dict[str, Table], AfterValidator(lambda read, info: info.context.update(read) or read)]
    tests: list[DataTest]
    warnings: list[str]
    inputs: Inputs
    # None if the parse must not be used again, as when a file changed while dbt was reading.
    fingerprint: str | None = None
    # False if the same files may be parsed differently tomorrow.
    is_stable: bool = True
    has_start_hooks: bool = False
    name: str = ""
    unit_test_count: int = 0
    default_selector: str | None = None
    # How the project calls each generic test and each macro of dq's, by its short name.
    macro_names: dict[str, str] = field(default_factory=dict)
    selections: dict[str, set[str]] = field(default_factory=dict)
    sources: dict[str, ColumnSources] = field(default_factory=dict)
    compiled: dict[str, Compiled] = field(default_factory=dict)
    # By a model's id: a digest of the SQL that it was built from, and whether that is its SQL as it is.
    same_as_built: dict[str, tuple[str, bool | None]] = field(default_factory=dict)
    # By a test's id, for `remembered`: whether its SQL may be a row condition; the tables that the SQL
    # names, and its lineage.
    may_have_condition: dict[str, tuple[str, bool]] = field(default_factory=dict)
    traced_tests: dict[str, tuple[str, tuple[list[str], ColumnSources]]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path, context: str) -> "Parsed | None":
        """Returns the cached parse, or None if it is missing, damaged or out of date."""
        with suppress(Exception):
            parsed = _JSON.validate_json(path.read_bytes(), context={})
            return parsed if parsed.fingerprint == parsed.inputs.fingerprint(context) else None
        return None

    def save(self, path: Path) -> None:
        # If the disk or JSON cannot hold it, the next run is only slower.
        with suppress(OSError, ValueError):
            path.write_bytes(_JSON.dump_json(self, exclude_defaults=True))


_JSON = TypeAdapter(Parsed)


def remembered(known: dict[str, tuple[str, _T]], key: str, inputs: object, find: Callable[[], _T]) -> _T:
    """Returns what `find` gives. `inputs` is all that this depends on beside the project's files."""
    digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    if key not in known or known[key][0] != digest:
        known[key] = digest, find()
    return known[key][1]
