"""Tells which built tables and views no longer hold what their files would give.

A view is compared with its definition in the warehouse. No engine keeps a table's SQL, so that is compared
with the statement that dbt keeps of each build. A build by dq also stores a digest of its files.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

from dq_monitor.project.location import from_environment, read_project_file
from dq_monitor.project.nodes import Compiled, Table
from dq_monitor.project.project import Project
from dq_monitor.warehouse import AccessError, QueryError, Relation, Warehouse

# A build is recorded when dbt's command ends, and its statement when it begins.
_LONGEST_BUILD_SECONDS = 3600
_MOST_NOTED = 10_000
# What dbt writes around a model's query, without and with a contract.
_BEGINS_QUERY = re.compile(r"\b(as|from)\s*\(\s*$")
_ENDS_STATEMENT = re.compile(r"\s*\)\s*(as model_subq\b|[;\s]*$)")


class State(Enum):
    CURRENT = auto()
    # A table whose last statement is its SQL, but may have failed and left an older build's rows.
    UNCONFIRMED = auto()
    OUTDATED = auto()
    # A view whose SQL differs from its definition, but does so without an edit, as if it reads the clock.
    VARYING = auto()


@dataclass(frozen=True)
class Build:
    """A table's last build, by dq or by bare dbt. What is not known of it is None."""

    time: float
    has_failed: bool | None
    files_digest: str | None = None
    statement: str | None = None


def files_digest(project: Project, table: Table) -> str:
    """Returns a digest of the SQL and CSV files of a table and of all that it is built on."""
    return _digest(" ".join(sorted(one.checksum for one in project.lineage([table.id]))))


class Builds:
    """`by_dq` has the last builds that the history knows. `deferred` rewrites SQL as dbt's --defer would."""

    def __init__(
        self,
        project: Project,
        warehouse: Warehouse,
        by_dq: Mapping[str, Build],
        deferred: Callable[[str], str] | None = None,
    ) -> None:
        self._project, self._warehouse, self._by_dq, self._deferred = project, warehouse, by_dq, deferred
        named = from_environment("TARGET_PATH") or read_project_file(project.folder).get("target-path")
        self._dbts_dir = project.folder / (named or "target")
        self._last = cache(self._last_build)

    def remember(self, tables: list[Table]) -> None:
        """Notes that these have just been built, so that a check need not compile them."""
        built = {key: _digest(sql) for key, sql in self._built_sql(tables).items()}
        self._project.parsed.same_as_built |= {key: (digest, True) for key, digest in built.items()}
        self._project.save_cache()

    def states(self, tables: list[Table]) -> dict[str, State]:
        """Returns the state of each table or view of which anything is known, by its id."""
        same, notes_path = self._compare(tables), self._project.dbt_work_dir / "builds.json"
        # The files' digest for each build by bare dbt that was found current. Git gives files new times.
        noted: dict[str, str] = {}
        with suppress(OSError, ValueError):
            noted = json.loads(notes_path.read_bytes())

        def is_behind(table: Table, build: Build) -> bool:
            now, noted_at = files_digest(self._project, table), f"{table.id} {build.time}"
            if then := build.files_digest or noted.get(noted_at):
                return then != now
            # A file may have been saved unchanged.
            for one in self._project.lineage([table.id]):
                is_unchanged = same.get(one.id) and not (
                    one.is_changed_by_hooks or self._was_built_after(one, build)
                )
                if max(map(_time, one.paths), default=0) > build.time and not is_unchanged:
                    return True
            noted[noted_at] = now
            return False

        states = {}
        for table in tables:
            build, is_same = self._last(table.id), same.get(table.id)
            if table.is_view and is_same:
                states[table.id] = State.CURRENT
            elif is_same is False or (build and (build.has_failed or is_behind(table, build))):
                states[table.id] = State.OUTDATED
            elif table.is_view and table.id in same:
                states[table.id] = State.VARYING
            elif build:
                states[table.id] = State.UNCONFIRMED if build.has_failed is None else State.CURRENT
        with suppress(OSError):
            notes_path.write_text(json.dumps(dict(list(noted.items())[-_MOST_NOTED:])), encoding="utf-8")
        return states

    def _was_built_after(self, table: Table, other: Build) -> bool:
        return bool(table.relation and (build := self._last(table.id)) and build.time > other.time)

    def _compare(self, tables: list[Table]) -> dict[str, bool | None]:
        """Returns whether each one's SQL is as it was built, or None if that cannot be told."""
        project, built = self._project, self._built_sql(tables)
        known = {} if self._deferred else project.parsed.same_as_built
        if unknown := [key for key, sql in built.items() if known.get(key, ("",))[0] != _digest(sql)]:
            self._warehouse.close()
            for key, compiled in project.compile(unknown).items():
                known[key] = _digest(built[key]), self._is_same(project.tables[key], built[key], compiled)
            project.save_cache()
        return {key: known[key][1] for key in built}

    def _built_sql(self, tables: list[Table]) -> dict[str, str]:
        """Returns each view's definition, and the statement of each table that is made by one query."""
        views = {t.relation: t.id for t in tables if self._has_definition(t) and t.relation}
        definitions = self._warehouse.view_definitions(list(views)) if views else {}
        by_statement = (t for t in tables if t.materialized == "table" or t.is_view)
        builds = ((t.id, self._last(t.id)) for t in by_statement if t.relation not in views)
        statements = {key: build.statement for key, build in builds if build and build.statement}
        # A table may stand in a view's place. If dbt built it here, the model has been edited since.
        known = (one for one, key in views.items() if one in definitions or self._last(key))
        return {views[one]: definitions.get(one, "") for one in known} | statements

    def _has_definition(self, table: Table) -> bool:
        """Another adapter's engine may reword a view, so that is compared as a table is."""
        return table.is_view and not self._project.target.is_only_read

    def _is_same(self, table: Table, built: str, compiled: Compiled) -> bool | None:
        assert table.relation
        if not compiled.sql:
            return False if compiled.is_repeatable else None
        forms = [compiled.sql, *([self._deferred(compiled.sql)] if self._deferred else [])]
        if self._has_definition(table):
            if any(self._warehouse.is_same_query(table.relation, built, sql) for sql in forms):
                return True
            return False if compiled.is_repeatable else None
        around = [built.rpartition(sql.replace("\r", "").strip()) for sql in forms]
        if any(
            found and _ENDS_STATEMENT.match(after) and _BEGINS_QUERY.search(before[-40:])
            for before, found, after in around
        ):
            return self._may_have_been_built(table, forms[-1])
        return False if compiled.is_repeatable and not any(found for _, found, _ in around) else None

    def _may_have_been_built(self, table: Table, sql: str) -> bool:
        """dbt keeps a statement that fails too, and knows how it went only until its next command."""
        build = self._last(table.id)
        if (
            build
            and build.has_failed is None
            and not (table.has_setup or self._project.parsed.has_start_hooks)
        ):
            try:
                self._warehouse.columns(Relation("", "", table.name, sql))
            except QueryError as error:
                return isinstance(error, AccessError)
        return True

    def _last_build(self, table_id: str) -> Build | None:
        table, found = self._project.tables[table_id], []
        ours, theirs = (self._statement(table, one) for one in (self._project.dbt_work_dir, self._dbts_dir))
        if stored := self._by_dq.get(table_id):
            # Another machine may have built it since this one did.
            is_ours = ours and stored.time - ours[0] < _LONGEST_BUILD_SECONDS
            time, statement = ours if ours and is_ours else (stored.time, None)
            found.append(Build(time, stored.has_failed, stored.files_digest, statement))
        elif ours:
            found.append(Build(ours[0], None, statement=ours[1]))
        if theirs:
            found.append(Build(theirs[0], self._failures_under_dbt.get(table_id), statement=theirs[1]))
        return max(found, key=lambda build: build.time, default=None)

    @cached_property
    def _failures_under_dbt(self) -> dict[str, bool]:
        with suppress(OSError, ValueError, LookupError):
            last = json.loads((self._dbts_dir / "run_results.json").read_bytes())
            if last["args"]["which"] in ("build", "run", "seed"):
                ended = (one for one in last["results"] if one["status"] != "skipped")
                return {result["unique_id"]: result["status"] == "error" for result in ended}
        return {}

    def _statement(self, table: Table, target_path: Path) -> tuple[float, str] | None:
        """Returns when dbt last built the table, and how. It keeps one statement for all targets."""
        path = target_path / "run" / table.fqn[0] / table.path_in_package
        words = re.findall(r"\w+", self._warehouse.dialect.table(table.relation)) if table.relation else []
        name = r'(?<![.\w"`])\W?' + r"\W+".join(words)
        with suppress(OSError, UnicodeDecodeError):
            if re.search(name, statement := path.read_text("utf-8"), re.IGNORECASE):
                return _time(str(path)), statement
        return None


def _time(path: str) -> float:
    return Path(path).stat().st_mtime if Path(path).exists() else 0


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
