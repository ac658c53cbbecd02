"""Where a date's files go."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Set
from pathlib import Path

from dq_monitor.errors import Fault
from dq_monitor.export.work_list.form import is_as_written
from dq_monitor.files import drafting, remove

# Writes a file's contents at the path that it is given.
Writer = Callable[[Path], None]
CSV, WORK_LIST = ".csv", ".xlsx"


class Destination(ABC):
    """A file is named by a relative path that starts with its domain."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        # Set once it is not worth trying any more files.
        self.is_down = False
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
        except Fault as fault:
            self._failed[str(fault)].append(path)
            return None

    def close(self) -> None:  # noqa: B027
        """Completes the notes."""

    def _spare(self, name: str) -> None:
        """An owner's marks may be nowhere else yet."""
        self.notes.append(f"{name} has been edited, and stays as it is. Rename it to get a new one.")

    @abstractmethod
    def _put(self, path: Path, write: Writer) -> str: ...

    @abstractmethod
    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        """Only what an earlier export wrote, never a file that someone else saved."""


class LocalFolder(Destination):
    def __init__(self, folder: Path, exported_urls: Set[str]) -> None:
        super().__init__()
        self._folder, self._exported_urls = folder, exported_urls

    def _put(self, path: Path, write: Writer) -> str:
        file = self._folder / path
        if file.suffix == WORK_LIST and file.is_file() and not is_as_written(file):
            self._spare(path.name)
        else:
            # Files that fail for one cause share one fault.
            with drafting(file, named=f"in {self._folder}") as draft:
                write(draft)
        return file.as_uri()

    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        outdated = [
            file
            for file in self._folder.rglob("*")
            if file.suffix in suffixes
            and file.relative_to(self._folder) not in current
            and self._is_ours(file)
        ]
        if faults := remove(outdated):
            raise Fault(faults[0])

    def _is_ours(self, file: Path) -> bool:
        if file.suffix == WORK_LIST:
            return is_as_written(file)
        return file.as_uri() in self._exported_urls and file.is_file()
