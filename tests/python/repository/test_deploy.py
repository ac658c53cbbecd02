"""The files in deploy/, as far as they can be tried without Google Cloud and Docker."""

import json
import os
import shutil
import subprocess

import pytest

from dq_monitor.pipeline.domain_views import domain_view


@pytest.mark.skipif(not shutil.which("terraform"), reason="Terraform is not installed.")
def test_terraform_takes_its_datasets_from_a_new_project(empty):
    for model in ("staging/hr/jobs", "staging/finance/ledger/items", "gold/finance/items_gold", "other/x/y"):
        empty.write(f"models/{model}.sql", "select 1")
    empty.write("dq.yml", {"targets": {"ppd": {"dm_schema": "DM_NEW"}}})
    folder = empty.folder / "deploy/terraform"
    # What is left needs no provider.
    for name in ("main.tf", "access.tf"):
        (folder / name).unlink()
    named = ["hr", "HR", "Einkauf & Zölle", "İK 名", "hr_0123abcd"]
    readers = json.dumps({domain: [] for domain in named}, ensure_ascii=False)
    ran = subprocess.run(
        ["terraform", "console", "-var=environment=ppd", f"-var=domain_readers={readers}"],
        input="jsonencode(keys(local.datasets))",
        cwd=folder,
        env=os.environ | {"CHECKPOINT_DISABLE": "1"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr
    of_domains = [domain_view("", domain).schema for domain in ("finance", *named)]
    expected = {
        "dq-selfservice": ["DM_NEW", "DQ_HISTORY", "DQ_SCRATCH", "DQ_SECRETS", "dq_reference", *of_domains],
        "dm-hr": ["ODS", "DS_prj_dqkpi", "SILVER", "GOLD"],
        "dm-finance": ["ODS", "DS_prj_sls_dataquality_kpi", "SILVER", "GOLD"],
    }
    assert set(json.loads(json.loads(ran.stdout.splitlines()[-1]))) == {
        f"prj-data-{project}-ppd.{name}" for project, names in expected.items() for name in names
    }
