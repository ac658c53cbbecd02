"""The command that reads a returned work list."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars

app = typer.Typer()


@app.command()
def waive(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="As xlsx, xls, ods or CSV.")],
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Add the faults that owners accepted in their work lists to seeds/waivers.csv."""
    from dq_monitor.project import Project
    from dq_monitor.stewardship.waivers import waive as waiving

    waived = waiving.waive(Project(project_dir, profiles_dir, target, variables), files)
    for unusable in waived.unusable:
        print(unusable, file=sys.stderr)
    print(waived.summary())
    raise typer.Exit(1 if waived.unusable else 0)
