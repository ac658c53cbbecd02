"""What a node's Jinja may do, going by the macros that it names. Whatever is in doubt, it may."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, TemplateSyntaxError

RECORDED = Path(__file__).with_name("recorded_tests.yml")
# With these, the same Jinja may give other SQL under another command, or on another day.
_OF_COMMAND = {"flags", "invocation_args_dict", "selected_resources", "context", "render"}
_OF_MOMENT = {"datetime", "run_started_at", "invocation_id", "random"}
_VOLATILE = {*_OF_COMMAND, *_OF_MOMENT, "adapter", "run_query", "statement", "graph", "env_var"}
_ANY_VARIABLE = "var "
_GIVING_TABLES = ("ref", "source", "get_where_subquery")
_GIVING_VERDICTS = ("get_test_sql", "get_limit_subquery_sql", "statement")


class Macros:
    def __init__(self, manifest: Any, config: Any) -> None:
        self._root, self._engine = config.project_name, config.credentials.type
        self._dispatched = {package for one in config.dispatch for package in one["search_order"]}
        self._by_name: dict[str, list[Any]] = defaultdict(list)
        for macro in manifest.macros.values():
            # Each dispatched version goes under the name by which it is called.
            self._by_name[macro.name.rpartition("__")[2]].append(macro)
        # A variable's value may be Jinja too, which dbt renders where it is used.
        self._variables: dict[str, list[str]] = defaultdict(list)
        for scope in (
            config.cli_vars,
            *(project.vars.to_dict() for project in config.load_dependencies().values()),
        ):
            for name, value in scope.items():
                for key, item in [(name, value), *(value.items() if isinstance(value, dict) else ())]:
                    if isinstance(item, str) and "{" in item:
                        self._variables[f"var {key}"].append(item)
                        self._variables[_ANY_VARIABLE].append(item)
        self._built_in = {"dbt", f"dbt_{self._engine}"}
        self.digest_of_test, self.with_macros = cache(self._digest_of_test), cache(self._with_macros)

    def _with_macros(self, *codes: str) -> list[str]:
        """With the code of all macros that they may call, but for dbt's own."""
        called = (
            m for name in self._reached(codes, with_built_in=False) for m in self._by_name.get(name, [])
        )
        return [*codes, *(macro.macro_sql for macro in called if macro.package_name not in self._built_in)]

    def is_volatile(self, codes: Iterable[str]) -> bool:
        codes = list(codes)
        # An argument may call env_var without braces.
        return not _VOLATILE.isdisjoint(self._reached(codes)) or any("env_var" in code for code in codes)

    def reads_the_clock(self, codes: Iterable[str]) -> bool:
        return not _OF_MOMENT.isdisjoint(self._reached(codes, with_built_in=False))

    def only_dbt_can_judge(self, codes: Iterable[str], package: str) -> bool:
        """Whether a test does its work only under `dbt test`, or the project has its own way to a verdict."""
        materializations = [f"materialization_test_{engine}" for engine in ("default", self._engine)]
        return (
            not _OF_COMMAND.isdisjoint(self._reached(codes, with_built_in=False))
            or self._overrides(_GIVING_VERDICTS, package)
            # A project's flag may let any package's count.
            or any(m.package_name not in self._built_in for n in materializations for m in self._by_name[n])
        )

    def overrides_tables(self, package: str) -> bool:
        """Whether a test of this package may read other rows than its table's under its `where`."""
        return self._overrides(_GIVING_TABLES, package)

    def is_as_recorded(self, kind: str, package: str) -> bool:
        """Whether a generic test is dbt's own, a package's that dq was held against, or not installed."""
        return self.digest_of_test(kind, package) in ("", *_recorded().get(kind, ()))

    def _digest_of_test(self, kind: str, package: str) -> str:
        """Of all the macros that it may call but dbt's own. It is empty if there are none."""
        namespace, _, name = kind.rpartition(".")
        names, found = [f"test_{name}"], []
        for one in names:
            for macro in self._by_name.get(one, []):
                # From elsewhere, only a dispatched version takes the place of a package's macro.
                is_dispatched = "__" in macro.name or namespace in ("", "dbt")
                if macro.package_name not in self._built_in and (
                    macro.package_name == namespace or (is_dispatched and self._counts(macro, package))
                ):
                    found.append("".join(macro.macro_sql.split()))
                    names += sorted({n.rpartition("__")[2] for n in _names_in(macro.macro_sql)} - set(names))
        return hashlib.sha256("".join(sorted(found)).encode()).hexdigest()[:12] if found else ""

    def _overrides(self, names: Iterable[str], package: str) -> bool:
        return any(self._counts(macro, package) for name in names for macro in self._by_name.get(name, []))

    def _counts(self, macro: Any, package: str) -> bool:
        """Whether dbt may take it for a node of that package, without its own package being named."""
        is_for_engine = macro.name.rpartition("__")[0] in ("", "default", self._engine)
        return (
            is_for_engine and macro.package_name in {self._root, package, *self._dispatched} - self._built_in
        )

    def _reached(self, codes: Iterable[str], *, with_built_in: bool = True) -> set[str]:
        pending = [name for code in codes for name in _names_in(code)]
        seen = set(pending)
        for name in pending:
            called = self._by_name.get(name.rpartition("__")[2], [])
            macros = (m.macro_sql for m in called if with_built_in or m.package_name not in self._built_in)
            for code in (*macros, *self._variables.get(name, ())):
                new = _names_in(code) - seen
                seen |= new
                pending += new
        return seen


def code_of(node: Any) -> list[str]:
    """Its own, and then the arguments of a generic test, which dbt renders too."""
    return [node.raw_code, *_texts(getattr(getattr(node, "test_metadata", None), "kwargs", {}))]


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [str(value)]


@cache
def _recorded() -> dict[str, list[str]]:
    return yaml.load(RECORDED.read_text(encoding="utf-8"), yaml.BaseLoader) or {}


@cache
def _names_in(code: str) -> set[str]:
    """Those that Jinja looks up, those that are dispatched, and its variables as `var NAME`."""
    try:
        names = [value for _, kind, value in Environment().lex(code) if kind == "name"]
    except TemplateSyntaxError:
        return _VOLATILE
    pairs = pairwise([*names, ""])
    looked_up = {
        name for name, after in pairs if name != "adapter" or after not in ("dispatch", "quote", "type")
    }
    variables = {f"var {name}" for name in re.findall(r"""\bvar\s*\(\s*(?:['"]([^'"]*)['"]\s*[,)])?""", code)}
    return looked_up | variables | set(re.findall(r"dispatch\(\s*(?:macro_name\s*=\s*)?['\"](\w+)", code))
