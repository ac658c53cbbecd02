"""What a load does to the table that is already there."""

import math
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as arrow
import pytest
from pyarrow import parquet
from support.fake_odata import CUT, FakeOData, Reply
from support.sandbox import counts

from dq_monitor.authoring.add.profile import open_scratch
from dq_monitor.common.errors import ConfigError, DiskFullError
from dq_monitor.project import Extract


def declare(project, ingest, *columns, **keys):
    table = {"name": "t", "config": {"meta": {"dq": {"ingest": ingest, **keys}}}, "columns": list(columns)}
    project.write("models/t.yml", {"sources": [{"name": "s", "schema": "ODS", "tables": [table]}]})


def load(project, *options):
    notes = project.run("--to", "ingest", *options).json["notes"]
    return [note for note in notes if "nobody will be told" not in note]


def failure(project, *options):
    return project.run("--to", "ingest", *options, code=1).json["faults"][0]


def rows(project):
    return project.sql("from ODS.t order by all")


def test_columns_may_move_and_be_added_but_not_go(empty):
    declare(empty, {"path": "t.csv"}, {"name": "Id"}, {"name": "City"})
    empty.write("t.csv", "id,city\n1,Ulm\n")
    assert load(empty) == []
    empty.write("t.csv", "CITY,zip,ID\nKiel,24103,2\n")
    assert load(empty) == ["s.t has new columns, which were loaded: zip."]
    assert load(empty) == []
    empty.write("t.csv", "id,town\n3,Bonn\n")
    assert "t.csv lacks the declared column City" in failure(empty)
    empty.write("t.csv", "id;city\n3;Bonn\n")
    assert "Set `separator`" in failure(empty)
    assert empty.sql("select id, city, zip from ODS.t") == [("2", "Kiel", "24103")]


def test_a_column_that_nothing_uses_may_go(empty):
    names = ("Id", "City", "Kind", "Zip", "Note")
    tested = {"name": "Zip", "data_tests": ["not_null"]}
    declare(empty, {"path": "t.csv"}, *(tested if name == "Zip" else {"name": name} for name in names))
    empty.write(
        "models/staging/v.sql",
        "with source as (select * from {{ source('s', 't') }}), "
        "renamed as (select id, city as town from source where kind = 'a') select * from renamed",
    )
    for lost in names[1:-1]:
        empty.write("t.csv", ",".join(name for name in names if name != lost) + "\n1,2,3,4\n")
        assert f"lacks the declared column {lost}." in failure(empty)
    empty.write("t.csv", "Id,City,Kind,Zip\n1,Ulm,a,89073\n")
    assert load(empty) == ["s.t is empty in columns that its extract lacks: Note."]
    assert rows(empty) == [("1", "Ulm", "a", "89073", None)]
    empty.write("models/staging/v.sql", "select * from {{ source('s', 't') }}")
    assert "lacks the declared column Note." in failure(empty)


def test_one_systems_shrunken_extract_waits_to_be_accepted(empty):
    declare(empty, [{"source_system": system, "path": f"{system}.csv"} for system in ("WP1", "PF1")])
    empty.write("WP1.csv", "id\n" + "a\n" * 50)
    empty.write("PF1.csv", "ID\n" + "b\n" * 8)
    load(empty)
    empty.write("PF1.csv", "id\n" + "b\n" * 4)
    load(empty)
    empty.write("PF1.csv", "id\nb\n")
    assert "from PF1 has 1 row, and the table has 4" in failure(empty)
    assert len(rows(empty)) == 54
    assert "Did you mean" in empty.dq("run", "--accept-shrink", "s.tt").refusal()
    assert (
        empty.run("--resume", "--accept-shrink", "s.t").rules["s_t_is_loaded_whole"]["rows_evaluated"] == 51
    )
    assert rows(empty)[:2] == [("PF1", "b"), ("WP1", "a")]


def test_a_pattern_with_the_runs_date_backfills_and_loads_all_files_or_none(empty):
    declare(empty, {"path": "in/{YYYY}/t_{YYYYMMDD}_*.csv"})
    for name, contents in {"0308_1.csv": "id\nc\n", "0301_1.csv": "id\na\n", "0301_2.CSV": "id\nb\n"}.items():
        empty.write(f"in/2026/t_2026{name}", contents)
    empty.run("--date", "2026-03-08", "--to", "scan")
    empty.write("in/2026/t_20260301_3.csv", b"id\n\xfc\n")
    assert "t_20260301_3.csv, line 2" in failure(empty, "--date", "2026-03-01", "--backfill")
    assert rows(empty) == [("c",)]
    (empty.folder / "in/2026/t_20260301_3.csv").unlink()
    load(empty, "--date", "2026-03-01", "--backfill")
    assert rows(empty) == [("a",), ("b",)]
    assert "holds the data of 2026-03-01" in empty.dq("run", "--from", "scan").refusal()
    assert "No file matches" in failure(empty, "--date", "2026-03-15")
    assert empty.sql("select table_name from duckdb_tables() where schema_name = 'ODS'") == [("t",)]
    assert not list((empty.folder / "output").glob(".*spool*"))


def test_a_declared_total_is_reported_and_a_record_is_not_taken_for_one(empty):
    declare(empty, {"path": "t.csv", "total_label": "Total"})
    empty.write("t.csv", "name,n\nA,1\nTotal Energies,9\nTotal (EUR),10\n")
    assert load(empty) == ["s.t: left out 1 total. See ODS.t__left_out."]
    empty.write("t.csv", "name,n\nA,1\nTotal Energies,9\n")
    assert (load(empty), len(rows(empty))) == ([], 2)


def test_lines_that_are_no_records_are_counted_kept_and_not_scored(empty):
    ingest = {"path": "t.csv", "header_row": 2, "total_column": "n", "total_blanks": "id", "footer_label": ""}
    declare(empty, ingest, {"name": "id"}, {"name": "name", "config": {"meta": {"dq": {"sensitive": True}}}})
    empty.write(
        "t.csv", "Pay\nname,id,n\nS3CRET,1,5\nS3CRET Total,,5\nname,id,n\nB,2,6\n\nPrinted by S3CRET\n"
    )
    printed = empty.run("--to", "scan")
    counted = "s.t: left out 1 title, 1 total, 1 header line and 1 footer line. See ODS.t__left_out."
    assert counted in printed.json["notes"] and "S3CRET" not in repr(printed)
    assert counts(printed.rules["s_t_is_loaded_whole"]) == ("pass", 2, 0, 0)
    assert empty.sql("from ODS.t__left_out where line < 5") == [
        ("t.csv", 1, "Pay", "title"),
        ("t.csv", 4, "S3CRET Total,,5", "total"),
    ]
    empty.write("t.csv", "\nname,id,n\nA,1,5\nB,2,6\n")
    assert load(empty) == []
    assert empty.sql("select table_name from duckdb_tables() where schema_name = 'ODS'") == [("t",)]


def test_among_many_files_each_reject_names_its_own(empty):
    declare(empty, {"path": "in/*.csv"}, {"name": "id"}, {"name": "n", "data_type": "bigint"})
    for number in range(60):
        empty.write(f"in/{number:02}.csv", f"id,n\nk{number},{number}\n")
    empty.write("in/07.csv", "id,n\nk7,7\nbad,x\n")
    empty.write("in/55.csv", "n,id\n55,k55\n1,2,3\ny,worse\n")
    load(empty)
    assert empty.sql("select id, n from ODS.t where n is not null") == [(f"k{n}", n) for n in range(60)]
    assert empty.sql("select file, line, raw_text from ODS.t__rejects order by all") == [
        ("in/07.csv", 3, "x"),
        ("in/55.csv", 3, "1,2,3"),
        ("in/55.csv", 4, "y"),
    ]


def write_parquet(project, name, **columns):
    parquet.write_table(arrow.table(columns), project.write(name, b""))


def test_parquet_files_keep_their_folders_digits_and_number_types(empty):
    wide, digits = arrow.decimal256(76, 38), "12345678901234567890123.000000000000000000001"
    parts = {
        "plant=0100/sloc=A%2F1": (arrow.array([1], "int32"), arrow.array([2]), -math.nan, digits),
        "plant=0200/sloc=__HIVE_DEFAULT_PARTITION__": (
            arrow.array([2**40]),
            arrow.array([Decimal("0.125")]),
            0.5,
            "0",
        ),
    }
    for folder, (count, price, level, exact) in parts.items():
        columns = {
            "exact": arrow.array([Decimal(exact)], wide),
            "nested": arrow.array([[Decimal(exact)]], arrow.list_(wide)),
        }
        write_parquet(empty, f"t/{folder}/0.parquet", n=count, price=price, level=[level], **columns)
    empty.write("t/_SUCCESS", "")
    assert empty.dq("add", empty.folder / "t", "--domain", "s").code == 0
    load(empty)
    assert rows(empty) == [
        (1, Decimal("2.000"), None, digits, f"[{digits}]", "0100", "A/1"),
        (2**40, Decimal("0.125"), 0.5, "0", "[0]", "0200", None),
    ]


def test_nan_among_other_numbers_is_empty_if_declared_so(empty):
    declare(
        empty,
        {"path": "t.parquet"},
        {"name": "n", "config": {"meta": {"dq": {"empty_values": ["NaN", "-999"]}}}},
        {"name": "whole", "data_type": "bigint", "config": {"meta": {"dq": {"empty_values": ["-1"]}}}},
        {"name": "id", "data_type": "bigint"},
    )
    write_parquet(empty, "t.parquet", n=[1.5, math.nan, -999.0, 2.5], whole=[-1, 2, 3, 4], id=[1, 2, 3, None])
    load(empty)
    assert rows(empty) == [(1.5, None, 1), (2.5, 4, None), (None, 2, 2), (None, 3, 3)]


def test_a_parquet_cell_has_the_limit_of_any_other(empty):
    declare(empty, {"path": "t.parquet"})
    write_parquet(empty, "t.parquet", texts=[["short"], ["x" * 1_000_001]])
    assert "t.parquet, line 2, is past the limit" in failure(empty)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_and_the_file_is_not_blamed(empty, monkeypatch):
    declare(empty, {"path": "t.csv"})
    empty.write("t.csv", "id\n1\n")
    opened = Path.open
    monkeypatch.setattr(
        Path,
        "open",
        lambda path, *a, **k: opened(Path("/dev/full") if path.name.startswith("spool-") else path, *a, **k),
    )
    assert "s.t did not load: The disk is full." in failure(empty)
    with open_scratch() as scratch, pytest.raises(DiskFullError):
        scratch.duckdb.execute("copy (from range(99999)) to '/dev/full' (use_tmp_file false)")


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(empty):
    declare(empty, {"path": "t.tsv"})
    empty.write("t.tsv", 'id\ttext\nA\t"Big pipe\nB\tvalve\nC\tTube 1/2"\n')
    assert "1 line could not be read" in load(empty)[0]
    assert rows(empty) == [("B", "valve"), ("C", 'Tube 1/2"')]


def test_rejects_count_by_row_hide_what_is_sensitive_and_go_when_mended(empty):
    born = {"name": "born", "data_type": "date", "config": {"meta": {"dq": {"sensitive": True}}}}
    declare(
        empty, {"path": "t.csv"}, {"name": "id"}, born, {"name": "n", "data_type": "integer"}, row_key=["id"]
    )
    empty.write("t.csv", "id,born,n\nA,S3CRET,many\nB,S3CRET,1,\nC,1980-01-01,2\n")
    printed = empty.run()
    assert "s.t: 1 line and 2 cells could not be read. See ODS.t__rejects." in printed.json["notes"]
    assert empty.sql(
        "select rows_rejected, cells_rejected from DQ_HISTORY.loads where load_kind = 'full'"
    ) == [(1, 2)]
    assert counts(printed.rules["s_t_is_readable"]) == ("fail", 3, 2, 0)
    assert [(row["line"], row["raw_text"]) for row in empty.exported("s_t_is_readable")] == [
        ("2", "*** | many"),
        ("3", "***"),
    ]
    assert "S3CRET" not in repr([printed, empty.sql("from DQ_HISTORY.failing_rows")])

    empty.write("t.csv", "id,born,n\nA,,1\nB,,1\n")
    assert counts(empty.run("--to", "scan").rules["s_t_is_readable"]) == ("pass", 2, 0, 0)


@pytest.mark.parametrize(
    ("ingest", "column", "expected"),
    [
        ({"seperator": ";"}, {}, "separator"),
        ({}, {"data_type": "money"}, "cannot load the data_type 'money'"),
    ],
)
def test_a_wrong_declaration_is_refused(empty, ingest, column, expected):
    declare(empty, {"path": "t.csv", **ingest}, {"name": "id", **column})
    refusal = empty.dq("run").refusal()
    assert expected in refusal and "t.yml" in refusal


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"sheet": "Data"}, "csv has no `sheet`"),
        ({"encoding": "ansii"}, "no encoding 'ansii'"),
        ({"date_format": "%d.%m.%Y"}, "such as DD.MM.YYYY"),
        ({"number_format": "german"}, "'1.234,56'"),
    ],
)
def test_a_wrong_value_under_ingest_is_explained(keys, expected):
    with pytest.raises(ConfigError, match=expected):
        Extract.read({"path": "t.csv", **keys}, "t.yml")


def test_a_feed_that_breaks_off_leaves_the_last_good_table(empty):
    with FakeOData("successfactors", [{"userId": f"{n:03}"} for n in range(5)], key=["userId"]) as fake:
        declare(empty, fake.ingest(page_size=2))
        fake.inject(Reply(429, {"Retry-After": "7"}), at=2)
        fake.inject(fake.expire_tokens, at=3)
        load(empty)
        assert fake.waits == [7] and len(fake.tokens) == 2
        fake.rows.insert(0, {"userId": "new"})
        fake.inject(CUT, at=2, times=math.inf)
        rule = empty.run("--to", "scan", code=1).rules["s_t_is_loaded_whole"]
    assert (rule["status"], rule["message"]) == (
        "error",
        "s.t did not load.",
    )
    assert rows(empty) == [(f"{n:03}",) for n in range(5)]


def test_an_incremental_load_fetches_changes_and_keeps_the_rest(empty):
    def item(key, count, month):
        return {"Id": key, "Count": count, "ChangedOn": date(2026, month, 1)}

    def state():
        loads = empty.sql("select load_kind, rows_loaded from DQ_HISTORY.loads order by ended_at")
        return [one for one in loads if one[0]][-1], [row[:2] for row in rows(empty)]

    columns = [
        {"name": "Id"},
        {"name": "Count", "data_type": "int"},
        {"name": "ChangedOn", "data_type": "date"},
    ]
    with FakeOData("v2", [item("A", "bad", 1), item("B", "2", 1), item("C", "3", 3)], key=["Id"]) as fake:
        declare(empty, fake.ingest(changed_on="ChangedOn"), *columns, row_key=["Id"])
        assert load(empty) == ["s.t: 1 cell could not be read. See ODS.t__rejects."]
        fake.rows = [item("B", "20", 4), item("C", "3", 3), item("D", "4", 4)]
        rules = empty.run("--to", "scan").rules
        assert state() == (("incremental", 3), [("A", None), ("B", 20), ("C", 3), ("D", 4)])
        assert counts(rules["s_t_is_readable"]) == ("fail", 4, 1, 0)
        assert (load(empty), state()[0]) == ([], ("incremental", 2))

        load(empty, "--full-refresh")
        assert state() == (("full", 3), [("B", 20), ("C", 3), ("D", 4)])
        declare(empty, fake.ingest(changed_on="ChangedOn", filter="Id ne 'C'"), *columns, row_key=["Id"])
        load(empty)
        assert state() == (("full", 2), [("B", 20), ("D", 4)])
