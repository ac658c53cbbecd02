"""dq status, the lock, and alerts about runs."""

import shlex
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from support.sandbox import dq
from support.webhook import received, route

import dq_monitor
from dq_monitor.common.errors import RunError
from dq_monitor.history import History, OpenAttempt
from dq_monitor.history.lock import RunLock
from dq_monitor.history.records import Run
from dq_monitor.history.run_state import STEP_NAMES, steps_between
from dq_monitor.pipeline.status import read_status
from dq_monitor.project import Project
from dq_monitor.reporting.scorecard.content import review_runs
from dq_monitor.warehouse import LeaseHolder

RULES = "models/staging/buying/buying.yml"
BERLIN = ZoneInfo("Europe/Berlin")


def titles(hook):
    return [title.partition(": ")[2] for _, title, _ in received(hook, about_runs=True)]


def store(sandbox, day, first="ingest", selection=None, grain=None, **statuses):
    """A run whose steps are done, but for those given."""
    with closing(Project(sandbox.folder).open_warehouse()) as warehouse:
        history, now = History(warehouse), datetime.now(UTC)
        history.set_up()
        last = history.last_run()
        run = Run(last.run_number + 1 if last else 1, day, now, now, first, selection, grain)
        history.add_run(run)
        for step in steps_between(first, None):
            OpenAttempt(history, run, step).end(
                statuses.get(step, "done"), (step in statuses and "Why.") or None
            )


def problems(sandbox, now=datetime(2026, 3, 2, 12, tzinfo=UTC)):
    project = Project(sandbox.folder)
    project.options = {}
    with closing(project.open_warehouse()) as warehouse:
        return {one.title: one.command for one in read_status(project, History(warehouse), now).problems}


@pytest.mark.parametrize(
    ("runs", "shown", "faults", "unfinished"),
    [
        ([(8, {"ingest": "partial", "publish": "failed"})], 8, ["ingest"], None),
        ([(8, {"ingest": "partial"}), (8, {})], 8, [], None),
        ([(8, {}), (1, {"scan": "partial"})], 8, [], None),
        ([(1, {}), (8, {"model": "failed"})], 1, [], 8),
    ],
)
def test_the_scorecard_reports_no_mended_fault_and_no_backfill(empty, runs, shown, faults, unfinished):
    for day, statuses in runs:
        store(empty, date(2026, 3, day), **statuses)
    with closing(Project(empty.folder).open_warehouse()) as warehouse:
        found, begun = review_runs(History(warehouse), date(2026, 3, shown))
    assert ([fault["step"] for fault in found], begun) == (faults, unfinished and date(2026, 3, unfinished))


def test_a_partial_run_is_told_once_with_its_cause_and_a_command_that_finishes_it(shop, hook):
    route(shop, {"url_env": "HOOK_ALL"}, {"url_env": "HOOK_HR", "domain": "buying"})
    vendors = (shop.folder / "data/vendors.csv").rename(shop.folder / "late.csv")
    shop.run("--date", "2026-03-01", code=1)
    [(to, title, body)] = received(hook, about_runs=True)
    assert (to, title) == ("all", "Data quality, target local: The run for 2026-03-01 is partial.")
    assert "- ingest: buying.LFA1 did not load" in body and "Check that the extract has arrived" in body
    assert body in shop.dq("status").out and body in shop.dq("alerts").out
    [run] = shop.dq("status", "--json").json["runs"]
    assert (run["status"], run["steps"]["ingest"], run["steps"]["model"]) == ("partial", "partial", "done")
    assert run["seconds"].keys() == set(STEP_NAMES) and min(run["seconds"].values()) > 0

    # A later step that goes well mends nothing.
    shop.run("--from", "publish")
    assert titles(hook) == []
    vendors.rename(shop.folder / "data/vendors.csv")
    [problem] = shop.dq("alerts", "--json").json["problems"]
    assert dq(*shlex.split(problem["command"])[1:]).code == 0
    assert titles(hook) == ["Resolved: The run for 2026-03-01 is partial."]
    assert shop.dq("alerts", "--json").json["problems"] == []


@pytest.mark.parametrize("later_step", ["scan", "publish"])
def test_resuming_takes_up_what_an_earlier_run_of_that_date_left(shop, later_step):
    vendors = (shop.folder / "data/vendors.csv").rename(shop.folder / "late.csv")
    shop.run(code=1)
    shop.run("--from", later_step, code=int(later_step == "scan"))
    vendors.rename(shop.folder / "data/vendors.csv")
    assert shop.dq("status", "--json").json["problems"][0]["command"].startswith("dq run --resume")
    assert shop.run("--resume").json["steps"] == dict.fromkeys(STEP_NAMES, "done")
    found = shop.dq("status", "--json").json
    assert found["problems"] == [] and found["runs"][-1]["steps"] == dict.fromkeys(STEP_NAMES, "done")


def test_resuming_files_no_later_data_under_an_old_date(empty):
    store(empty, date(2026, 3, 1), ingest="partial")
    store(empty, date(2026, 3, 8))
    store(empty, date(2026, 3, 1), "export")
    assert empty.dq("run", "--resume").out.startswith("There is no run to resume.")


def test_a_selection_is_mended_only_by_itself_or_by_a_scan_of_all_rules(empty):
    store(empty, day := date(2026, 3, 1))
    store(empty, day, selection="orders", scan="partial")
    store(empty, day, selection="vendors")
    store(empty, day, "publish")
    assert list(problems(empty).values()) == ["dq run --date 2026-03-01 --from scan --select orders"]
    store(empty, day, "scan", selection="orders")
    assert problems(empty) == {}
    store(empty, day, selection="vendors", scan="partial")
    store(empty, day, "scan")
    assert problems(empty) == {}


def test_a_run_that_cannot_start_is_told_but_a_slip_in_the_command_is_not(shop, hook):
    route(shop, {"url_env": "HOOK_ALL"})
    shop.dq("run", "--date", "2999-01-01").refusal()
    assert titles(hook) == []

    shop.edit(RULES, "row_key: [lifnr]", "row_keys: [lifnr]")
    hook.status = 500
    shop.dq("run", "--date", "2026-03-01").refusal()
    hook.status = 200
    for _ in range(2):
        shop.dq("run", "--date", "2026-03-01").refusal()
    assert titles(hook) == ["The run for 2026-03-01 could not start."]
    assert "unknown key 'row_keys'" in shop.dq("status").out

    shop.dq("run", "--grain", "hour").refusal()
    shop.edit(RULES, "row_keys:", "row_key:")
    shop.run("--grain", "hour")
    [opened, closed] = titles(hook)
    assert opened.endswith("--grain hour could not start.") and closed == f"Resolved: {opened}"
    shop.run("--date", "2026-03-01", "--to", "ingest")
    assert titles(hook) == ["Resolved: The run for 2026-03-01 could not start."]
    shown = shop.dq("status").out
    assert "row_keys" not in shown and "The run for 2026-03-01 stopped early.\nThen: dq run --resume" in shown


def test_a_login_that_fails_is_told_though_no_warehouse_can_be_asked(empty, hook):
    route(empty, {"url_env": "HOOK_ALL"})
    empty.edit("profiles.yml", "method: oauth", "method: service-account\n      keyfile: missing.json")
    cause = empty.dq("run", "--target", "dev").err.removeprefix("Error: ").strip()
    [(_, title, body)] = received(hook, about_runs=True)
    assert title.endswith("could not start.") and cause in body and body.endswith("--target dev")
    assert body in empty.dq("status", "--target", "dev").out


def test_a_bug_is_told_without_its_text_and_raised(shop, hook, monkeypatch):
    route(shop, {"url_env": "HOOK_ALL"})
    monkeypatch.setattr("dq_monitor.pipeline.steps.Steps.ingest", lambda *_: {}["S3CRET"])
    with pytest.raises(KeyError):
        shop.run()
    [(_, title, body)] = received(hook, about_runs=True)
    assert title.endswith("failed.") and "An unexpected KeyError." in body
    assert "S3CRET" not in body + shop.dq("status").out


def test_while_a_run_is_at_work_a_second_is_refused_and_status_keeps_off_its_database(
    shop, hook, monkeypatch
):
    route(shop, {"url_env": "HOOK_ALL"})
    monkeypatch.setattr("dq_monitor.pipeline.status._WAIT_MINUTES", 0)
    monkeypatch.setattr("dq_monitor.history.lock._LEAST_WAIT_SECONDS", 0)
    project = Project(shop.folder)
    lock = RunLock(project, project.open_warehouse())
    with lock.held():
        lock.announce("scan")
        refused = shop.dq("run")
        assert refused.code == 1 and "Another run is at work on target 'local' (process " in refused.err
        assert "A run is at work on the database" in shop.dq("query", "select 1").err
        assert shop.dq("status", "--json").json["at_work"].endswith(", in scan")
        doctor = shop.dq("doctor")
        assert doctor.code == 0 and "Not checked. A run is at work" in doctor.out
        assert titles(hook) == []
        shop.dq("status", "--alert")
    [title] = titles(hook)
    assert title.endswith("at 07:30 may not be out.") and not shop.database.exists()


def test_a_late_scorecard_is_told_once_and_closes_when_it_is_out(empty, hook):
    route(empty, {"url_env": "HOOK_ALL"})
    store(empty, date(2026, 3, 1))
    assert "is not out.\n- The latest is for 2026-03-01." in empty.dq("status").out and titles(hook) == []

    hook.status = 500
    unsent = empty.dq("status", "--alert")
    assert unsent.code == 1 and "did not reach HOOK_ALL" in unsent.err and "T0KEN" not in unsent.err
    assert "is not out." in unsent.out
    with pytest.raises(RunError, match="did not reach"):
        dq_monitor.status(empty.folder, alert=True)
    hook.status = 200
    assert [len(dq_monitor.status(empty.folder, alert=True).problems) for _ in range(2)] == [1, 1]
    [title] = titles(hook)
    assert title.startswith("The scorecard that was due on Monday")

    store(empty, datetime.now(BERLIN).date())
    assert dq_monitor.status(empty.folder, alert=True).problems == []
    assert titles(hook) == [f"Resolved: {title}"]


def test_a_later_run_makes_up_for_a_model_step_that_was_left_out(empty):
    store(empty, date(2026, 3, 1), model="stale")
    store(empty, date(2026, 3, 8), model="stale", export="stale", publish="stale")
    store(empty, date(2026, 3, 15))
    store(empty, date(2026, 3, 22), model="stale")
    runs = empty.dq("status", "--json").json["runs"]
    assert [run["status"] for run in runs] == ["done", "stale", "done", "stale"]


def test_the_scorecard_is_due_by_the_local_clock_and_only_a_fresh_whole_scan_counts(empty):
    store(empty, date(2026, 3, 22))
    store(empty, date(2026, 3, 26))
    store(empty, date(2026, 3, 29), selection="vendors")
    store(empty, date(2026, 3, 29), grain="day")
    # Summer time began the day before.
    assert problems(empty, datetime(2026, 3, 30, 5, 29, tzinfo=UTC)) == {}
    late = "The scorecard that was due on Monday 2026-03-30 at 07:30 is not out."
    assert problems(empty, due := datetime(2026, 3, 30, 5, 30, tzinfo=UTC)) == {late: "dq run"}

    store(empty, date(2026, 3, 29), model="failed", export="stale", publish="stale")
    assert problems(empty, due)[late] == "dq run --resume"
    store(empty, date(2026, 3, 29), "publish")
    assert problems(empty, due)[late] == "dq run --resume"
    store(empty, date(2026, 3, 29), selection="vendors")
    assert problems(empty, due)[late] == "dq run --date 2026-03-29 --from model"
    store(empty, date(2026, 3, 29), "model", export="partial")
    assert late not in problems(empty, due)

    empty.edit("dq.yml", "time_zone:", "scorecard_due: thu 9:00\ntime_zone:")
    assert "Thursday 2026-04-02 at 09:00" in str(problems(empty, datetime(2026, 4, 3, tzinfo=UTC)))
    empty.edit("dq.yml", "thu 9:00", "7:30")
    assert "scorecard_due: this is not a weekday and a time" in empty.dq("status").refusal()


def test_each_kind_of_run_has_its_own_problem_and_a_backfill_has_none(empty):
    store(empty, date(2026, 3, 1), export="partial")
    store(empty, date(2026, 3, 2), grain="hour", scan="partial")
    store(empty, date(2026, 3, 2), selection="tag:a tag:b", stage="partial")
    store(empty, date(2026, 2, 1), ingest="partial")
    assert problems(empty) == {
        "The run for 2026-03-01 is partial.": "dq run --date 2026-03-01 --from export",
        "The run for 2026-03-02 with --grain hour is partial.": "dq run --resume --grain hour",
        "The run for 2026-03-02 with --select is partial.": "dq run --date 2026-03-02 --from stage --select 'tag:a tag:b'",
    }
    assert "The run for 2026-02-01 is partial." in empty.dq("status").out
    store(empty, date(2026, 3, 1), scan="partial")
    assert problems(empty)["The run for 2026-03-01 is partial."] == "dq run --resume"
    store(empty, date(2026, 3, 2), selection="vendors")
    assert problems(empty)["The run for 2026-03-01 is partial."] == "dq run"
    store(empty, date(2026, 3, 2))
    assert problems(empty) == {}


def test_a_file_in_place_of_the_output_folder_is_not_taken_for_a_new_project(empty):
    empty.write("output", "a file")
    printed = empty.dq("status")
    assert printed.code == 1 and "output is a file" in printed.err and "no run yet" not in printed.out
    assert "output is a file" in empty.dq("run").err and "output is a file" in empty.dq("alerts").err


def test_hourly_runs_do_not_hide_the_weekly_one(empty):
    assert "has had no run yet" in empty.dq("status").out and not empty.database.exists()
    store(empty, date(2026, 3, 1))
    for _ in range(5):
        store(empty, date(2026, 3, 2), "publish", grain="hour")
    assert [run["run_number"] for run in empty.dq("status", "--json").json["runs"]] == [1, 4, 5, 6]


def test_on_bigquery_a_run_elsewhere_holds_the_target_until_its_lease_lapses(empty, emulator, monkeypatch):
    from dq_monitor.warehouse.lease import TERM, write_lease

    project = Project(emulator.attach(empty).folder, target="dev")
    warehouse = project.open_warehouse()
    table, lock = History(warehouse).lease, RunLock(project, warehouse)
    with warehouse.lease(table, LeaseHolder("elsewhere", "process 7 on the worker")):
        refused = empty.dq("run", "--target", "dev")
        assert (
            refused.code == 1
            and "(process 7 on the worker; if it has died, its lock lapses at" in refused.err
        )
        assert "A run is at work (process 7" in empty.dq("status", "--target", "dev").out

    def die_holding(holder, term=TERM):
        # It never renews or frees the lease.
        write_lease(lambda change: warehouse._update_note(table, change), holder, term)

    die_holding(lock._me)
    with lock.held(), pytest.raises(dq_monitor.TransientFault):
        die_holding(LeaseHolder("elsewhere", "a rival"))
    die_holding(LeaseHolder("elsewhere", "long dead"), -TERM)
    assert empty.dq("status", "--json", "--target", "dev").json["at_work"] is None

    # Of two that both found it free, only one gets it.
    free = warehouse._find(table)
    with lock.held(), monkeypatch.context() as patched:
        patched.setattr(warehouse._client, "get_table", lambda *_, **__: free)
        with pytest.raises(dq_monitor.TransientFault, match="another machine"):
            die_holding(LeaseHolder("elsewhere", "a rival"))
