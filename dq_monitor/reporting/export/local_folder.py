"""A date's files in the project's output folder."""

import hashlib
import json
from collections.abc import Set
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import quote, unquote

from dq_monitor.common.errors import RunError
from dq_monitor.common.files import drafting, remove
from dq_monitor.history import Attempt, Export, History
from dq_monitor.project import Project
from dq_monitor.reporting.export.destination import WORK_LIST, Destination, Writer
from dq_monitor.stewardship.work_lists.form import is_as_written


class LocalFolder(Destination):
    """A CSV file is ours while it has a checksum that we wrote under its name."""

    def __init__(self, project: Project, history: History, day: date) -> None:
        super().__init__()
        self._output, self.folder = project.output_dir, project.exports_dir / day.isoformat()
        # Not in the history, since each must be noted before its file takes its place.
        self._ledger = project.reports_dir / ".checksums" / day.isoformat()
        self._entries: set[str] = set()
        try:
            if self._ledger.exists():
                self._entries = set(self._ledger.read_text("utf-8").splitlines())
            elif self.folder.exists():
                self._adopt_unchanged_files(history, day)
        except OSError as error:
            raise RunError(f"Cannot use {self._ledger}: {error.strerror}.") from None

    def files(self) -> dict[str, bool]:
        found = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): self._is_edited(path) for path in found}

    def _put(self, path: Path, write: Writer) -> str:
        file = self.folder / self._place_for(path, lambda one: self._is_edited(self.folder / one))
        # An edited CSV file has been passed by already.
        if file.suffix == WORK_LIST and self._is_edited(file):
            self._spare(path.name)
        else:
            # Files that fail for one cause share one fault.
            with drafting(file, named=f"in {self.folder}") as draft:
                write(draft)
                if file.suffix != WORK_LIST:
                    self._note(file, draft)
        return quote(file.relative_to(self._output).as_posix())

    def remove_outdated(self, current: Set[Path], suffixes: Set[str]) -> None:
        wanted = {self.folder / self.diverted.get(path, path) for path in current}
        others = (file for file in self.folder.rglob("*") if file.suffix in suffixes and file not in wanted)
        if faults := remove([file for file in others if file.is_file() and not self._is_edited(file)]):
            raise RunError(faults[0])

    def remove_if_empty(self) -> list[Path]:
        """Gives the files that are in the way."""
        for path in [*sorted(self.folder.rglob("*"), reverse=True), self.folder]:
            with suppress(OSError):
                path.rmdir()
        if not self.folder.exists():
            remove([self._ledger])
        return [path for path in self.folder.rglob("*") if path.is_file()]

    def _is_edited(self, file: Path) -> bool:
        """Or was put there by someone else."""
        if not file.is_file():
            return False
        if file.suffix == WORK_LIST:
            return not is_as_written(file)
        with suppress(OSError):
            return self._entry(file, file) not in self._entries
        return True

    def _note(self, file: Path, contents: Path) -> None:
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
        """Without checksums, as the first release left them, a file's time must tell."""
        for url, ended_at in history.warehouse.rows(
            f"select file_url, max(ended_at) from {history.table(Export)} as exports "
            f"inner join {history.table(Attempt)} as attempts using (attempt_id) "
            f"where exports.run_date = {history.warehouse.dialect.literal(day)} group by file_url"
        ):
            file = self._output / unquote(url or "")
            is_here = file.is_relative_to(self.folder) and file.is_file()
            if is_here and file.stat().st_mtime <= ended_at.timestamp():
                self._note(file, file)
