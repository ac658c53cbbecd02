"""Calls the macros of dq's dbt package without dbt, so that what both need is written once."""

import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, NoReturn

from dq_monitor.common.errors import RunError
from dq_monitor.common.shipped_files import TEMPLATE_DIR


class _Returned(Exception):
    """As in dbt, `return()` ends a macro by raising its result."""


@cache
def core_macros(*patterns: str, engine: str = "") -> Any:
    """Returns the macros in some files below dq_core/macros as functions. A test `x` is `test_x`."""
    from jinja2 import Template

    def end(result: object) -> NoReturn:
        raise _Returned(result)

    def refuse(message: str) -> NoReturn:
        raise RunError(message)

    def dispatch(name: str, _package: str) -> Any:
        return found.get(f"{engine}__{name}") or found[f"default__{name}"]

    paths = (path for one in patterns for path in sorted((TEMPLATE_DIR / "dq_core/macros").glob(one)))
    text = "".join(path.read_text("utf-8") for path in paths)
    text = text.replace("{% test ", "{% macro test_").replace("{% endtest", "{% endmacro")
    found = vars(macros := SimpleNamespace())
    context = {"dq_core": macros, "return": end, "execute": True, "modules": {"re": re}}
    context |= {"adapter": {"dispatch": dispatch}, "exceptions": {"raise_compiler_error": refuse}}
    context["dbt"] = {"type_string": lambda: "string"}
    module = Template(text, extensions=["jinja2.ext.do"]).make_module(context)
    found |= {name: _returning(macro) for name, macro in vars(module).items() if callable(macro)}
    return macros


def _returning(macro: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return macro(*arguments, **named)
        except _Returned as returned:
            return returned.args[0]

    return call
