"""The seeds that dq reads itself, such as domains, dimensions and waivers."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from dq_monitor.common.errors import ConfigError
from dq_monitor.common.files import atomic_open
from dq_monitor.project.settings import SETTINGS_FILE
from dq_monitor.project.template import TEMPLATE_DIR


def read_labels(project_dir: Path, kind: str) -> dict[str, tuple[str, str]]:
    """Returns the title and description of each domain or each dimension, in the seed's order."""
    rows = (row for row in read_seed(project_dir, f"{kind}s", required=[kind]).values() if row[kind])
    return {row[kind]: (row.get("title") or row[kind], row.get("description") or "") for row in rows}


def read_seed(project_dir: Path, name: str, required: list[str]) -> dict[int, dict[str, str]]:
    """Returns a seed's rows by number, the header being 1. A project without the seed gets dq's own."""
    seed = Path("seeds", f"{name}.csv")
    # In a project without dq.yml, a seed of that name means something else.
    is_own = (project_dir / SETTINGS_FILE).exists() and (project_dir / seed).exists()
    return read_rows((project_dir if is_own else TEMPLATE_DIR) / seed, seed.as_posix(), required)


def read_rows(path: Path, shown: str, required: Sequence[str] = ()) -> dict[int, dict[str, str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="")
            columns = reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
            rows = {line: row for line, row in enumerate(reader, start=2) if any(row.values())}
    except UnicodeDecodeError:
        raise ConfigError(f"{shown} is not UTF-8 text. Save it as CSV UTF-8.") from None
    if not set(required) <= set(columns) or re.search(r"[;\t]", "".join(columns)):
        needed = f", and have the columns: {','.join(required)}" if required else "."
        raise ConfigError(f"{shown} must be separated by commas{needed}")
    if line := next((line for line, row in rows.items() if None in row), None):
        raise ConfigError(f"{shown}, row {line}, has too many cells. Put a text with commas in quotes.")
    return rows


def append_to_seed(
    project_dir: Path, name: str, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Appends rows in the seed's own layout, so that a diff shows them and nothing else."""
    path = project_dir / "seeds" / f"{name}.csv"
    old = path.read_bytes().decode() if path.exists() else ",".join(columns)
    header = [
        name.strip().lower() for name in next(csv.reader(io.StringIO(old.removeprefix("\ufeff"), newline="")))
    ]
    line_end = "\r\n" if "\r\n" in old else "\n"
    with atomic_open(path) as file:
        file.write(old if old.endswith(("\n", "\r")) else old + line_end)
        writer = csv.DictWriter(file, header, extrasaction="ignore", lineterminator=line_end)
        writer.writerows(dict(zip(columns, row, strict=True)) for row in rows)
