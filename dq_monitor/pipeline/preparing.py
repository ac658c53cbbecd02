"""Finds what is wrong with a run before it writes, and then records its start."""

from dq_monitor.history import History
from dq_monitor.pipeline.job import Call, Job
from dq_monitor.pipeline.leftovers import check_leftovers, check_undated_loads, going_back
from dq_monitor.pipeline.ownership import claim_tables
from dq_monitor.pipeline.plan import make_plan
from dq_monitor.pipeline.request import Request
from dq_monitor.pipeline.steps import steps_between
from dq_monitor.project import Project
from dq_monitor.rules import idle_guards
from dq_monitor.standardize import check_standardization
from dq_monitor.warehouse import Warehouse

# The job, and the steps to do.
Prepared = tuple[Job, list[str]]


def prepare(project: Project, warehouse: Warehouse, request: Request, call: Call) -> Prepared | None:
    """None if there is nothing to do."""
    history = History(warehouse)
    plan = make_plan(request, history, project.settings.time_zone)
    if not plan:
        return None
    job = Job(project, warehouse, history, plan.run, call, request)
    # Read now, so that a mistake in the project stops the run before it writes.
    if "release" in steps_between(plan.steps[0], None) or job.is_narrowed:
        _ = job.definitions, job.tests, job.waivers
    if plan.run.grain and not job.tests:
        return None
    if request.accept_shrink:
        _ = job.tables_that_may_shrink
    if request.override:
        _ = job.overridden_tables
    steps = plan.steps
    if history.exists():
        if request.resume:
            steps = going_back(job, steps)
        else:
            job.notes += check_leftovers(job, steps[0])
        job.notes += check_undated_loads(job, steps)
    if {"stage", "release"} & set(steps):
        job.notes += check_standardization(project)
    job.notes += claim_tables(job, steps, adopt=request.adopt)
    history.create_missing_tables()
    if "scan" in steps:
        job.notes += [*project.warnings, *idle_guards(project), *_retirements(job)]
    if not request.resume:
        history.add_run(plan.run)
    return job, steps


def _retirements(job: Job) -> list[str]:
    """A slip in YAML can drop rules as silently as a deletion does."""
    keys = {rule.rule_key for rule in job.definitions.values()}
    gone = sorted(name for key, name in job.history.current_rule_names().items() if key not in keys)
    listed = ", ".join(gone[:5]) + (f" and {len(gone) - 5} more" if gone[5:] else "")
    return [f"No longer in the project, and so retired: {listed}."] if gone else []
