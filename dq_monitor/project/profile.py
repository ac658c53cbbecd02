"""Reads a target from profiles.yml. It may hold secrets, so unlike the project it is never cached."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from dq_monitor.errors import ConfigError, suggest
from dq_monitor.project.google_login import google_credentials
from dq_monitor.project.location import PROFILES_FILE, Location, from_environment
from dq_monitor.settings import read_yaml
from dq_monitor.warehouse import Target


def read_target(location: Location, name: str | None) -> Target:
    profile = _read_profile(location)
    name = name or from_environment("TARGET") or _rendered(profile.get("target", "default"))
    output = _rendered(_entry(profile.get("outputs"), name, "target"))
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


def list_targets(location: Location) -> tuple[str, list[str]]:
    """The profile's default, and all of them."""
    profile = _read_profile(location)
    default = ""
    # It may name a variable that nobody sets who gives --target.
    with suppress(ConfigError):
        default = str(_rendered(profile.get("target", "default")))
    return default, list(map(str, profile["outputs"]))


def first_target_on(engine: str, location: Location) -> str | None:
    profile = _read_profile(location)
    outputs = (item for item in profile["outputs"].items() if isinstance(item[1], dict))
    return next((str(name) for name, output in outputs if output.get("type") == engine), None)


def _read_profile(location: Location) -> dict[str, Any]:
    return _entry(read_yaml(location.profiles_dir / PROFILES_FILE), _rendered(location.profile), "profile")


def _entry(entries: object, name: str, kind: str) -> dict[str, Any]:
    valid = (
        {str(k): v for k, v in entries.items() if isinstance(v, dict)} if isinstance(entries, dict) else {}
    )
    if name not in valid:
        raise ConfigError(f"{PROFILES_FILE} has no {kind} '{name}'. {suggest(name, valid) if valid else ''}")
    return valid[name]


def _rendered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rendered(item) for item in value]
    if not isinstance(value, str) or "{" not in value:
        return value
    jinja = SandboxedEnvironment()
    # The engine takes each setting as text.
    jinja.filters |= dict.fromkeys(("as_bool", "as_native", "as_number", "as_text"), str)
    try:
        return jinja.from_string(value).render(env_var=_env_var, var=lambda name, default="": default)
    except TemplateError as error:
        raise ConfigError(f"{PROFILES_FILE}: {error}") from None


def _env_var(var: str, default: str | None = None) -> str:
    value = os.environ.get(var, default)
    if value is None:
        raise ConfigError(f"{PROFILES_FILE} needs the environment variable {var}. Set it.")
    return value
