"""The files that a declared path stands for."""

import glob
import re
from datetime import date
from pathlib import Path

from dq_monitor.common.errors import RunError

DATE_IN_PATH = re.compile(r"\{((?:YYYY|YY|MM|DD|[-_./])+)\}")


def find_files(declared: str, project_dir: Path, day: date) -> list[Path]:
    """In the order of their names. Only `*` is a wildcard, since real names hold brackets."""
    path = project_dir / Path(path_on(day, declared)).expanduser()
    if path.is_dir():
        raise RunError(f"{path} is a folder. To load its files as one table, end the path with /*.csv.")
    if path.exists():
        return [path]
    if "*" not in declared:
        hint = " Write the run's date as {YYYY-MM-DD} or {YYYYMMDD}." if "{" in path.name else ""
        raise RunError(f"{path} does not exist. Put the file there, or correct its path.{hint}")
    pattern = Path(*map(_as_pattern, path.parts[1:]))
    found = sorted(Path(path.anchor, name) for name in glob.glob(str(pattern), root_dir=path.anchor))  # noqa: PTH207
    files = [file for file in found if is_extract(file)]
    if not files:
        raise RunError(f"No file matches {path}. Put the files there, or correct the pattern.")
    return files


def path_on(day: date, declared: str) -> str:
    return DATE_IN_PATH.sub(lambda found: _spelt(day, found[1]), declared)


def names_day(declared: str) -> bool:
    return any("DD" in pattern for pattern in DATE_IN_PATH.findall(declared))


def has_files(declared: str, project_dir: Path, day: date) -> bool:
    try:
        return bool(find_files(declared, project_dir, day))
    except (RunError, OSError):
        return False


def is_extract(path: Path) -> bool:
    """Beside an open document, office programs keep a lock file with nearly its name."""
    return not path.is_dir() and not path.name.startswith((".", "~$"))


def _spelt(day: date, pattern: str) -> str:
    return day.strftime(
        pattern.replace("YYYY", "%Y").replace("YY", "%y").replace("MM", "%m").replace("DD", "%d")
    )


def _as_pattern(part: str) -> str:
    """`*.csv` also finds A.CSV, as it does on Windows."""
    pattern = "*".join(map(glob.escape, part.split("*")))
    return (
        re.sub("[A-Za-z]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", pattern)
        if "*" in part
        else pattern
    )
