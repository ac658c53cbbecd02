"""The Prefect flow, on a real temporary server."""

import asyncio
import json
import logging
import runpy
import time
from datetime import UTC, date, datetime

import pytest
import yaml
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
from prefect.server.schemas.schedules import CronSchedule
from prefect.testing.utilities import prefect_test_harness
from support.sandbox import REPOSITORY

from dq_monitor.pipeline.steps import STEPS

weekly = runpy.run_path(REPOSITORY / "flows/weekly.py")["weekly"]
DEPLOYMENTS = {
    one["name"]: one for one in yaml.safe_load((REPOSITORY / "prefect.yaml").read_text())["deployments"]
}


@pytest.fixture(scope="module", autouse=True)
def server():
    with prefect_test_harness(server_startup_timeout=120):
        yield


def run_flow(project, **parameters):
    """The flow's state, each task's state and number of tries, and the summary."""
    state = weekly(
        str(project.folder),
        date=date(2026, 3, 1),
        retry_delay_seconds=(0, 0),
        return_state=True,
        **parameters,
    )
    flow_run = {"id": {"any_": [state.state_details.flow_run_id]}}
    with get_client(sync_client=True) as client:
        # The server records task runs from events, a little later.
        for _ in range(100):
            runs = client.read_task_runs(flow_run_filter=FlowRunFilter(**flow_run))
            tasks = {run.name.rsplit("-", 1)[0]: (run.state_name, run.run_count) for run in runs}
            if "publish" in tasks and all(run.state.is_final() for run in runs):
                break
            time.sleep(0.3)
        artifacts = client.read_artifacts(artifact_filter=ArtifactFilter(flow_run_id=flow_run["id"]))
    [summary] = [artifact for artifact in artifacts if artifact.key == "dq-weekly-summary"]
    return state, tasks, summary.data


def test_each_step_and_table_is_a_task_and_bad_data_is_no_failure(shop, monkeypatch, capsys):
    monkeypatch.setenv("DQ_LOG_FORMAT", "json")
    state, tasks, summary = run_flow(shop)
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines() if line.startswith("{")]
    ended = [line["logging.googleapis.com/labels"]["dq_step"] for line in lines if "seconds" in line]
    assert ended == list(STEPS)
    assert state.is_completed()
    names = ["prepare", *STEPS, "load buying.LFA1", "load buying.EKKO"]
    assert tasks == dict.fromkeys(names, ("Completed", 1))
    assert "| Buying | 62.5% | - | 0 | 81.2% | 2/4 | 4/4 |" in summary
    assert run_flow(shop, from_step="export")[1].keys() == {"prepare", "export", "publish"}


def test_only_a_passing_fault_is_tried_again(shop):
    (shop.folder / "data/orders.csv").unlink()
    shop.sql("select 1")
    with shop.database_held_open() as release:
        # The other program lets go once Prefect has announced a retry.
        listener = logging.Handler()
        listener.emit = lambda record: "Retry 1/2" in record.getMessage() and release()
        logging.getLogger("prefect.task_runs").addHandler(listener)
        try:
            state, tasks, summary = run_flow(shop)
        finally:
            logging.getLogger("prefect.task_runs").removeHandler(listener)
    assert tasks["prepare"] == ("Completed", 2)
    assert (tasks["load buying.EKKO"], tasks["publish"]) == (("Failed", 1), ("Completed", 1))
    assert state.is_failed()
    assert "is partial" in summary and "orders.csv does not exist" in summary


def test_the_deployment_runs_on_sundays_at_nine_central_european_time():
    deployment = DEPLOYMENTS["weekly-prod"]
    [schedule] = deployment["schedules"]
    dates = asyncio.run(CronSchedule(**schedule).get_dates(n=2, start=datetime(2026, 3, 17, tzinfo=UTC)))
    # Summer time starts between the two.
    assert [day.astimezone(UTC) for day in dates] == [
        datetime(2026, 3, 22, 20, tzinfo=UTC),
        datetime(2026, 3, 29, 19, tzinfo=UTC),
    ]
    file, function = deployment["entrypoint"].split(":")
    assert runpy.run_path(REPOSITORY / file)[function].name == weekly.name


def test_each_target_has_its_deployments_in_a_pool_of_its_own():
    targets = yaml.safe_load((REPOSITORY / "profiles.yml").read_text())["dq_monitor"]["outputs"]
    grains = {"weekly": {}, "daily": {"grain": "day"}, "hourly": {"grain": "hour"}, "deadline": {}}
    assert {name: (one["parameters"], one["work_pool"]["name"]) for name, one in DEPLOYMENTS.items()} == {
        f"{name}-{target}": ({"target": target, **grain}, f"dq-{target}")
        for target in targets
        for name, grain in grains.items()
    }
