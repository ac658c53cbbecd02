"""Where the pages lie, and what they may link to."""

import os
import re
from collections import Counter
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

DOMAINS_FOLDER = "scorecards"
_MAX_NAME_CHARACTERS = 60


def page_names(domains: Collection[str]) -> dict[str, str]:
    """Each domain's file name, distinct even where the file system ignores letter case."""
    plain = {domain: re.sub(r"[^\w-]", "_", domain)[:_MAX_NAME_CHARACTERS] for domain in domains}
    uses = Counter(name.casefold() for name in plain.values())
    return {
        domain: f"{name}-{sha256(domain.encode()).hexdigest()[:8]}.html"
        if uses[name.casefold()] > 1
        else f"{name}.html"
        for domain, name in plain.items()
    }


def file_link(url: str | None, output: Path, page: Path) -> str | None:
    """A relative link survives when the output folder is moved or shared. A file that is gone gets none."""
    if not url or ":" in url:
        return url if url and re.match(r"https?://", url, re.IGNORECASE) else None
    file = output / unquote(url)
    return quote(Path(os.path.relpath(file, page.parent)).as_posix()) if file.is_file() else None


def view_link(view: str, **filters: str | None) -> str:
    query = urlencode({name: value for name, value in filters.items() if value})
    return f"#{view}?{query}" if query else f"#{view}"
