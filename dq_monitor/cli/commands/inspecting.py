"""The commands that look at the data, and at how it is cleaned."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dq_monitor.cli import results
from dq_monitor.cli.options import ProjectOptions
from dq_monitor.cli.terminal import Progress, note, print_csv
from dq_monitor.common.errors import ConfigError


def query(
    options: ProjectOptions, sql: Annotated[str, Argument(metavar="SQL", help="The query, in quotes.")]
) -> None:
    """Run a SQL query and print the result as CSV.

    The query cannot change the warehouse.

    \b
    Example:
      dq query "select * from DM.FACT_health"
    """
    from dq_monitor.history.lock import reading
    from dq_monitor.warehouse import QueryError

    with reading(options.project()) as warehouse:
        try:
            warehouse.write_csv(sql, sys.stdout)
        except QueryError as error:
            raise ConfigError(error) from None


def trace(
    options: ProjectOptions,
    table: Annotated[
        str, Argument(metavar="TABLE", help="A silver or gold table, with or without `_silver` or `_gold`.")
    ],
    record: Annotated[
        str | None,
        Option(
            metavar="KEY",
            help="Show this one record in each layer instead. Join the values of its `row_key` with a bar.",
        ),
    ] = None,
) -> None:
    """Show how a table was cleaned.

    Lists the standardization rule of each column, why it applies, and how many cells it changed.

    \b
    Examples:
      dq trace vendors
      dq trace vendors --record 'WP1|0000300020'
    """
    from dq_monitor.cleaning.trace import trace_table

    results.print_trace(trace_table(options.project(), table, record))


def match(
    options: ProjectOptions,
    file: Annotated[Path, Argument(metavar="FILE", help="A file with the values in its first column.")],
    reference: Annotated[
        str, Option(metavar="LIST", help="The list to match against: `countries`, or the name of a seed.")
    ] = "countries",
) -> None:
    """Preview how values would match a reference list.

    Prints each value with its match and the confidence, as CSV. The cleaning operation `match` works the same
    way.

    \b
    Example:
      dq match countries_as_typed.csv
    """
    from dq_monitor.authoring.match_preview import match_file
    from dq_monitor.cleaning.lookups import LookupList
    from dq_monitor.project.location import find_project_dir

    matches = match_file(file, LookupList(reference, find_project_dir(options.project_dir)))
    print_csv(["value", "match", "confidence"], matches)


def duplicates(
    file: Annotated[Path, Argument(metavar="FILE", help="A file with a record in each row.")],
    key: Annotated[
        list[str], Option(metavar="COLUMN", help="The column that names a record. Can be repeated.")
    ],
    compare: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Compare only this column. `COLUMN=ROLE` also says what it holds, as in `F3=company`. Can "
            "be repeated. Default: chosen by their names and values.",
        ),
    ] = None,
) -> None:
    """Find the records of a file that are entered twice.

    Prints CSV with the key, group, confidence and reason of each record that has duplicates. It needs the
    extra `duplicates`, and no project.

    \b
    Example:
      dq duplicates LFA1.csv --key LIFNR
    """
    from dq_monitor.authoring.duplicates_preview import find_in_file

    compared = {name: role or None for name, _, role in (one.partition("=") for one in compare or ())}
    found = Progress()("duplicates", lambda: find_in_file(file, key, compared))
    print_csv(found.columns, found.rows)
    note(found.summary)
