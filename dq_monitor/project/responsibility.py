"""The domain and the owner that a project gives a table without `meta.dq`."""

import re
from collections.abc import Mapping
from typing import Any

from dq_monitor.project.references import version_of

# dq_default_domain, in macros/dq/standardize/inputs.sql, has the same list and the same order of choices.
_LAYER = re.compile(
    r"[0-9_]*(sources?|raw|landing|base|stg|stage|staging|int|intermediate|core|marts?|tmp|temp"
    r"|bronze|silver|gold)",
    re.IGNORECASE,
)


def default_domain(node: Any, project_name: str) -> str:
    """Its group, its package, its source or its innermost folder: the first that is not a layer's name."""
    package, *path = map(str, node.fqn[: -2 if version_of(node) else -1])
    choices = [group_of(node), package if package != project_name else None, *reversed(path)]
    return next((name for name in choices if name and not _LAYER.fullmatch(name)), package)


def group_of(node: Any) -> str | None:
    return getattr(node.config, "group", None)


def default_owner(node: Any, groups: Mapping[str, Any]) -> str | None:
    """Its `meta.owner`, or else its group's owner. `groups` are by name."""
    metas = (node.config.meta, node.meta, getattr(node, "source_meta", None))
    group = groups.get(group_of(node) or "")
    return owner_in(*metas, group and {"owner": group.owner.to_dict()})


def owner_in(*metas: Mapping[str, Any] | None) -> str | None:
    return next(filter(None, (_as_text(meta.get("owner")) for meta in metas if meta)), None)


def _as_text(owner: object) -> str:
    """dbt leaves its shape free."""
    if isinstance(owner, dict):
        return _as_text(owner.get("email") or owner.get("name"))
    if isinstance(owner, list):
        return ", ".join(filter(None, map(_as_text, owner)))
    return str(owner or "").strip()
