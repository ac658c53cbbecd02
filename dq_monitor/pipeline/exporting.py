"""The export step."""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from functools import partial

from dq_monitor.common.errors import RunError, listed
from dq_monitor.common.files import drafts_below, remove
from dq_monitor.history import Export, OpenAttempt, results_on, standing_results
from dq_monitor.history.records import OutdatedFiles
from dq_monitor.integrations.drive.folder import DriveFolder, upload_dir
from dq_monitor.pipeline.job import Job
from dq_monitor.pipeline.publishing import write_pages
from dq_monitor.pipeline.retention import delete_old_files
from dq_monitor.reporting.export import (
    CSV,
    WORK_LIST,
    Destination,
    LocalFolder,
    export_failing_rows,
    file_paths,
)
from dq_monitor.stewardship.work_lists.contents import plan_work_lists
from dq_monitor.stewardship.work_lists.export import export_work_lists


def export(job: Job, attempt: OpenAttempt) -> list[str]:
    faults = remove([*drafts_below(job.project.exports_dir), upload_dir(job.project)])
    return [*faults, *delete_old_files(job), *_renew_outdated_files(job), *_export_the_day(job, attempt)]


def _export_the_day(job: Job, attempt: OpenAttempt) -> list[str]:
    try:
        destination = (
            DriveFolder(job.project, job.run.run_date)
            if job.project.settings.drive
            else LocalFolder(job.project, job.history, job.run.run_date)
        )
    except RunError as fault:
        return [f"Nothing was exported. {fault}"]
    with closing(destination):
        # Like the scorecard, work lists are for the weekly run and need DM.
        faults = _fill(destination, job, job.run.run_date, attempt.add, with_lists=job.writes_scorecard)
    job.notes += destination.notes
    return [*destination.faults, *faults]


def _renew_outdated_files(job: Job) -> list[str]:
    """After a late mark. Until all are renewed, each run tries again."""
    project, history, faults = job.project, job.history, []
    if not (outdated := history.read(OutdatedFiles)):
        return []
    first = min(one.first_date for one in outdated)
    try:
        if project.scorecard_path.exists():
            write_pages(project, job.warehouse)
    except RunError as fault:
        faults.append(str(fault))
    days = [day for day in history.scanned_dates(with_grains=True) if day >= first]
    # There may be local files from before Drive was set up.
    places: list[Callable[[date], Destination]] = [partial(LocalFolder, project, history)]
    places += [partial(DriveFolder, project, keeps_versions=False)] if project.settings.drive else []
    for place in places:
        try:
            faults += [fault for day in days for fault in _renew(place(day), job, day)]
        except RunError as fault:
            faults.append(str(fault))
    if faults:
        return [
            f"Earlier files may still hold newly masked values, and the next run tries again. {faults[0]}"
        ]
    history.remove(OutdatedFiles, "true")
    return []


def _renew(destination: Destination, job: Job, day: date) -> list[str]:
    with closing(destination):
        if not (files := destination.files()):
            return []
        has_lists = any(name.endswith(WORK_LIST) for name in files)
        # Their addresses stay the same.
        faults = _fill(destination, job, day, lambda _: None, with_lists=has_lists)
    if edited := [name for name, is_edited in files.items() if is_edited]:
        job.notes.append(
            f"Of the files of {day}, someone has edited or added {listed(edited)}. "
            "They stay as they are, and may hold newly masked values: delete them when you can."
        )
    return [*destination.faults, *faults]


def _fill(
    destination: Destination, job: Job, day: date, record: Callable[[list[Export]], None], *, with_lists: bool
) -> list[str]:
    """Makes it hold the date's current files."""
    history = job.history
    results, standing = results_on(history, day), standing_results(history, day)
    # A rerun that ends in an error takes no rows away.
    results |= {key: stored for key, stored in standing.items() if key in results and stored.run_date == day}
    # Passing rules take part, so that a file's name does not depend on which others fail.
    paths = file_paths([stored.rule for stored in results.values()])
    urls = export_failing_rows(history, job.dm, day, results, paths, destination)
    current = {paths[key] for key, stored in results.items() if stored.result.rows_stored}
    list_urls = {key: export.work_list_url for (_, key), export in history.exports(day, day).items()}
    suffixes, faults = {CSV}, []
    if with_lists and not destination.is_down:
        # From a work list, a local file is one folder down, wherever the domain's folder is copied to.
        local = {key: "/".join(destination.diverted.get(paths[key], paths[key]).parts[1:]) for key in urls}
        links = urls if isinstance(destination, DriveFolder) else local
        lists, list_urls = plan_work_lists(job.project, job.definitions, results, standing, links, day), {}
        try:
            list_urls |= export_work_lists(history, job.dm, day, lists, destination)
        except RunError as fault:
            faults.append(f"The work lists were not written: {fault}")
        current |= {one.path for one in lists}
        suffixes.add(WORK_LIST)
    exported = [key for key in results if key in urls or list_urls.get(key)]
    record([Export(results[key].attempt_id, key, urls.get(key), list_urls.get(key)) for key in exported])
    if destination.is_down:
        return [*faults, "The other files were not tried."]
    try:
        destination.remove_outdated(current, suffixes)
    except RunError as fault:
        faults.append(f"Outdated files were not removed. {fault}")
    return faults
