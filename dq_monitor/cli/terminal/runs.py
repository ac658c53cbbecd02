"""Prints the results of `dq run` and `dq check`."""

from collections import Counter, defaultdict

from rich.filesize import decimal

from dq_monitor.authoring.check import CheckReport, Explanation
from dq_monitor.cli.terminal import note, print_json, print_table, short
from dq_monitor.common.errors import plural
from dq_monitor.pipeline.report import RunReport
from dq_monitor.reporting import figures

# BigQuery's list price on demand, and the least that it bills for a query.
_DOLLARS_PER_TIB, _LEAST_BYTES = 6.25, 10 * 2**20


def print_run(report: RunReport, *, as_json: bool, with_notes: bool = True) -> None:
    for line in (*report.notes, *report.faults) if with_notes else ():
        note(line)
    if as_json:
        names = ("date", "status", "steps", "faults", "notes", "rules")
        print_json({name: getattr(report, name) for name in names})
        return
    print_table(report.health_table(), text_columns=1)
    print(*report.beside_the_totals(), report.headline(), sep="\n")
    for name, path in report.outputs.items():
        print(f"{name + ':':<14}{short(path)}")


def print_check(report: CheckReport) -> None:
    rows, names_by_message = [], defaultdict(list)
    for rule in report.rules:
        if rule["status"] not in ("pass", "error"):
            numbers = map(figures.count, (rule["rows_failed"], rule["rows_evaluated"]))
            score = figures.percent(rule["score"], rule["sample_percent"])
            rows.append([rule["status"], rule["severity"], rule["name"], *numbers, score])
        if rule["message"]:
            names_by_message[rule["status"] == "error", rule["message"]].append(rule["name"])
    if rows:
        print_table([["Status", "Severity", "Rule", "Failing", "Checked", "Score"], *rows], text_columns=3)
    for (is_error, message), names in sorted(names_by_message.items()):
        more = f" and {len(names) - 1} more" if names[1:] else ""
        print(f"{'Error in ' if is_error else ''}{names[0]}{more}: {message}")
    counts = Counter(rule["status"] for rule in report.rules)
    statuses = ", ".join(f"{counts[status]} {status}" for status in ("pass", "fail", "no_data", "error"))
    print(f"{plural(len(report.rules), 'rule')}: {statuses}")


def print_explanation(explanation: Explanation) -> None:
    """Prints the scan's passes as SQL that can be run, with all else in comments."""
    for number, one in enumerate(explanation.passes, start=1):
        _print_comment(f"Pass {number}, on {one['table']}: {', '.join(one['rules'])}")
        if one["bytes"] is not None:
            _print_comment(f"It reads {decimal(one['bytes'])}.")
        print(f"{one['sql']}\n;\n")
    for name, reason in explanation.errors.items():
        _print_comment(f"{name} cannot be run: {reason}")
    rules = sum(len(one["rules"]) for one in explanation.passes)
    _print_comment(f"{plural(rules, 'rule')} in {plural(len(explanation.passes), 'pass', 'passes')}")
    if sizes := [one["bytes"] for one in explanation.passes if one["bytes"] is not None]:
        dollars = sum(max(size, _LEAST_BYTES) for size in sizes) / 2**40 * _DOLLARS_PER_TIB
        _print_comment(
            f"By a dry run they read {decimal(sum(sizes))}, "
            f"which costs about ${dollars:,.2f} at ${_DOLLARS_PER_TIB} per TiB."
        )


def _print_comment(text: str) -> None:
    print("-- " + " ".join(text.split()))
