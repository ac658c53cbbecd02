"""Tells what a project's Jinja may do, such as read the clock, from the macros that it names.

Nothing is run. Where the names leave a doubt, the answer is that it may.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from yaml import YAMLError

from dq_monitor.project.cache import Inputs
from dq_monitor.project.packages import RECORDED_TESTS, STAND_IN_MACROS
from dq_monitor.project.settings import parse_yaml
from dq_monitor.project.template import CORE
from dq_monitor.warehouse import target_class

# With these, the same Jinja may give other SQL under another command, or on another day.
_OF_COMMAND = {"flags", "invocation_args_dict", "selected_resources", "context", "render"}
_OF_MOMENT = {"datetime", "run_started_at", "invocation_id", "random"}
_VOLATILE = {*_OF_COMMAND, *_OF_MOMENT, "adapter", "run_query", "statement", "graph", "env_var"}
# The name under which _names_in lists a var() whose own name is computed.
_ANY_VARIABLE = "var "
_GIVING_TABLES = ("ref", "source", "get_where_subquery")
_GIVING_VERDICTS = ("get_test_sql", "get_limit_subquery_sql", "statement")
# dbt renders these keys only when it runs them or something asks for them, or they are for people.
_NOT_SETTINGS = re.compile(r".*[-_]hook|on-run-.*|query-comment|description|vars|arguments|unit_tests|tags")
_JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


class Macros:
    """An index of the macros and variables in dbt's manifest. `codes` are pieces of Jinja."""

    def __init__(self, manifest: Any, config: Any) -> None:
        self._root, self._engine = config.project_name, config.credentials.type
        self._dispatched = {package for one in config.dispatch for package in one["search_order"]}
        self._by_name: dict[str, list[Any]] = defaultdict(list)
        self._installed = {k: m for k, m in manifest.macros.items() if not m.path.endswith(STAND_IN_MACROS)}
        for macro in self._installed.values():
            # Each dispatched version goes under the name by which it is called.
            self._by_name[macro.name.rpartition("__")[2]].append(macro)
        # A variable's value may be Jinja too, which dbt renders where it is used.
        self._variables: dict[str, list[str]] = defaultdict(list)
        for scope in (config.cli_vars, *(one.vars.to_dict() for one in config.load_dependencies().values())):
            for name, value in scope.items():
                for key, item in [(name, value), *(value.items() if isinstance(value, dict) else ())]:
                    if isinstance(item, str) and "{" in item:
                        self._variables[f"var {key}"].append(item)
                        self._variables[_ANY_VARIABLE].append(item)
        self._recorded = parse_yaml(RECORDED_TESTS.read_bytes()) or {}
        self._built_in = {"dbt", f"dbt_{self._engine}"}
        self.digest_of_test, self.with_macros = cache(self._digest_of_test), cache(self._with_macros)

    def _with_macros(self, *codes: str) -> list[str]:
        """Returns the codes, followed by that of each macro that they may call, except dbt's own."""
        called = (macro for name in self._reached(codes) for macro in self._by_name[name])
        return [*codes, *(macro.macro_sql for macro in called if macro.package_name not in self._built_in)]

    def own_macros(self, codes: list[str]) -> list[Any]:
        """Returns the root project's macros that the codes may call."""
        called = (macro for name in sorted(self._reached(codes)) for macro in self._by_name[name])
        return [macro for macro in called if macro.package_name == self._root]

    def is_volatile(self, codes: list[str]) -> bool:
        """Returns whether the same Jinja may compile to other SQL, with no edit to the project."""
        reached = self._reached(codes, with_built_in=True)
        # An argument may call env_var without braces.
        return not _VOLATILE.isdisjoint(reached) or any("env_var" in code for code in codes)

    def is_repeatable(self, codes: list[str]) -> bool:
        """Returns whether the same Jinja gives the same SQL, as long as the environment is the same too."""
        return (_VOLATILE - {"env_var"}).isdisjoint(self._reached(codes, with_built_in=True))

    def reads_the_clock(self, codes: Iterable[str]) -> bool:
        return not _OF_MOMENT.isdisjoint(self._reached(codes))

    def only_dbt_can_judge(self, codes: Iterable[str], package: str) -> bool:
        """Returns whether a test works only under `dbt test`, or the project overrides dbt's verdicts."""
        materializations = [f"materialization_test_{engine}" for engine in ("default", self._engine)]
        return (
            not _OF_COMMAND.isdisjoint(self._reached(codes))
            or self._overrides(_GIVING_VERDICTS, package)
            # With a flag in dbt_project.yml, dbt takes a materialization from any package.
            or any(m.package_name not in self._built_in for n in materializations for m in self._by_name[n])
        )

    def overrides_tables(self, package: str) -> bool:
        """Returns whether the project overrides ref(), source() or `where` for this package's tests."""
        return self._overrides(_GIVING_TABLES, package)

    def overrides_comments(self) -> bool:
        return any(self._is_in_reach(macro, "") for macro in self._by_name["alter_relation_comment"])

    def applies_thresholds(self, package: str) -> bool:
        """Returns whether dbt judges this package's tests with dq's version of get_test_sql."""
        return CORE in self._dispatched and not self.only_dbt_can_judge([], package)

    def are_installed(self, macro_ids: Iterable[str | None]) -> bool:
        return all(macro_id in self._installed for macro_id in macro_ids)

    def is_as_recorded(self, kind: str, package: str) -> bool:
        """Returns whether a generic test is dbt's own, is as in recorded_tests.yml, or is not installed."""
        # What is recorded does not hold for another adapter's patterns: on PostgreSQL, NULL fails a match.
        call = f"{{{{ test_{kind.rpartition('.')[2]} }}}}"
        if target_class(self._engine).is_only_read and "regexp_instr" in self._reached([call]):
            return False
        return self.digest_of_test(kind, package) in ("", *self._recorded.get(kind, ()))

    def _digest_of_test(self, kind: str, package: str) -> str:
        """Hashes the macros that a generic test may call, except dbt's own. Without any, it is empty."""
        namespace, _, name = kind.rpartition(".")
        names, found = [f"test_{name}"], []
        for one in names:
            for macro in self._by_name[one]:
                # From elsewhere, only a dispatched version takes the place of a package's macro.
                is_dispatched = "__" in macro.name or namespace in ("", "dbt")
                is_its_own = macro.package_name == namespace and namespace not in self._built_in
                if is_its_own or (is_dispatched and self._is_in_reach(macro, package)):
                    found.append("".join(macro.macro_sql.split()))
                    names += sorted({n.rpartition("__")[2] for n in _names_in(macro.macro_sql)} - set(names))
        return hashlib.sha256("".join(sorted(found)).encode()).hexdigest()[:12] if found else ""

    def _overrides(self, names: Iterable[str], package: str) -> bool:
        others = (macro for name in names for macro in self._by_name[name] if macro.package_name != CORE)
        return any(self._is_in_reach(macro, package) for macro in others)

    def _is_in_reach(self, macro: Any, package: str) -> bool:
        """Returns whether dbt may choose this macro when a node of that package calls its bare name."""
        is_for_engine = macro.name.rpartition("__")[0] in ("", "default", self._engine)
        searched = {self._root, package, *self._dispatched} - self._built_in
        return is_for_engine and macro.package_name in searched

    def _reached(self, codes: Iterable[str], *, with_built_in: bool = False) -> set[str]:
        """Returns each name that the codes use, directly or through macros and variables."""
        pending = [name for code in codes for name in _names_in(code)]
        seen = set(pending)
        for name in pending:
            called = self._by_name[name.rpartition("__")[2]]
            macros = (m.macro_sql for m in called if with_built_in or m.package_name not in self._built_in)
            for code in (*macros, *self._variables.get(name, ())):
                new = _names_in(code) - seen
                seen |= new
                pending += new
        return seen


def code_of(node: Any) -> list[str]:
    """Returns a node's own Jinja, followed by a generic test's arguments, which dbt renders too."""
    return [node.raw_code, *_texts(getattr(getattr(node, "test_metadata", None), "kwargs", {}))]


def _texts(value: Any, skips: Callable[[str], object] = lambda key: False) -> list[str]:
    """Returns the leaves of a YAML value as texts, except those below a skipped key."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if not skips(str(key))]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item, skips)]
    return [str(value)]


@cache
def _names_in(code: str) -> set[str]:
    """Returns the names that Jinja looks up or dispatches in the code, and its variables as `var NAME`."""
    try:
        names = [value for _, kind, value in _JINJA.lex(code) if kind == "name"]
    except TemplateSyntaxError:
        return _VOLATILE
    harmless = {("adapter", "dispatch"), ("adapter", "quote"), ("adapter", "type")}
    looked_up = {name for name, after in pairwise([*names, ""]) if (name, after) not in harmless}
    variables = {f"var {name}" for name in re.findall(r"""\bvar\s*\(\s*(?:['"]([^'"]*)['"]\s*[,)])?""", code)}
    return looked_up | variables | set(re.findall(r"dispatch\(\s*(?:macro_name\s*=\s*)?['\"](\w+)", code))


def has_settings_of_the_moment(manifest: Any, macros: Macros, inputs: Inputs) -> bool:
    """Returns whether dbt may parse the project differently tomorrow, as with a `where` on today's date."""
    for path in (Path(file) for file, _ in inputs.files() if file.endswith((".yml", ".yaml"))):
        text = path.read_text("utf-8", "replace")
        # Most files have no such word at all, and need not be parsed.
        if macros.reads_the_clock([text]) and macros.reads_the_clock(_settings_in(text)):
            return True
    naming = (m.macro_sql for m in manifest.macros.values() if re.search(r"generate_\w+_name$", m.name))
    # A node that is disabled today may not be tomorrow.
    every = (n for n in chain(manifest.nodes.values(), *manifest.disabled.values()) if hasattr(n, "raw_code"))
    codes = {node.raw_code for node in every if node.raw_code and node.resource_type != "operation"}
    return macros.reads_the_clock(naming) or any(_is_configured_by_the_clock(code, macros) for code in codes)


def _is_configured_by_the_clock(code: str, macros: Macros) -> bool:
    if not macros.reads_the_clock([code]):
        return False
    return any(map(_config_calls, macros.with_macros(code)[1:])) or macros.reads_the_clock(_config_in(code))


def _settings_in(text: str) -> list[str]:
    with suppress(YAMLError):
        return _texts(parse_yaml(text), _NOT_SETTINGS.fullmatch)
    return []


def _config_in(code: str) -> Iterator[str]:
    """Yields Jinja that names all that the config() calls depend on, or the whole code if that is unclear."""
    for call, is_plain in _config_calls(code):
        if not is_plain:
            yield code
        names = {one.name for one in call.find_all(nodes.Name)}
        names |= {one.attr for one in call.find_all(nodes.Getattr)}
        yield from (f"{{{{ {name} }}}}" for name in names - {"var"})
        texts = (one.value for one in call.find_all(nodes.Const) if isinstance(one.value, str))
        yield from (f"{{{{ var({text!r}) }}}}" for text in texts)


@cache
def _config_calls(code: str) -> list[tuple[nodes.Node, bool]]:
    """Returns each config() that may affect a verdict. A plain one has no condition or local variable."""
    if not re.search(r"\bconfig\s*\(", code):
        return []
    try:
        tree = _JINJA.parse(re.sub(r"({%-?\s*(?:end)?)test\b", r"\1macro", code))
    except TemplateSyntaxError:
        return [(nodes.Const(None), False)]
    assigned = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
    on_top = {id(one) for output in tree.body if isinstance(output, nodes.Output) for one in output.nodes}
    return [
        (call, id(call) in on_top and assigned.isdisjoint(name.name for name in call.find_all(nodes.Name)))
        for call in tree.find_all(nodes.Call)
        if isinstance(call.node, nodes.Name) and call.node.name == "config"
        if call.args or call.dyn_kwargs or not all(_NOT_SETTINGS.fullmatch(one.key) for one in call.kwargs)
    ]
