"""Prints each command's results, as text or as JSON."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from dq_monitor.cli.terminal import note, print_json, print_table, short
from dq_monitor.common.errors import listed, plural
from dq_monitor.reporting import figures

if TYPE_CHECKING:
    from dq_monitor.authoring.add.command import AddResult
    from dq_monitor.authoring.add.new_table import NewRule
    from dq_monitor.authoring.add.packs import Pack
    from dq_monitor.authoring.check.checked_rule import CheckedRule
    from dq_monitor.authoring.check.command import CheckReport
    from dq_monitor.authoring.check.explain import Explanation
    from dq_monitor.authoring.coverage import CoverageReport
    from dq_monitor.authoring.suggest import SuggestResult
    from dq_monitor.cleaning.trace import Trace
    from dq_monitor.history.run_state import RunState, StepState
    from dq_monitor.pipeline.report import RunReport
    from dq_monitor.pipeline.status import Status
    from dq_monitor.stewardship.alerts.log import LoggedAlert
    from dq_monitor.stewardship.alerts.run_alerts import Problem
    from dq_monitor.warehouse import Target

_RUNS_SHOWN, _RUNS_SHOWN_OF_A_GRAIN = 10, 3
# The fields of an alert that --json prints.
_SUBJECT = ("alert_number", "rule_name", "table_name", "cause_table_name", "domain", "owner")
_DETAILS = ("opened_on", "message", "how_to_fix", "file_url")


def print_run(report: RunReport, *, as_json: bool, with_notes: bool = True) -> None:
    if with_notes:
        note(*report.notes, *report.faults)
    if as_json:
        names = ("date", "status", "steps", "faults", "notes", "rules")
        print_json({name: getattr(report, name) for name in names})
        return
    print_table(report.health_table(), text_columns=1)
    print(*report.caveats(), report.headline(), sep="\n")
    for name, path in report.outputs.items():
        print(f"{name + ':':<14}{short(path)}")


def print_check(report: CheckReport, *, as_json: bool) -> None:
    from dq_monitor.authoring.check import reports

    if as_json:
        print_json(
            {"rules": [rule.as_json() for rule in report.rules], "notes": [*report.failures, *report.notes]}
        )
        return
    rules, names_by_message = reports.worst_first(report), defaultdict(list)
    # The worst comes last, nearest to the prompt.
    for rule in (rule for rule in reversed(rules) if rule.shown_rows):
        new = f", {rule.rows_new:,} of them new" if rule.rows_new else ""
        print(
            f"{rule.name}{f' on {rule.table}' if rule.table else ''} fails for {reports.in_words(rule)}{new}:"
        )
        print_table(reports.row_table(rule, rule.shown_rows), text_columns=100)
    if report.baseline and rules:
        header = ["Change", "Severity", "Rule", "Definition", "Failing before", "Failing now", "New"]
        print_table([header, *map(_change_row, rules)], text_columns=4)
    elif judged := [rule for rule in rules if rule.status != "error"]:
        header = ["Status", "Severity", "Rule", "Failing", "Checked", "Score"]
        print_table([header, *map(_status_row, judged)], text_columns=3)
    for rule in rules if report.baseline else report.rules:
        if rule.message:
            names_by_message[rule.status == "error", rule.message].append(rule.name)
    for (is_error, message), names in sorted(names_by_message.items()):
        print(f"{'Error in ' if is_error else ''}{listed(names, 1)}: {message}")
    print(*reports.shrunken_tables(report), reports.summary(report), sep="\n")


def _status_row(rule: CheckedRule) -> list[str]:
    numbers = map(figures.count, (rule.rows_failed, rule.rows_evaluated))
    return [
        str(rule.status),
        rule.severity,
        rule.name,
        *numbers,
        figures.percent(rule.score, rule.sample_percent),
    ]


def _change_row(rule: CheckedRule) -> list[str]:
    from dq_monitor.authoring.check.reports import in_words

    edits = f"{'loosened: ' if rule.loosened and rule.edits else ''}{'; '.join(rule.edits)}"
    counts = [in_words(rule.baseline), in_words(rule), figures.count(rule.rows_new)]
    return [str(rule.change), rule.severity, rule.name, edits, *counts]


def print_coverage(report: CoverageReport, *, as_json: bool) -> None:
    if as_json:
        print_json(vars(report))
        return
    partly = [one for one in report.tables if one["has_rules"] and one["untested_columns"]]
    sections = {
        "Tables with no rule": [f"{t['table']} ({t['domain']})" for t in report.tables if not t["has_rules"]],
        "Columns with no rule": [f"{one['table']}: {', '.join(one['untested_columns'])}" for one in partly],
        "Dimensions that a domain lacks": [
            f"{d}: {', '.join(names)}" for d, names in report.missing_dimensions.items()
        ],
        "Rules that never had data": report.never_had_data,
        "Rules that repeat one another": [", ".join(names) for names in report.repeated],
    }
    for title, lines in sections.items():
        if lines:
            print(f"{title}:", *lines, sep="\n  ", end="\n\n")
    tested, tables = (
        f"{report.columns_tested:,} of {plural(report.columns_total, 'column')}",
        len(report.tables),
    )
    print(f"Rules cover {tested} in {plural(tables, 'table')}.")


def print_explanation(explanation: Explanation, target: Target, *, as_json: bool) -> None:
    """Prints the scan's passes as SQL that can be run, with all else in comments."""
    from rich.filesize import decimal

    if as_json:
        print_json(vars(explanation))
        return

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
        price = target.dollars_per_tib
        dollars = sum(max(size, target.least_billed_bytes) for size in sizes) / 2**40 * price
        cost = f"costs about ${dollars:,.2f} at ${price} per TiB"
        _print_comment(f"By a dry run they read {decimal(sum(sizes))}, which {cost}.")


def _print_comment(text: str) -> None:
    print("-- " + " ".join(text.split()))


def print_status(status: Status, *, as_json: bool) -> None:
    runs, target = _recent(status.runs), status.project.target
    if as_json:
        facts = {"target": target.name, "at_work": status.at_work, "scorecard_date": status.scorecard_date}
        problems = [problem.as_json() for problem in status.problems]
        print_json({**facts, "runs": list(map(_run_json, runs)), "problems": problems})
        return
    if runs:
        _print_runs(runs, status.project.settings.time_zone)
    elif status.has_history:
        print(f"Target '{target.name}' has had no run yet.")
    if status.at_work:
        later = "" if status.has_history else f" {target.title} can show the earlier runs when it has ended."
        print(f"A run is at work ({status.at_work}).{later}")
    if status.scorecard_date:
        print(f"The scorecard is out for {status.scorecard_date}.")
    for problem in (*status.problems, *status.asides):
        print(f"\n{problem}")


def _recent(runs: list[RunState]) -> list[RunState]:
    """Returns the last few runs of each grain, so that hourly runs do not hide the weekly ones."""
    shown = []
    for grain in {state.run.grain for state in runs}:
        count = _RUNS_SHOWN_OF_A_GRAIN if grain else _RUNS_SHOWN
        shown += [state for state in runs if state.run.grain == grain][-count:]
    return sorted(shown, key=lambda state: state.run.run_number)


def _print_runs(runs: list[RunState], time_zone: ZoneInfo) -> None:
    """Prints one line for each run. A table that wraps its cells would be unreadable with so many columns."""
    from dq_monitor.history.run_state import STEP_NAMES

    rows = [["Run", "Date", "Started", "Status", *STEP_NAMES]]
    for state in runs:
        run = state.run
        number = f"{run.run_number} {run.grain or ('select' if run.selection else '')}".strip()
        started = f"{run.started_at.astimezone(time_zone):%m-%d %H:%M}"
        cells = (_cell(state.steps[name]) if name in state.steps else "" for name in STEP_NAMES)
        rows.append([number, str(run.run_date), started, state.status, *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _cell(step: StepState) -> str:
    if step.seconds is None:
        return step.status
    took = f"{step.seconds:.1f}s" if step.seconds < 120 else f"{step.seconds / 60:.0f}min"
    return took if step.status == "done" else f"{step.status} {took}"


def _run_json(state: RunState) -> dict[str, object]:
    run, steps = state.run, state.steps
    return {
        "run_number": run.run_number,
        "date": run.run_date,
        "started_at": run.started_at.isoformat(),
        "select": run.selection,
        "grain": run.grain,
        "status": state.status,
        "steps": {name: step.status for name, step in steps.items()},
        "seconds": {name: step.seconds for name, step in steps.items() if step.seconds is not None},
        "faults": [failure for step in steps.values() for failure in step.failures],
    }


def print_alerts(entries: list[LoggedAlert], about_runs: list[Problem], *, as_json: bool) -> None:
    from dq_monitor.stewardship.alerts.log import by_cause

    if as_json:
        print_json({"alerts": list(map(_alert_json, entries)), "problems": [p.as_json() for p in about_runs]})
        return
    for heading, group in by_cause(entries).items():
        print(f"== {heading}", *group, sep="\n\n", end="\n\n")
    if about_runs:
        print(f"== {plural(len(about_runs), 'alert')} about runs", *about_runs, sep="\n\n", end="\n\n")
    print(f"{plural(sum(not entry.closure for entry in entries) + len(about_runs), 'alert')} open.")


def _alert_json(entry: LoggedAlert) -> dict[str, object]:
    """Returns an alert under the names that DM.FACT_alert has, with what the latest scan found."""
    return {name: getattr(entry.alert, name) for name in (*_SUBJECT, *_DETAILS)} | {
        "quality_rule_key": entry.alert.rule_key,
        "latest_message": entry.latest,
        "failure_cause": entry.failure_cause,
        "last_file_url": entry.last_file_url,
        "escalated_on": entry.escalations[-1].found_on if entry.escalations else None,
        "escalation": entry.escalations[-1].escalation if entry.escalations else None,
        "is_open": not entry.closure,
        "closed_on": entry.closure and entry.closure.closed_on,
        "feedback": entry.feedback and entry.feedback.verdict,
    }


def print_added(added: AddResult) -> None:
    for table in added.tables:
        profile = table.profile
        size = plural(len(profile.columns), "column")
        origin = table.relation or profile.options.extract.path
        size = size if table.relation else f"{plural(profile.rows, 'row')}, {size}"
        print(f"Declared {origin} ({size}) as the view {table.view}.")
        if table.layer_paths:
            models = " and ".join(path.stem for path in table.layer_paths.values())
            print(f"It is standardized into {models}.")
        if findings := table.findings():
            print_table([["About", "Found", "Evidence"], *findings], text_columns=3)
        _print_rules([rule for rule in table.rules if rule.is_enabled])
        for rule in (rule for rule in table.rules if not rule.is_enabled):
            needs = ", with dq's extra `duplicates` installed" if rule.test == "has_no_duplicates" else ""
            print(f"{rule.definition['name']} is off. To use it, set `enabled: true`{needs}.")
        for reason, names in table.left_out.items():
            print(f"Left out {', '.join(names)}, since {reason}.")
        for notice in profile.options.notices:
            print(notice)
        print(f"Check and edit all this in {short(table.yaml_path)}, then score it with `dq run`.\n")
    for view, names in added.gained.items():
        print(f"{view} gains {', '.join(names)}.")
    if added.known:
        note(f"In the project already: {listed(added.known)}.")
    if added.ignored:
        note(f"Not looked at: {listed(added.ignored)}.")
    note(*added.refusals)


def print_suggested(suggested: SuggestResult) -> None:
    from dq_monitor.authoring.discovery.existing import NEEDS_PACKAGE

    for one in suggested.tables:
        rows = plural(one.rows, "row")
        seen = f"{one.sampled_rows:,} of its {rows}" if one.sampled_rows < one.rows else f"its {rows}"
        print(f"{one.table.full_name}: {plural(len(one.rules), 'new rule')}, from {seen}.")
        _print_rules(one.rules)
        if one.lacking:
            print(f"Left out {', '.join(one.lacking)}, since {NEEDS_PACKAGE}.")
        if one.path:
            print(f"Review them in {short(one.path)}, and see their failing rows with `dq check`.\n")
    if suggested.with_packs:
        note(f"Passed over, since a pack has given them their rules: {listed(suggested.with_packs)}.")
    note(*suggested.refusals)


def _print_rules(rules: list[NewRule]) -> None:
    rows = [[rule.definition["name"], rule.evidence, f"{rule.failing or 0:,}"] for rule in rules]
    width = 2 if any(rule.failing is None for rule in rules) else 3
    table = [row[:width] for row in [["Suggested rule", "Evidence", "Failing rows"], *rows]]
    print_table(table if rules else [], text_columns=2)


def print_packs(packs: Iterable[Pack]) -> None:
    rows = [[pack.name, pack.meta.domain or "", pack.description, str(len(pack.rules))] for pack in packs]
    print_table([["Table", "Domain", "Holds", "Rules"], *rows], text_columns=3)


def print_trace(trace: Trace) -> None:
    """Prints one record in each layer, or else each column's rule. Values are quoted, so that spaces show."""
    if trace.record:
        header, *cells = trace.record
        rows = [[str(name), *("NULL" if v is None else repr(v) for v in values)] for name, *values in cells]
        print_table([list(map(str, header)), *rows], text_columns=len(header))
    else:
        rows = [["Column", "Layer", "Rule", "Does", "Why", "Changed"]]
        for column in trace.columns:
            rule = [column.rule_name or "-", column.operations or "", column.reason or "no rule fits"]
            rows.append([column.column_name, column.layer, *rule, f"{column.cells_changed:,}"])
        print_table(rows, text_columns=5)
    if trace.for_review and not trace.record:
        rows = [
            [str(name), repr(value), str(candidate or ""), f"{confidence:.2f}", f"{count:,}"]
            for name, value, count, candidate, confidence in trace.for_review
        ]
        print_table([["Column", "For review", "Nearest", "Confidence", "Rows"], *rows], text_columns=3)
        print("Decide on such values in seeds/match_overrides.csv.")
    for line in trace.notes:
        print(line)
