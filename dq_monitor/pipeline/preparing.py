"""Finds what is wrong with a run before it writes, and then records its start."""

from dataclasses import replace

from dq_monitor.cleaning import check_standardization
from dq_monitor.common.errors import ConfigError
from dq_monitor.history import History
from dq_monitor.history.run_state import record_plan, steps_between
from dq_monitor.pipeline.job import Call, Job
from dq_monitor.pipeline.late_masking import has_masking_to_do
from dq_monitor.pipeline.ownership import claim_tables
from dq_monitor.pipeline.plan import make_plan
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.stale_inputs import refuse_stale_inputs, steps_to_resume
from dq_monitor.project import Project
from dq_monitor.project.output import claim_top_folder
from dq_monitor.project.template import dm_table_names
from dq_monitor.quality.rules import idle_guards
from dq_monitor.warehouse import Warehouse

_NO_ROUTES = "dq.yml has no route under `alerts`, so nobody will be told when a rule or a run fails."

# The job, and the steps to do.
Prepared = tuple[Job, list[str]]


def prepare(project: Project, warehouse: Warehouse, request: Request, call: Call) -> Prepared | None:
    """None if there is nothing to do."""
    history = History(warehouse)
    plan = make_plan(request, history, project.settings.time_zone)
    if not plan:
        return None
    job = Job(project, warehouse, history, replace(plan.run, target=project.target.name), call, request)
    # Read now, so that a mistake in the project stops the run before it writes.
    if "release" in steps_between(plan.steps[0], None) or job.is_narrowed:
        _ = job.definitions, job.tests, job.waivers
    if plan.run.grain and not job.tests:
        return None
    if request.accept_shrink:
        _ = job.tables_that_may_shrink
    if request.override:
        _ = job.overridden_tables
    steps, last_run = plan.steps, history.last_run()
    if last_run:
        _refuse_another_targets_history(project, last_run.target)
        if request.resume:
            steps = steps_to_resume(job, steps)
        else:
            refuse_stale_inputs(job, steps[0])
        if steps[0] in ("export", "publish") and (_has_outdated_dm(job) or has_masking_to_do(job)):
            steps = steps_between("model", steps[-1])
    if {"stage", "release"} & set(steps):
        job.notes += check_standardization(project)
    job.notes += claim_tables(job, steps, adopt=request.adopt)
    history.set_up()
    if project.reports_dir == project.output_dir:
        claim_top_folder(project.output_dir, project.target.name)
    if not last_run and request.delivers_alerts and not project.settings.alerts:
        job.notes.append(_NO_ROUTES)
    if "scan" in steps:
        job.notes += [*project.warnings, *idle_guards(project), *_retirements(job)]
    if not request.resume:
        history.add_run(job.run)
    record_plan(history, job.run, steps, project.output_dir.as_uri())
    return job, steps


def _refuse_another_targets_history(project: Project, target: str | None) -> None:
    """One that has left the profile was renamed."""
    if target != project.target.name and target in project.target_names:
        raise ConfigError(
            f"Target '{project.target.name}' has the database of target '{target}', whose history and DM it "
            "would replace. Give it a `path` or a `project` of its own in profiles.yml."
        )


def _has_outdated_dm(job: Job) -> bool:
    """An earlier release built fewer tables."""
    names = dm_table_names()
    return 0 < len(job.warehouse.ownership(list(map(job.dm.relation, names)))) < len(names)


def _retirements(job: Job) -> list[str]:
    """A slip in YAML can drop rules as silently as a deletion does."""
    keys = {rule.rule_key for rule in job.definitions.values()}
    gone = sorted(name for key, name in job.history.current_rule_names().items() if key not in keys)
    listed = ", ".join(gone[:5]) + (f" and {len(gone) - 5} more" if gone[5:] else "")
    return [f"No longer in the project, and so retired: {listed}."] if gone else []
