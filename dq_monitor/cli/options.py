"""The options that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from dq_monitor.common.errors import DqError

if TYPE_CHECKING:
    from dq_monitor.project import Project

Select = Annotated[
    list[str] | None,
    Option(
        metavar="SELECTION",
        help="Evaluate only these rules. Use dbt's selection syntax, such as the name of a test or a model. "
        "Can be repeated. Default: all rules.",
    ),
]
Exclude = Annotated[
    list[str] | None,
    Option(metavar="SELECTION", help="Leave out these rules, in dbt's selection syntax. Can be repeated."),
]
Selector = Annotated[
    str | None, Option(metavar="NAME", help="Evaluate only the rules of this selector in `selectors.yml`.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
RulesAsJson = Annotated[
    bool, Option("--json", help="Print one JSON object instead of text, with every rule's result.")
]


def joined(selections: list[str] | None) -> str | None:
    """Returns the values of a repeated --select or --exclude as one selection."""
    return " ".join(selections) if selections else None


def _targets() -> list[str]:
    from dq_monitor.project.location import list_targets, locate

    with suppress(DqError):
        return list_targets(locate(None, None, None))[1]
    return []


@dataclass
class ProjectOptions:
    """Says where a command's project is."""

    project_dir: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The dbt project's folder. Default: `DBT_PROJECT_DIR`, or else the nearest project at or "
            "above the current folder.",
        ),
    ] = None
    profiles_dir: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder of `profiles.yml`. Default: `DBT_PROFILES_DIR`, or else the project's folder, "
            "the current folder or `~/.dbt`, in that order.",
        ),
    ] = None
    target: Annotated[
        str | None,
        Option(
            metavar="NAME",
            autocompletion=_targets,
            help="The target in `profiles.yml`. A new project has `local`, `spark`, `dev`, `test`, `ppd` and "
            "`prod`. Default: `DBT_TARGET`, or else the profile's default.",
        ),
    ] = None
    vars: Annotated[
        str | None, Option(metavar="YAML", help="Variables for dbt, such as `'{season: 2024}'`.")
    ] = None

    def project(self, folder: Path | None = None, *, on_any_adapter: bool = False) -> "Project":
        """Opens the project, or the one in `folder`."""
        from dq_monitor.project import Project

        project = Project(folder or self.project_dir, self.profiles_dir, self.target, self.vars)
        if not on_any_adapter:
            project.target.refuse_if_only_read()
        return project


def with_project_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer each field of a command's first parameter, its ProjectOptions, as an option of its own."""
    first, *own = signature(command).parameters.values()
    if not issubclass(first.annotation if isinstance(first.annotation, type) else object, ProjectOptions):
        return command
    shared = signature(first.annotation).parameters

    @wraps(command)
    def call(**arguments: Any) -> None:
        options = first.annotation(*map(arguments.pop, shared))
        command(options, **arguments)

    call.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return call
