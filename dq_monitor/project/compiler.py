"""Compiles tests one by one. `dbt compile` would stop at the first broken one."""

import re
from collections import defaultdict
from contextlib import suppress
from copy import deepcopy
from datetime import date
from functools import cache
from itertools import pairwise
from typing import Any

from dbt.clients.jinja import GENERIC_TEST_KWARGS_NAME
from dbt.compilation import Compiler
from dbt_common.exceptions import CompilationError
from jinja2 import Environment, TemplateSyntaxError

from dq_monitor.project.nodes import Compiled

# With these, the same Jinja may give other SQL tomorrow.
_VOLATILE = {
    *("adapter", "run_query", "statement", "graph", "flags", "context", "render"),
    *("modules", "run_started_at", "invocation_id", "invocation_args_dict", "env_var", "random"),
}


class NodeCompiler:
    def __init__(self, manifest: Any, config: Any) -> None:
        self._manifest = manifest
        self._compiler = Compiler(config)
        self._macro_code: dict[str, list[str]] = defaultdict(list)
        for macro in manifest.macros.values():
            # Each dispatched version goes under the name by which it is called.
            self._macro_code[macro.name.rpartition("__")[2]].append(macro.macro_sql)
        self._names_used_by = cache(self._names_in_macro)

    def compile(self, node_id: str) -> Compiled:
        node = deepcopy(self._manifest.nodes[node_id])
        node.extra_ctes_injected = False
        written = getattr(getattr(node, "test_metadata", None), "kwargs", {})
        sql = problem = arguments = None
        may_quote_data = False
        try:
            context = self._compiler._create_node_context(node, self._manifest, {})
            arguments = _plain(context.get(GENERIC_TEST_KWARGS_NAME, {}))
            sql = self._compiler.compile_node(node, self._manifest, write=False).compiled_code
        except Exception as error:  # A macro can raise anything.
            problem = " ".join(str(getattr(error, "msg", error)).split())
            may_quote_data = not isinstance(error, CompilationError)
        # An ephemeral model's own code is pasted in, so it is as volatile as that.
        is_stable = not node.extra_ctes and not self._is_volatile([node.raw_code, *_texts(written)])
        return Compiled(sql, problem, arguments, is_stable, may_quote_data)

    def render_model(self, node_id: str) -> list[str | None]:
        """Its SQL for a first build, and for later ones if it is incremental."""
        is_incremental = self._manifest.nodes[node_id].config.materialized == "incremental"
        return [self._render(node_id, is_later=is_later) for is_later in sorted({False, is_incremental})]

    def _render(self, node_id: str, *, is_later: bool) -> str | None:
        """None for Python, and for Jinja that fails or needs the warehouse."""
        node = deepcopy(self._manifest.nodes[node_id])
        with suppress(Exception):  # A macro can raise anything.
            if node.language == "sql":
                compiled = self._compiler._compile_code(
                    node, self._manifest, {"is_incremental": lambda: is_later}
                )
                return str(compiled.compiled_code)
        return None

    def _is_volatile(self, codes: list[str]) -> bool:
        """Follows every name that is a macro's, which errs on the safe side."""
        pending = [name for code in codes for name in _names_in(code)]
        seen = set(pending)
        for name in pending:
            new = self._names_used_by(name.rpartition("__")[2]) - seen
            seen |= new
            pending += new
        # An argument may call env_var without braces.
        return not _VOLATILE.isdisjoint(seen) or any("env_var" in code for code in codes)

    def _names_in_macro(self, name: str) -> set[str]:
        return {used for code in self._macro_code.get(name, []) for used in _names_in(code)}


@cache
def _names_in(code: str) -> set[str]:
    """Those that Jinja looks up, and those that are dispatched."""
    try:
        names = [value for _, kind, value in Environment().lex(code) if kind == "name"]
    except TemplateSyntaxError:
        return _VOLATILE
    pairs = pairwise([*names, ""])
    looked_up = {
        name for name, after in pairs if name != "adapter" or after not in ("dispatch", "quote", "type")
    }
    return looked_up | set(re.findall(r"dispatch\(\s*(?:macro_name\s*=\s*)?['\"](\w+)", code))


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [str(value)]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (bool, int, float, date) else str(value)
