"""The commands that create a project and add tables to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from dq_monitor.cli import results
from dq_monitor.cli.options import ProjectOptions
from dq_monitor.cli.terminal import Progress, note, print_json


def demo(
    options: ProjectOptions,
    weeks: Annotated[
        int, Option(min=1, max=520, metavar="N", help="How many weeks to run, ending with last Sunday.")
    ] = 12,
    files_only: Annotated[
        bool, Option("--files-only", help="Write the last week's extracts, and run nothing.")
    ] = False,
) -> None:
    """Try dq on generated SAP data.

    Generates weeks of sample extracts, and runs each week under the date of its Sunday. It needs no
    credentials. Outside a project, it first creates one in `./dq-demo`.
    """
    from dq_monitor.authoring.demo import (
        cause_story,
        matching_story,
        monitor_story,
        run_demo,
        write_current_sample,
    )
    from dq_monitor.authoring.new_project import create_project
    from dq_monitor.project.location import PROJECT_FILE, find_project_dir

    folder = find_project_dir(options.project_dir) or Path("dq-demo")
    if not (folder / PROJECT_FILE).exists():
        notes = create_project(folder, with_sample=True)
        note(f"Created the project {folder}.", *notes)
    project = options.project(folder)
    if files_only:
        return write_current_sample(project)
    for week, report in enumerate(run_demo(project, weeks, Progress()), start=1):
        note(f"Week {week} of {weeks}: {report.date}")
        if report.status != "done":
            break
    results.print_run(report, as_json=False)
    if report.status == "done" and (story := monitor_story(project)):
        print("\nThe monitors, over those weeks:", *story, sep="\n- ")
    if report.status == "done" and (causes := cause_story(project)):
        print("\nWhere failures gather:", *causes, sep="\n- ")
    if report.status == "done" and (matches := matching_story(project, report)):
        print("\nRecords held against each other, in the last week:", *matches, sep="\n- ")
    raise Exit(report.status != "done")


@dataclass
class _InitOptions(ProjectOptions):
    project_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="The folder in which to create the project. Default: the current one."),
    ] = None


def init(
    options: _InitOptions,
    folder: Annotated[Path, Argument(metavar="DIR", help="The new project's folder.")],
    empty: Annotated[
        bool, Option("--empty", help="Leave out the sample's tables and rules, to start with your own.")
    ] = False,
) -> None:
    """Create a dbt project that is set up for dq.

    The project runs on a local DuckDB file, and has Spark and BigQuery targets for later. No file is
    overwritten.

    \b
    Example:
      dq init quality --empty
    """
    from dq_monitor.authoring.demo import write_current_sample
    from dq_monitor.authoring.new_project import create_project

    folder = (options.project_dir or Path()) / folder
    note(*create_project(folder, with_sample=not empty))
    if not empty:
        write_current_sample(options.project(folder))
    then = "`dq add FILE --domain DOMAIN` and `dq run`" if empty else "`dq demo` or `dq run`"
    print(f"Created the project {folder}. In it, go on with {then}.")


def deps(options: ProjectOptions) -> None:
    """Install dq's dbt package into the project.

    Run this in a new clone before you call dbt yourself. dq's other commands install the package when they
    need it.
    """
    from dq_monitor.project.packages import edits_kept_aside

    project = options.project(on_any_adapter=True)
    project.install_packages()
    # dbt does not create the folder of a DuckDB file.
    project.output_dir.mkdir(exist_ok=True)
    note(*edits_kept_aside(project.folder))


def add(
    options: ProjectOptions,
    path: Annotated[
        Path | None, Argument(metavar="PATH", help="A file, a folder of files, or a pattern in quotes.")
    ] = None,
    table: Annotated[
        list[str] | None,
        Option(
            metavar="SCHEMA.TABLE",
            help="Add a table that is already in the warehouse, instead of a file. Can be repeated.",
        ),
    ] = None,
    domain: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The business area that owns the tables, such as `procurement`. Required, unless dq knows "
            "the table. Default: a standard SAP table's own.",
        ),
    ] = None,
    owner: Annotated[
        str | None,
        Option(metavar="WHO", help="Who fixes the data. They also own dq's checks of each load."),
    ] = None,
    pack: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Which standard SAP table this is, such as `LFA1`, or `none` to treat it as any other "
            "table. `dq packs` lists them. Default: recognised.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option(metavar="TABLE", help="The name to give the table. Default: the file's name.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The file's encoding, such as `cp1252`. Default: detected.")
    ] = None,
    separator: Annotated[
        str | None, Option(metavar="CHAR", help="The character between cells, or `tab`. Default: detected.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet to read from a workbook. Default: the largest.")
    ] = None,
    member: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The file to read from a zip archive, or a pattern. Default: all files with the same ending "
            "as the largest.",
        ),
    ] = None,
    header_row: Annotated[
        int | None,
        Option(metavar="N", help="The line with the column names, or 0 if there is none. Default: detected."),
    ] = None,
    number_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="How the file writes 1234.56, such as `1.234,56`. Default: detected."),
    ] = None,
    date_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="How the file writes dates, such as `DD/MM/YYYY`. Default: detected."),
    ] = None,
    standardize: Annotated[
        bool, Option("--standardize", help="Also write the silver and gold models, which clean the table.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite the view and the rules of a table that was added before.")
    ] = False,
) -> None:
    """Add files or warehouse tables, with suggested rules.

    Writes a dbt source, a staging view and dbt tests for each table. A standard SAP table, such as LFA1, gets
    ready-made rules. dq detects how each file is written, and an option overrides what it would detect.

    \b
    Examples:
      dq add data/LFA1.csv
      dq add data/orders.xlsx --domain sales --sheet Orders
      dq add --table raw.customers --domain sales
    """
    from dq_monitor.authoring.add.command import AddRequest, add_tables

    layout = {"encoding": encoding, "separator": separator, "sheet": sheet, "header_row": header_row}
    formats = {"member": member, "number_format": number_format, "date_format": date_format}
    given = {key: value for key, value in (layout | formats).items() if value is not None}
    wanted = AddRequest(path, table or [], domain, name, owner, pack, given, replace, standardize)
    project = options.project()
    added = Progress()("add", lambda: add_tables(project, wanted))
    results.print_added(added)
    raise Exit(0 if not added.refusals else 1 if added.tables else 2)


def suggest(
    options: ProjectOptions,
    tables: Annotated[
        list[str],
        Argument(
            metavar="TABLE", help="A model, a seed, a source table, or a selector of dbt's. Can be repeated."
        ),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Print the rules, and write nothing.")] = False,
) -> None:
    """Find rules for tables that the project has already.

    Learns from each table's rows, and adds the rules that it lacks to its YAML, for you to review. To turn
    one down for good, give it `enabled: false`. It only reads the warehouse.

    \b
    Examples:
      dq suggest orders customers
      dq suggest path:models/marts --dry-run
    """
    from dq_monitor.authoring.suggest import suggest_for_tables

    project = options.project(on_any_adapter=True)
    found = Progress()("suggest", lambda: suggest_for_tables(project, tables, writes=not dry_run))
    results.print_suggested(found)
    raise Exit(1 if found.refusals else 0)


def packs(
    options: ProjectOptions,
    name: Annotated[
        str | None, Argument(metavar="NAME", help="Print this pack's YAML instead, for example to copy it.")
    ] = None,
) -> None:
    """List the standard SAP tables that have ready-made rules.

    A pack holds the columns and rules of one standard table. `dq add` uses it when it recognises the table.

    \b
    Example:
      dq packs LFA1
    """
    from dq_monitor.authoring.add.packs import read_packs
    from dq_monitor.authoring.add.recognition import pack_named
    from dq_monitor.project.location import find_project_dir

    known = read_packs(find_project_dir(options.project_dir))
    if name:
        print(pack_named(known, name).path.read_text("utf-8"), end="")
    else:
        results.print_packs(known.values())


def schema(
    options: ProjectOptions,
    of: Annotated[
        Literal["dq", "meta", "dbt"],
        Argument(
            metavar="OF",
            help="`dq` for `dq.yml`, `meta` for a `meta.dq` block, or `dbt` for any of dbt's YAML files.",
        ),
    ] = "dq",
) -> None:
    """Print a JSON Schema of dq's YAML keys, for your editor.

    With it, an editor completes, explains and checks the keys. A project from `dq init` is already set up
    this way for VS Code's YAML extension.

    \b
    Example:
      dq schema dbt > dbt.schema.json
    """
    from dq_monitor.project.json_schema import SCHEMAS

    print_json(SCHEMAS[of]())
