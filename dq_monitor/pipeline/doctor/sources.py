"""Checks of the files and OData services that feed the tables."""

from collections.abc import Iterator
from datetime import date, datetime
from urllib.parse import urlsplit

from dq_monitor.common.errors import RunError, TransientFault, plural
from dq_monitor.ingest.odata import read_entities
from dq_monitor.ingest.paths import DATE_IN_PATH, find_files
from dq_monitor.ingest.readers import translated_file_errors
from dq_monitor.pipeline.doctor.findings import Finding
from dq_monitor.project import Extract, Project
from dq_monitor.project.feeds import Feed

_SMALLEST_PAGE = 2


def today(project: Project) -> date:
    return datetime.now(project.settings.time_zone).date()


def check_files(project: Project) -> Iterator[Finding]:
    readable = set()
    for table in project.ingested_tables:
        for extract in (one for one in table.meta.ingest if isinstance(one, Extract)):
            paths = []
            try:
                paths = find_files(extract.path, project.folder, today(project))
                for path in paths:
                    with translated_file_errors(path), path.open("rb") as file:
                        if not file.read(1):
                            raise RunError(f"{path} is empty. Export it again.")
                    readable.add(path)
            except RunError as fault:
                if not paths and DATE_IN_PATH.search(extract.path):
                    yield Finding("warn", f"{table.full_name}: {fault} It is needed only on a run's day.")
                else:
                    yield Finding("fail", f"{table.full_name}: {fault}")
    if readable:
        yield Finding("ok", f"{plural(len(readable), 'file')} can be opened.")


def check_feeds(project: Project) -> Iterator[Finding]:
    """Logs on, holds the declaration against the service's metadata, and reads one small page."""
    # A few wrong passwords lock a SAP user, and each silent host costs half a minute.
    given_up: dict[object, str] = {}
    readable = 0
    for table in project.ingested_tables:
        for feed in (one for one in table.meta.ingest if isinstance(one, Feed)):
            logon = (urlsplit(feed.url).netloc, feed.sap_client, feed.auth)
            if logon in given_up:
                yield Finding(
                    "skip", f"{table.full_name}: Mend {given_up[logon]} first, which has the same logon."
                )
                continue
            small = feed.model_copy(update={"page_size": _SMALLEST_PAGE})
            try:
                next(read_entities(small, key=table.meta.row_key, day=today(project), since=None), None)
                readable += 1
            except RunError as fault:
                yield Finding("fail", f"{table.full_name}: {fault}")
                if isinstance(fault, TransientFault) or "HTTP 401" in str(fault):
                    given_up[logon] = table.full_name
    if readable:
        yield Finding("ok", f"{plural(readable, 'entity set')} can be read.")
