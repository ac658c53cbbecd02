"""Prints tables, JSON and CSV to standard output, and notes and progress to standard error.

rich is imported late, so that `dq --help` stays quick.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dq_monitor.common.csv_text import write_csv
from dq_monitor.common.progress import Count, watched

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    # Names and messages are users' text, never markup. Off a terminal, nothing is folded to a width.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 1000
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def note(*lines: object) -> None:
    """Prints lines to standard error."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)


class Progress:
    """A run's `call` that shows the current work on a terminal. `log_steps` prints each step's time."""

    def __init__(self, *, log_steps: bool = False) -> None:
        self._log_steps = log_steps
        self._open: list[str] = []
        self._counts: list[Count] = []

    def __call__(self, name: str, work: Callable[[], Any]) -> Any:
        started, is_outermost = time.monotonic(), not self._open
        self._open.append(name)
        try:
            # rich would also take a log for a terminal, if FORCE_COLOR is set.
            is_shown = is_outermost and sys.stderr.isatty()
            with watched(self._counts), _console(stderr=True).status(self) if is_shown else nullcontext():
                result = work()
        finally:
            self._open.pop()
        if self._log_steps and is_outermost:
            note(f"{name:<8}{time.monotonic() - started:6.1f} s")
        return result

    def __rich__(self) -> "RenderableType":
        """Returns the work's name, and a bar for each activity with several pieces. rich's thread asks."""
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        lines = Table.grid(padding=(0, 1))
        lines.add_row(": ".join(self._open))
        for count in (count for count in list(self._counts) if count.total > 1):
            done, total = min(count.done, count.total), count.total
            lines.add_row(count.activity, ProgressBar(total, done, width=30), f"{done:,} of {total:,}")
        return lines


def print_json(contents: dict[str, Any]) -> None:
    print(json.dumps(contents, indent=2, default=str, allow_nan=False))


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_csv(sys.stdout, columns, rows)


def print_table(rows: Sequence[Sequence[str]], text_columns: int) -> None:
    """Prints rows under the titles in the first one. The columns after the text columns are numbers."""
    from rich import box
    from rich.table import Table

    if not rows:
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for position, title in enumerate(rows[0]):
        table.add_column(title, justify="left" if position < text_columns else "right", overflow="fold")
    for row in rows[1:]:
        table.add_row(*row)
    _console().print(table)


def short(path: Path) -> Path:
    """Returns the path relative to the working folder, if it is below that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
