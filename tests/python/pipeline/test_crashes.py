"""However a run breaks off, resuming it gives what an unbroken run gives."""

import shutil
from contextlib import contextmanager

import pytest
from support.crashes import dq_unprivileged, run_killed
from support.sandbox import Sandbox, two_table_project
from support.webhook import received, route

from dq_monitor.history.run_state import STEP_NAMES
from dq_monitor.project.template import dm_table_names

WEEK = ("--date", "2026-03-08")
IN_DBT = "dbt.adapters.duckdb.impl:DuckDBAdapter.rename_relation"
# Each is reached when the step has written some of its work, but not all.
MIDWAY = {
    "ingest": "dq_monitor.warehouse.duckdb:DuckDbWarehouse.deliver",
    "stage": IN_DBT,
    "scan": "dq_monitor.history:OpenAttempt.add_failing_rows",
    "release": IN_DBT,
    "profile": "dq_monitor.history:OpenAttempt.add",
    "model": "dbt.adapters.duckdb.impl:DuckDBAdapter.cache_added",
    "export": "pathlib:Path.replace",
    "publish": "pathlib:Path.open",
}


def outcome(project):
    """All of DM and gold, and every file that a reader gets."""
    steady = "columns(lambda c: c not in ('attempt_id', 'decided_at'))"
    tables = {name: project.sql(f"select {steady} from DM.{name} order by all") for name in dm_table_names()}
    output = project.folder / "output"
    paths = [*output.glob("exports/**/*"), *output.glob("*.html*"), *output.glob("scorecards/*")]
    files = {str(path.relative_to(output)): path.read_bytes() for path in paths if path.is_file()}
    return tables, project.sql("from countries order by all"), files


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """The project, its output after the first week, and the outcome of an unbroken second one."""
    project = two_table_project(Sandbox.create(tmp_path_factory.mktemp("crashes") / "project"))
    project.write(
        "models/gold/countries.sql",
        "{{ config(materialized='table') }} select distinct land1 from {{ ref('vendors') }}",
    )
    project.run("--date", "2026-03-01")
    first = shutil.copytree(project.folder / "output", project.folder.with_name("first"))
    project.write("data/vendors.csv", "lifnr,land1\n001,\n002,\n003,IT\n009,DE\n")
    project.run(*WEEK)
    return project, first, outcome(project)


@pytest.fixture
def project(weeks):
    shutil.rmtree(weeks[0].folder / "output")
    shutil.copytree(weeks[1], weeks[0].folder / "output")
    return weeks[0]


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    try:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.mark.parametrize("step", STEP_NAMES)
def test_a_run_that_is_killed_is_resumed_to_the_same_end(project, weeks, step):
    run_killed(project, step, MIDWAY[step], *WEEK)
    status = project.dq("status", "--json").json
    assert (status["at_work"], status["runs"][-1]["steps"][step]) == (None, "interrupted")
    assert status["problems"][0]["command"].startswith("dq run --resume")

    resumed = project.run("--resume").json
    assert (resumed["date"], list(resumed["steps"])) == (
        "2026-03-08",
        list(STEP_NAMES)[list(STEP_NAMES).index(step) :],
    )
    assert outcome(project) == weeks[2]


def test_a_resumption_that_is_killed_leaves_the_later_steps_to_do(project, weeks):
    with read_only(project.folder / "output/exports"):
        partial = dq_unprivileged(project, "run", *WEEK)
    assert partial.code == 1 and "Then: dq run --resume" in partial.out
    assert partial.err.count("Permission denied") == 1

    # The first try had published a scorecard without links to the files.
    run_killed(project, "publish", MIDWAY["publish"], "--resume")
    assert project.run("--resume").json["steps"] == {"publish": "done"}
    assert outcome(project) == weeks[2]


def test_an_output_folder_that_cannot_be_written_loses_nothing(project, weeks):
    before = outcome(project)
    with read_only(project.folder / "output"):
        refused = dq_unprivileged(project, "run", *WEEK)
    assert refused.code == 1 and f"Cannot write to {project.folder / 'output'}" in refused.err
    assert outcome(project) == before
    project.run(*WEEK)
    assert outcome(project) == weeks[2]


def test_the_next_hourly_run_tells_of_a_weekly_one_that_died(shop, hook):
    route(shop, {"url_env": "HOOK_ALL"})
    run_killed(shop, "ingest", MIDWAY["ingest"], *WEEK)
    shop.run("--grain", "hour")
    shop.run("--grain", "hour")
    [(_, title, body)] = received(hook, about_runs=True)
    assert (
        title.endswith("The run for 2026-03-08 was interrupted.") and "ingest: The process was killed" in body
    )
