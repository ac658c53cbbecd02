"""Writes a file so that a reader sees the old one or the new one, never a part.

A killed process leaves drafts that may hold personal data, so they lie where the next one finds them.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from dq_monitor.common.errors import RunError

_DRAFT = ".{}.dq-part"


def draft_of(path: Path) -> Path:
    return path.with_name(_DRAFT.format(path.name))


def drafts_below(folder: Path) -> list[Path]:
    return list(folder.rglob(_DRAFT.format("*")))


def nearest_folder(folder: Path) -> Path:
    """Itself, or else the one in which it would be made."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise RunError(f"{nearest} is a file, where a folder is needed. Move it away.")
    return nearest


def check_writable(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise RunError(f"Cannot write to {path}. Give this user the right.")


@contextmanager
def drafting(path: Path, named: str | None = None) -> Iterator[Path]:
    """What the block writes to the draft takes the path's place. A fault calls it as it is `named`."""
    draft = draft_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        advice = "Check the rights, or close or move what is in the way."
        raise RunError(f"Cannot write {named or path}: {error.strerror}. {advice}") from None


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with drafting(path) as draft, draft.open("w", encoding=encoding, newline="") as file:
        yield file


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """Only this user can open it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove(paths: Iterable[Path]) -> list[str]:
    """Files or whole folders, if they exist. Gives a fault for each that stays."""
    faults = []
    for path in paths:
        try:
            if path.is_dir():
                shutil.rmtree(path)
            elif path.exists():
                path.unlink()
        except OSError as error:
            faults.append(f"Cannot remove {path}: {error.strerror or error}.")
    return faults
