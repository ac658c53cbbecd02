"""The export step: writes the date's CSV files and work lists, and deletes or renews earlier ones."""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from functools import partial

from dq_monitor.common.errors import RunError, listed
from dq_monitor.common.files import remove, temp_files_below
from dq_monitor.history import OpenAttempt, results_on, standing_results
from dq_monitor.history.records import Export, OutdatedFiles
from dq_monitor.integrations.drive.folder import DriveFolder, upload_dir
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.publishing import write_pages
from dq_monitor.pipeline.retention import delete_old_files
from dq_monitor.reporting.corrections import Corrections
from dq_monitor.reporting.csv_files import export_csv_files
from dq_monitor.reporting.destination import CSV, WORK_LIST, Destination, LocalFolder
from dq_monitor.warehouse import together


def export(context: RunContext, attempt: OpenAttempt) -> list[str]:
    project, history, day = context.project, context.history, context.day
    # A run that was killed may have left temporary files, which hold failing rows.
    failures = remove([*temp_files_below(project.exports_dir), upload_dir(project)])
    failures += [*delete_old_files(context), *_renew_outdated_files(context)]
    try:
        place = DriveFolder(project, day) if project.settings.drive else LocalFolder(project, history, day)
    except RunError as error:
        return [*failures, f"Nothing was exported. {error}"]
    with closing(place):
        # Like the scorecard, work lists are for the weekly run and need DM.
        failures += _fill(place, context, day, attempt, with_lists=context.writes_scorecard)
    context.notes += place.notes
    return failures


def _renew_outdated_files(context: RunContext) -> list[str]:
    """Rewrites earlier files once a column has become sensitive. Each run tries until all are renewed."""
    project, history, failures = context.project, context.history, []
    if not (outdated := history.read(OutdatedFiles)):
        return []
    first = min(one.first_date for one in outdated)
    try:
        if project.scorecard_path.exists():
            write_pages(project, context.warehouse)
    except RunError as error:
        failures.append(str(error))
    days = [day for day in history.scanned_dates(with_grains=True) if day >= first]
    # There may be local files from before Drive was set up.
    places: list[Callable[[date], Destination]] = [partial(LocalFolder, project, history)]
    places += [partial(DriveFolder, project, keeps_versions=False)] if project.settings.drive else []
    for place in places:
        try:
            failures += [failure for day in days for failure in _renew(place(day), context, day)]
        except RunError as error:
            failures.append(str(error))
    if failures:
        return [
            f"Earlier files may still hold newly masked values, and the next run tries again. {failures[0]}"
        ]
    history.remove(OutdatedFiles, "true")
    return []


def _renew(place: Destination, context: RunContext, day: date) -> list[str]:
    with closing(place):
        files = place.files()
        has_lists = any(name.endswith(WORK_LIST) for name in files)
        # The files keep their addresses, so no attempt records them.
        failures = _fill(place, context, day, None, with_lists=has_lists) if files else []
    if edited := [name for name, is_edited in files.items() if is_edited]:
        context.notes.append(
            f"Of the files of {day}, someone has edited or added {listed(edited)}. "
            "They stay as they are, and may hold newly masked values: delete them when you can."
        )
    return failures


def _fill(
    place: Destination, context: RunContext, day: date, attempt: OpenAttempt | None, *, with_lists: bool
) -> list[str]:
    """Makes a destination hold the date's current files, and no outdated ones. Returns the failures."""
    history = context.history
    results, standing, exports = together(
        context.warehouse,
        lambda: results_on(history, day),
        lambda: standing_results(history, day),
        lambda: history.exports(day, day),
    )
    # A rerun that ends in an error takes no rows away.
    results |= {key: stored for key, stored in standing.items() if key in results and stored.run_date == day}
    corrections = Corrections(
        context.dm, day, results, {context.rule_key(t): t for t in context.project.tests}
    )
    paths = export_csv_files(context.dm, day, results, corrections, place)
    urls = {key: place.urls[path] for key, path in paths.items() if path in place.urls}
    list_urls = {key: export.work_list_url for (_, key), export in exports.items()}
    current, failures = set(paths.values()), []
    if with_lists and not place.is_down:
        # These take a while to import.
        from dq_monitor.stewardship.work_lists import contents, workbook

        # From a work list, a local file is one folder down, wherever the domain's folder is copied to.
        local = {key: "/".join(place.diverted.get(paths[key], paths[key]).parts[1:]) for key in urls}
        links = local if isinstance(place, LocalFolder) else urls
        lists = contents.plan_work_lists(context.project, context.definitions, results, standing, links, day)
        try:
            workbook.export_work_lists(context.dm, lists, corrections, place)
        except RunError as error:
            failures.append(f"The work lists were not written: {error}")
        list_urls = {key: place.urls.get(one.path) for one in lists for key in one.sheet_of}
        current |= {one.path for one in lists}
    if attempt:
        exported = [key for key in results if key in urls or list_urls.get(key)]
        attempt.add(
            [Export(results[key].attempt_id, key, urls.get(key), list_urls.get(key)) for key in exported]
        )
    if place.is_down:
        return [*place.failures, *failures, "The other files were not tried."]
    try:
        place.remove_outdated(current, {CSV, WORK_LIST} if with_lists else {CSV})
    except RunError as error:
        failures.append(f"Outdated files were not removed. {error}")
    return [*place.failures, *failures]
