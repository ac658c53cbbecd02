"""What commands print. Results go to standard output, and progress and errors to standard error."""

from dq_monitor.cli.terminal.output import Progress, note, print_csv, print_json, print_table, short

__all__ = ["Progress", "note", "print_csv", "print_json", "print_table", "short"]
