"""Commands about monitors and alerts."""

from pathlib import Path
from typing import Annotated

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars

app = typer.Typer()


@app.command()
def alerts(
    with_closed: Annotated[bool, typer.Option("--all", help="Also those that have closed.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """List the open alerts, grouped by their cause."""
    from dq_monitor.cli.terminal.alerts import print_alerts
    from dq_monitor.project import Project
    from dq_monitor.stewardship.alerts import RunAlerts
    from dq_monitor.stewardship.alerts.commands import list_alerts

    project = Project(project_dir, profiles_dir, target, variables)
    about_runs = [alert.problem for alert in RunAlerts(project).open()]
    print_alerts(list_alerts(project, with_closed=with_closed), about_runs, as_json=as_json)


@app.command()
def feedback(
    alert: Annotated[int, typer.Argument(help="Its number, from `dq alerts`.")],
    verdict: Annotated[str, typer.Argument(help="real, false_alarm or new_normal.")],
    note: Annotated[str | None, typer.Option(help="Kept with the verdict.")] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Say what an alert was. A monitor's later bands follow it."""
    from dq_monitor.project import Project
    from dq_monitor.stewardship.alerts.commands import record_feedback

    print(record_feedback(Project(project_dir, profiles_dir, target, variables), alert, verdict, note))


@app.command()
def backtest(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Each with timestamp and value.")],
    grain: Annotated[str, typer.Option(help="hour, day or week.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a file of the same name for each.")],
    country: Annotated[str | None, typer.Option(help="Whose public holidays count, such as DE.")] = None,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Replay series through the monitors' forecast, one point at a time."""
    from dq_monitor.authoring.backtest import backtest_files

    for line in backtest_files(files, grain, country, out):
        print(line)
