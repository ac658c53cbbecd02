"""Commands that set a project up."""

from pathlib import Path
from typing import Annotated

import typer

from dq_monitor.cli.options import ProfilesDir, ProjectDir, Target, Vars

app = typer.Typer()


@app.command()
def demo(
    weeks: Annotated[int, typer.Option(min=1, max=520, help="How many weeks, up to last Sunday.")] = 12,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Generate sample extracts and run them. Outside a project, create ./dq-demo first."""
    from dq_monitor.authoring.demo import monitor_story, run_demo
    from dq_monitor.authoring.new_project import create_project
    from dq_monitor.cli.terminal import Progress, note
    from dq_monitor.cli.terminal.runs import print_run
    from dq_monitor.project import Project
    from dq_monitor.project.location import PROJECT_FILE, find_project_dir

    folder = find_project_dir(project_dir) or Path("dq-demo")
    if not (folder / PROJECT_FILE).exists():
        create_project(folder, with_sample=True)
        note(f"Created the project {folder}.")
    project = Project(folder, profiles_dir, target, variables)
    reports = run_demo(project, weeks, Progress(log_steps=False))
    for week, report in enumerate(reports, start=1):
        note(f"Week {week} of {weeks}: {report.date}")
        if report.status != "done":
            break
    print_run(report, as_json=False)
    if report.status == "done" and (story := monitor_story(project)):
        print("\nThe monitors, over those weeks:", *story, sep="\n- ")
    raise typer.Exit(report.status != "done")


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the sample domains.")] = False,
    project_dir: Annotated[Path | None, typer.Option(help="The folder that DIR is taken from.")] = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Create a project."""
    from dq_monitor.authoring.demo import write_current_sample
    from dq_monitor.authoring.new_project import create_project
    from dq_monitor.project import Project

    folder = (project_dir or Path()) / folder
    create_project(folder, with_sample=not empty)
    if not empty:
        write_current_sample(Project(folder, profiles_dir, target, variables))
    then = "`dq add FILE --domain DOMAIN` and `dq run`" if empty else "`dq demo` or `dq run`"
    print(f"Created the project {folder}. In it, go on with {then}.")


@app.command()
def add(
    path: Annotated[Path, typer.Argument(help="A file, a folder of files, or a pattern in quotes.")],
    domain: Annotated[str, typer.Option(help="The domain that owns it, such as procurement.")],
    name: Annotated[str | None, typer.Option(help="The table's name. By default, the file's.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1252.")] = None,
    separator: Annotated[str | None, typer.Option(help="One character, or tab.")] = None,
    sheet: Annotated[str | None, typer.Option(help="A workbook's sheet. By default, the largest.")] = None,
    header_row: Annotated[int | None, typer.Option(help="The line of the column names; 0 for none.")] = None,
    number_format: Annotated[str | None, typer.Option(help="1234.56 as the file would write it.")] = None,
    date_format: Annotated[str | None, typer.Option(help="Such as DD/MM/YYYY.")] = None,
    standardize: Annotated[
        bool, typer.Option("--standardize", help="Also write its silver and gold models.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite the table's view and rules.")] = False,
    project_dir: ProjectDir = None,
    profiles_dir: ProfilesDir = None,
    target: Target = None,
    variables: Vars = None,
) -> None:
    """Declare files as source tables, with staging views and suggested rules.

    It works out how each file is written. An option overrules what it would find.
    """
    from dq_monitor.authoring.add.new_table import Wanted, add_tables
    from dq_monitor.cli.terminal import Progress
    from dq_monitor.cli.terminal.tables import print_added
    from dq_monitor.project import Project

    options = {
        "encoding": encoding,
        "separator": separator,
        "sheet": sheet,
        "header_row": header_row,
        "number_format": number_format,
        "date_format": date_format,
    }
    wanted = Wanted(
        path, domain, name, {k: v for k, v in options.items() if v is not None}, replace, standardize
    )
    project = Project(project_dir, profiles_dir, target, variables)
    added = Progress(log_steps=False)("add", lambda: add_tables(project, wanted))
    print_added(added)
    raise typer.Exit(bool(added.refusals) if added.tables else 2)
