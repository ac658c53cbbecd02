"""Does the steps in order, and records how each one ended."""

import time
from contextlib import suppress
from functools import partial

from dq_monitor.common.errors import DqError, RunError, cause_of
from dq_monitor.history import results_on
from dq_monitor.history.run_state import steps_between
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.late_masking import has_masking_to_do
from dq_monitor.pipeline.logs import Log
from dq_monitor.pipeline.report import RunReport, describe_rule
from dq_monitor.pipeline.request import run_command
from dq_monitor.pipeline.steps import STEPS
from dq_monitor.reporting.scorecard import read_failing_checks, read_health

SEVERITIES = {"done": "INFO", "partial": "WARNING", "failed": "ERROR"}


def run_steps(job: Job, steps: list[str], log: Log) -> RunReport:
    command = run_command("resume", grain=job.run.grain, **job.project.options)
    report = RunReport(job.run, notes=job.notes, resume_command=command)
    log.labels |= {"dq_run": str(job.run.run_number), "dq_date": str(job.run.run_date)}
    for step in steps_between(steps[0], None):
        if step in steps and report.status != "failed":
            _run_step(job, step, report, log)
        else:
            report.steps[step] = "stale"
    try:
        _add_findings(job, report)
    except RunError as fault:
        report.notes.append(f"The results could not be read back: {fault}")
    return report


def _run_step(job: Job, step: str, report: RunReport, log: Log) -> None:
    log.write("INFO", f"The {step} step has begun.", step)
    started = time.monotonic()
    try:
        faults = job.call(step, partial(_attempt, job, step))
        status = "partial" if faults else "done"
    except Exception as error:
        faults, status = [f"The {step} step failed: {cause_of(error)}"], "failed"
        report.bug = None if isinstance(error, DqError | OSError) else error
    report.steps[step], report.seconds[step] = status, round(time.monotonic() - started, 3)
    report.faults += faults
    for fault in faults:
        log.write("ERROR", fault, step)
    ended = f"The {step} step has ended: {status}."
    log.write(SEVERITIES[status], ended, step, status=status, seconds=report.seconds[step])


def _attempt(job: Job, step: str) -> list[str]:
    attempt = job.open_attempt(step)
    job.warehouse.labels = {"dq_run": str(job.run.run_number), "dq_step": step}
    try:
        faults = STEPS[step](job, attempt)
    except Exception as error:
        with suppress(RunError):
            attempt.end("failed", cause_of(error))
        raise
    attempt.end("partial" if faults else "done", "\n".join(faults) or None)
    return faults


def _add_findings(job: Job, report: RunReport) -> None:
    """Only steps that are up to date are reported on."""
    current = {step for step in STEPS if report.steps.get(step) not in ("failed", "stale")}
    if "export" not in current and job.history.scanned_dates(with_grains=True) and has_masking_to_do(job):
        command = run_command(from_="export", **job.project.options)
        report.notes.append(f"Earlier files may still show what has become sensitive. To mask it: {command}")
    if "scan" in current:
        selected = None
        if job.is_narrowed:
            selected = {job.definitions[test.id].rule_key for test in (*job.tests, *job.tests_of_rejects())}
        report.rules = [
            describe_rule(stored.rule, stored.result)
            for key, stored in results_on(job.history, job.run.run_date).items()
            if selected is None
            or key in selected
            or (stored.rule.is_default_check and not stored.result.score)
        ]
    if report.steps.keys() & {"model", "publish"} & current and job.writes_scorecard:
        groups = read_health(job.dm)
        report.failing_checks = read_failing_checks(job.dm, job.run.run_date)
        report.health = [g for g in groups if g.calendar_date == report.date and not g.kpi_dimension_title]
    if "publish" in current and job.writes_scorecard:
        report.outputs["Scorecard"] = job.project.scorecard_path
    if "export" in current and job.export_dir.exists():
        report.outputs["Failing rows"] = job.export_dir
    if job.warehouse.file:
        report.outputs["Database"] = job.warehouse.file
