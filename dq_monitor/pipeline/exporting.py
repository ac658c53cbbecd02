"""The export step."""

from contextlib import closing

from dq_monitor.errors import Fault
from dq_monitor.export import (
    CSV,
    WORK_LIST,
    Destination,
    DriveFolder,
    LocalFolder,
    export_failing_rows,
    export_work_lists,
    file_paths,
    plan_work_lists,
    remove_leftovers,
)
from dq_monitor.history import Export, OpenAttempt, results_on, standing_results
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.retention import delete_old_files


def export(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = remove_leftovers(job.project, job.project.exports_dir)
    return [*faults, *delete_old_files(job), *_export_the_day(job, attempt)]


def _export_the_day(job: Job, attempt: OpenAttempt) -> list[str]:
    try:
        destination = (
            DriveFolder(job.project, job.run.run_date)
            if job.project.settings.drive
            else LocalFolder(job.project, job.history, job.run.run_date)
        )
    except Fault as fault:
        return [f"Nothing was exported. {fault}"]
    with closing(destination):
        faults = _fill(destination, job, attempt)
    job.notes += destination.notes
    return [*destination.faults, *faults]


def _fill(destination: Destination, job: Job, attempt: OpenAttempt) -> list[str]:
    """Makes it hold the date's current files."""
    day, history = job.run.run_date, job.history
    results, standing = results_on(history, day), standing_results(history, day)
    # A rerun that ends in an error takes no rows away.
    results |= {key: stored for key, stored in standing.items() if key in results and stored.run_date == day}
    # Passing rules take part, so that a file's name does not depend on which others fail.
    paths = file_paths([stored.rule for stored in results.values()])
    urls = export_failing_rows(history, job.dm, day, results, paths, destination)
    current = {paths[key] for key, stored in results.items() if stored.result.rows_stored}
    list_urls = {key: export.work_list_url for (_, key), export in history.exports(day, day).items()}
    suffixes, faults = {CSV}, []
    # Like the scorecard, they are for the weekly run and need DM.
    if job.writes_scorecard and not destination.is_down:
        # From a work list, a local file is one folder down, wherever the domain's folder is copied to.
        local = {key: "/".join(destination.diverted.get(paths[key], paths[key]).parts[1:]) for key in urls}
        links = urls if job.project.settings.drive else local
        lists, list_urls = plan_work_lists(job.project, job.definitions, results, standing, links, day), {}
        try:
            list_urls |= export_work_lists(history, job.dm, day, lists, destination)
        except Fault as fault:
            faults.append(f"The work lists were not written: {fault}")
        current |= {one.path for one in lists}
        suffixes.add(WORK_LIST)
    exported = [key for key in results if key in urls or list_urls.get(key)]
    attempt.add([Export(results[key].attempt_id, key, urls.get(key), list_urls.get(key)) for key in exported])
    if destination.is_down:
        return [*faults, "The other files were not tried."]
    try:
        destination.remove_outdated(current, suffixes)
    except Fault as fault:
        faults.append(f"Outdated files were not removed. {fault}")
    return faults
