"""Compiles dbt's nodes one by one, so that a broken one does not stop the others."""

from contextlib import suppress
from copy import deepcopy
from datetime import date
from typing import Any

from dq_monitor.project import dbt_internals
from dq_monitor.project.macros import Macros, code_of
from dq_monitor.project.nodes import Compiled


class NodeCompiler:
    def __init__(self, manifest: Any, config: Any, macros: Macros) -> None:
        self._manifest, self._config, self._macros = manifest, config, macros

    def compile(self, node_id: str, sql: str | None = None) -> Compiled:
        """Renders a node's arguments, and its SQL unless that is given."""
        node = fresh_copy(self._manifest.nodes[node_id])
        code, may_quote_data = code_of(node), False
        problem = arguments = None
        try:
            arguments = _plain(dbt_internals.rendered_arguments(node, self._manifest, self._config))
            sql = sql or dbt_internals.compiled_sql(node, self._manifest, self._config)
        except Exception as error:  # A macro can raise anything.
            problem = dbt_internals.message_of(error)
            may_quote_data = not dbt_internals.is_from_jinja(error)
        # An ephemeral model's own code is pasted in, so it is as volatile as that.
        is_stable = not node.extra_ctes and not self._macros.is_volatile(code)
        return Compiled(sql, problem, arguments, is_stable, may_quote_data)

    def render_model(self, node_id: str) -> list[str | None]:
        """Returns a model's SQL for a first build, and for later ones if it is incremental."""
        is_incremental = self._manifest.nodes[node_id].config.materialized == "incremental"
        return [self._render(node_id, is_later=is_later) for is_later in sorted({False, is_incremental})]

    def _render(self, node_id: str, *, is_later: bool) -> str | None:
        """Returns None for a Python model, and for Jinja that fails or needs the warehouse."""
        node, context = deepcopy(self._manifest.nodes[node_id]), {"is_incremental": lambda: is_later}
        with suppress(Exception):  # A macro can raise anything.
            if node.language == "sql":
                return dbt_internals.rendered_sql(node, self._manifest, self._config, context)
        return None


def fresh_copy(node: Any) -> Any:
    """Returns a copy to compile, since dbt changes a node as it compiles it."""
    copy = deepcopy(node)
    copy.extra_ctes_injected = False
    return copy


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or type(value) in (bool, int, float, date) else str(value)
