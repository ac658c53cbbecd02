"""The commands under `dq dataplex`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli.options import ProjectOptions
from dq_monitor.cli.terminal import note
from dq_monitor.common.errors import listed, plural

if TYPE_CHECKING:
    from dq_monitor.integrations.dataplex.scans import ScanPlan


def spec(
    options: ProjectOptions, out: Annotated[Path, Option(metavar="DIR", help="The folder to write them to.")]
) -> None:
    """Write the rules as spec files for gcloud.

    Writes one file for each Dataplex scan. It needs no connection to Google Cloud.

    \b
    Example:
      dq dataplex spec --out specs
    """
    from dq_monitor.integrations.dataplex.spec_export import write_specs

    project = options.project(on_any_adapter=True).offline_for_dataplex()
    scan_plan = write_specs(project, out)
    _print_plan(scan_plan)
    print(f"Wrote {plural(len(scan_plan.scans), 'file')} to {out}, for target '{project.target.name}'.")
    if not project.target.supports_dataplex:
        print(
            "The SQL is rewritten from DuckDB's, and keeps its names for tables. For BigQuery's, add a "
            "BigQuery target to profiles.yml and install dq-monitor with its extra `gcp`."
        )
    raise Exit(bool(scan_plan.broken))


def plan(options: ProjectOptions) -> None:
    """Show what `dq dataplex apply` would change.

    Lists the scans that it would create, update or remove, and the rules that dq goes on scanning itself.
    """
    _sync(options, apply=False)


def apply(options: ProjectOptions) -> None:
    """Make dq's scans in Dataplex match the rules.

    Creates, updates and removes scans as `dq dataplex plan` shows. Running it again changes nothing.
    """
    _sync(options, apply=True)


def import_(
    options: ProjectOptions,
    file: Annotated[Path, Argument(metavar="FILE", help="A spec file, or a scan as gcloud describes it.")],
    table: Annotated[str, Option(metavar="NAME", help="The model or source table that gets the tests.")],
    scan: Annotated[
        str | None, Option(metavar="ID", help="The scan's id. Default: the id in the file.")
    ] = None,
) -> None:
    """Turn the rules of a Dataplex scan into dbt tests.

    The tests continue the history of its rules. They read all rows, and fail every copy of a duplicate.

    \b
    Example:
      dq dataplex import scan.yaml --table stg_procurement__vendors
    """
    from dq_monitor.integrations.dataplex.spec_import import import_spec

    project = options.project()
    imported = import_spec(project, file, table, scan)
    note(*imported.notes, *imported.failures)
    if imported.path:
        print(*imported.names, sep="\n")
        place = imported.path.relative_to(project.folder)
        print(f"Added {plural(len(imported.names), 'test')} to {place}. Try them with `dq check`.")
    else:
        print("Added no test.")
    raise Exit(bool(imported.failures))


def _sync(options: ProjectOptions, *, apply: bool) -> None:
    from dq_monitor.integrations.dataplex.operations import sync_project

    scan_plan, changes = sync_project(options.project(), apply=apply)
    _print_plan(scan_plan)
    for change in changes:
        if change.failure:
            note(f"Cannot {change.action} {change.scan_id}: {change.failure}")
        else:
            size = f" ({plural(len(change.scan.checks), 'rule')})" if change.scan else ""
            print(f"{change.action} {change.scan_id}{size}")
    made = plural(sum(not change.failure for change in changes), "change")
    print(f"{made} {'made' if apply else 'to make with `dq dataplex apply`'}." if changes else "No changes.")
    raise Exit(bool(scan_plan.broken) or any(change.failure for change in changes))


def _print_plan(scan_plan: "ScanPlan") -> None:
    """Prints which rules Dataplex takes, and why dq keeps the others."""
    for reason in sorted({reason for _, reason in scan_plan.kept}):
        names = sorted(rule.rule_name for rule, why in scan_plan.kept if why == reason)
        print(f"{reason} So dq keeps {listed(names, 5)}.")
    note(*scan_plan.notes, *(f"{test.name} cannot be read: {reason}" for test, reason in scan_plan.broken))
    rules = plural(sum(len(scan.checks) for scan in scan_plan.scans), "rule")
    scans = plural(len(scan_plan.scans), "scan")
    print(f"Dataplex takes {rules} in {scans}, and dq keeps {len(scan_plan.kept):,}.")
