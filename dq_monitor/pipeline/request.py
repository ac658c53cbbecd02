"""What a run is asked to do."""

import shlex
from dataclasses import dataclass
from datetime import date

from dq_monitor.project.selection import options_of


@dataclass(frozen=True)
class Request:
    day: date | None = None
    from_step: str | None = None
    to_step: str | None = None
    select: str | None = None
    backfill: bool = False
    adopt: bool = False
    resume: bool = False
    accept_shrink: tuple[str, ...] = ()
    full_refresh: bool = False
    override: tuple[str, ...] = ()
    reason: str | None = None
    grain: str | None = None
    # How long to wait for another run to end.
    wait_minutes: float = 0
    # Left stale, for a caller that runs many dates and needs them only after the last.
    skip: tuple[str, ...] = ()
    # If not, Qlik and Cloud Monitoring hear nothing of the run either.
    delivers_alerts: bool = True
    # For a caller that has just had the views and seeds built, and has changed only the data since.
    keeps_views: bool = False


def run_command(*flags: str, **options: object) -> str:
    """As it can be pasted into a shell."""
    words = [f"--{flag}" for flag in flags]
    selection = options_of(str(options.get("select") or ""))
    for name, value in (options | {"select": None} | selection).items():
        words += [f"--{name.strip('_').replace('_', '-')}", str(value)] if value else []
    return shlex.join(["dq", "run", *words])
