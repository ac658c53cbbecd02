"""What Cloud Monitoring hears when a run ends, however it ends."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from dq_monitor.common.errors import DqError
from dq_monitor.history import DataModel, History
from dq_monitor.history.run_state import by_date_and_scope, read_runs
from dq_monitor.integrations.cloud_monitoring import Gauge, write_gauges
from dq_monitor.pipeline.report import RunReport
from dq_monitor.project import Project
from dq_monitor.reporting.scorecard import read_health
from dq_monitor.warehouse import Warehouse


def send_metrics(project: Project, warehouse: Warehouse, report: RunReport, grain: str | None) -> list[str]:
    """Gives notes, and no faults: a watcher that is down takes nothing from the run."""
    if not (settings := project.settings.cloud_monitoring):
        return []
    kind = {"grain": grain or "all"}
    gauges = [Gauge("run_faults", "1", len(report.faults), kind)]
    gauges += [
        Gauge("step_duration", "s", took, {**kind, "step": step}) for step, took in report.seconds.items()
    ]
    # Hourly runs repeat these, so that they can be watched between the weekly ones.
    for stored in (_age(History(warehouse)), _health(DataModel(warehouse, project.settings.dm_schema))):
        # The warehouse may be the very thing that failed.
        with suppress(DqError):
            gauges += stored
    try:
        write_gauges(settings, project.target, gauges)
    except DqError as error:
        return [f"The run's metrics were not written. {error}"]
    return []


def _age(history: History) -> Iterator[Gauge]:
    if history.exists() and (moment := last_good_moment(history)):
        yield Gauge("last_good_run_age", "s", (datetime.now(UTC) - moment).total_seconds())


def last_good_moment(history: History) -> datetime | None:
    """The instant of the newest scan of all rules that was published with every step done.

    So a backfill is no news, and a later run that mends the last steps makes the scan before it good.
    Before the first such scan, it is the start of the first run, so that a bad beginning shows too.
    """
    states = list(by_date_and_scope(read_runs(history, "grain is null and selection is null")))
    runs = {state.run.run_number: state.run for state in states}
    good = [runs[s.steps["scan"].run_number].as_of for s in states if s.is_published and s.status == "done"]
    return max(good, default=min((run.started_at for run in runs.values()), default=None))


def _health(dm: DataModel) -> Iterator[Gauge]:
    groups = read_health(dm)
    for group in groups:
        is_latest = group.calendar_date == groups[-1].calendar_date
        if is_latest and not group.kpi_dimension_title:
            shares = {"share_clean": group.share_clean, "health": group.health}
            labels = {"domain": group.domain_name or "(all)"}
            yield from (Gauge(name, "10^2.%", one, labels) for name, one in shares.items() if one is not None)
