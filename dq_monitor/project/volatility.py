"""Finds the settings that dbt may parse otherwise tomorrow, such as a `where` with today's date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, TemplateSyntaxError, nodes

from dq_monitor.project.cache import Inputs
from dq_monitor.project.macros import Macros

# dbt renders these only when it runs them or something asks for them, or they are for people.
_NOT_SETTINGS = re.compile(r".*[-_]hook|on-run-.*|query-comment|description|vars|arguments|unit_tests")
_JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def has_settings_of_the_moment(manifest: Any, config: Any, inputs: Inputs) -> bool:
    macros = Macros(manifest, config)
    for path in (Path(file) for file, _ in inputs.files() if file.endswith((".yml", ".yaml"))):
        text = path.read_text("utf-8", "replace")
        # Most have no such word at all, and need not be read again.
        if macros.reads_the_clock([text]) and macros.reads_the_clock(_settings_in(text)):
            return True
    codes = (node.raw_code for node in manifest.nodes.values() if "config" in node.raw_code)
    return any(macros.reads_the_clock([code]) and macros.reads_the_clock(_config_in(code)) for code in codes)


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
    """Jinja that names all that its calls of config() do, or the whole code if that does not tell."""
    try:
        tree = _JINJA.parse(code)
    except TemplateSyntaxError:
        yield code
        return
    assigned = {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name == "config":
            names = {name.name for name in call.find_all(nodes.Name)} - {"var", "modules"}
            names |= {one.attr for one in call.find_all(nodes.Getattr)}
            yield code if names & assigned else "".join(f"{{{{ {name} }}}}" for name in names)
            yield from (f"{{{{ var({text.value!r}) }}}}" for text in call.find_all(nodes.Const))
