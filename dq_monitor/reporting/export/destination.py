"""Where a date's files go."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Set
from itertools import count
from pathlib import Path

from dq_monitor.common.errors import RunError

# Writes a file's contents at the path that it is given.
Writer = Callable[[Path], None]
CSV, WORK_LIST = ".csv", ".xlsx"


class Destination(ABC):
    """A file is named by a relative path that starts with its domain."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        # Set once it is not worth trying any more files.
        self.is_down = False
        # Where each file went whose own place holds one that someone has edited.
        self.diverted: dict[Path, Path] = {}
        self._failed: dict[str, list[Path]] = defaultdict(list)

    @property
    def faults(self) -> list[str]:
        """One for each cause."""
        return [
            f"Not exported: {first.as_posix()}{f' and {len(others):,} more' if others else ''}. {cause}"
            for cause, (first, *others) in self._failed.items()
        ]

    def put(self, path: Path, write: Writer) -> str | None:
        """Gives the file's URL, or None after a fault."""
        try:
            return self._put(path, write)
        except RunError as fault:
            self._failed[str(fault)].append(path)
            return None

    def close(self) -> None:  # noqa: B027
        """Completes the notes."""

    def _spare(self, name: str) -> None:
        """An owner's marks may be nowhere else yet."""
        self.notes.append(f"{name} has been edited, and stays as it is. Rename it to get a new one.")

    def _place_for(self, path: Path, is_edited: Callable[[Path], bool]) -> Path:
        """A link must lead to the current rows, so a CSV file goes beside an edited one."""
        if path.suffix != CSV or not is_edited(path):
            return path
        others = (path.with_suffix(f".{number}{CSV}") for number in count(2))
        self.diverted[path] = next(other for other in others if not is_edited(other))
        self.notes.append(
            f"{path.as_posix()} has been edited, and stays as it is. "
            f"The current rows are in {self.diverted[path].name}."
        )
        return self.diverted[path]

    @abstractmethod
    def files(self) -> dict[str, bool]:
        """Those that are there, by name, and whether someone has edited each."""

    @abstractmethod
    def _put(self, path: Path, write: Writer) -> str: ...

    @abstractmethod
    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        """Only what an earlier export wrote, never a file that someone else saved."""
