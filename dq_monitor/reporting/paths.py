"""File names that are safe on any system, whatever a domain, table, rule or owner is called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

_Key = TypeVar("_Key")
_MAX_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def distinct_paths(names: Mapping[_Key, Sequence[str]], suffix: str) -> dict[_Key, Path]:
    """Joins each key's names into a path. Paths that clash, if only by letter case, get the key's hash."""
    plain = {key: Path(*map(_safe, parts)) for key, parts in names.items()}
    uses, paths = Counter(str(path).casefold() for path in plain.values()), {}
    for key, path in plain.items():
        digest = f"-{sha256(str(key).encode()).hexdigest()[:8]}" if uses[str(path).casefold()] > 1 else ""
        paths[key] = path.with_name(path.name + digest + suffix)
    return paths


def _safe(name: str) -> str:
    safe = re.sub(r"[^\w-]", "_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return f"{safe}_" if _WINDOWS_DEVICE.fullmatch(safe) else safe
