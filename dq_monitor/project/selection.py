"""A selection as one text, in dbt's syntax: `a b`, `a b --exclude c` or `--selector name`."""

import re

from dq_monitor.common.errors import UsageError


def selection_of(select: str | None, exclude: str | None = None, selector: str | None = None) -> str | None:
    if selector and (select or exclude):
        raise UsageError("--selector takes the place of --select and --exclude. Leave those out.")
    parts = [select, exclude and f"--exclude {exclude}", selector and f"--selector {selector}"]
    return " ".join(filter(None, parts)) or select


def options_of(selection: str | None) -> dict[str, str]:
    """By the name of each option, without its dashes."""
    select, *rest = re.split(r"(?:^| )--(exclude|selector) ", selection or "")
    return ({"select": select} if select.strip() else {}) | dict(zip(rest[::2], rest[1::2], strict=True))
