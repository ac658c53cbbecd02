"""Lists the commands in the order of `dq --help`, and turns errors into exit codes."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from importlib import metadata
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand

from dq_monitor.cli import dataplex
from dq_monitor.cli.commands import checking, inspecting, responding, running, setting_up
from dq_monitor.cli.options import with_project_options
from dq_monitor.cli.terminal import note
from dq_monitor.common.errors import ConfigError, DqError

_HELP = """Turn dbt tests into data quality scores and lists of failing records.

dq calls each dbt data test a rule. `dq COMMAND --help` explains a command.

\b
Where to start:
  dq demo                  # see it work on generated SAP data
  dq init quality --empty  # create a project for your own extracts
  dq check                 # try the tests of an existing dbt project
"""

app = typer.Typer(
    help=_HELP,
    no_args_is_help=True,
    rich_markup_mode=None,
    # They would print local variables, which may hold data.
    pretty_exceptions_enable=False,
)


class _Command(TyperCommand):
    """Shows no Python type, such as <list[Path]>, in an argument's help. typer has no setting for that."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.params:
            if isinstance(parameter, TyperArgument):
                vars(parameter)["display_type_rich"] = lambda ctx: None
        super().format_options(ctx, formatter)


def _group(*functions: Callable[..., None]) -> typer.Typer:
    group = typer.Typer()
    for function in functions:
        group.command(function.__name__.rstrip("_"), cls=_Command)(with_project_options(function))
    return group


app.add_typer(_group(setting_up.demo, setting_up.init, setting_up.add, setting_up.suggest))
app.add_typer(_group(setting_up.packs, setting_up.deps, setting_up.schema))
app.add_typer(_group(running.run, running.status, running.forget, running.doctor))
app.add_typer(_group(checking.check, checking.coverage, checking.disclosures, checking.backtest))
app.add_typer(_group(inspecting.query, inspecting.trace, inspecting.match, inspecting.duplicates))
app.add_typer(_group(responding.alerts, responding.feedback, responding.waive))
app.add_typer(
    _group(dataplex.spec, dataplex.plan, dataplex.apply, dataplex.import_),
    name="dataplex",
    help="Turn rules into Google Dataplex scans, and scans into rules.",
    no_args_is_help=True,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(metadata.version("dq-monitor"))
        raise typer.Exit


_Version = Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")]


@app.callback()
def _options(version: _Version = False) -> None:
    pass


def _usage_message(error: typer.TyperException) -> str:
    """Returns what is wrong with the command line, and where to find help."""
    message, context = error.format_message().replace("Value error, ", ""), getattr(error, "ctx", None)
    # typer also raises the help itself, when no command is given.
    if context and message == context.get_help():
        return message
    sentence = message if message.endswith((".", "?")) else f"{message}."
    return f"Error: {sentence} See `{context.command_path if context else 'dq COMMAND'} --help`."


def main(arguments: list[str] | None = None) -> int:
    """Runs a command, and returns its exit code: 1 for a failure, and 2 for wrong usage or configuration."""
    # dbt makes millions of objects, and at the default of 700 Python spends a tenth of a run searching them.
    gc.set_threshold(100_000)
    # Nor need it search them again as the process ends.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return int(app(arguments, prog_name="dq", standalone_mode=False) or 0)
    except (DqError, OSError) as error:
        note(f"Error: {error}")
        return 2 if isinstance(error, ConfigError) else 1
    except typer.TyperException as error:
        note(_usage_message(error))
        return 2
