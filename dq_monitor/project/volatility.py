"""Finds the settings that dbt may parse otherwise tomorrow, such as a `where` with today's date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, TemplateSyntaxError, nodes

from dq_monitor.project.cache import Inputs
from dq_monitor.project.macros import Macros

# dbt renders these only when it runs them or something asks for them, or they are for people.
_NOT_SETTINGS = re.compile(r".*[-_]hook|on-run-.*|query-comment|description|vars|arguments|unit_tests|tags")
_JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def has_settings_of_the_moment(manifest: Any, config: Any, inputs: Inputs) -> bool:
    macros = Macros(manifest, config)
    for path in (Path(file) for file, _ in inputs.files() if file.endswith((".yml", ".yaml"))):
        text = path.read_text("utf-8", "replace")
        # Most have no such word at all, and need not be read again.
        if macros.reads_the_clock([text]) and macros.reads_the_clock(_settings_in(text)):
            return True
    naming = (m.macro_sql for m in manifest.macros.values() if re.search(r"generate_\w+_name$", m.name))
    # One that is disabled today may not be tomorrow.
    every = [*manifest.nodes.values(), *(node for alike in manifest.disabled.values() for node in alike)]
    codes = {
        node.raw_code for node in every if getattr(node, "raw_code", "") and node.resource_type != "operation"
    }
    return macros.reads_the_clock(naming) or any(_is_configured_by_the_clock(code, macros) for code in codes)


def _is_configured_by_the_clock(code: str, macros: Macros) -> bool:
    if not macros.reads_the_clock([code]):
        return False
    return any(map(_config_calls, macros.with_macros(code)[1:])) or macros.reads_the_clock(_config_in(code))


def _settings_in(text: str) -> Iterator[str]:
    pending = []
    with suppress(yaml.YAMLError):
        pending.append(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    for value in pending:
        if isinstance(value, dict):
            pending += [item for key, item in value.items() if not _NOT_SETTINGS.fullmatch(str(key))]
        elif isinstance(value, list):
            pending += value
        else:
            yield str(value)


def _config_in(code: str) -> Iterator[str]:
    """Jinja that names all that its calls of config() depend on, or the whole code if they do not tell."""
    for call, is_plain in _config_calls(code):
        if not is_plain:
            yield code
        names = {one.name for one in call.find_all(nodes.Name)} | {
            one.attr for one in call.find_all(nodes.Getattr)
        }
        yield from (f"{{{{ {name} }}}}" for name in names - {"var"})
        yield from (f"{{{{ var({text.value!r}) }}}}" for text in call.find_all(nodes.Const))


@cache
def _config_calls(code: str) -> list[tuple[nodes.Node, bool]]:
    """Those that may bear on a verdict, and whether each is unconditional and uses no local variable."""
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
