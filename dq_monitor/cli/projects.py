"""Commands that set a project up, and check its deployment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dq_monitor.cli.options import ProjectOptions
from dq_monitor.cli.terminal.output import Progress, note


def demo(
    options: ProjectOptions,
    weeks: Annotated[int, Option(min=1, max=520, help="How many weeks, up to last Sunday.")] = 12,
) -> None:
    """Generate sample extracts and run them. Outside a project, create ./dq-demo first."""
    from dq_monitor.authoring.demo import monitor_story, run_demo
    from dq_monitor.authoring.new_project import create_project
    from dq_monitor.cli.terminal.runs import print_run
    from dq_monitor.project.location import PROJECT_FILE, find_project_dir

    folder = find_project_dir(options.project_dir) or Path("dq-demo")
    if not (folder / PROJECT_FILE).exists():
        create_project(folder, with_sample=True)
        note(f"Created the project {folder}.")
    project = options.project(folder)
    for week, report in enumerate(run_demo(project, weeks, Progress()), start=1):
        note(f"Week {week} of {weeks}: {report.date}")
        if report.status != "done":
            break
    print_run(report, as_json=False)
    if report.status == "done" and (story := monitor_story(project)):
        print("\nThe monitors, over those weeks:", *story, sep="\n- ")
    raise Exit(report.status != "done")


@dataclass
class _InitOptions(ProjectOptions):
    project_dir: Annotated[Path | None, Option(help="The folder that DIR is taken from.")] = None


def init(
    options: _InitOptions,
    folder: Annotated[Path, Argument(metavar="DIR")],
    empty: Annotated[bool, Option("--empty", help="Leave out the sample domains.")] = False,
) -> None:
    """Create a project."""
    from dq_monitor.authoring.demo import write_current_sample
    from dq_monitor.authoring.new_project import create_project

    folder = (options.project_dir or Path()) / folder
    create_project(folder, with_sample=not empty)
    if not empty:
        write_current_sample(options.project(folder))
    then = "`dq add FILE --domain DOMAIN` and `dq run`" if empty else "`dq demo` or `dq run`"
    print(f"Created the project {folder}. In it, go on with {then}.")


def add(
    options: ProjectOptions,
    path: Annotated[Path, Argument(help="A file, a folder of files, or a pattern in quotes.")],
    domain: Annotated[str, Option(help="The domain that owns it, such as procurement.")],
    name: Annotated[str | None, Option(help="The table's name. By default, the file's.")] = None,
    encoding: Annotated[str | None, Option(help="Such as cp1252.")] = None,
    separator: Annotated[str | None, Option(help="One character, or tab.")] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet. By default, the largest.")] = None,
    header_row: Annotated[int | None, Option(help="The line of the column names; 0 for none.")] = None,
    number_format: Annotated[str | None, Option(help="1234.56 as the file would write it.")] = None,
    date_format: Annotated[str | None, Option(help="Such as DD/MM/YYYY.")] = None,
    standardize: Annotated[
        bool, Option("--standardize", help="Also write its silver and gold models.")
    ] = False,
    replace: Annotated[bool, Option("--replace", help="Overwrite the table's view and rules.")] = False,
) -> None:
    """Declare files as source tables, with staging views and suggested rules.

    It works out how each file is written. An option overrules what it would find.
    """
    from dq_monitor.authoring.add.new_table import Wanted, add_tables
    from dq_monitor.cli.terminal.tables import print_added

    layout = {"encoding": encoding, "separator": separator, "sheet": sheet, "header_row": header_row}
    formats = {"number_format": number_format, "date_format": date_format}
    given = {key: value for key, value in (layout | formats).items() if value is not None}
    project, wanted = options.project(), Wanted(path, domain, name, given, replace, standardize)
    added = Progress()("add", lambda: add_tables(project, wanted))
    print_added(added)
    raise Exit(bool(added.refusals) if added.tables else 2)


def doctor(options: ProjectOptions) -> None:
    """Check the settings, sources and services, and say what to mend. It changes nothing."""
    from dq_monitor.pipeline.doctor import examine

    failed = []
    for check, finding in examine(options.project):
        print(f"{finding.status:<6}{check:<13}{finding.message}", flush=True)
        failed += [check] if finding.status == "fail" else []
    print(f"\nTo mend: {', '.join(dict.fromkeys(failed))}." if failed else "\nNo check failed.")
    raise Exit(bool(failed))
