"""Commands that evaluate rules, and read the results."""

from datetime import datetime
from typing import Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli.options import AsJson, ProjectOptions
from dq_monitor.cli.terminal.output import Progress, note, print_csv, print_json
from dq_monitor.common.errors import ConfigError

Select = Annotated[list[str] | None, Option(help="Only these rules, in dbt's selection syntax.")]
Exclude = Annotated[list[str] | None, Option(help="Not these rules, in dbt's selection syntax.")]
Selector = Annotated[str | None, Option(help="Only the rules of this selector in selectors.yml.")]
RulesAsJson = Annotated[bool, Option("--json", help="Print one JSON object, with every rule's result.")]


def run(
    options: ProjectOptions,
    date: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="By default, today.")
    ] = None,
    from_step: Annotated[str | None, Option("--from", metavar="STEP", help="The first step.")] = None,
    to_step: Annotated[str | None, Option("--to", metavar="STEP", help="The last step.")] = None,
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    grain: Annotated[str | None, Option(help="Only the monitors of this grain: hour, day or week.")] = None,
    backfill: Annotated[bool, Option("--backfill", help="Allow a date before the latest one.")] = False,
    adopt: Annotated[bool, Option("--adopt", help="Back up and replace others' tables in the way.")] = False,
    resume: Annotated[bool, Option("--resume", help="Finish the last run, under its date.")] = False,
    accept_shrink: Annotated[
        list[str] | None, Option(metavar="TABLE", help="Load it even if its extract is much smaller.")
    ] = None,
    full_refresh: Annotated[
        bool, Option("--full-refresh", help="Fetch all rows of incremental tables.")
    ] = False,
    override: Annotated[
        list[str] | None, Option(metavar="TABLE", help="Release this gold table even if it is held.")
    ] = None,
    reason: Annotated[str | None, Option(help="Why, for the record of an override.")] = None,
    as_json: RulesAsJson = False,
) -> None:
    """Run the steps ingest, stage, scan, release, model, export and publish."""
    from dq_monitor import pipeline
    from dq_monitor.cli.terminal.runs import print_run
    from dq_monitor.pipeline.job import call_directly
    from dq_monitor.pipeline.logs import logs_json

    # A log in JSON has the steps, notes and failures, and no other lines may come between its own.
    is_logged = logs_json()
    report = pipeline.run(
        **vars(options),
        date=date.date() if date else None,
        from_step=from_step,
        to_step=to_step,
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
    raise Exit(report.status != "done")


def status(
    options: ProjectOptions,
    alert: Annotated[
        bool, Option("--alert", help="Also send what is wrong, such as a late scorecard, to the routes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the recent runs by step, what is wrong, and the command that finishes each."""
    from dq_monitor.cli.terminal.status import print_status
    from dq_monitor.pipeline.watching import status_of

    found = status_of(options.project(), alert=alert)
    print_status(found, as_json=as_json)
    if error := found.unsent or found.error:
        raise error


def forget(
    options: ProjectOptions,
    date: Annotated[datetime, Argument(formats=["%Y-%m-%d"], metavar="DATE", help="As YYYY-MM-DD.")],
    yes: Annotated[bool, Option("--yes", help="Remove it. Without this, only say what would go.")] = False,
) -> None:
    """Remove a wrongly filed date from the history, with its files."""
    from dq_monitor.pipeline.forgetting import forget as forget_date

    print(*forget_date(options.project(), date.date(), is_confirmed=yes), sep="\n")


def check(
    options: ProjectOptions,
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    explain: Annotated[bool, Option("--explain", help="Print the SQL and the passes instead.")] = False,
    as_json: RulesAsJson = False,
) -> None:
    """Evaluate the rules on the tables as they are, and store nothing."""
    from dq_monitor.authoring.check import check_project, explain_project
    from dq_monitor.cli.terminal.runs import print_check, print_explanation
    from dq_monitor.project.selection import selection_of

    project, selection = options.project(), selection_of(_joined(select), _joined(exclude), selector)
    work, show = (explain_project, print_explanation) if explain else (check_project, print_check)
    report = Progress()("check", lambda: work(project, selection))
    note(*project.warnings, *([] if explain else report.notes))
    if as_json:
        print_json(vars(report) if explain else {"rules": report.rules})
    else:
        show(report)
    raise Exit(bool(report.errors) if explain else not report.passes)


def disclosures(options: ProjectOptions) -> None:
    """List the columns that the rules can take out of the warehouse, to whom and why, as CSV."""
    from dq_monitor.authoring.disclosures import Disclosure, list_disclosures

    listed, left_out = list_disclosures(options.project())
    print_csv(Disclosure._fields, listed)
    note(*left_out)
    raise Exit(bool(left_out))


def query(options: ProjectOptions, sql: str) -> None:
    """Print a query's result as CSV. It cannot change the warehouse."""
    from dq_monitor.history.lock import reading
    from dq_monitor.warehouse import QueryError

    with reading(options.project()) as warehouse:
        try:
            print_csv(*warehouse.stream(sql))
        except QueryError as error:
            raise ConfigError(error) from None


def _joined(values: list[str] | None) -> str | None:
    return " ".join(values) if values else None
