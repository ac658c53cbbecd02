"""Finds a dbt project, its profile and its target."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dq_monitor.common.errors import ConfigError, UsageError
from dq_monitor.project.settings import read_yaml

PROJECT_FILE = "dbt_project.yml"
PROFILES_FILE = "profiles.yml"


@dataclass(frozen=True)
class Location:
    project_dir: Path
    profiles_dir: Path
    profile: str
    # As for dbt's --vars.
    variables: str | None = None


def read_variables(written: str | None) -> dict[str, Any]:
    try:
        if isinstance(variables := yaml.safe_load(written or "{}"), dict):
            return variables
    except yaml.YAMLError:
        pass
    raise UsageError("--vars needs a YAML mapping, as in --vars '{season: 2024}'.")


def find_project_dir(given: Path | str | None) -> Path | None:
    """The folder that was named, or else the nearest project at or above the current folder."""
    if named := given or from_environment("PROJECT_DIR"):
        return Path(named).resolve()
    return next((f for f in (Path.cwd(), *Path.cwd().parents) if (f / PROJECT_FILE).exists()), None)


def locate(
    project_dir: Path | str | None, profiles_dir: Path | str | None, variables: str | None
) -> Location:
    root = find_project_dir(project_dir) or Path.cwd()
    if not (root / PROJECT_FILE).is_file():
        raise ConfigError(
            f"There is no {PROJECT_FILE} in {root}. Name a project with --project-dir, "
            "or create one with `dq init DIR`."
        )
    named = profiles_dir or from_environment("PROFILES_DIR")
    folders = [Path(named).resolve()] if named else [root, Path.cwd(), Path.home() / ".dbt"]
    found = next((folder for folder in folders if (folder / PROFILES_FILE).is_file()), None)
    if not found:
        raise ConfigError(
            f"There is no {PROFILES_FILE} in {folders[0]}. Name its folder with --profiles-dir."
        )
    profile = from_environment("PROFILE") or read_project_file(root).get("profile")
    if not profile:
        raise ConfigError(f"{PROJECT_FILE} names no profile. Add `profile: NAME`, from {PROFILES_FILE}.")
    return Location(root, found, profile, variables)


def read_project_file(project_dir: Path) -> dict[str, Any]:
    contents = read_yaml(project_dir / PROJECT_FILE)
    return contents if isinstance(contents, dict) else {}


def from_environment(option: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{option}") or os.environ.get(f"DBT_{option}")


def fails_on_warnings(project_dir: Path) -> bool:
    """Whether dbt's warn_error, or its warn_error_options, make a test's warning a failure."""
    flags = read_project_file(project_dir).get("flags") or {}
    if str(from_environment("WARN_ERROR") or flags.get("warn_error")).lower() in (
        "true",
        "1",
        "yes",
        "on",
        "t",
        "y",
    ):
        return True
    options = read_variables(from_environment("WARN_ERROR_OPTIONS")) or flags.get("warn_error_options") or {}

    def has_it(*keys: str) -> bool:
        return any(
            options.get(key) in ("all", "*") or "LogTestResult" in (options.get(key) or ()) for key in keys
        )

    return has_it("error", "include") and not has_it("warn", "exclude", "silence")
