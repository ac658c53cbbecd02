"""Brings our scans in line with the rules. A scan without our labels is never touched."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from dq_monitor.common.errors import ConfigError, RunError, TransientFault
from dq_monitor.integrations.dataplex.scans import DataScan, Layout, lay_out
from dq_monitor.integrations.dataplex.site import Site, resource_of
from dq_monitor.project import Project, google_credentials
from dq_monitor.quality.rules import define_rules

if TYPE_CHECKING:
    from dq_monitor.integrations.dataplex.service import Pending, Service


@dataclass
class Change:
    action: Literal["create", "update", "remove"]
    scan_id: str
    scan: DataScan | None = None
    # Why it could not be made.
    fault: str | None = None


def connect(project: Project, retry_seconds: float = 150) -> "Service":
    """By default it tries for longer than the minute after which a quota is whole again."""
    endpoint = project.settings.dataplex.endpoint
    credentials = google_credentials(project.target, endpoint)
    # It takes over a second to import.
    from dq_monitor.integrations.dataplex.service import Service

    return Service(Site.of(project), endpoint, credentials, retry_seconds)


def check_dataplex(project: Project) -> None:
    """Raises a fault that says what to do, unless the target's login can list the region's scans."""
    service = connect(project, retry_seconds=10)
    try:
        service.list_scans()
    except RunError as fault:
        place = f"It was asked for {service.site.parent}, as `dataplex` in dq.yml sets it."
        raise type(fault)(f"{fault} {place}") from None


def sync_project(project: Project, *, apply: bool) -> tuple[Layout, list[Change]]:
    if project.target.engine != "bigquery":
        raise ConfigError(
            f"Dataplex scans only BigQuery, and target '{project.target.name}' is not on it. "
            "Choose another with --target, or see the scans with `dq dataplex spec`."
        )
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        layout = lay_out(project, warehouse, project.tests, define_rules(project))
    service = connect(project)
    # A view that is missing for the moment is no reason to lose its scans' jobs.
    spared = [
        resource_of(test.table.relation) for test, _ in layout.broken if test.table and test.table.relation
    ]
    changes = plan_changes(service, layout.scans, remove_unless_on=spared)
    if apply:
        make_changes(service, changes)
    return layout, changes


def plan_changes(
    service: "Service", scans: Sequence[DataScan], remove_unless_on: Sequence[str] | None = None
) -> list[Change]:
    """Without `remove_unless_on`, which lists sources, nothing is removed."""
    found = service.list_scans()
    ours = {name for name, scan in found.items() if service.site.labels.items() <= dict(scan.labels).items()}
    # These come first, to make room under the limit on scans.
    changes = [
        Change("remove", name)
        for name in sorted(ours - {scan.id for scan in scans})
        if remove_unless_on is not None and found[name].data.resource not in remove_unless_on
    ]
    for scan in scans:
        if scan.id not in found:
            changes.append(Change("create", scan.id, scan))
        elif scan.id not in ours:
            fault = "A scan of that id exists without dq's labels, and dq leaves it alone. Remove it."
            changes.append(Change("create", scan.id, scan, fault))
        elif not service.is_current(scan):
            changes.append(Change("update", scan.id, scan))
    return changes


def make_changes(service: "Service", changes: Sequence[Change]) -> None:
    """All are begun before any is awaited. One that is refused costs only itself."""
    pending: list[tuple[Change, Pending]] = []
    for change in changes:
        if not change.fault:
            with _noting(change):
                pending.append((change, _begin(service, change)))
    for change, wait in pending:
        with _noting(change):
            wait()


def _begin(service: "Service", change: Change) -> "Pending":
    if not change.scan:
        return service.remove(change.scan_id)
    return service.create(change.scan) if change.action == "create" else service.update(change.scan)


@contextmanager
def _noting(change: Change) -> Iterator[None]:
    try:
        yield
    except TransientFault:
        # Each further scan would wait as long in vain.
        raise
    except RunError as fault:
        change.fault = str(fault)
