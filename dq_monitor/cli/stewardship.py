"""Commands with which a data steward follows up on standardization, alerts and work lists."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli.options import AsJson, ProjectOptions
from dq_monitor.cli.terminal.output import note, print_csv


def trace(
    options: ProjectOptions,
    table: Annotated[str, Argument(help="A silver or gold table, with or without that ending.")],
    record: Annotated[str | None, Option(metavar="KEY", help="Its row_key's values, joined by |.")] = None,
) -> None:
    """Show each column's standardization rule and what it changed, or one record in each layer."""
    from dq_monitor.cleaning.trace import trace_table
    from dq_monitor.cli.terminal.tables import print_trace

    print_trace(trace_table(options.project(), table, record))


def match(
    options: ProjectOptions,
    file: Path,
    reference: Annotated[str, Option(help="countries, or the name of a seed.")] = "countries",
) -> None:
    """Print how the values in a file's first column would be matched, as CSV."""
    from dq_monitor.authoring.match_preview import match_file
    from dq_monitor.cleaning import Reference
    from dq_monitor.project.location import find_project_dir

    matches = match_file(file, Reference(reference, find_project_dir(options.project_dir)))
    print_csv(["value", "match", "confidence"], matches)


def alerts(
    options: ProjectOptions,
    with_closed: Annotated[bool, Option("--all", help="Also those that have closed.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open alerts, grouped by their cause."""
    from dq_monitor.cli.terminal.alerts import print_alerts
    from dq_monitor.stewardship.alerts import RunAlerts
    from dq_monitor.stewardship.alerts.commands import list_alerts

    project = options.project()
    about_runs = [alert.problem for alert in RunAlerts(project).open()]
    print_alerts(list_alerts(project, with_closed=with_closed), about_runs, as_json=as_json)


def feedback(
    options: ProjectOptions,
    alert: Annotated[int, Argument(help="Its number, from `dq alerts`.")],
    verdict: Annotated[str, Argument(help="real, false_alarm or new_normal.")],
    remark: Annotated[str | None, Option("--note", help="Kept with the verdict.")] = None,
) -> None:
    """Say what an alert was. A monitor's later bands follow it."""
    from dq_monitor.stewardship.alerts.commands import record_feedback

    print(record_feedback(options.project(), alert, verdict, remark))


def backtest(
    options: ProjectOptions,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Each with timestamp and value.")],
    grain: Annotated[str, Option(help="hour, day or week.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a file of the same name for each.")],
    country: Annotated[str | None, Option(help="Whose public holidays count, such as DE.")] = None,
) -> None:
    """Replay series through the monitors' forecast, one point at a time."""
    from dq_monitor.authoring.backtest import backtest_files

    for line in backtest_files(files, grain, country, out):
        print(line)


def waive(
    options: ProjectOptions,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="As xlsx, xls, ods or CSV.")],
) -> None:
    """Add the faults that owners accepted in their work lists to seeds/waivers.csv."""
    from dq_monitor.stewardship.waivers.waive import waive as add_waivers

    waived = add_waivers(options.project(), files)
    note(*waived.unusable)
    print(waived.summary())
    raise Exit(bool(waived.unusable))
