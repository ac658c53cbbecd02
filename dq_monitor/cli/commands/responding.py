"""The commands with which people respond to alerts and failing rows."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli import results
from dq_monitor.cli.options import AsJson, ProjectOptions
from dq_monitor.cli.terminal import Progress, note


def alerts(
    options: ProjectOptions,
    with_closed: Annotated[bool, Option("--all", help="Also list the alerts that have closed.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open alerts, grouped by their cause.

    An alert opens when a rule or monitor starts to fail, and closes when it passes again. Each shows what was
    found last, and how it began. Alerts about the runs themselves are listed too.
    """
    from dq_monitor.stewardship.alerts.commands import list_alerts
    from dq_monitor.stewardship.alerts.run_alerts import RunAlerts

    project = options.project()
    about_runs = [alert.problem for alert in RunAlerts(project).open()]
    results.print_alerts(list_alerts(project, with_closed=with_closed), about_runs, as_json=as_json)


def feedback(
    options: ProjectOptions,
    alert: Annotated[int, Argument(metavar="ALERT", help="The alert's number, as `dq alerts` shows it.")],
    verdict: Annotated[
        str,
        Argument(
            metavar="VERDICT",
            help="`real` for a true incident, `false_alarm` if such values are fine, or `new_normal` if the "
            "level has changed for good.",
        ),
    ],
    remark: Annotated[
        str | None, Option("--note", metavar="TEXT", help="A remark to keep with the verdict.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Call even a long outage a false alarm, so that empty loads may pass.")
    ] = False,
) -> None:
    """Say whether an alert was real.

    A `volume`, `metric` or `distribution` monitor learns from the verdict, and its alert closes unless it was
    real. For any other alert, the verdict is only stored.

    \b
    Example:
      dq feedback 44 false_alarm --note "Stocktaking"
    """
    from dq_monitor.stewardship.alerts.commands import record_feedback

    print(record_feedback(options.project(), alert, verdict, remark, is_confirmed=yes))


def waive(
    options: ProjectOptions,
    files: Annotated[
        list[Path], Argument(metavar="FILE", help="Work lists that owners filled in: xlsx, xls, ods or CSV.")
    ],
) -> None:
    """Record the failing rows that owners have accepted.

    Reads them from the owners' work lists, and adds them to `seeds/waivers.csv`. Records that are
    marked as no duplicates go to `seeds/not_duplicates.csv`.
    """
    from dq_monitor.stewardship.waivers.waive import waive as add_waivers

    waived = Progress()("waive", lambda: add_waivers(options.project(), files))
    note(*waived.unusable)
    print(waived.summary())
    raise Exit(bool(waived.unusable))
