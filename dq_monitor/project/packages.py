"""Lets dbt parse a project whose packages were never installed."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

from dq_monitor.project.location import PROJECT_FILE, read_project_file
from dq_monitor.project.settings import read_yaml


def stand_in_for_missing_packages(project_dir: Path) -> None:
    """dbt only counts the installed packages, so empty ones will do. `dbt deps` replaces them."""
    wanted = _listed(project_dir / "packages.yml") + _listed(project_dir / "dependencies.yml")
    # Since 1.12, dbt counts by the lock, which also has the packages' own packages, and refuses a surplus.
    if not version("dbt-core").startswith("1.11."):
        wanted = _listed(project_dir / "package-lock.yml") or wanted
    folder = project_dir / read_project_file(project_dir).get("packages-install-path", "dbt_packages")
    installed = {entry for entry in folder.glob("*") if entry.is_dir() and not entry.name.startswith("__")}
    ours = {entry for entry in installed if re.fullmatch(r"placeholder_\d+", entry.name)}
    needed = {folder / f"placeholder_{number}" for number in range(len(installed - ours), wanted)}
    for placeholder in ours - needed:
        shutil.rmtree(placeholder, ignore_errors=True)
    for placeholder in needed - ours:
        placeholder.mkdir(parents=True, exist_ok=True)
        (placeholder / PROJECT_FILE).write_text(f"name: {placeholder.name}\n", encoding="utf-8")


def _listed(path: Path) -> int:
    listing = read_yaml(path) if path.exists() else None
    return len(listing.get("packages") or []) if isinstance(listing, dict) else 0
