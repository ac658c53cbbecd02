"""What must hold before a search starts. Unlike the search itself, this can be imported without Splink."""

from importlib.util import find_spec

from dq_monitor.common.errors import RunError

MAX_RECORDS = 3_000_000
HOW_TO_INSTALL = "Finding duplicates needs Splink. Install it with: pip install 'dq-monitor[duplicates]'"


def has_splink() -> bool:
    return find_spec("splink") is not None


def check_searchable(records: int = 0) -> None:
    if not has_splink():
        raise RunError(HOW_TO_INSTALL)
    if records > MAX_RECORDS:
        raise RunError(
            f"dq searches at most {MAX_RECORDS:,} records for duplicates, and these are {records:,}. "
            "Search them in parts, such as one country at a time."
        )
