"""dq init: creates a project from the template."""

import csv
import re
import shutil
from pathlib import Path

from dq_monitor.common.errors import ConfigError
from dq_monitor.project.packages import install_packages
from dq_monitor.project.seeds import read_rows
from dq_monitor.project.template import TEMPLATE_DIR
from dq_monitor.quality.duplicates.limits import HOW_TO_INSTALL, has_splink

_FILES = ("dbt_project.yml", "profiles.yml", "packages.yml", "dq.yml", "prefect.yaml", ".dockerignore")
_FOLDERS = ("deploy", "flows", "macros/dq.sql", "models/dm/README.md", "seeds")
# These have no place in the template, by the name that they get.
_EXTRAS = {
    ".gitignore": "gitignore",
    ".github/workflows/dq-check.yml": "dq-check.yml",
    ".vscode/settings.json": "vscode.json",
}
_SAMPLE_FOLDERS, _SAMPLE_SEED = ("models/staging", "models/silver", "models/gold"), "currency_decimals"
_CLEANING_RULES = "seeds/standardization_rules.csv"
# Its one rule that says `enabled` needs Splink.
_VENDOR_RULES = "models/staging/procurement/stg_procurement__vendors.yml"


def create_project(folder: Path, *, with_sample: bool) -> list[str]:
    """Copies the template into the folder, and returns notes for the user. It overwrites no file."""
    if folder.is_file():
        raise ConfigError(f"{folder} is a file. Name a folder.")
    parts = (*_FILES, *_FOLDERS, *(_SAMPLE_FOLDERS if with_sample else ()))
    files = [path for part in parts for path in _files_in(part) if with_sample or path.stem != _SAMPLE_SEED]
    if taken := [path for path in files if (folder / path).exists()]:
        raise ConfigError(f"{folder / taken[0]} already exists. Choose a folder with no project in it.")
    for path in files:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE_DIR / path, folder / path)
    if not with_sample:
        _drop_rules_for_sample_tables(folder / _CLEANING_RULES)
    install_packages(folder, {})
    (folder / "models/staging").mkdir(parents=True, exist_ok=True)
    for name, source in _EXTRAS.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(Path(__file__).with_name("project_files") / source, folder / name)
    return [_disable_search_for_duplicates(folder)] if with_sample and not has_splink() else []


def _disable_search_for_duplicates(folder: Path) -> str:
    """Without Splink that rule would be an error in every run. Returns how to get it back."""
    path = folder / _VENDOR_RULES
    path.write_bytes(path.read_bytes().replace(b"enabled: true", b"enabled: false"))
    return f"{HOW_TO_INSTALL}, then set `enabled: true` in {path}."


def _drop_rules_for_sample_tables(seed: Path) -> None:
    """Removes the sample's own cleaning rules, which would lose data in a user's table of the same name."""
    rules = list(read_rows(seed, _CLEANING_RULES).values())
    with seed.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rules[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rule for rule in rules if not rule["table_name"])


def _files_in(part: str) -> list[Path]:
    root = TEMPLATE_DIR / part
    files = [path.relative_to(TEMPLATE_DIR) for path in (root, *sorted(root.rglob("*"))) if path.is_file()]
    # In a clone, tools leave files of their own beside ours.
    return [path for path in files if not re.search(r"__pycache__|\.terraform|\.tfstate|\.tfvars", str(path))]
