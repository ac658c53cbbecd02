"""The reload tasks of a client-managed site, through its repository service."""

from dq_monitor.common.errors import RunError
from dq_monitor.integrations.qlik.site import Busy, Site
from dq_monitor.project.settings.services import Qlik

_NOT_STARTED = "00000000-0000-0000-0000-000000000000"
_SUCCESS = 7
_FAILURES = {6: "Aborted", 8: "FinishedFail", 9: "Skipped", 11: "Error", 12: "Reset"}


def reload(site: Site, qlik: Qlik) -> None:
    # A task that is disabled would otherwise look like one that is running.
    check(site, qlik)

    def start() -> str:
        execution: str = site.send("POST", f"/qrs/task/{qlik.task_id}/start/synchronous", json={})["value"]
        if execution == _NOT_STARTED:
            raise Busy("the task does not start, as it is already running or the scheduler is down")
        return execution

    execution = site.until_done(start)

    def look() -> None:
        # The session lasts through the task's own retries, each of which leaves a result.
        if site.send("GET", f"/qrs/executionsession/{execution}", may_be_gone=True) is not None:
            raise Busy(f"execution {execution} is still running")
        results = site.send("GET", "/qrs/executionresult", params={"filter": f"ExecutionId eq {execution}"})
        status = max(results, key=lambda result: result["startTime"])["status"] if results else None
        if status in _FAILURES:
            raise RunError(
                f"The task ended as {_FAILURES[status]}. Its script log is in the QMC, under Tasks."
            )
        if status != _SUCCESS:
            raise Busy(f"execution {execution} has no final result that this user may read")

    site.until_done(look)


def check(site: Site, qlik: Qlik) -> str:
    def look() -> str:
        task = site.send("GET", f"/qrs/reloadtask/{qlik.task_id}")
        if not task["enabled"]:
            raise RunError(f"The task {task['name']} is disabled. Enable it in the QMC.")
        return f"The task {task['name']} is enabled."

    return site.until_done(look)
