"""The commands that try out rules and monitors, and store nothing."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli import results
from dq_monitor.cli.options import AsJson, Exclude, ProjectOptions, RulesAsJson, Select, Selector, joined
from dq_monitor.cli.terminal import Progress, note, print_csv
from dq_monitor.common.errors import ConfigError


def check(
    options: ProjectOptions,
    select: Select = None,
    exclude: Exclude = None,
    selector: Selector = None,
    rows: Annotated[
        int | None,
        Option(
            min=0,
            max=10_000,
            metavar="N",
            help="How many failing rows to show for each rule. The `--markdown` file has rows only if you "
            "give this option. Default: 3.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="BASE",
            help="Compare with a file from `dq check --json`, or with a target's last run. Old failures then "
            "no longer fail the check.",
        ),
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Write a comment for a pull request to this file.")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Write JUnit XML for a CI server to this file.")
    ] = None,
    state: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="As in dbt: the folder of the `manifest.json` that `state:modified` compares with.",
        ),
    ] = None,
    defer: Annotated[
        bool,
        Option("--defer", help="As in dbt: read a table that this target lacks from where `--state` has it."),
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Print the SQL of each pass over a table, and evaluate nothing.")
    ] = False,
    as_json: RulesAsJson = False,
) -> None:
    """Try the rules and show failing rows, storing nothing.

    Use this while you edit a rule, and in a pull request. It reads the data that is already in the warehouse.
    It exits with 1 if a rule cannot be evaluated, or fails with `severity: error`.

    \b
    Examples:
      dq check --select vendor_has_bank_account --rows 20
      dq check --baseline prod --markdown comment.md
    """
    from dq_monitor.authoring.check import reports
    from dq_monitor.authoring.check.command import CheckRequest, check_project
    from dq_monitor.authoring.check.explain import explain_project
    from dq_monitor.common.files import atomic_path
    from dq_monitor.project.project import selection_of

    project = options.project(on_any_adapter=True)
    selection = selection_of(joined(select), joined(exclude), selector)
    if explain:
        if baseline or markdown or junit or state or defer:
            raise ConfigError("--explain evaluates nothing. Leave it out, or give it only a selection.")
        explanation = Progress()("check", lambda: explain_project(project, selection))
        note(*project.warnings)
        results.print_explanation(explanation, project.target, as_json=as_json)
        raise Exit(bool(explanation.errors))
    request = CheckRequest(selection, 3 if rows is None else rows, as_json, baseline, state, defer)
    report = Progress()("check", lambda: check_project(project, request))
    note(*project.warnings, *report.failures, *report.notes)
    results.print_check(report, as_json=as_json)
    if markdown:
        with atomic_path(markdown) as path:
            path.write_text(reports.markdown(report, with_rows=bool(rows)), encoding="utf-8")
    if junit:
        with atomic_path(junit) as path:
            path.write_bytes(reports.junit(report))
    raise Exit(not report.passes)


def coverage(options: ProjectOptions, as_json: AsJson = False) -> None:
    """List the tables and columns that have no rule.

    Also lists the quality dimensions that each domain lacks, the rules that have never had data, and the
    rules that find the same rows as another.
    """
    from dq_monitor.authoring.coverage import report_coverage

    results.print_coverage(report_coverage(options.project(on_any_adapter=True)), as_json=as_json)


def disclosures(options: ProjectOptions) -> None:
    """List the columns whose values can leave the warehouse.

    Failing rows go into files and scorecards. This prints, as CSV, each column that they can show, whether it
    is masked, who gets it, and why. The tables must be built.

    \b
    Example:
      dq disclosures > disclosures.csv
    """
    from dq_monitor.authoring.disclosures import Disclosure, list_disclosures

    listed, left_out = list_disclosures(options.project(on_any_adapter=True))
    print_csv(Disclosure._fields, listed)
    note(*left_out)
    raise Exit(bool(left_out))


def backtest(
    options: ProjectOptions,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="Files, such as CSV, with the columns `timestamp` and `value`."),
    ],
    grain: Annotated[
        str, Option(metavar="PERIOD", help="The time between two values: `hour`, `day` or `week`.")
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder that gets a CSV file of results for each file.")
    ],
    country: Annotated[
        str | None, Option(metavar="CODE", help="The country whose public holidays to expect, such as `DE`.")
    ] = None,
) -> None:
    """Try the monitors' forecast on time series of your own.

    Replays each file one value at a time, and writes what was expected and which values were anomalies.

    \b
    Example:
      dq backtest orders.csv --grain day --out backtests
    """
    from dq_monitor.authoring.backtest import backtest_files

    for line in backtest_files(files, grain, country, out):
        print(line)
