import os

import pytest

# Before anything imports dbt, Prefect or Google's clients.
os.environ |= {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "NO_GCE_CHECK": "true",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
}
pytest.register_assert_rewrite("support")

from dbt_common.behavior_flags import BehaviorFlagRendered  # noqa: E402
from dbt_common.tests import enable_test_caching  # noqa: E402
from support.sandbox import Sandbox, two_table_project  # noqa: E402

# dbt walks the whole call stack to label a log message, which takes seconds below pytest-xdist's frames.
BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")
# As in dbt's own tests, Jinja of the same text is parsed once.
enable_test_caching()


@pytest.fixture(scope="session", autouse=True)
def parsed_once(request, tmp_path_factory):
    """Each new project starts with dbt's parse cache of an empty one, which halves a small run."""
    if all(item.get_closest_marker("quick") for item in request.session.items):
        return
    project = Sandbox.create(tmp_path_factory.mktemp("parsed") / "project")
    project.run()
    Sandbox.parse_cache = project.folder / "target"


@pytest.fixture(autouse=True)
def quick_tests_run_no_dbt(request, monkeypatch):
    if request.node.get_closest_marker("quick"):
        message = "This test runs dbt, so it must not be marked `quick`."
        monkeypatch.setattr(
            "dq_monitor.project.dbt_project.DbtProject._start_dbt", lambda *_: pytest.fail(message)
        )


@pytest.fixture
def empty(tmp_path):
    return Sandbox.create(tmp_path / "project")


@pytest.fixture
def shop(empty):
    return two_table_project(empty)


@pytest.fixture(scope="module")
def emulator():
    from support.bigquery_emulator import running_emulator

    with running_emulator() as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    from support.postgres import INITDB, MISSING, running_server

    if not INITDB:
        pytest.skip(MISSING)
    with running_server() as server:
        yield server


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from support.spark_server import shared_server

    with shared_server(tmp_path_factory) as server:
        yield server


@pytest.fixture
def hook(monkeypatch):
    from support.webhook import listening

    with listening(monkeypatch) as server:
        yield server
