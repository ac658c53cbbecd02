"""Writes dbt's properties files, and adds tests to a table's entry without touching any other line."""

import re
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from dq_monitor.common.errors import ConfigError
from dq_monitor.common.files import atomic_open
from dq_monitor.project.nodes import Table

_WIDTH, _SHORT = 104, 70


class _Dumper(yaml.SafeDumper):
    """Writes as dbt's users do: lists indented, short ones on one line, and long texts folded."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def serialize(self, node: yaml.Node) -> None:
        # The text may be put among other lines.
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = False
        super().serialize(node)

    def represent_data(self, data: Any) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.ScalarNode):
            node.style = ">" if len(node.value) > _SHORT and node.value.isprintable() else None
        elif isinstance(node, yaml.CollectionNode):
            node.flow_style = _fits_a_line(data)
        return node


def _fits_a_line(data: Any) -> bool:
    if isinstance(data, list):
        return not any(isinstance(one, dict | list) for one in data)
    if isinstance(data, dict):
        return len(str(data)) <= _SHORT and all(map(_fits_a_line, data.values()))
    # Inside braces, it would need quotes around its own.
    return "'" not in str(data)


def dump_yaml(contents: object, indent: int = 0) -> str:
    text = yaml.dump(contents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH - indent)
    # Only a line feed ends a line here, and textwrap knows others.
    return re.sub(r"(?m)^(?=.)", " " * indent, text)


def add_tests(project_dir: Path, table: Table, tests: list[dict[str, Any]]) -> Path:
    if table.version:
        # Tests under a version replace those that it takes from its model.
        raise ConfigError(
            f"dq cannot add tests to {table.name}, which is one version of a model. Name a model without "
            "versions, such as a view of this one."
        )
    declared = project_dir / table.file
    path, section = declared.with_suffix(".yml"), f"{table.kind}s"
    listed = dump_yaml(tests)
    if _is_yaml(declared):
        path, text = declared, _inserted(declared.read_bytes().decode(), table, listed)
    elif declared.is_file() and not path.exists():
        text = f"{section}:\n  - name: {table.name}\n    data_tests:\n{textwrap.indent(listed, ' ' * 6)}"
    else:
        text = None
    if not text:
        raise ConfigError(
            f"dq cannot add tests to {table.name} in {path}. Declare the table in a YAML file of this "
            "project, with one key on each line and no alias for its tests, and try again."
        )
    with atomic_open(path) as file:
        file.write(text)
    return path


def written_tests(project_dir: Path, table: Table) -> list[tuple[str, str | None, dict[str, Any]]]:
    """Returns each test in the table's entry, disabled or not: its kind, its column, and its other keys."""
    path, tests = project_dir / table.file, []
    entry = _entry(path.read_bytes().decode(), table) if _is_yaml(path) else None
    declared = yaml.SafeLoader("").construct_document(entry) if entry else {}
    for holder in [declared | {"name": None}, *(declared.get("columns") or [])]:
        for test in holder.get("data_tests") or holder.get("tests") or []:
            written = {test: {}} if isinstance(test, str) else test
            kind, keys = (
                (written["test_name"], written) if "test_name" in written else next(iter(written.items()))
            )
            keys = (keys or {}) | ((keys or {}).get("arguments") or {})
            tests.append((kind, keys.get("column_name") or holder["name"], keys))
    return tests


def _is_yaml(path: Path) -> bool:
    return path.suffix in (".yml", ".yaml") and path.is_file()


def _inserted(text: str, table: Table, listed: str) -> str | None:
    """Returns the text with the tests, or None if the table's entry cannot take further lines."""
    entry = _entry(text, table)
    if not entry or entry.flow_style:
        return None
    keys = {key.value: (key, value) for key, value in entry.value}
    key, value = keys.get("data_tests") or keys.get("tests") or keys["name"]
    lines, indent = text.split("\n"), " " * key.start_mark.column
    if key.value == "name":
        listed = f"{indent}data_tests:\n{textwrap.indent(listed, indent + '  ')}"
    elif isinstance(value, yaml.SequenceNode) and not value.flow_style:
        # An alias reports the position of its anchor, whose list other tables share.
        if value.start_mark.line <= key.start_mark.line:
            return None
        listed = textwrap.indent(listed, " " * value.start_mark.column)
    elif value.value in ("", []):
        lines[key.start_mark.line] = lines[key.start_mark.line].replace("[]", "", 1)
        listed = textwrap.indent(listed, indent + "  ")
    else:
        return None
    ending = "\r" if "\r\n" in text else ""
    after = key.start_mark.line + 1
    lines[after:after] = [line + ending for line in listed.rstrip("\n").split("\n")]
    with suppress(yaml.YAMLError):
        yaml.compose(edited := "\n".join(lines), yaml.SafeLoader)
        return edited
    return None


def _entry(text: str, table: Table) -> Any:
    root = yaml.compose(text, yaml.SafeLoader)
    if table.kind == "source":
        return _named(_named(root, "sources", table.full_name.partition(".")[0]), "tables", table.name)
    return _named(root, f"{table.kind}s", table.name)


def _named(parent: Any, key: str, name: str) -> Any:
    """Returns the YAML node with that `name` in the parent's list `key`."""
    lists = [value.value for found, value in (parent.value if parent else []) if found.value == key]
    entries = [entry for listed in lists for entry in listed]
    return next((e for e in entries if ("name", name) in [(k.value, v.value) for k, v in e.value]), None)
