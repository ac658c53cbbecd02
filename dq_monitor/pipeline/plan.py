"""Plans a run: chooses its steps, finds what is wrong before anything is written, and records its start."""

from dataclasses import replace
from datetime import UTC, datetime

from dq_monitor.cleaning.checks import check_standardization
from dq_monitor.common.errors import ConfigError, listed
from dq_monitor.history import History
from dq_monitor.history.records import Run
from dq_monitor.history.run_state import by_date_and_scope, record_plan, runs_since, steps_between
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.dates import choose_run_date, refuse_stale_inputs, step_to_resume_from
from dq_monitor.pipeline.late_masking import has_masking_to_do
from dq_monitor.pipeline.modelling import check_dm_models
from dq_monitor.pipeline.ownership import claim, relations_written
from dq_monitor.pipeline.request import Request
from dq_monitor.project import Project
from dq_monitor.project.packages import edits_kept_aside
from dq_monitor.project.project import claim_top_folder
from dq_monitor.project.template import dm_table_names
from dq_monitor.quality.rules.definitions import idle_guards
from dq_monitor.stewardship.waivers.not_duplicates import read_not_duplicates
from dq_monitor.warehouse import Warehouse

_NO_ROUTES = "dq.yml has no route under `alerts`, so nobody will be told when a rule or a run fails."


def plan_run(project: Project, warehouse: Warehouse, request: Request) -> RunContext | None:
    """Returns the run with the steps that it has to do, or None if there is nothing to do."""
    history, target = History(warehouse), project.target.name
    last_run = history.last_run()
    if request.resume:
        run = history.last_runs().get(request.grain)
        unfinished = run and _first_unfinished_step(run, history)
        steps = steps_between(unfinished, request.to_step) if unfinished else []
    else:
        now, number = datetime.now(UTC), last_run.run_number + 1 if last_run else 1
        steps = steps_between(request.from_step, request.to_step)
        day, as_of = choose_run_date(request, history, now, project.settings.time_zone)
        run = Run(number, day, as_of, now, steps[0], request.select, request.grain, request.full_refresh)
        steps = [step for step in steps if step not in request.skip]
    if not (run and steps):
        return None
    context = RunContext(project, warehouse, history, replace(run, target=target), request, steps)
    # These are read now, so that a mistake in the project or an option stops the run before it writes.
    if "profile" in steps_between(steps[0], None) or context.is_narrowed:
        _ = context.definitions, context.tests, context.waivers, read_not_duplicates(context.project)
    if run.grain and not context.tests:
        return None
    _ = context.origins_that_may_shrink, context.overridden_tables
    if last_run:
        _fit_to_history(context, last_run)
    _start(context, is_first_run=not last_run)
    return context


def _first_unfinished_step(run: Run, history: History) -> str | None:
    states = runs_since(history, run.run_date, run.grain)
    # Resuming takes up what earlier runs of its date left, unless a later date's data has replaced theirs.
    if all(state.run.run_date == run.run_date for state in states):
        states = list(by_date_and_scope(states))
    return states[-1].first_unfinished


def _fit_to_history(context: RunContext, last_run: Run) -> None:
    """Refuses a run that cannot build on what earlier runs have left, or has it begin at an earlier step."""
    target, last_step = context.project.target.name, context.steps[-1]
    # A target that is no longer in the profile was renamed.
    if last_run.target != target and last_run.target in context.project.target_names:
        raise ConfigError(
            f"Target '{target}' has the database of target '{last_run.target}', whose history and DM it "
            "would replace. Give it a `path` or a `project` of its own in profiles.yml."
        )
    if context.request.resume:
        context.steps = steps_between(step_to_resume_from(context), last_step)
    else:
        refuse_stale_inputs(context)
    if context.steps[0] in ("export", "publish"):
        dm_tables = list(map(context.dm.relation, dm_table_names()))
        # An earlier release of dq built fewer tables.
        if 0 < len(context.warehouse.ownership(dm_tables)) < len(dm_tables) or has_masking_to_do(context):
            context.steps = steps_between("model", last_step)


def _start(context: RunContext, *, is_first_run: bool) -> None:
    """Claims the tables and the folder that the run writes, and records the run and its steps."""
    project, history, steps = context.project, context.history, context.steps
    if {"stage", "release"} & set(steps):
        context.notes += check_standardization(project)
    if "model" in steps:
        context.notes += check_dm_models(project)
    context.notes += claim(context.warehouse, relations_written(context, steps), adopt=context.request.adopt)
    history.set_up()
    if project.reports_dir == project.output_dir:
        claim_top_folder(project.output_dir, project.target.name)
    if is_first_run and context.request.delivers_alerts and not project.settings.alerts:
        context.notes.append(_NO_ROUTES)
    if "scan" in steps:
        context.notes += [*project.warnings, *idle_guards(project), *_retired_rules(context)]
    else:
        context.notes += edits_kept_aside(project.folder)
    if not context.request.resume:
        history.add_run(context.run)
    record_plan(history, context.run, steps, project.output_dir.as_uri())


def _retired_rules(context: RunContext) -> list[str]:
    """Returns a note on the rules that have left the project, since a slip in YAML drops them silently."""
    keys = {rule.rule_key for rule in context.definitions.values()}
    gone = sorted(name for key, name in context.history.current_rule_names().items() if key not in keys)
    return [f"No longer in the project, and so retired: {listed(gone, 5)}."] if gone else []
