"""Which table a ref() or source() names."""

import re
from collections.abc import Iterable
from typing import Any

from dq_monitor.project.nodes import Table

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_ONLY_A_CALL = re.compile(rf"\s*(\{{\{{)?\s*{_CALL.pattern}\s*(\}}\}})?\s*")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*['"]?([^'",\s]+)['"]?""")


def is_only_a_table(text: object) -> bool:
    return bool(_ONLY_A_CALL.fullmatch(str(text)))


def table_named(text: object, candidates: Iterable[Table], package: str) -> Table | None:
    """The table in the first ref() or source() of a text in that package, if only one candidate fits."""
    call = _CALL.search(text) if isinstance(text, str) else None
    if not call:
        return None
    words = re.findall(r"""['"]([^'"]*)['"]""", _VERSION.sub("", call[2]))
    if call[1] == "source":
        fitting = [t for t in candidates if t.kind == "source" and t.full_name == ".".join(words)]
    else:
        fitting = [
            t for t in candidates if t.kind != "source" and words in ([t.dbt_name], [t.fqn[0], t.dbt_name])
        ]
        if version := _VERSION.search(call[2]):
            fitting = [t for t in fitting if t.version == version[1]]
        else:
            fitting = [t for t in fitting if t.is_latest] or fitting
    fitting = [t for t in fitting if t.fqn[0] == package] or fitting
    return fitting[0] if len(fitting) == 1 else None


def names_a_disabled_table(test: Any, manifest: Any) -> bool:
    """dbt switches such a test off just as it does one with a misspelt name."""
    refs = ((ref.package, ref.name, ref.version and str(ref.version)) for ref in test.refs)
    wanted = {*refs, *map(tuple, test.sources)}
    # A project may disable a package's model to put its own in its place.
    found = (manifest.nodes.get(one) or manifest.sources.get(one) for one in test.depends_on_nodes)
    wanted -= {name for node in found for name in _names_of(node)}
    return any(wanted & _names_of(node) for nodes in manifest.disabled.values() for node in nodes)


def _names_of(node: Any) -> set[tuple[str | None, ...]]:
    """Each source and name, or package, name and version, by which it can be asked for."""
    kind = getattr(node, "resource_type", None)
    if kind == "source":
        return {(node.source_name, node.name)}
    if kind not in ("model", "seed", "snapshot"):
        return set()
    versions = [version_of(node), *([None] if is_latest(node) else [])]
    return {(package, node.name, version) for package in (None, node.package_name) for version in versions}


def version_of(node: Any) -> str | None:
    version = getattr(node, "version", None)
    return None if version is None else str(version)


def is_latest(node: Any) -> bool:
    """Whether a ref() without a version means this one."""
    return version_of(node) is None or version_of(node) == str(node.latest_version)
