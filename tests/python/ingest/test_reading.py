"""A cell's way from a file to its type, without dbt."""

import csv
import random
from datetime import date, datetime, time
from decimal import Decimal

import duckdb
import pytest

from dq_monitor.common.errors import RunError
from dq_monitor.ingest import casts
from dq_monitor.ingest.readers.formats import read_file
from dq_monitor.project import Extract
from dq_monitor.project.ingest_declarations import read_column_type

pytestmark = pytest.mark.quick


def read(text, data_type, number_format="1234.56", date_format="YYYY-MM-DD"):
    extract = Extract(path="file.csv", number_format=number_format, date_format=date_format)
    sql = casts.cast("cell", read_column_type(data_type, "test"), extract)
    with duckdb.connect() as engine:
        engine.execute("set TimeZone = 'Europe/Berlin'")
        return engine.execute(f"select {sql} from (select ? as cell)", [text]).fetchone()[0]


@pytest.mark.parametrize(
    ("text", "number_format", "expected"),
    [
        ("1.234,50-", "1.234,56", "-1234.5"),
        ("1.234", "1.234,56", "1234"),
        ("1.23", "1.234,56", None),
        ("1,234.50", "1.234,56", None),
        ("1,5", "1,234.56", None),
        ("12,34,567.5", "1,234.56", "1234567.5"),
        ("(7.25)", "1,234.56", "-7.25"),
        ("1\u202f234,5", "1 234,56", "1234.5"),
        ("1\u2019234.5", "1'234.56", "1234.5"),
        (" \u22123 ", "1234.56", "-3"),
        ("1.5E+3", "1234.56", "1500"),
        ("1.230", "1234.56", "1.23"),
        *((text, "1234.56", None) for text in ("1.235", "1_000", "0x10", "-1-", "NaN", "12345678901", "-")),
    ],
)
def test_a_number_is_exact_or_refused(text, number_format, expected):
    assert read(text, "decimal(12, 2)", number_format) == (expected and Decimal(expected))


@pytest.mark.parametrize(
    ("text", "data_type", "date_format", "expected"),
    [
        ("03/04/2026", "date", "DD/MM/YYYY", date(2026, 4, 3)),
        ("3/4/2026", "date", "MM/DD/YYYY", date(2026, 3, 4)),
        ("13/04/2026", "date", "MM/DD/YYYY", None),
        ("03/04/26", "date", "DD/MM/YYYY", None),
        ("03/04/2026", "date", "YYYY-MM-DD", None),
        ("20260304", "date", "DD.MM.YYYY", date(2026, 3, 4)),
        ("04-Mar-2026", "date", "DD-MMM-YYYY", date(2026, 3, 4)),
        ("01.01.0000", "date", "DD.MM.YYYY", None),
        ("2026-03-04 00:00:00", "date", "YYYY-MM-DD", date(2026, 3, 4)),
        ("2026-03-04 08:00:00", "date", "YYYY-MM-DD", None),
        ("infinity", "date", "YYYY-MM-DD", None),
        ("20260304081500", "timestamp", "YYYY-MM-DD", datetime(2026, 3, 4, 8, 15)),
        ("3/4/2026 12:30 AM", "timestamp", "MM/DD/YYYY", datetime(2026, 3, 4, 0, 30)),
        ("2026-03-04T08:00:00Z", "timestamp", "YYYY-MM-DD", datetime(2026, 3, 4, 9)),
        ("2026-03-04 25:00", "timestamp", "YYYY-MM-DD", None),
        ("081500", "time", "YYYY-MM-DD", time(8, 15)),
        ("2.5", "integer", "YYYY-MM-DD", None),
        ("007", "integer", "YYYY-MM-DD", 7),
        ("1e999", "float", "YYYY-MM-DD", None),
        ("X", "boolean", "YYYY-MM-DD", True),
        ("maybe", "boolean", "YYYY-MM-DD", None),
    ],
)
def test_no_other_value_is_rounded_or_guessed(text, data_type, date_format, expected):
    assert read(text, data_type, date_format=date_format) == expected


@pytest.mark.parametrize(
    ("native_type", "data_type", "is_held"),
    [
        ("UINTEGER", "bigint", True),
        ("UBIGINT", "bigint", False),
        ("DECIMAL(9,2)", "bigint", False),
        ("DECIMAL(9,2)", "decimal(10, 3)", True),
        ("DECIMAL(9,2)", "decimal(9, 3)", False),
        ("DECIMAL(9,2)", "decimal(18, 1)", False),
        ("DECIMAL(9,2)[]", "decimal(9, 2)", False),
        ("DOUBLE", "double", False),
    ],
)
def test_a_parquet_column_goes_unchecked_only_if_no_value_can_misfit(native_type, data_type, is_held):
    assert casts.holds(read_column_type(data_type, "test"), native_type) == is_held


@pytest.mark.parametrize("seed", range(12))
def test_whatever_a_csv_writer_wrote_comes_back(tmp_path, seed):
    chance = random.Random(seed)
    separator, encoding = chance.choice(",;\t|"), chance.choice(["utf-8", "utf-8-sig", "utf-16"])
    pieces = [*"aä名 ,;|\t\n\"'\\\x1f\0\u2028", "😀", "NULL"]
    rows = [
        (f"k{n}", *("".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(3)))
        for n in range(300)
    ]
    path = tmp_path / "file.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([list("abcd"), *rows])
    raw = read_file(path, Extract(path=path.name, separator=separator, encoding=encoding), tmp_path)[0]
    assert [tuple(cell or "" for cell in row[1:]) for row in duckdb.sql(raw.select).fetchall()] == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("end", "expected"), [("\r\n", True), ("\r", True), ("\n\x1a", True), ("", False)])
def test_a_file_that_stops_in_the_middle_of_a_line_is_noticed(tmp_path, encoding, end, expected):
    path = tmp_path / "file.csv"
    path.write_bytes(f"id\nA{end}".encode(encoding))
    raw = read_file(path, Extract(path=path.name, encoding=encoding), tmp_path)[0]
    assert (raw.rows, raw.ends_with_line_break) == (1, expected)


def test_a_last_row_of_only_a_line_break_is_no_total(tmp_path):
    path = tmp_path / "file.csv"
    path.write_text('id,text\nA,x\n,"\n"\n')
    assert read_file(path, Extract(path=path.name, total_label="Total"), tmp_path)[0].left_out.rows == 0


@pytest.mark.parametrize(
    ("written", "declared", "expected"),
    [
        ("cp1252", "utf-8", "line 9002, is not utf-8 text"),
        ("utf-16", "cp1252", "line 1, is not cp1252 text"),
        ("utf-8", "cp1252", "UTF-8, not cp1252"),
    ],
)
def test_a_file_in_another_encoding_than_declared_is_refused(tmp_path, written, declared, expected):
    path = tmp_path / "file.csv"
    path.write_text("id,name\n" + "1,a\n" * 9000 + "2,Müller\n", encoding=written)
    with pytest.raises(RunError, match=expected):
        read_file(path, Extract(path=path.name, encoding=declared), tmp_path)[0]


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (("name\n" + "Müller\n" * 9).encode() + "Crème\n".encode("cp1252"), "mostly UTF-8, not cp1252"),
        ("Имя,id\nAnna,4711\n".encode("utf-16"), "line 1, is not cp1252 text"),
        ("Имя,id\nAnna,4711\n".encode("utf-16-le"), "line 1, is not cp1252 text"),
    ],
)
def test_a_less_obvious_mismatch_of_encodings_is_refused_too(tmp_path, contents, expected):
    path = tmp_path / "file.csv"
    path.write_bytes(contents)
    with pytest.raises(RunError, match=expected):
        read_file(path, Extract(path=path.name, encoding="cp1252"), tmp_path)[0]


@pytest.mark.parametrize(("name", "encoding"), [("Müller, „Fuß“", "cp1252"), ("山田商事", "cp932")])
def test_legacy_text_is_not_mistaken_for_utf8(tmp_path, name, encoding):
    path = tmp_path / "file.tsv"
    path.write_text(f"name\n{name}\n", encoding=encoding)
    raw = read_file(path, Extract(path=path.name, encoding=encoding), tmp_path)[0]
    assert duckdb.sql(raw.select).fetchall() == [(2, name)]
