"""Commands about Dataplex."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars
from dq_monitor.common.errors import plural

if TYPE_CHECKING:
    from dq_monitor.integrations.dataplex import Layout
    from dq_monitor.project import Project

app = typer.Typer()
dataplex = typer.Typer(help="Turn rules into Dataplex scans, and scans into rules.", no_args_is_help=True)
app.add_typer(dataplex, name="dataplex")


@dataplex.command()
def spec(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Write one gcloud spec file for each scan, with no connection."""
    from dq_monitor.integrations.dataplex import write_specs
    from dq_monitor.project import Project

    project = Project(project_dir, profiles_dir, target, variables).offline_on_bigquery()
    layout = write_specs(project, out)
    _print_layout(layout)
    print(f"Wrote {plural(len(layout.scans), 'file')} to {out}, for target '{project.target.name}'.")
    if project.target.engine != "bigquery":
        print(
            "The SQL is rewritten from DuckDB's, and keeps its names for tables. For BigQuery's, add a "
            "BigQuery target to profiles.yml and install dq-monitor with its extra `gcp`."
        )
    raise typer.Exit(bool(layout.broken))


@dataplex.command()
def plan(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Show which of dq's scans `apply` would create, update or remove."""
    from dq_monitor.project import Project

    _sync(Project(project_dir, profiles_dir, target, variables), apply=False)


@dataplex.command()
def apply(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Create, update and remove dq's scans, so that they match the rules."""
    from dq_monitor.project import Project

    _sync(Project(project_dir, profiles_dir, target, variables), apply=True)


@dataplex.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A spec file, or a scan as gcloud describes it.")],
    table: Annotated[str, typer.Option(help="The model or source table that gets the tests.")],
    scan: Annotated[
        str | None, typer.Option(metavar="ID", help="The scan's id, if the file has none.")
    ] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Turn a scan's rules into dbt tests that fail the same rows and carry on its history."""
    from dq_monitor.integrations.dataplex import import_spec
    from dq_monitor.project import Project

    project = Project(project_dir, profiles_dir, target, variables)
    imported = import_spec(project, file, table, scan)
    for line in (*imported.notes, *imported.faults):
        print(line, file=sys.stderr)
    if imported.path:
        print(*imported.names, sep="\n")
        place = imported.path.relative_to(project.folder)
        print(f"Added {plural(len(imported.names), 'test')} to {place}. Try them with `dq check`.")
    else:
        print("Added no test.")
    raise typer.Exit(bool(imported.faults))


def _sync(project: "Project", *, apply: bool) -> None:
    from dq_monitor.integrations.dataplex import sync_project

    layout, changes = sync_project(project, apply=apply)
    _print_layout(layout)
    for change in changes:
        if change.fault:
            print(f"Cannot {change.action} {change.scan_id}: {change.fault}", file=sys.stderr)
        else:
            size = f" ({plural(len(change.scan.checks), 'rule')})" if change.scan else ""
            print(f"{change.action} {change.scan_id}{size}")
    made = plural(sum(not change.fault for change in changes), "change")
    print(f"{made} {'made' if apply else 'to make with `dq dataplex apply`'}." if changes else "No changes.")
    raise typer.Exit(bool(layout.broken) or any(change.fault for change in changes))


def _print_layout(layout: "Layout") -> None:
    for reason in sorted({reason for _, reason in layout.kept}):
        names = sorted(rule.rule_name for rule, why in layout.kept if why == reason)
        more = f" and {len(names) - 5} more" if names[5:] else ""
        print(f"{reason} So dq keeps {', '.join(names[:5])}{more}.")
    for note in layout.notes:
        print(note, file=sys.stderr)
    for test, reason in layout.broken:
        print(f"{test.name} cannot be read: {reason}", file=sys.stderr)
    rules = plural(sum(len(scan.checks) for scan in layout.scans), "rule")
    print(
        f"Dataplex takes {rules} in {plural(len(layout.scans), 'scan')}, and dq keeps {len(layout.kept):,}."
    )
