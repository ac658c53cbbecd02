"""Where a date's CSV files and work lists go. The local folder is here, and Drive in integrations/."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from datetime import date
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import atomic_path, remove
from dq_monitor.common.progress import track
from dq_monitor.history import History
from dq_monitor.project import Project
from dq_monitor.reporting.reader import read_export_times

# Writes a file's contents at the path that it is given.
Writer = Callable[[Path], None]
CSV, WORK_LIST = ".csv", ".xlsx"
WORK_LIST_AUTHOR = "dq-monitor"
_Key = TypeVar("_Key")
_MAX_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


class Destination(ABC):
    """A place for one date's files, each named by a relative path that starts with its domain.

    A file that someone has edited is never replaced or removed, since it may hold an owner's work.
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.urls: dict[Path, str] = {}
        # Set once it is not worth trying any more files.
        self.is_down = False
        # Where each file went whose own place holds an edited one.
        self.diverted: dict[Path, Path] = {}
        self._failed: dict[str, list[Path]] = defaultdict(list)

    @property
    def failures(self) -> list[str]:
        """One message for each cause that kept files from arriving."""
        return [
            f"Not exported: {first.as_posix()}{f' and {len(others):,} more' if others else ''}. {cause}"
            for cause, (first, *others) in self._failed.items()
        ]

    def put(self, path: Path, write: Writer) -> str | None:
        """Stores a file and returns its URL. If that fails, it notes why and returns None."""
        try:
            self.urls[path] = self._put(path, write)
        except RunError as error:
            self._failed[str(error)].append(path)
        return self.urls.get(path)

    def put_all(self, files: Iterable[tuple[Path, Writer]], count: int) -> None:
        for path, write in track(files, "Writing files", count):
            if not self.put(path, write) and self.is_down:
                break

    def close(self) -> None:  # noqa: B027
        """Releases any connection, and completes the notes."""

    def _note_kept(self, name: str) -> None:
        self.notes.append(f"{name} has been edited, and stays as it is. Rename it to get a new one.")

    def _place_for(self, path: Path, is_edited: Callable[[Path], bool]) -> Path:
        """Diverts rule.csv to rule.2.csv if it has been edited, since links must lead to the current rows."""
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
        """Returns the name of each file that is there, with whether someone has edited or added it."""

    @abstractmethod
    def _put(self, path: Path, write: Writer) -> str: ...

    @abstractmethod
    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        """Removes the files with these suffixes that an earlier export wrote and that are not current."""


class LocalFolder(Destination):
    """A date's folder in the project's output. A ledger of checksums tells which CSV files are unedited."""

    def __init__(self, project: Project, history: History, day: date) -> None:
        super().__init__()
        self._output, self.folder = project.output_dir, project.exports_dir / day.isoformat()
        # It is not in the history, since each checksum must be noted before its file takes its place.
        self._ledger = project.reports_dir / ".checksums" / day.isoformat()
        self._entries: set[str] = set()
        try:
            if self._ledger.exists():
                self._entries = set(self._ledger.read_text("utf-8").splitlines())
            elif self.folder.exists():
                self._adopt_unchanged_files(history, day)
        except OSError as error:
            raise RunError(
                f"Cannot use {self._ledger}: {error.strerror}. Give this user the right to read and write it."
            ) from None

    def files(self) -> dict[str, bool]:
        return {file.relative_to(self.folder).as_posix(): self._is_edited(file) for file in self._found()}

    def _put(self, path: Path, write: Writer) -> str:
        file = self.folder / self._place_for(path, lambda one: self._is_edited(self.folder / one))
        if file.suffix == WORK_LIST and self._is_edited(file):
            self._note_kept(path.name)
        else:
            # The error names only the folder, so that files that fail for one cause share one message.
            with atomic_path(file, named=f"in {self.folder}") as temp_path:
                write(temp_path)
                if file.suffix != WORK_LIST:
                    self._add_to_ledger(file, temp_path)
        return quote(file.relative_to(self._output).as_posix())

    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        wanted = {self.folder / self.diverted.get(path, path) for path in current}
        others = (file for file in self._found() if file.suffix in suffixes and file not in wanted)
        if failures := remove([file for file in others if not self._is_edited(file)]):
            raise RunError(failures[0])

    def remove_if_empty(self) -> list[Path]:
        """Removes the folder and its ledger, or else returns the files that are in the way."""
        for path in [*sorted(self.folder.rglob("*"), reverse=True), self.folder]:
            with suppress(OSError):
                path.rmdir()
        if not self.folder.exists():
            remove([self._ledger])
        return self._found()

    def _found(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def _is_edited(self, file: Path) -> bool:
        """Returns whether there is a file that someone else has saved, copied or renamed."""
        if not file.is_file():
            return False
        with suppress(OSError, BadZipFile, KeyError, ElementTree.ParseError):
            if file.suffix == WORK_LIST:
                return _is_edited_workbook(file)
            return self._entry(file, file) not in self._entries
        return True

    def _add_to_ledger(self, file: Path, contents: Path) -> None:
        if (entry := self._entry(file, contents)) not in self._entries:
            self._ledger.parent.mkdir(exist_ok=True)
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write(f"{entry}\n")
            self._entries.add(entry)

    def _entry(self, file: Path, contents: Path) -> str:
        with contents.open("rb") as opened:
            checksum = hashlib.file_digest(opened, "sha256").hexdigest()
        return json.dumps([file.relative_to(self.folder).as_posix(), checksum])

    def _adopt_unchanged_files(self, history: History, day: date) -> None:
        """Adds the first release's files, which had no ledger, if they are no newer than their export."""
        for url, exported_at in read_export_times(history, day).items():
            file = self._output / unquote(url)
            is_here = file.is_relative_to(self.folder) and file.is_file()
            if is_here and file.stat().st_mtime <= exported_at.timestamp():
                self._add_to_ledger(file, file)


def _is_edited_workbook(work_list: Path) -> bool:
    """Returns whether a workbook was saved or renamed since dq wrote it, going by its document properties."""
    with ZipFile(work_list) as workbook:
        properties = ElementTree.fromstring(workbook.read("docProps/core.xml"))
    found = [properties.findtext(f"{{*}}{name}") for name in ("lastModifiedBy", "title", "modified")]
    return found != [WORK_LIST_AUTHOR, work_list.stem, properties.findtext("{*}created")]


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
