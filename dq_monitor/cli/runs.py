"""Commands that evaluate rules, and read the results."""

from datetime import datetime
from typing import Annotated

import typer

from dq_monitor.cli.options import AsJson, Exclude, ProfilesDir, ProjectDir, Select, Selector, Target, Vars
from dq_monitor.common.errors import ConfigError

app = typer.Typer()


@app.command()
def run(
    date: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="By default, today.")
    ] = None,
    from_step: Annotated[str | None, typer.Option("--from", metavar="STEP", help="The first step.")] = None,
    to_step: Annotated[str | None, typer.Option("--to", metavar="STEP", help="The last step.")] = None,
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    grain: Annotated[
        str | None, typer.Option(help="Only the monitors of this grain: hour, day or week.")
    ] = None,
    backfill: Annotated[bool, typer.Option("--backfill", help="Allow a date before the latest one.")] = False,
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Back up and replace others' tables in the way.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the last run, under its date.")] = False,
    accept_shrink: Annotated[
        list[str] | None, typer.Option(metavar="TABLE", help="Load it even if its extract is much smaller.")
    ] = None,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Fetch all rows of incremental tables.")
    ] = False,
    override: Annotated[
        list[str] | None, typer.Option(metavar="TABLE", help="Release this gold table even if it is held.")
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why, for the record of an override.")] = None,
    as_json: AsJson = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Run the steps ingest, stage, scan, release, model, export and publish."""
    from dq_monitor import pipeline
    from dq_monitor.cli.terminal import Progress
    from dq_monitor.cli.terminal.runs import print_run
    from dq_monitor.pipeline.job import call_directly
    from dq_monitor.pipeline.logs import logs_json

    # A log in JSON has the steps, notes and faults, and no other lines come between its own.
    is_logged = logs_json()
    report = pipeline.run(
        project_dir,
        profiles_dir=profiles_dir,
        target=target,
        date=date.date() if date else None,
        from_step=from_step,
        to_step=to_step,
        vars=variables,
        select=_joined(select),
        exclude=_joined(exclude),
        selector=selector,
        backfill=backfill,
        adopt=adopt,
        resume=resume,
        accept_shrink=accept_shrink or (),
        full_refresh=full_refresh,
        override=override or (),
        reason=reason,
        grain=grain,
        call=call_directly if is_logged else Progress(log_steps=True),
    )
    print_run(report, as_json=as_json, with_notes=not is_logged)
    raise typer.Exit(report.status != "done")


@app.command()
def status(
    alert: Annotated[
        bool,
        typer.Option("--alert", help="Also send what is wrong, such as a late scorecard, to the routes."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Show the recent runs by step, what is wrong, and the command that finishes each."""
    from dq_monitor.cli.terminal.status import print_status
    from dq_monitor.pipeline.watching import status_of
    from dq_monitor.project import Project

    found = status_of(Project(project_dir, profiles_dir, target, variables), alert=alert)
    print_status(found, as_json=as_json)
    if error := found.unsent or found.error:
        raise error


@app.command()
def forget(
    date: Annotated[datetime, typer.Argument(formats=["%Y-%m-%d"], metavar="DATE", help="As YYYY-MM-DD.")],
    yes: Annotated[
        bool, typer.Option("--yes", help="Remove it. Without this, only say what would go.")
    ] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Remove a wrongly filed date from the history, with its files."""
    from dq_monitor.pipeline import forgetting
    from dq_monitor.project import Project

    print(
        *forgetting.forget(
            Project(project_dir, profiles_dir, target, variables), date.date(), is_confirmed=yes
        ),
        sep="\n",
    )


@app.command()
def check(
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print the SQL and the passes instead.")] = False,
    as_json: AsJson = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Evaluate the rules on the tables as they are, and store nothing."""
    from dq_monitor.authoring.check import check_project, explain_project
    from dq_monitor.cli.terminal import Progress, note, print_json
    from dq_monitor.cli.terminal.runs import print_check, print_explanation
    from dq_monitor.project import Project
    from dq_monitor.project.selection import selection_of

    project, selection = (
        Project(project_dir, profiles_dir, target, variables),
        selection_of(_joined(select), _joined(exclude), selector),
    )
    work, show = (explain_project, print_explanation) if explain else (check_project, print_check)
    report = Progress(log_steps=False)("check", lambda: work(project, selection))
    for warning in [*project.warnings, *([] if explain else report.notes)]:
        note(warning)
    if as_json:
        print_json(vars(report) if explain else {"rules": report.rules})
    else:
        show(report)
    raise typer.Exit(bool(report.errors) if explain else not report.passes)


@app.command()
def disclosures(
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """List the columns that the rules can take out of the warehouse, to whom and why, as CSV."""
    from dq_monitor.authoring.disclosures import Disclosure, list_disclosures
    from dq_monitor.cli.terminal import note, print_csv
    from dq_monitor.project import Project

    listed, unread = list_disclosures(Project(project_dir, profiles_dir, target, variables))
    print_csv(Disclosure._fields, listed)
    for line in unread:
        note(line)
    raise typer.Exit(bool(unread))


@app.command()
def query(
    sql: str,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Print a query's result as CSV. It cannot change the warehouse."""
    from dq_monitor.cli.terminal import print_csv
    from dq_monitor.history.lock import reading
    from dq_monitor.project import Project
    from dq_monitor.warehouse import QueryError

    project = Project(project_dir, profiles_dir, target, variables)
    with reading(project) as warehouse:
        try:
            print_csv(*warehouse.stream(sql))
        except QueryError as error:
            raise ConfigError(error) from None


def _joined(values: list[str] | None) -> str | None:
    return " ".join(values) if values else None
