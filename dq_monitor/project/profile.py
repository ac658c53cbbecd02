"""Reads a target from profiles.yml. It may hold secrets, so unlike the project it is never cached."""

from contextlib import chdir, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project import dbt_internals
from dq_monitor.project.google_login import google_credentials
from dq_monitor.project.location import PROFILES_FILE, Location, from_environment, read_variables
from dq_monitor.project.settings import read_yaml
from dq_monitor.warehouse import Target, duck

_PLAIN_KEYS = {
    *("type", "path", "folder", "database", "schema", "threads", "settings", "config_options"),
    *("keep_open", "external_root"),
}


def read_target(location: Location, name: str | None) -> Target:
    profile = _read_profile(location)
    name = name or from_environment("TARGET") or _rendered(profile.get("target", "default"), location)
    output = _rendered(_entry(profile.get("outputs"), name, "target"), location)
    if output.get("type") != "duckdb":
        target = Target(
            name, str(output.get("type")), output.get("database") or output.get("project"), output
        )
        return replace(target, sign_in=partial(google_credentials, target, output.get("api_endpoint")))
    if output.get("path", ":memory:") == ":memory:":
        raise ConfigError(f"Target '{name}' is in memory, and would lose all history. Give it a path.")
    path = location.project_dir / Path(output["path"]).expanduser()
    connection = {**output, "path": str(path), "folder": str(location.project_dir)}
    return Target(name, "duckdb", output.get("database") or path.name.lstrip(".").split(".")[0], connection)


def connect_through_dbt(target: Target, *, is_shared: bool) -> Any:
    """A handle on a DuckDB target with all that its profile sets up. None if a plain connection will do."""
    if not is_shared and _PLAIN_KEYS.issuperset(key for key, value in target.connection.items() if value):
        return None
    with chdir(target.connection["folder"]):
        return dbt_internals.duckdb_handle(target.connection)


def session_zone(target: Target) -> ZoneInfo:
    """That in which dbt's queries run: the profile's, or else on DuckDB the machine's."""
    return duck.time_zone(written_zone(target)) if target.engine == "duckdb" else ZoneInfo("UTC")


def written_zone(target: Target) -> str | None:
    parts = (target.connection.get(key) or {} for key in ("settings", "config_options"))
    return next(
        (str(value) for part in parts for name, value in part.items() if name.lower() == "timezone"), None
    )


def list_targets(location: Location) -> tuple[str, list[str]]:
    """The profile's default, and all of them."""
    profile = _read_profile(location)
    default = ""
    # It may name a variable that nobody sets who gives --target.
    with suppress(ConfigError):
        default = str(_rendered(profile.get("target", "default"), location))
    return default, list(map(str, profile["outputs"]))


def first_target_on(engine: str, location: Location) -> str | None:
    profile = _read_profile(location)
    outputs = (item for item in profile["outputs"].items() if isinstance(item[1], dict))
    return next((str(name) for name, output in outputs if output.get("type") == engine), None)


def _read_profile(location: Location) -> dict[str, Any]:
    return _entry(
        read_yaml(location.profiles_dir / PROFILES_FILE), _rendered(location.profile, location), "profile"
    )


def _entry(entries: object, name: str, kind: str) -> dict[str, Any]:
    valid = (
        {str(k): v for k, v in entries.items() if isinstance(v, dict)} if isinstance(entries, dict) else {}
    )
    if name not in valid:
        raise ConfigError(f"{PROFILES_FILE} has no {kind} '{name}'. {suggest(name, valid) if valid else ''}")
    return valid[name]


def _rendered(value: Any, location: Location) -> Any:
    variables = read_variables(location.variables)
    if "{{" not in repr(value) and "{%" not in repr(value):
        return value
    try:
        # The renderer has rules for some keys, so a mapping goes as it is.
        if isinstance(value, dict):
            return dbt_internals.rendered_profile(value, variables)
        return dbt_internals.rendered_profile({"name": value}, variables)["name"]
    except Exception as error:  # Jinja can raise anything.
        raise ConfigError(f"{PROFILES_FILE}: {' '.join(str(getattr(error, 'msg', error)).split())}") from None
