"""Targets, and copies of a project, keep out of each other's way."""

import shutil
from contextlib import closing

from support.fake_drive import FakeDrive
from support.sandbox import Sandbox, path_of
from support.scorecards import first_screen, shown_rules
from support.webhook import received, route


def add_target(project, name, database):
    project.edit(
        "profiles.yml",
        "  outputs:\n",
        f"  outputs:\n    {name}: {{type: duckdb, path: output/{database}.duckdb}}\n",
    )


def files(folder):
    return {
        path: path.read_bytes()
        for pattern in ("exports/**/*.*", "*.html", "scorecards/*")
        for path in folder.glob(pattern)
    }


def test_a_trial_target_leaves_the_real_ones_files_and_names_itself(shop, hook):
    add_target(shop, "trial", "trial")
    route(shop, {"url_env": "HOOK_ALL"})
    shop.run()
    real = files(shop.folder / "output")
    assert {title.partition(":")[0] for _, title, _ in received(hook)} == {"Data quality, target local"}

    shop.edit("data/vendors.csv", "002,", "002,NO")
    shop.run("--target", "trial")
    assert files(shop.folder / "output") == real
    assert "Target trial" in first_screen(shop.folder / "output/targets/trial/scorecard.html")
    [(_, title, body)] = received(hook)
    assert title.startswith("Data quality, target trial:") and "/output/targets/trial/exports/" in body

    # Nor does it take them over by becoming the default.
    shop.edit("profiles.yml", "target: local", "target: trial")
    shop.run("--from", "export")
    assert files(shop.folder / "output") == real


def test_two_targets_do_not_share_a_database(shop):
    add_target(shop, "twin", "dq")
    shop.run("--to", "ingest")
    assert "has the database of target 'local'" in shop.dq("run", "--target", "twin").refusal()


def test_on_drive_each_target_has_its_own_folders(shop):
    add_target(shop, "trial", "trial")
    with closing(FakeDrive()) as drive:
        shop.edit(
            "dq.yml",
            "time_zone:",
            f"drive: {{folder: {drive.root['id']}, endpoint: '{drive.endpoint}'}}\ntime_zone:",
        )
        for target in ("local", "trial"):
            shop.run("--date", "2026-03-01", "--to", "export", "--target", target)
        folders = [name.split("/")[1] for name in drive.listing()]
        assert sorted(folders) == ["2026-03-01"] * 3 + ["2026-03-01 (trial)"] * 3


def test_a_copy_builds_its_own_seeds_and_a_moved_project_has_working_links(shop, tmp_path):
    shop.write("seeds/units.csv", "unit\noriginal\n")
    shop.run()
    copy = Sandbox(shutil.copytree(shop.folder, tmp_path / "copy"))
    shop.write("seeds/units.csv", "unit\nchanged in the original\n")
    copy.run("--to", "stage")
    assert copy.sql("from units") == [("original",)]

    moved = Sandbox(copy.folder.rename(tmp_path / "moved here"))
    shutil.rmtree(shop.folder)
    assert all(path_of(alert["file_url"]).is_file() for alert in moved.dq("alerts", "--json").json["alerts"])
    moved.run()
    urls = moved.sql(
        "select file_url from DM.FACT_failed_records union select work_list_url from DM.FACT_failed_records"
    )
    assert len(urls) == 4 and all(path_of(url).is_file() for (url,) in urls)
    link = shown_rules(moved.folder / "output/scorecards/buying.html")["has_country"]["file_url"]
    assert (moved.folder / "output/scorecards" / link).is_file()


def test_a_reader_that_opens_the_database_in_mid_run_is_named_as_the_cause(shop, monkeypatch):
    from dq_monitor.project import Project

    build, held = Project.build, shop.database_held_open()

    def build_while_held(*given):
        held.__enter__()
        return build(*given)

    with monkeypatch.context() as patched:
        patched.setattr(Project, "build", build_while_held)
        printed = shop.dq("run")
    held.__exit__(None, None, None)
    for told in (printed.err + printed.out, shop.dq("status").out):
        assert "Another program has" in told and "open. It is python" in told
        assert "SQL" not in told and "restart" not in told
    assert shop.run("--resume").json["status"] == "done"
