"""Reads a target from profiles.yml. It may hold secrets, so unlike the project it is never cached."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.project import dbt_internals
from dq_monitor.project.location import PROFILES_FILE, Location, from_environment, read_variables
from dq_monitor.project.settings import read_yaml
from dq_monitor.warehouse import Target, target_class


def read_target(location: Location, name: str | None) -> Target:
    profile = _read_profile(location)
    name = name or from_environment("TARGET") or _rendered(profile.get("target", "default"), location)
    output = _rendered(_entry(profile.get("outputs"), name, "target"), location)
    target = Target(name, str(output.get("type")), output.get("database", ""), output)
    return target.resolved(location.project_dir)


def list_targets(location: Location) -> tuple[str, list[str]]:
    """Returns the name of the profile's default target, and the names of all its targets."""
    profile, default = _read_profile(location), ""
    # The default may come from a variable, which someone who gives --target need not set.
    with suppress(ConfigError):
        default = str(_rendered(profile.get("target", "default"), location))
    return default, list(map(str, profile["outputs"]))


def first_dataplex_target(location: Location) -> str | None:
    """Returns the first target that Dataplex can scan and whose dbt adapter is installed."""
    for name, output in _read_profile(location)["outputs"].items():
        engine = str(output.get("type")) if isinstance(output, dict) else ""
        if target_class(engine).supports_dataplex and find_spec(f"dbt.adapters.{engine}"):
            return str(name)
    return None


def _read_profile(location: Location) -> dict[str, Any]:
    profiles = read_yaml(location.profiles_dir / PROFILES_FILE)
    return _entry(profiles, _rendered(location.profile, location), "profile")


def _entry(entries: object, name: str, kind: str) -> dict[str, Any]:
    items = entries.items() if isinstance(entries, dict) else ()
    valid = {str(key): entry for key, entry in items if isinstance(entry, dict)}
    if name not in valid:
        raise ConfigError(f"{PROFILES_FILE} has no {kind} '{name}'. {suggest(name, valid) if valid else ''}")
    return valid[name]


def _rendered(value: Any, location: Location) -> Any:
    """Renders the Jinja in a part of the profile. Without any, dbt is not imported."""
    variables = read_variables(location.variables)
    if "{{" not in repr(value) and "{%" not in repr(value):
        return value
    try:
        # The renderer has rules for some keys, so a mapping goes as it is.
        if isinstance(value, dict):
            return dbt_internals.rendered_profile(value, variables)
        return dbt_internals.rendered_profile({"name": value}, variables)["name"]
    except Exception as error:  # Jinja can raise anything.
        raise ConfigError(f"{PROFILES_FILE}: {dbt_internals.message_of(error)}") from None
