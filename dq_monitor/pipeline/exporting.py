"""The export step."""

from contextlib import closing
from pathlib import Path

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
from dq_monitor.history import Export, OpenAttempt, StoredResult
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.retention import delete_old_files


def export(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = remove_leftovers(job.project, job.project.exports_dir)
    return [*faults, *delete_old_files(job), *_export_the_day(job, attempt)]


def _export_the_day(job: Job, attempt: OpenAttempt) -> list[str]:
    day = job.run.run_date
    results = {stored.rule.rule_key: stored for stored in job.history.results_on(day)}
    # Passing rules take part, so that a file's name does not depend on which others fail.
    paths = file_paths([stored.rule for stored in results.values()])
    # An export that was killed has not recorded its files.
    unrecorded = {(job.export_dir / path).as_uri() for path in paths.values()}
    try:
        destination = (
            DriveFolder(job.project, day)
            if job.project.settings.drive
            else LocalFolder(job.export_dir, job.history.exported_urls(day) | unrecorded)
        )
    except Fault as fault:
        return [f"Nothing was exported. {fault}"]
    with closing(destination):
        faults = _fill(destination, job, attempt, results, paths)
    job.notes += destination.notes
    return [*destination.faults, *faults]


def _fill(
    destination: Destination,
    job: Job,
    attempt: OpenAttempt,
    results: dict[str, StoredResult],
    paths: dict[str, Path],
) -> list[str]:
    """Makes it hold the date's current files."""
    day = job.run.run_date
    urls = export_failing_rows(job.history, day, results, paths, destination)
    attempt.add([Export(results[key].attempt_id, key, url) for key, url in urls.items()])
    current = {paths[key] for key, stored in results.items() if stored.result.rows_stored}
    suffixes, faults = {CSV}, []
    # Like the scorecard, they are for the weekly run and need DM.
    if job.writes_scorecard and not destination.is_down:
        # From a work list, a local file is one folder down, wherever the domain's folder is copied to.
        links = urls if job.project.settings.drive else {k: "/".join(paths[k].parts[1:]) for k in urls}
        lists = plan_work_lists(job.project, job.definitions, results, links, day)
        try:
            export_work_lists(job.history, job.dm, day, lists, destination)
        except Fault as fault:
            faults.append(f"The work lists were not written: {fault}")
        current |= {one.path for one in lists}
        suffixes.add(WORK_LIST)
    if destination.is_down:
        return [*faults, "The other files were not tried."]
    try:
        destination.remove_outdated(current, suffixes)
    except Fault as fault:
        faults.append(f"Outdated files were not removed. {fault}")
    return faults
