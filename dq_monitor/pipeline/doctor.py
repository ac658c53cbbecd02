"""The checks of `dq doctor`. They find what would stop a run, and without --live change nothing."""

import os
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlsplit

from dq_monitor.cleaning.checks import check_standardization
from dq_monitor.common.errors import BusyError, DqError, RunError, TransientFault, listed, plural, suggest
from dq_monitor.common.files import check_writable, nearest_folder
from dq_monitor.history.lock import reading
from dq_monitor.ingest.odata.client import PASSWORDS_RETIRED, LogonError, has_retired_logon
from dq_monitor.ingest.odata.reader import check_feed
from dq_monitor.ingest.source_files import DATE_IN_PATH, find_files, translated_file_errors
from dq_monitor.integrations.cloud_monitoring import check_metrics
from dq_monitor.integrations.dataplex.operations import check_dataplex
from dq_monitor.integrations.drive.folder import check_drive_folder
from dq_monitor.integrations.qlik import check_app
from dq_monitor.pipeline.finding import Finding
from dq_monitor.pipeline.footprint import labelled_relations, written_schemas
from dq_monitor.pipeline.live_doctor.checks import examine_live
from dq_monitor.pipeline.modelling import check_dm_models
from dq_monitor.project import Extract, Project
from dq_monitor.project.ingest_declarations import Feed
from dq_monitor.project.template import CORE
from dq_monitor.quality.rules.definitions import define_rules, idle_guards
from dq_monitor.stewardship.alerts.delivery import open_route
from dq_monitor.stewardship.alerts.run_alerts import NO_ROUTE
from dq_monitor.stewardship.waivers.not_duplicates import read_not_duplicates
from dq_monitor.stewardship.waivers.seed import read_waivers
from dq_monitor.warehouse import Warehouse

# A check raises a DqError for a failure that ends it, and finds nothing if nothing is configured.
_Check = Callable[[Project], Iterable[Finding]]
# These checks name the user's tables, files and accounts, so a report to share has only their status.
_WITHHELD = {"ok": "It passes."} | dict.fromkeys(
    ("warn", "fail", "skip"), "`dq doctor` without --live says why."
)


def examine(open_project: Callable[[], Project], *, live: bool = False) -> Iterator[tuple[str, Finding]]:
    """Runs all checks, and yields each finding with its check's name.

    With `live`, a real run of a tiny project follows, and no finding names anything of the user's.
    """
    try:
        project = open_project()
    except DqError as error:
        yield "Project", Finding("fail", _WITHHELD["fail"] if live else str(error))
        return
    failed = set()
    for name, (check, needs) in _CHECKS.items():
        unmet = [need for need in needs if need in failed]
        findings = [] if unmet else list(_findings(check, project))
        if any(finding.status == "fail" for finding in findings):
            failed.add(name)
        if live:
            findings = list(dict.fromkeys(Finding(status, _WITHHELD[status]) for status, _ in findings))
        for finding in findings or [
            Finding("skip", f"Mend {unmet[0]} first." if unmet else "Not configured.")
        ]:
            yield name, finding
    if live and "Credentials" in failed:
        yield "Live run", Finding("skip", "Mend Credentials first.")
    elif live:
        yield from examine_live(project, failed)


def _findings(check: _Check, project: Project) -> Iterator[Finding]:
    try:
        yield from check(project)
    except BusyError as busy:
        yield Finding("warn", f"Not checked. {busy}")
    except (DqError, OSError) as error:
        yield Finding("fail", str(error))


def _check_project(project: Project) -> Iterator[Finding]:
    rules = define_rules(project)
    read_waivers(project, rules, project.today)
    read_not_duplicates(project)
    warnings = [
        *project.warnings,
        *idle_guards(project),
        *check_standardization(project),
        *check_dm_models(project),
    ]
    tables = [table for table in project.tables.values() if table.fqn[0] != CORE]
    written = [rule for rule in rules.values() if not rule.is_default_check]
    counted = f"{plural(len(tables), 'table')} and {plural(len(written), 'rule')}"
    yield Finding("ok", f"{counted}, for target {project.target.name}.")
    yield from (Finding("warn", warning) for warning in warnings)


def _check_output(project: Project) -> Iterator[Finding]:
    for folder in (project.output_dir, project.exports_dir):
        check_writable(nearest_folder(folder))
    # A resumed run writes to the latest date's folder again.
    if latest := max(project.exports_dir.glob("????-??-??"), default=None):
        folders = nearest_folder(latest).glob("**/")
        if closed := [folder for folder in folders if not os.access(folder, os.W_OK)]:
            yield Finding("warn", f"Cannot write to {closed[0]}, so that date cannot be exported again.")
    yield Finding("ok", f"{project.output_dir} can be written.")


def _check_credentials(project: Project) -> Iterator[Finding]:
    with reading(project) as warehouse:
        if _is_new(warehouse):
            yield Finding("ok", f"None are needed. The first run creates {warehouse.place}.")
            return
        warehouse.rows("select 1")
        for path in warehouse.outputs.values():
            check_writable(path)
        yield Finding("ok", f"Queries run in {warehouse.place}.")


def _check_datasets(project: Project) -> Iterator[Finding]:
    if not project.target.grants_rights_by_schema:
        yield Finding("skip", "A run creates its schemas.")
        return
    failures = []
    with reading(project) as warehouse:
        written = written_schemas(project, warehouse)
        for database, schema in sorted(written):
            try:
                warehouse.check_schema(database, schema)
            except DqError as error:
                failures.append(Finding("fail", f"{database}.{schema}: {error}"))
    yield from failures or [Finding("ok", f"Tables may be created in all {len(written)} datasets.")]


def _check_tables(project: Project) -> Iterator[Finding]:
    """Checks that the sources of other loaders can be read, and that no one else's table is in the way."""
    read = project.lineage(parent for test in project.tests for parent in test.parents)
    others = [t.relation for t in read if t.kind == "source" and t.relation and not t.meta.ingest]
    failures = []
    with reading(project) as warehouse:
        if _is_new(warehouse):
            yield Finding("skip", "There is no database yet.")
            return
        for relation in others:
            try:
                warehouse.query("select * from $table limit 0", table=relation)
            except RunError as error:
                advice = "It declares no `ingest`, so another loader must provide it."
                failures.append(Finding("fail", f"{relation}: {str(error).rstrip('.')}. {advice}"))
        found = warehouse.ownership(labelled_relations(project, warehouse))
        if foreign := [str(relation) for relation, is_ours in found.items() if not is_ours]:
            advice = "Use `dq run --adopt` to keep a backup and go on."
            failures.append(Finding("fail", f"dq did not create {listed(foreign)}. {advice}"))
    readable = f" {plural(len(others), 'source')} that dq does not load can be read." if others else ""
    yield from failures or [Finding("ok", f"None of someone else's is in the way.{readable}")]


def _is_new(warehouse: Warehouse) -> bool:
    """Unlike `exists`, it leaves a file that stands in the folder's place to the Output check."""
    return not all(path.exists() for path in warehouse.outputs.values())


def _check_files(project: Project) -> Iterator[Finding]:
    readable = set()
    for table in project.ingested_tables:
        for extract in (one for one in table.meta.ingest if isinstance(one, Extract)):
            paths = []
            try:
                paths = find_files(extract.path, project.folder, project.today)
                for path in paths:
                    with translated_file_errors(path), path.open("rb") as file:
                        if not file.read(1):
                            raise RunError(f"{path} is empty. Export it again.")
                    readable.add(path)
            except RunError as error:
                if not paths and DATE_IN_PATH.search(extract.path):
                    yield Finding("warn", f"{table.full_name}: {error} It is needed only on a run's day.")
                else:
                    yield Finding("fail", f"{table.full_name}: {error}")
    if readable:
        yield Finding("ok", f"{plural(len(readable), 'file')} can be opened.")


def _check_feeds(project: Project) -> Iterator[Finding]:
    """Logs on to each feed, compares its declaration with the service's metadata, and reads some rows."""
    # A logon is not tried twice: wrong passwords lock a SAP user, and a silent host costs half a minute.
    failed_on: dict[object, str] = {}
    readable = 0
    for table in project.ingested_tables:
        for feed in (one for one in table.meta.ingest if isinstance(one, Feed)):
            logon = (urlsplit(feed.url).netloc, feed.sap_client, feed.auth)
            if first := failed_on.get(logon):
                yield Finding("skip", f"{table.full_name}: Mend {first} first, which has the same logon.")
                continue
            try:
                check_feed(feed, key=table.meta.row_key, day=project.today)
                readable += 1
                if has_retired_logon(feed):
                    yield Finding("warn", f"{table.full_name}: {PASSWORDS_RETIRED}")
            except RunError as error:
                yield Finding("fail", f"{table.full_name}: {error}")
                if isinstance(error, TransientFault | LogonError):
                    failed_on[logon] = table.full_name
    if readable:
        yield Finding("ok", f"{plural(readable, 'entity set')} can be read.")


def _check_dataplex(project: Project) -> Iterator[Finding]:
    if project.settings.scanner == "dataplex" and not project.target.supports_dataplex:
        yield Finding("skip", "It scans only BigQuery.")
    elif project.settings.scanner == "dataplex":
        check_dataplex(project)
        yield Finding("ok", "Its scans can be listed.")


def _check_drive(project: Project) -> Iterator[Finding]:
    if project.settings.drive:
        yield Finding("ok", f"Files may be added to the folder {check_drive_folder(project)}.")


def _check_qlik(project: Project) -> Iterator[Finding]:
    if project.settings.qlik:
        yield Finding("ok", check_app(project.settings.qlik))


def _check_monitoring(project: Project) -> Iterator[Finding]:
    if project.settings.cloud_monitoring:
        yield Finding("ok", check_metrics(project.settings.cloud_monitoring, project.target))


def _check_alerts(project: Project) -> Iterator[Finding]:
    routes = project.settings.alerts
    for variable in dict.fromkeys(route.url_env for route in routes):
        try:
            with open_route(variable):
                yield Finding("ok", f"{variable} holds a URL that Apprise knows. Nothing was sent to it.")
        except RunError as error:
            yield Finding("fail", f"{variable}: {error} Set it to the route's Apprise URL.")
    if routes and not any(route.takes_all for route in routes):
        yield Finding("warn", NO_ROUTE)
    rules = define_rules(project).values()
    for key in ("domain", "owner"):
        known = sorted({value.lower() for rule in rules if (value := getattr(rule, key))})
        for route in routes:
            for name in (name for name in getattr(route, key) if name.lower() not in known):
                hint = f" {suggest(name, known)}" if known else ""
                yield Finding("warn", f"{route.url_env}: no rule has the {key} {name}.{hint}")


# Each check, with the checks that must pass first, since it could only repeat their failure.
_CHECKS: dict[str, tuple[_Check, list[str]]] = {
    "Project": (_check_project, []),
    "Output": (_check_output, []),
    "Credentials": (_check_credentials, []),
    "Datasets": (_check_datasets, ["Project", "Credentials"]),
    "Tables": (_check_tables, ["Project", "Credentials"]),
    "SAP files": (_check_files, ["Project"]),
    "SAP feeds": (_check_feeds, ["Project"]),
    "Dataplex": (_check_dataplex, ["Credentials"]),
    "Drive": (_check_drive, []),
    "Qlik": (_check_qlik, []),
    "Monitoring": (_check_monitoring, []),
    "Alerts": (_check_alerts, ["Project"]),
}
