"""Users' names and values stay text in file names and in CSV, and a killed run leaves no part of a file."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from support.fake_drive import FakeDrive
from support.sandbox import Sandbox, path_of, read_csv

NAMES = ["x" * 300 + "a", "x" * 300 + "b", "same", "SAME", "../../up", "nul"]
FORMULAS = ["=1+1", "+A1", "-1+cmd", "@SUM(A1)", "\t=1", " =1", "-1\n=2"]
HARMLESS = ["-12.50", "+49", "0000004711", "a=b", 'say "hi",\nthen go', "Ünï", "12.50-"]
# It runs dq, and kills itself just before it opens or renames a file whose path fits a pattern.
DYING = """
import os, re, signal, sys
from dq_monitor.cli import main

def watch(event, details):
    if event == sys.argv[1] and re.search(sys.argv[2], str(details[0])):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main(sys.argv[3:])
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("export") / "project")
    project.sql("create table t as select null::text as c")
    project.sql('create table cells as select unnest(?) as "=header"', [FORMULAS + HARMLESS])
    project.sql("create table people as select 'Ann' as name, null::text as boss")
    odd = {
        "name": "t",
        "config": {"meta": {"dq": {"domain": "../a/b"}}},
        "columns": [{"name": "c", "data_tests": [{"not_null": {"name": name}} for name in NAMES]}],
    }
    never = {"meets_condition": {"name": "never", "arguments": {"condition": "false"}}}
    people = {
        "name": "people",
        "config": {"meta": {"dq": {"domain": "hr"}}},
        "columns": [{"name": "boss", "data_tests": [{"not_null": {"name": "has_boss"}}]}],
    }
    tables = [odd, {"name": "cells", "data_tests": [never]}, people]
    project.write("models/t.yml", {"sources": [{"name": "main", "tables": tables}]})
    project.run("--date", "2026-03-01")
    return project


def test_each_rule_has_its_own_file_inside_the_folder(project):
    urls = project.sql(
        "select file_url from DM.FACT_failed_records join DM.DIM_quality_rule using (quality_rule_key) "
        "where table_name = 't' and date_key = 20260301"
    )
    paths = [path_of(url) for (url,) in urls]
    assert {path.parent for path in paths} == {project.folder / "output/exports/2026-03-01/___a_b/t"}
    assert len({path.name.lower() for path in paths if path.exists()}) == len(NAMES)


def test_no_value_runs_as_a_formula_and_no_other_is_changed(project):
    path = project.folder / "output/exports/2026-03-01/main/cells/never.csv"
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert sorted(row["'=header"] for row in read_csv(path)) == sorted(
        [*(f"'{value}" for value in FORMULAS), *HARMLESS]
    )


def files_of(project):
    output = project.folder / "output"
    paths = (path for path in output.rglob("*") if path.is_file() and ".duckdb" not in path.name)
    return {
        path.relative_to(output).as_posix(): path.read_bytes()
        for path in paths
        if path.suffix not in (".lock", ".holder")
    }


def hidden(project):
    """But for our own records, which are meant to stay."""
    records = (".local.alerts/", ".checksums/", ".default-target")
    return [name for name in files_of(project) if "/." in f"/{name}" and not name.startswith(records)]


def kill(project, tmp_path, step, event, pattern):
    before = files_of(project)
    command = [sys.executable, "-c", DYING, event, pattern, "run", "--from", step]
    ran = subprocess.run(
        command, cwd=project.folder, env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True
    )
    assert ran.returncode == -signal.SIGKILL, ran.stderr
    assert hidden(project) and files_of(project).items() >= before.items()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def rescan(project, day, *, is_mended):
    project.sql("update t set c = ?", ["mended" if is_mended else None])
    project.run("--date", day, "--from", "scan", "--to", "scan")


def test_the_draft_of_a_page_goes_even_if_its_domain_has(project, tmp_path):
    kill(project, tmp_path, "publish", "os.rename", r"hr\.html")
    [draft] = (project.folder / "output" / name for name in hidden(project))
    draft.rename(draft.with_name(draft.name.replace("hr", "gone")))
    project.run("--from", "publish")
    assert not hidden(project)


def test_the_files_that_a_killed_export_did_not_record_go_once_their_rules_pass(project, tmp_path):
    folder = project.folder / "output/exports/2026-03-08/___a_b"
    rescan(project, "2026-03-08", is_mended=False)
    kill(project, tmp_path, "export", "os.rename", r"has_boss\.csv")
    assert {path.read_text("utf-8-sig") for path in folder.rglob("*.csv")} == {'c\n""\n'}
    rescan(project, "2026-03-08", is_mended=True)
    project.run("--from", "export", "--to", "export")
    assert not hidden(project) and not list(folder.rglob("*.*"))


@pytest.mark.parametrize(("month", "is_on_drive"), [("2026-04", False), ("2026-05", True)])
def test_the_rows_of_a_killed_work_list_go_on_a_later_date(project, tmp_path, month, is_on_drive):
    rescan(project, f"{month}-01", is_mended=False)
    with closing(FakeDrive()) as drive:
        folder = {"folder": drive.root["id"], "endpoint": drive.endpoint}
        project.write("dq.yml", {"drive": folder} if is_on_drive else "")
        kill(project, tmp_path, "export", "open", r"\.xlsx(\.dq-part)?$")
    project.write("dq.yml", "")
    rescan(project, f"{month}-02", is_mended=True)
    project.run("--from", "export", "--to", "export")
    assert not hidden(project)
