"""Failing rows are deleted after their retention, and scores are not."""

from contextlib import closing

import pytest
from support.fake_drive import FakeDrive

LIVES = (
    "select date_key, life, row_id from DM.FACT_row_life join DM.DIM_quality_rule using (quality_rule_key) "
    "where rule_name = 'has_country' order by all"
)


def keep_for(project, days):
    project.edit("dq.yml", "time_zone:", f"failing_rows_retention_days: {days}\ntime_zone:")


def stored_text(project):
    tables = project.sql("select schema, name from (show all tables) where schema in ('DQ_HISTORY', 'DM')")
    return repr([project.sql(f"from {schema}.{name}") for schema, name in tables])


def test_old_rows_and_files_go_while_scores_stay_and_no_row_passes_for_new(shop):
    shop.write("data/vendors.csv", "lifnr,land1\n001,DE\n002,\nPERSON,\n")
    shop.write("seeds/waivers.csv", "rule,key,reason,expiry\nhas_country,PERSON,Known,2026-03-02\n")
    shop.run("--date", "2026-03-01")
    exports = shop.folder / "output/exports"
    shop.write("output/exports/2026-03-01/buying/my notes.csv", "mine")
    shop.write("data/vendors.csv", "lifnr,land1\n001,DE\n002,\n003,DE\n")
    shop.run("--date", "2026-03-08", "--to", "scan")
    shop.run("--date", "2026-03-15")
    scores = shop.facts(), shop.sql("from DM.FACT_health order by all")
    assert "PERSON" in stored_text(shop) and (20260308, "persisting", "002") in shop.sql(LIVES)
    assert "exports/2026-03-01" in shop.dq("alerts", "--json").out

    keep_for(shop, 7)
    notes = " ".join(shop.run("--from", "model").json["notes"])
    assert "dates before 2026-03-08 are deleted" in notes and "keeps 1 file that someone has added" in notes
    assert (shop.facts(), shop.sql("from DM.FACT_health order by all")) == scores
    assert "PERSON" not in stored_text(shop)
    assert [path.name for path in exports.glob("2026-03-01/**/*")] == ["buying", "my notes.csv"]
    assert shop.sql(LIVES) == [(20260308, "unknown", "002"), (20260315, "persisting", "002")]
    files = "select sum(rows_failed), sum(rows_stored), count(file_url) from DM.FACT_failed_records"
    assert shop.sql(f"{files} where date_key = 20260301") == [(3, 0, 0)]
    assert shop.exported("has_country") == [{"lifnr": "002", "land1": "", "dq_life": "persisting"}]
    alerts = shop.dq("alerts", "--json").out
    assert "exports/2026-03-01" not in alerts and "exports/2026-03-15" in alerts

    # Exporting that date again brings nothing back.
    assert shop.run("--from", "export", "--date", "2026-03-01").json["notes"] == []
    assert [path.name for path in exports.glob("2026-03-01/**/*")] == ["buying", "my notes.csv"]


def test_on_drive_old_files_go_to_the_bin_and_a_fault_there_keeps_no_rows(shop):
    keep_for(shop, 6)
    with closing(FakeDrive()) as drive:
        settings = f"drive: {{folder: {drive.root['id']}, endpoint: '{drive.endpoint}'}}"
        shop.edit("dq.yml", "time_zone:", f"{settings}\ntime_zone:")
        shop.run("--date", "2026-03-01", "--to", "export")
        old = drive.listing()
        drive.root["trashed"] = True
        partial = shop.run("--date", "2026-03-08", "--from", "scan", "--to", "export", code=1)
        assert "The files of 2026-03-01 are past their retention, but were not deleted" in partial.err
        assert shop.sql("select distinct day(run_date) from DQ_HISTORY.failing_rows") == [(8,)]
        drive.root["trashed"] = False
        shop.run("--resume", "--to", "export")
        assert len(old) == 3 and drive.listing(trashed=True) == old
        assert {name.split("/")[1] for name in drive.listing()} == {"2026-03-08"}


@pytest.mark.parametrize("days", ["0", "true", "90 days"])
def test_a_retention_is_a_number_of_days(empty, days):
    keep_for(empty, days)
    assert "failing_rows_retention_days" in empty.dq("run").refusal()
