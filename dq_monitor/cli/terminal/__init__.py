"""What commands print. Results go to standard output, and progress and errors to standard error."""

from dq_monitor.cli.terminal.output import (
    note,  # noqa: F401 MOVED
    print_csv,  # noqa: F401 MOVED
    print_json,  # noqa: F401 MOVED
    print_table,  # noqa: F401 MOVED
    short,  # noqa: F401 MOVED
)
