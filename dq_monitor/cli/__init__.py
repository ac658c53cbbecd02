"""The dq command. Each command imports what it needs, since dbt takes seconds to load."""

import gc
import io
import sys
from importlib import metadata
from typing import Annotated

import typer

from dq_monitor.cli import cleaning, dataplex, doctor, monitoring, projects, runs, waivers
from dq_monitor.common.errors import ConfigError, DqError

app = typer.Typer(
    help="Weekly data quality scores and failing records, from dbt tests.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    # They would print local variables, which may hold data.
    pretty_exceptions_enable=False,
)
for commands in (projects, runs, cleaning, monitoring, waivers, dataplex, doctor):
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(metadata.version("dq-monitor"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> int:
    """Exits with 1 for a fault and 2 for wrong usage or configuration, after one line that says why."""
    # dbt makes millions of objects, and at the default of 700 Python spends a tenth of a run searching them.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return int(app(arguments, prog_name="dq", standalone_mode=False) or 0)
    except (DqError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2 if isinstance(error, ConfigError) else 1
    except typer.TyperException as error:
        print(error.format_message(), file=sys.stderr)
        return 2
