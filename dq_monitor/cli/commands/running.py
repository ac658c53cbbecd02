"""The commands that start runs and look after them."""

import datetime
import time
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from dq_monitor.cli import results
from dq_monitor.cli.options import AsJson, Exclude, ProjectOptions, RulesAsJson, Select, Selector, joined
from dq_monitor.cli.terminal import Progress


def _steps() -> tuple[str, ...]:
    from dq_monitor.history.run_state import STEP_NAMES

    return STEP_NAMES


def _day(text: str) -> datetime.date:
    try:
        return datetime.date(*time.strptime(text, "%Y-%m-%d")[:3])
    except ValueError:
        raise BadParameter(f"'{text}' is no day of the calendar. Write one as in 2026-01-31.") from None


def run(
    options: ProjectOptions,
    date: Annotated[
        datetime.date | None,
        Option(
            parser=_day,
            metavar="YYYY-MM-DD",
            help="The date under which the results are stored. Default: today, or the latest scanned date if "
            "`--from` names a step after `scan`.",
        ),
    ] = None,
    from_step: Annotated[
        str | None,
        Option(
            "--from",
            metavar="STEP",
            autocompletion=_steps,
            help="Start at this step, and use what the earlier steps left. The run is refused if that is "
            "another date's data. Default: `ingest`.",
        ),
    ] = None,
    to_step: Annotated[
        str | None,
        Option(
            "--to",
            metavar="STEP",
            autocompletion=_steps,
            help="Stop after this step, and mark the later steps as stale. Default: `publish`.",
        ),
    ] = None,
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    grain: Annotated[
        str | None,
        Option(metavar="PERIOD", help="Run only the monitors that measure by `hour`, `day` or `week`."),
    ] = None,
    backfill: Annotated[
        bool, Option("--backfill", help="Allow a `--date` that is earlier than the latest stored one.")
    ] = False,
    adopt: Annotated[
        bool,
        Option("--adopt", help="If a table that dq did not create is in its way, back it up and replace it."),
    ] = False,
    resume: Annotated[
        bool,
        Option(
            "--resume",
            help="Finish the last run, with its date and selection. If it had a `--grain`, give that again.",
        ),
    ] = False,
    accept_shrink: Annotated[
        list[str] | None,
        Option(
            metavar="TABLE",
            help="Confirm that this table has really lost many rows, so that it is loaded and scored. This "
            "also covers its source and what is built on that. Can be repeated.",
        ),
    ] = None,
    full_refresh: Annotated[
        bool,
        Option("--full-refresh", help="Fetch all rows of the OData tables that are loaded incrementally."),
    ] = False,
    override: Annotated[
        list[str] | None,
        Option(
            metavar="TABLE",
            help="Release this gold table even if it would be held back, or all of them with `'*'`. Needs "
            "`--reason`. Can be repeated.",
        ),
    ] = None,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Why you use `--override`. It is kept in the history.")
    ] = None,
    as_json: RulesAsJson = False,
) -> None:
    """Load the data, score the rules and publish the results.

    The steps are `ingest` (load the extracts), `stage` (build the views), `scan` (evaluate the rules),
    `release` (build the gold tables), `profile` (profile the columns and find causes), `model` (build the
    `DM` tables), `export` (write the failing rows to files) and
    `publish` (write the scorecard and send alerts).

    If you select rules, the run loads and builds only what they read. Bad data is a result, so it does not
    make the run fail.

    \b
    Examples:
      dq run
      dq run --select stg_procurement__vendors
      dq run --date 2026-03-01 --backfill
      dq run --resume
    """
    from dq_monitor.pipeline import runner
    from dq_monitor.pipeline.telemetry import logs_json

    # A log in JSON has the steps, notes and failures, and no other lines may come between its own.
    is_logged = logs_json()
    report = runner.run(
        **vars(options),
        date=date,
        from_step=from_step,
        to_step=to_step,
        select=joined(select),
        exclude=joined(exclude),
        selector=selector,
        backfill=backfill,
        adopt=adopt,
        resume=resume,
        accept_shrink=accept_shrink or (),
        full_refresh=full_refresh,
        override=override or (),
        reason=reason,
        grain=grain,
        call=runner.call_directly if is_logged else Progress(log_steps=True),
    )
    results.print_run(report, as_json=as_json, with_notes=not is_logged)
    raise Exit(report.status != "done")


def status(
    options: ProjectOptions,
    alert: Annotated[
        bool,
        Option(
            "--alert",
            help="Also send what is wrong, such as a late scorecard, to the alert routes in `dq.yml`.",
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the recent runs, and how to finish a broken one.

    Lists each run step by step, says what is wrong, and prints the command that finishes the run.
    """
    from dq_monitor.pipeline.status import status_of

    found = status_of(options.project(), alert=alert)
    results.print_status(found, as_json=as_json)
    if error := found.unsent or found.error:
        raise error


def forget(
    options: ProjectOptions,
    date: Annotated[
        datetime.date, Argument(parser=_day, metavar="DATE", help="The date to remove, as YYYY-MM-DD.")
    ],
    yes: Annotated[
        bool, Option("--yes", help="Really remove it. Without this, dq only says what it would remove.")
    ] = False,
) -> None:
    """Remove one date's results from the history.

    Use this when a run was stored under the wrong date. Its failing rows and its unedited files go too. This
    cannot be undone.

    \b
    Example:
      dq forget 2026-03-01 --yes
    """
    from dq_monitor.pipeline.retention import forget as forget_date

    print(*Progress()("forget", lambda: forget_date(options.project(), date, is_confirmed=yes)), sep="\n")


def doctor(
    options: ProjectOptions,
    live: Annotated[
        bool,
        Option(
            "--live",
            help="Also load, scan and upload a tiny table, in datasets and folders that are removed "
            "afterwards. The report then names nothing of yours, so that you can share it.",
        ),
    ] = False,
) -> None:
    """Check the settings, sources and services.

    Tries each of them, and says what to mend. Without `--live`, it changes nothing in the warehouse or in any
    service.
    """
    from dq_monitor.pipeline.doctor import examine

    failed = []
    for check, finding in examine(options.project, live=live):
        print(f"{finding.status:<6}{check:<13}{finding.message}", flush=True)
        failed += [check] if finding.status == "fail" else []
    print(f"\nTo mend: {', '.join(dict.fromkeys(failed))}." if failed else "\nNo check failed.")
    raise Exit(bool(failed))
