"""What is known of an extract apart from its rows: how old it is, and whether it is the same as before."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path

from dq_monitor.ingest.paths import names_day
from dq_monitor.ingest.readers import translated_file_errors
from dq_monitor.project import Extract


@dataclass(frozen=True)
class Stamp:
    """Of one entry under `ingest`."""

    data_date: date
    # Whether its path names the day.
    is_dated: bool = False
    # A service has none.
    fingerprint: str | None = None
    ends_with_line_break: bool = True


def stamp_files(extract: Extract, paths: Sequence[Path], day: date, zone: tzinfo) -> Stamp:
    """The files of a pattern are as old as the newest, since a folder may gain a file each month."""
    digests, changes, are_whole = [], [], True
    for path in paths:
        with translated_file_errors(path), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
            changes.append(datetime.fromtimestamp(path.stat().st_mtime, zone).date())
            if extract.file_format not in ("xlsx", "parquet"):
                file.seek(max(file.tell() - 4, 0))
                # UTF-16 pads a line break, and old DOS programs follow it with Ctrl-Z.
                are_whole &= file.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
    # A file server's clock may be ahead.
    changed_on = min(max(changes), datetime.now(zone).date())
    is_dated = names_day(extract.path)
    return Stamp(day if is_dated else changed_on, is_dated, combined(digests), are_whole)


def combined(fingerprints: Sequence[str | None]) -> str | None:
    """None if one is unknown."""
    return hashlib.sha256(repr(fingerprints).encode()).hexdigest()[:16] if all(fingerprints) else None
