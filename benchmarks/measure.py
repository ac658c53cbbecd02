"""What a whole process costs."""

import compileall
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from harness import ROOT, run

HEADER = ("CPU s", "Wall s", "Peak MB")


class Cost(NamedTuple):
    """CPU is user and system time, children included. The peak is the RSS of the largest process."""

    cpu_seconds: float
    wall_seconds: float
    peak_bytes: float

    def cells(self) -> list[str]:
        return [f"{self.cpu_seconds:.1f}", f"{self.wall_seconds:.1f}", f"{self.peak_bytes / 1e6:,.0f}"]


def measure(
    command: Sequence[str | Path], folder: Path, exit_codes: Collection[int] = (0,)
) -> tuple[Cost, str]:
    """The command's cost, and what it printed."""
    # An installed package has its bytecode, as the peers do. Under PYTHONDONTWRITEBYTECODE a clone has none.
    compileall.compile_dir(ROOT / "dq_monitor", quiet=1)
    launcher = Path(__file__).with_name("launcher.py")
    with NamedTemporaryFile("r") as report:
        output = run([sys.executable, launcher, report.name, *command], folder, exit_codes)
        return Cost(*map(float, report.read().split())), output


def medians(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))
