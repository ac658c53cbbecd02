"""Reads back what a run's steps have produced, for its report."""

from dq_monitor.common.errors import RunError
from dq_monitor.history import results_on
from dq_monitor.history.run_state import STEP_NAMES, UNSUCCESSFUL, by_date_and_scope, runs_since
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.late_masking import has_masking_to_do
from dq_monitor.pipeline.report import RunReport, describe_rule
from dq_monitor.pipeline.request import run_command
from dq_monitor.reporting.reader import read_failing_checks, read_health
from dq_monitor.warehouse import together


def add_results(context: RunContext, report: RunReport) -> None:
    try:
        _add_results(context, report)
    except RunError as error:
        report.notes.append(f"The results could not be read back: {error}")


def _add_results(context: RunContext, report: RunReport) -> None:
    """Adds to the report what the steps have produced, as far as they are up to date."""
    current = {step for step in STEP_NAMES if report.steps.get(step) not in ("failed", "stale")}
    if context.steps[0] != STEP_NAMES[0] and not context.request.resume:
        states = by_date_and_scope(runs_since(context.history, context.day, context.run.grain))
        left = next(state for state in states if state.run.run_number == context.run.run_number).unfinished
        report.inherited = {s: left[s] for s in left if left[s] in UNSUCCESSFUL and s not in report.steps}
    may_have_old_files = "export" not in current and context.history.scanned_dates(with_grains=True)
    if may_have_old_files and has_masking_to_do(context):
        command = run_command(from_="export", **context.project.options)
        report.notes.append(f"Earlier files may still show what has become sensitive. To mask it: {command}")
    if "scan" in current:
        tests = [*context.tests, *context.tests_of_rejects()] if context.is_narrowed else []
        selected = set(map(context.rule_key, tests))
        for key, stored in results_on(context.history, context.day).items():
            is_failing_check = stored.rule.is_default_check and not stored.result.score
            if key in selected or is_failing_check or not context.is_narrowed:
                report.rules.append(describe_rule(stored.rule, stored.result))
    if report.steps.keys() & {"model", "publish"} & current and context.writes_scorecard:
        dm = context.dm
        groups, report.failing_checks = together(
            dm.warehouse, lambda: read_health(dm), lambda: read_failing_checks(dm, context.day)
        )
        report.health = [g for g in groups if g.calendar_date == report.date and not g.dimension]
    if "publish" in current and context.writes_scorecard:
        report.outputs["Scorecard"] = context.project.scorecard_path
    if "export" in current and context.export_dir.exists():
        report.outputs["Failing rows"] = context.export_dir
    report.outputs |= context.warehouse.outputs
