"""Commands about standardization."""

from pathlib import Path
from typing import Annotated

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars

app = typer.Typer()


@app.command()
def trace(
    table: Annotated[str, typer.Argument(help="A silver or gold table, with or without that ending.")],
    record: Annotated[
        str | None, typer.Option(metavar="KEY", help="Its row_key's values, joined by |.")
    ] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Show each column's standardization rule and what it changed, or one record in each layer."""
    from dq_monitor.cleaning.trace import trace_table
    from dq_monitor.cli.terminal.tables import print_trace
    from dq_monitor.project import Project

    print_trace(trace_table(Project(project_dir, profiles_dir, target, variables), table, record))


@app.command()
def match(
    file: Path,
    reference: Annotated[str, typer.Option(help="countries, or the name of a seed.")] = "countries",
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Print how the values in a file's first column would be matched, as CSV."""
    from dq_monitor.authoring.match_preview import match_file
    from dq_monitor.cleaning import Reference
    from dq_monitor.cli.terminal import print_csv
    from dq_monitor.project.location import find_project_dir

    matches = match_file(file, Reference(reference, find_project_dir(project_dir)))
    print_csv(["value", "match", "confidence"], matches)
