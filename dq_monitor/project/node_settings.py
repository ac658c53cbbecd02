"""Reads what is declared on a node of dbt's manifest."""

import re
from collections.abc import Iterator
from typing import Any

from dq_monitor.common.errors import ConfigError
from dq_monitor.project import dbt_internals
from dq_monitor.project.declarations import Meta


def folder_levels(section: dict[str, Any], node: Any) -> Iterator[Meta]:
    for level in dbt_internals.folder_settings(section, node.fqn):
        yield read_meta(level.get("+meta") or level.get("meta"), "dbt_project.yml", "+meta")


def read_column(column: Any, file: str, owner: str) -> Meta:
    own = read_lesser_meta({**column.meta, **column.config.meta}, file, owner)
    return Meta(sensitive=True).refined_by([own]) if is_personal(column) else own


def is_personal(column: Any) -> bool:
    """As projects declare it without dq."""
    has_policy_tags = column._extra.get("policy_tags") or column.config._extra.get("policy_tags")
    return (
        bool(has_policy_tags)
        or "pii" in map(str.lower, [*column.tags, *column.config.tags])
        or says_personal({**column.meta, **column.config.meta})
    )


def says_personal(meta: dict[str, Any] | None) -> bool:
    """Its value is often a kind, such as `email`."""
    values = (
        str(value).lower()
        for key, value in (meta or {}).items()
        if str(key).lower() in ("contains_pii", "pii")
    )
    return any(value not in ("none", "false", "no", "0", "", "[]") for value in values)


def settings_of(source: Any) -> dict[str, Any]:
    """As dbt-duckdb reads them."""
    return {**source.source_meta, **source.meta, **source.config.meta, **source.config._extra}


def read_meta(meta: dict[str, Any] | None, file: str, owner: str) -> Meta:
    return Meta.read((meta or {}).get("dq"), f"{file}: {owner}")


def read_lesser_meta(meta: dict[str, Any] | None, file: str, owner: str) -> Meta:
    """A column's or a test's."""
    read = read_meta(meta, file, owner)
    if read.monitors:
        raise ConfigError(
            f"{file}: {owner}: `monitors` belong on a source table or a model. Move them there."
        )
    return read


def file_of(node: Any) -> str:
    return str(node.patch_path or node.original_file_path).split("://")[-1]


def unquoted(name: str) -> str:
    return name[1:-1] if re.fullmatch(r'"[^"]+"|`[^`]+`', name) else name
