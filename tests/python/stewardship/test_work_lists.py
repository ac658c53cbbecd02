"""Each owner gets a workbook of their failing rows, and what they accept in it becomes waivers."""

import csv
import random
import shutil
import subprocess
from datetime import date, datetime
from itertools import combinations, product
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook
from support.sandbox import Sandbox, dq, read_csv

from dq_monitor.pipeline.context import RunContext
from dq_monitor.stewardship.waivers.accepted_rows import AcceptedRow, last_day, read_accepted_rows
from dq_monitor.stewardship.work_lists import contents, workbook
from dq_monitor.stewardship.work_lists.row_token import RowToken

SOURCES = """
sources:
  - name: buying
    schema: main
    tables:
      - name: stg_buying__vendors
        identifier: vendors
        config: {meta: {dq: {owner: buyers@example.com, row_key: [system, id], show: [name]}}}
        columns:
          - name: country
            data_tests:
              - not_null:
                  name: has_country
                  description: Payments need it.
                  config: {severity: warn, meta: {dq: {weight: 2, how_to_fix: "=Set it in XK02."}}}
          - name: postcode
            data_tests:
              - matches_pattern: {name: postcode_fits, arguments: {pattern: "[0-9]{5}"}, config: {severity: warn}}
          - name: iban
            config: {meta: {dq: {sensitive: true}}}
            data_tests:
              - is_iban: {name: iban_is_valid}
          - name: absent
            data_tests:
              - not_null: {name: cannot_run}
      - name: history
        identifier: notes
        config: {meta: {dq: {owner: buyers@example.com}}}
        columns:
          - {name: body, data_tests: [{not_null: {name: has_body, config: {severity: warn}}}]}
      - name: people
        config: {meta: {dq: {domain: hr, owner: buyers@example.com, row_key: [badge], show: ["Accept?"]}}}
        columns:
          - {name: badge, config: {meta: {dq: {sensitive: true}}}}
          - name: boss
            data_tests:
              - not_null: {name: has_boss}
              - not_null: {name: orphaned, config: {meta: {dq: {owner: null, blocking: true}}}}
      - name: parts
        config: {meta: {dq: {domain: stock, row_key: [code], show: [name]}}}
        columns:
          - name: weight
            data_tests: [{accepted_values: {arguments: {values: ["1"]}}}]
          - name: unit
            data_tests: [not_null]
      - name: cards
        identifier: parts
        config: {meta: {dq: {domain: stock, row_key: [code]}}}
        columns:
          - {name: code, config: {meta: {dq: {sensitive: true}}}}
          - {name: unit, data_tests: [not_null]}
      - name: orders
        config:
          meta:
            dq:
              domain: sales
              time_column: day
              monitors:
                - {kind: volume, segment_by: [shop], description: Half a load looks like this.}
                - {kind: source_count, to: people}
                - {kind: volume, name: young, where: "day > '2026-03-01'"}
                - {kind: volume, name: blind, where: "shop = 'South'"}
        columns:
          - name: kind
            data_tests:
              - accepted_values: {name: few, arguments: {values: [A, "B ", 3]}}
              - accepted_values: {name: many, arguments: {values: MANY}}
              - accepted_values: {name: secret, arguments: {values: [S3CRET]}, config: {meta: {dq: {sensitive: true}}}}
""".replace("MANY", str([str(n) for n in range(100)]))
ODD_NAME = "<r>Ünï\x01_x0041_ " + "long " * 10_000
VENDORS = [
    ("P", "007", "Bond", None, "=1+1", None),
    ("P", "7", "http://example.com", "DE", " 01067", None),
    ("P", "a|b", ODD_NAME, None, "01067", None),
    ("P", "0009", "@Bank", "DE", "01067", "S3CRET"),
    ("P", "1", "Fine", "DE", "01067", None),
]
# Keys, names and values that differ only in what a trip through CSV may lose.
PARTS = [
    ("007", "Bolt", "2.5", None),
    ("7", "bolt", "25", None),
    ("A-1", "Гайка", "02", None),
    ("A1", "Шайба", "2", "kg"),
    ("a1", "Bolt", "2", None),
    ("Болт", "Nut", "1", None),
    ("Винт", "Nut", "1", None),
    ("0042", "Pin", "1.50", "kg"),
]
BUYING = "buying/work-list-{day}-buying-buyers_example_com.xlsx"
HEADER = "rule,key,reason,expiry\n"
INPUTS = ("Accept?", "Why accept it", "Accept until")


def work_list(project, day="2026-03-08", name=BUYING):
    return project.folder / "output/exports" / day / name.format(day=day)


def table_of(sheet):
    headings, *rows = sheet.iter_rows(min_row=4, values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def text_of(sheet):
    return "\n".join(" | ".join(str(cell) for cell in row if cell is not None) for row in sheet.values)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Sandbox.create(tmp_path_factory.mktemp("work_list") / "project")
    project.write("models/sources.yml", SOURCES)
    project.sql(
        "create table vendors (system text, id text, name text, country text, postcode text, iban text)"
    )
    project.sql("create table notes as select 'Ann' as author, null::text as body")
    project.sql(
        """create table people as select 'S3CRET-BADGE' as badge, 'no' as "Accept?", null::text as boss"""
    )
    project.sql(
        "create table orders as select date '2026-03-08' - age::int as day, 'North' as shop, "
        "if(age + n = 0, 'Z', null) as kind from range(90) as a(age), range(40) as b(n) where age > 0 or n < 2"
    )
    project.sql("create table parts (code text, name text, weight text, unit text)")
    for part in PARTS:
        project.sql("insert into parts values (?, ?, ?, ?)", part)
    project.sql("insert into vendors values (?, ?, ?, ?, ?, ?)", VENDORS[2])
    project.run("--date", "2026-03-01", "--from", "scan", "--to", "scan", code=1)
    # DM has never been built.
    project.run("--from", "export", "--to", "export")
    for vendor in (*VENDORS[:2], *VENDORS[3:]):
        project.sql("insert into vendors values (?, ?, ?, ?, ?, ?)", vendor)
    assert project.run("--date", "2026-03-08", "--from", "scan", code=1).json["steps"]["export"] == "done"
    shutil.copy(work_list(project), project.folder / "sent.xlsx")
    return project


@pytest.fixture
def project(built):
    """With no waivers."""
    if (built.folder / "seeds/waivers.csv").read_bytes() != HEADER.encode():
        built.write("seeds/waivers.csv", HEADER)
    return built


@pytest.fixture(scope="module")
def book(built):
    return load_workbook(built.folder / "sent.xlsx")


def test_each_owner_has_a_list_in_each_of_their_domains(built):
    lists = {path.name: load_workbook(path) for path in work_list(built).parents[1].glob("hr/*.xlsx")}
    assert sorted(lists) == [
        "work-list-2026-03-08-hr-buyers_example_com.xlsx",
        "work-list-2026-03-08-hr-no-owner.xlsx",
    ]
    for one in lists.values():
        [row] = table_of(one["People"])
        assert (one.sheetnames, row["badge"], row["Accept? (field)"]) == (
            ["Start here", "People"],
            "***",
            "no",
        )
        assert "S3CRET" not in repr(RowToken.read(row["Keep this"]))
    assert load_workbook(work_list(built)).sheetnames == ["Start here", "Vendors", "History 2"]


def test_records_come_by_priority_with_their_faults_together(book):
    rows = table_of(book["Vendors"])
    old, new = datetime(2026, 3, 1), datetime(2026, 3, 8)
    assert [
        tuple(row[name] for name in ("Priority", "id", "Field", "Value", "Since", "Status")) for row in rows
    ] == [
        (1, "0009", "iban", "***", new, "New"),
        (2, "007", "country", "(empty)", new, "New"),
        (2, "007", "postcode", "=1+1", new, "New"),
        (3, "a|b", "country", "(empty)", old, "Open"),
        (4, "7", "postcode", "␣01067", new, "New"),
    ]
    assert rows[1]["What is wrong"] == "country is empty. Payments need it."
    assert rows[1]["How to fix it"] == "=Set it in XK02."


def test_text_stays_text_and_secrets_stay_out(book):
    cells = [cell for sheet in book.worksheets[1:] for row in sheet.iter_rows() for cell in row]
    assert not [
        cell for cell in cells if cell.data_type == "f" or cell.hyperlink or "S3CRET" in str(cell.value)
    ]
    name = table_of(book["Vendors"])[3]["name"]
    assert name.startswith("<r>Ünï␁") and name.endswith("… (shortened)") and len(name) < 400


def test_a_value_that_looks_like_a_workbooks_own_xml_stays_text(tmp_path):
    """XlsxWriter 3.2.0 writes such a text unescaped."""
    value = "<r>Smith & Sons</r>"
    with workbook.Workbook(tmp_path / "one.xlsx", {"constant_memory": True}) as book:
        workbook._SheetWriter(book, "One").add_row([(value, "text")])
    assert load_workbook(tmp_path / "one.xlsx").active["A1"].value == value


def test_a_row_without_a_key_is_shown_whole(book):
    [row] = table_of(book["History 2"])
    assert (row["Record"], row["Value"], row["Since"], row["Keep this"]) == (
        "author: Ann",
        "(empty)",
        None,
        None,
    )


def test_monitors_and_allowed_values_are_told_in_words(built):
    sales = load_workbook(work_list(built, name="sales/work-list-{day}-sales-no-owner.xlsx"))
    rows = {row["What is wrong"]: row for row in table_of(sales["Orders"])}
    volume = rows.pop("The number of rows is unusual for this day. Half a load looks like this.")
    assert volume["Record"] == "period: 2026-03-08, segment: North"
    assert volume["Field"] == "Found\nExpected\nUsual from\nUsual up to"
    assert volume["Value"].startswith("2\n40\n")
    agreement = rows.pop("The number of rows does not agree with people.")
    assert (agreement["Field"], agreement["Value"]) == ("Found\nExpected", "3562\n1")
    assert sorted(rows) == [
        "kind is not one of the allowed values (A, B␣, 3).",
        "kind is not one of the allowed values.",
    ]


def test_a_monitor_that_is_learning_is_left_out_and_one_that_sees_nothing_says_why(built):
    text = text_of(
        load_workbook(work_list(built, name="sales/work-list-{day}-sales-no-owner.xlsx"))["Start here"]
    )
    assert "young" not in text and "“blind”: No closed period has had a row." in text


def test_the_first_sheet_counts_links_and_names_what_was_not_checked(built, book):
    text = text_of(book["Start here"])
    assert (
        "6 failing rows to fix" in text
        and "Vendors | country is empty. Payments need it. | 2 | CSV file" in text
    )
    assert "“cannot run”: It could not be checked." in text
    links = [cell.hyperlink.target.replace("\\", "/") for cell in book["Start here"]["E"] if cell.hyperlink]
    assert [len(read_csv(work_list(built).parent / link)) for link in links] == [1, 2, 2, 1]


def test_without_dm_only_the_dates_are_missing(built):
    [row] = table_of(load_workbook(work_list(built, "2026-03-01"))["Vendors"])
    assert (row["id"], row["Since"]) == ("a|b", None)


def test_a_long_sheet_is_cut_and_says_so(project, monkeypatch):
    for module in (contents, workbook):
        monkeypatch.setattr(module, "MAX_ROWS", 3)
    project.run("--from", "export", "--to", "export")
    cut = load_workbook(work_list(project))
    assert [row["id"] for row in table_of(cut["Vendors"])] == ["0009", "007", "007"]
    assert (
        "5 failing rows" in cut["Vendors"]["A2"].value
        and "Only the first 3 are listed" in cut["Vendors"]["A3"].value
    )
    assert "| 2 | CSV file | The sheet lists only 1." in text_of(cut["Start here"])
    monkeypatch.undo()
    project.run("--from", "export", "--to", "export")
    assert work_list(project).read_bytes() == (project.folder / "sent.xlsx").read_bytes()


def test_a_rerun_spares_a_list_that_was_saved_or_copied(project):
    path = work_list(project)
    copy = shutil.copy(path, path.with_stem(f"{path.stem} - Copy"))
    load_workbook(path).save(path)
    saved = path.read_bytes()
    [note] = project.run("--from", "export", "--to", "export").json["notes"]
    assert "has been edited" in note and path.read_bytes() == saved and copy.exists()
    copy.replace(path)


@pytest.mark.parametrize("is_hourly", [False, True])
def test_only_a_weekly_run_writes_and_removes_lists(project, monkeypatch, is_hourly):
    monkeypatch.setattr(RunContext, "writes_scorecard", not is_hourly)
    others = work_list(project, name="hr/work-list-{day}-hr-no-owner.xlsx")
    kept = {path: path.read_bytes() for path in others.parents[1].rglob("*.xlsx")}
    work_list(project).unlink()
    # As if HR's failing rows had been mended.
    plan = contents.plan_work_lists
    monkeypatch.setattr(contents, "plan_work_lists", lambda *given: plan(*given)[:1])
    project.run("--from", "export", "--to", "export")
    assert (work_list(project).exists(), others.exists()) == (not is_hourly, is_hourly)
    for path, written in kept.items():
        path.write_bytes(written)


def test_sheet_names_suit_excel():
    taken = {"history"}
    names = [
        contents._sheet_name(name, taken)
        for name in ("a/b:[c]*?", "A_B_C", "x" * 40, "x" * 41, "𠀀" * 20, "?", None)
    ]
    assert names == ["A b c", "A B C 2", "X" + "x" * 30, "X" + "x" * 28 + " 2", "𠀀" * 15, "Table", "Other"]


def marked(book, marks):
    """The vendors' rows, headings first. `marks` are by position among them, from 0."""
    rows = table_of(book["Vendors"])
    for position, mark in marks.items():
        rows[position] |= mark if isinstance(mark, dict) else dict(zip(INPUTS, mark, strict=True))
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def saved(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def seed_of(project):
    return (project.folder / "seeds/waivers.csv").read_bytes().decode()


GOOD = ("x", "Known", date(2099, 3, 31))
WAIVER = "has_country,P|007,Known,2099-03-31\n"


def test_each_row_that_cannot_be_used_is_named_and_the_others_count(project, book, tmp_path):
    headings, *_, good, other, _, _ = marked(book, {1: GOOD})
    row = dict(zip(headings, good, strict=True))
    reference = RowToken.read(row["Keep this"])
    spoilt = [
        ({"Accept?": "maybe"}, "neither yes nor no"),
        ({"Accept?": None}, "no yes under"),
        ({"Why accept it": " "}, "nothing under 'Why accept it'"),
        ({"Accept until": None}, "nothing under 'Accept until'"),
        ({"Accept until": "03/04/2099"}, "could be 2099-03-04 or 2099-04-03"),
        ({"Accept until": date(2020, 1, 1)}, "has passed"),
        ({"id": "0009"}, "only some columns were sorted"),
        ({"Keep this": other[headings.index("Keep this")]}, "only some columns were sorted"),
        ({"Keep this": row["Keep this"][:-12]}, "was changed"),
        ({"Keep this": None}, "which record"),
        ({"Keep this": str(reference._replace(rule_key="gone"))}, "removed or renamed"),
        ({"Keep this": str(reference._replace(row_key="id"))}, "row_key of has_country has changed"),
        ({"Keep this": str(reference._replace(row_id=""))}, "key is empty"),
    ]
    declined = row | {"Accept?": "No", "Accept until": "2100-01-01"}
    rows = [headings, *(list((row | change).values()) for change, _ in spoilt), good, list(declined.values())]
    printed = project.dq("waive", saved(tmp_path / "back.xlsx", rows))
    assert (printed.code, seed_of(project)) == (1, HEADER + WAIVER)
    for number, (line, (_, cause)) in enumerate(zip(printed.err.splitlines(), spoilt, strict=True), start=2):
        assert f"back.xlsx, sheet 'Sheet', row {number}: " in line and cause in line


def test_rearranged_files_give_the_same_waiver(project, book, tmp_path):
    rows = marked(book, {1: ("Yes ", "Known", "31.3.2099")})
    forms = {
        "columns reversed": [row[::-1] for row in rows],
        "headings sorted in": [*rows[2:], *rows[:2]],
        "columns added and dropped": [["Reason", *row[3:]] for row in [rows[0], rows[2]]],
    }
    files = [saved(tmp_path / f"{name}.xlsx", form) for name, form in forms.items()]
    for encoding, separator in [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]:
        files.append(tmp_path / f"{encoding}.csv")
        with files[-1].open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([["A title, and more"], [], *rows])
    printed = project.dq("waive", *files)
    assert (printed.code, printed.err, seed_of(project)) == (0, "", HEADER + WAIVER)
    assert f"Waived already: {len(files) - 1}." in printed.out


@pytest.mark.parametrize(
    ("encoding", "reason", "letters"),
    [("cp1252", "Geprüft, für später", "ä ü"), ("cp1252", "Known", None), ("utf-8", "Geprüft", None)],
)
def test_the_letters_that_a_guessed_encoding_gave_a_reason_are_shown(
    project, book, tmp_path, encoding, reason, letters
):
    with (path := tmp_path / "back.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows(marked(book, {1: ("yes", reason, "2099-03-31")}))
    summary = project.dq("waive", path).out
    assert reason in seed_of(project) and ("guessed" in summary) == bool(letters)
    assert not letters or f"letters: {letters}. If they are wrong, correct them in seeds/" in summary
    assert "guessed" not in project.dq("waive", path).out


@pytest.fixture(scope="module")
def stock(built):
    return load_workbook(work_list(built, name="stock/work-list-{day}-stock-no-owner.xlsx"))


def accept(row):
    row.update(zip(INPUTS, GOOD, strict=True))


def failing_row_of(row):
    return RowToken.read(row["Keep this"])[:3]


def read_back(folder, rows, encoding="utf-8"):
    """The failing rows that the rows would waive, and how many of them are refused."""
    with (folder / "back.csv").open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    marks = read_accepted_rows(folder / "back.csv")
    rows = [mark.token[:3] for mark in marks if isinstance(mark, AcceptedRow)]
    return set(rows), len(marks) - len(rows)


def shuffled(rows, columns, chance):
    """As any sort of only those columns may leave them."""
    others = chance.sample(rows, len(rows))
    return [row | {name: other[name] for name in columns} for row, other in zip(rows, others, strict=True)]


@pytest.mark.parametrize("sheet", ["Parts", "Cards"])
@pytest.mark.parametrize("marks_first", [True, False])
def test_sorting_any_range_of_columns_never_waives_another_record(stock, tmp_path, sheet, marks_first):
    chance, sent = random.Random(3), table_of(stock[sheet])
    headings = list(sent[0])
    read = headings[: headings.index("Accept?")]
    for (start, end), count in product(combinations(range(len(headings) + 1), 2), (1, 3, 5)):
        columns, rows = headings[start:end], [dict(row) for row in sent]
        if not marks_first:
            rows = shuffled(rows, columns, chance)
        meant = set()
        for row in (chosen := chance.sample(rows, count)):
            accept(row)
            # A row that is pieced together from several failing rows means none of them.
            meant |= {failing_row_of(one) for one in sent if all(one[name] == row[name] for name in read)}
        if marks_first:
            rows = shuffled(rows, columns, chance)
        waived, refused = read_back(tmp_path, rows)
        assert waived <= meant and (refused or len(waived) == len(chosen)), columns
        assert not (refused and columns == headings)


@pytest.mark.parametrize(("key", "twin"), [("007", "7"), ("A-1", "A1"), ("A1", "a1"), ("Болт", "Винт")])
def test_a_key_is_told_from_its_twin_even_if_all_other_rows_are_deleted(stock, tmp_path, key, twin):
    row = next(row for row in table_of(stock["Parts"]) if row["code"] == key)
    accept(row)
    assert read_back(tmp_path, [row]) == ({failing_row_of(row)}, 0)
    assert read_back(tmp_path, [row | {"code": twin}]) == (set(), 1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "cp1252"])
def test_what_a_trip_through_csv_does_to_a_value_is_tolerated(stock, tmp_path, encoding):
    rows = table_of(stock["Parts"])
    for row in rows:
        accept(row)
        row["Since"] = f"{row['Since']:%d.%m.%Y}"
        if row["code"] == "0042":
            row.update(code=42, Value="1,5")
    assert read_back(tmp_path, rows, encoding) == (set(map(failing_row_of, rows)), 0)


def test_a_list_with_only_loose_checksums_is_read(project, tmp_path):
    """As the first release wrote it."""
    reference = "dq1:WyJyOTlhODMwYjQ2Zjg4YTczZiIsInN5c3RlbXxpZCIsIlB8MDA3Iix7IldoYXQgaXMgd3JvbmciOjIwMjAsInN5c3RlbSI6Mzc0NTcsImlkIjoyMTM0Nn1d:34c66ab4"
    headings = ["system", "id", "What is wrong", *INPUTS, "Keep this"]
    rows = [["P", key, "country is empty. Payments need it.", *GOOD, reference] for key in ("007", "0009")]
    printed = project.dq("waive", saved(tmp_path / "back.xlsx", [headings, *rows]))
    assert "row 3: Its 'id' was changed" in printed.err and seed_of(project) == HEADER + WAIVER


def test_the_seed_only_grows_and_keeps_its_layout(project, book, tmp_path):
    old = '\ufeffKey,Rule,ticket,reason,expiry\r\nx,gone,,"Over",2020-01-01\r\nP|007,has_country,T-1,Short,2098-01-01'
    old += "\r\nP|7,postcode_fits,,Longer,2100-01-01"
    project.write("seeds/waivers.csv", old.encode())
    back = saved(tmp_path / "back.xlsx", marked(book, {1: ("x", '+A1, "really"\nso', GOOD[2]), 4: GOOD}))
    for said in ("Added 1 waiver", "Added 0 waivers"):
        assert project.dq("waive", back).out.startswith(said)
        assert seed_of(project) == old + '\r\nP|007,has_country,,"\'+A1, ""really"" so",2099-03-31\r\n'


def test_waiving_says_that_it_lifts_no_hold(project, book, tmp_path):
    people = load_workbook(work_list(project, name="hr/work-list-{day}-hr-no-owner.xlsx"))["People"]
    row = table_of(people)[0] | dict(zip(INPUTS, GOOD, strict=True))
    plain = saved(tmp_path / "plain.xlsx", marked(book, {1: GOOD}))
    blocking = saved(tmp_path / "blocking.xlsx", [list(row), list(row.values())])
    said = project.dq("waive", plain, blocking).out
    assert said.startswith("Added 2 waivers") and said.endswith("held for as long as these fail: orphaned.\n")


def test_a_sensitive_key_is_waived_by_its_hash_and_never_in_the_clear(project, tmp_path):
    people = load_workbook(work_list(project, name="hr/work-list-{day}-hr-no-owner.xlsx"))["People"]
    row = table_of(people)[0] | dict(zip(INPUTS, GOOD, strict=True))
    from_before = RowToken.read(row["Keep this"])._replace(row_key="badge", row_id="S3CRET-BADGE")
    rows = [list(row), list(row.values()), list((row | {"Keep this": str(from_before)}).values())]
    assert "has become sensitive" in project.dq("waive", saved(tmp_path / "back.xlsx", rows)).err
    [hashed] = project.exported("orphaned")
    assert seed_of(project) == f"{HEADER}orphaned,{hashed['dq_row_id']},Known,2099-03-31\n"


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda path: path.unlink(), "Cannot read"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "is damaged"),
        (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600)), "password"),
        (lambda path: path.write_bytes(b""), "is not a work list"),
        (lambda path: saved(path, [["a", "b"], [1, 2]]), "is not a work list"),
    ],
)
def test_a_file_that_cannot_be_read_changes_nothing(project, book, tmp_path, spoil, expected):
    good, bad = (saved(tmp_path / name, marked(book, {1: GOOD})) for name in ("good.xlsx", "bad.xlsx"))
    spoil(bad)
    assert expected in project.dq("waive", good, bad).refusal()
    assert seed_of(project) == HEADER


def test_a_sheet_that_lost_a_heading_is_not_passed_over(project, book, tmp_path):
    printed = project.dq("waive", saved(tmp_path / "back.xlsx", marked(book, {1: GOOD})[1:]))
    assert printed.code == 1 and "It needs one column 'Accept?', and has 0" in printed.err


def test_a_project_that_would_ignore_the_seed_is_refused(project, tmp_path):
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(project.folder / name, tmp_path)
    assert "dq.yml" in dq("waive", project.folder / "sent.xlsx", "--project-dir", tmp_path).refusal()


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2027-03-31",
            "2027/3/31",
            "31.03.2027",
            "31. 3. 27",
            "31/03/2027",
            "3/31/27",
            "31-03-2027",
            "20270331",
        ),
        *(
            "31 March 2027",
            "Mar 31st, 2027",
            "31. März 2027",
            "31-Mar-27",
            "31 de marzo de 2027",
            "31 MARS 2027",
        ),
        *("2027-03-31 00:00:00", "2027-03-31T23:59:59Z", 46477.0, 20270331.0, datetime(2027, 3, 31, 12)),
    ],
)
def test_dates_in_the_owners_notation(written):
    assert last_day(written) == date(2027, 3, 31)


@pytest.mark.parametrize(
    "written",
    [
        "01/02/2027",
        "27-03-31",
        "31.02.2027",
        "03.31.2027",
        "March 2027",
        "31.3.",
        "2027",
        "31.3.202",
        "never",
        90.0,
        True,
    ],
)
def test_a_date_is_never_guessed(written):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        last_day(written)


def test_a_list_marked_in_libreoffice_is_waived_in_the_next_run(project, tmp_path):
    python = "/usr/bin/python3"
    if (
        not (shutil.which("soffice") and shutil.which(python))
        or subprocess.run([python, "-c", "import uno"]).returncode
    ):
        pytest.skip("It needs LibreOffice: apt-get install libreoffice-calc-nogui python3-uno")
    script = Path(__file__).parents[1] / "support/libreoffice_owner.py"
    subprocess.run([python, script, project.folder / "sent.xlsx", tmp_path], check=True, timeout=300)
    assert [row["id"] for row in table_of(load_workbook(tmp_path / "marked.xlsx")["Vendors"])][:2] == [
        "7",
        "007",
    ]
    for ending in ("csv", "xls", "ods", "xlsx"):
        project.write("seeds/waivers.csv", HEADER)
        printed = project.dq("waive", tmp_path / f"marked.{ending}")
        assert (printed.code, printed.err) == (0, ""), ending
        assert seed_of(project).splitlines()[1:] == [
            'has_country,P|007,"Gelöscht, im März",2099-03-31',
            "has_country,P|a%7Cb,Dormant,2099-05-01",
            "postcode_fits,P|7,Has none,2099-12-31",
        ], ending
    rules = project.run("--date", "2026-03-15", "--from", "scan", code=1).rules
    assert (rules["has_country"]["rows_waived"], rules["postcode_fits"]["rows_waived"]) == (2, 1)
    rows = table_of(load_workbook(work_list(project, "2026-03-15"))["Vendors"])
    assert [(row["id"], row["Status"], row["Accept?"]) for row in rows] == [
        ("0009", "Open", None),
        ("007", "Open", None),
        ("007", "Accepted until 2099-03-31: Gelöscht, im März", None),
        ("7", "Accepted until 2099-12-31: Has none", None),
        ("a|b", "Accepted until 2099-05-01: Dormant", None),
    ]
