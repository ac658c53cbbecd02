"""From a user's own CSV to its scores and failing rows."""

import csv
from contextlib import chdir
from datetime import date

import pytest
import yaml
from support.sandbox import Sandbox, counts, dq, workbook
from support.scorecards import first_screen, shown_rules

from dq_monitor.authoring.add.analysis import analyze as analyze_profile
from dq_monitor.authoring.add.analysis import read_files
from dq_monitor.authoring.add.profile import open_scratch
from dq_monitor.authoring.discovery.rules import suggest_rules
from dq_monitor.common.errors import RunError
from dq_monitor.project.personal_data import is_about_people

VENDORS = """\
Vendor No,Name,Country,Postcode,Remark
0000004711,Müller GmbH,DE,01067,
0000004712,"Smith, Ltd",NA,10115,
0000004712,=cmd|' /c calc'!A0,NO,20095,twice
0000004714,Dupont,,80331,
0000004715,Rossi,IT,50667,
0000004716,Nord,NO,04109,
0000004717,Sud,FR,60311,
0000004718,Ost,PL,70173,
0000004719,West,ES,90402,
0000004720,Mitte,AT,2819,
"""


def add(project, contents, *options, name="file.csv"):
    (project.folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return project.dq("add", project.folder / name, "--domain", "procurement", *options)


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    """A project to which nothing is ever added, so that it is parsed only once."""
    return Sandbox.create(tmp_path_factory.mktemp("refusing") / "project")


@pytest.fixture
def analyze(tmp_path):
    """What `dq add` finds out about files with these contents, without dbt."""
    with open_scratch() as scratch:

        def of(*contents, **stated):
            paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
            for path, text in zip(paths, contents, strict=True):
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
            profile = read_files(scratch, paths, {"path": "*.csv", **stated}, "table")
            analyze_profile(profile, "table")
            return profile

        yield of


def test_three_commands_score_a_file(tmp_path):
    (tmp_path / "vendors.csv").write_text(VENDORS, encoding="utf-8")
    with chdir(tmp_path):
        assert dq("init", "p", "--empty").code == 0
    with chdir(tmp_path / "p"):
        added = dq("add", "../vendors.csv", "--domain", "procurement")
        ran = dq("run", "--json")
    project = Sandbox(tmp_path / "p")

    assert "stg_procurement__vendors" in added.out and "9 of 10 values are 5 digits" in added.out
    assert ran.code == 0
    assert {name: counts(rule) for name, rule in ran.rules.items() if rule["status"] != "pass"} == {
        "vendors_vendor_no_is_unique": ("fail", 10, 2, 0),
        "vendors_country_is_filled": ("fail", 10, 1, 0),
        "vendors_postcode_is_well_formed": ("fail", 10, 1, 0),
    }
    assert project.exported("vendors_vendor_no_is_unique") == [
        {"vendor_no": "0000004712", "name": "'=cmd|' /c calc'!A0"},
        {"vendor_no": "0000004712", "name": "Smith, Ltd"},
    ]
    assert "This is the first run." in first_screen(project.folder / "output/scorecard.html")
    today = ran.json["date"]
    assert (
        project.folder
        / f"output/exports/{today}/procurement/stg_procurement__vendors/vendors_country_is_filled.csv"
    ).exists()
    assert project.sql("select country, postcode from stg_procurement__vendors limit 3") == [
        ("DE", "01067"),
        ("NA", "10115"),
        ("NO", "20095"),
    ]


def test_any_header_and_file_name_stay_text(empty):
    header = ["Company Code", "/BIC/ZFIELD", "_BIC_ZFIELD", "user", "order", "", "order", "2026", "名前"]
    header += ["a\"b'c", "{{ 1/0 }}", "{% if", "x; drop table y --", "<b>", "current_date", "back\\slash"]
    path = empty.folder / "it's [odd] {{ x }}*.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [
                header,
                *([f"v{row}-{n}" for n in range(len(header))] for row in range(10)),
                ["last"] + [""] * (len(header) - 1),
            ]
        )
    assert empty.dq("add", path, "--domain", "odd").code == 0

    rules = empty.run().rules
    assert [rule["rows_failed"] for name, rule in rules.items() if name.endswith("is_filled")].count(
        1
    ) == len(header) - 1
    loaded = [name for name, *_ in empty.sql("describe ODS.it_s_odd_x")]
    assert loaded == [*header[:5], "column_6", "order_2", *header[7:]]
    assert empty.sql("from stg_odd__it_s_odd_x limit 1") == [tuple(f"v0-{n}" for n in range(len(header)))]
    assert shown_rules(empty.folder / "output/scorecard.html").keys() == rules.keys()
    empty.dbt("test")
    assert {
        name: result["failures"]
        for name, result in empty.dbt_results().items()
        if ".dq_core." not in result["unique_id"]
    } == {name: rule["rows_failed"] for name, rule in rules.items() if rule["table"].startswith("stg_")}


def declared(project, name="file"):
    """The source table's `dq` keys, and its columns by name."""
    text = (project.folder / f"models/staging/procurement/stg_procurement__{name}.yml").read_text("utf-8")
    [table] = yaml.safe_load(text)["sources"][0]["tables"]
    return table["config"]["meta"]["dq"], {column["name"]: column for column in table["columns"]}


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (b"", "is empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "is damaged, has a password"),
        (b"PK\x03\x04 and no more", "is damaged"),
        (b"PAR1 and no more", "not a Parquet file"),
        (b"<html><table><tr><td>1", "web page"),
        (b'[{"id": 1}]', "JSON Lines"),
        (workbook(["id", "total"], [1, "=A2*2"]), "B2, has a formula that was never calculated"),
        (",".join(f"c{n}" for n in range(2001)).encode(), "limit of 2,000 columns"),
        (b"id,text\n1," + b"x" * 1_000_001, "line 2, is past the limit"),
        (b'id,text\n1,"' + b"x" * 1_000_001 + b'"', "line 2, is past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_loaded_is_refused(refusing, contents, expected):
    assert expected in add(refusing, contents).refusal()
    assert not list((refusing.folder / "models/staging").rglob("*.*"))


def test_an_address_is_not_taken_for_a_file(refusing):
    assert "Declare an OData service" in refusing.dq("add", "http://127.0.0.1/Set", "--domain", "d").refusal()


def test_the_files_of_a_pattern_need_the_same_columns(analyze):
    with pytest.raises(RunError, match=r"0\.csv lacks columns that another of the files has: zip"):
        analyze("id,city\nA,Ulm\n", "ID,zip,City\nB,24103,Kiel\n")


def test_each_file_of_a_pattern_may_end_in_a_total(analyze):
    found = analyze("id,qty\nA,1\nB,2\nC,3\nD\nTotal,6\n", "id,qty\nE,4\nTotal,4\n")
    assert (found.options.extract.total_label, found.rows) == ("Total", 4)
    assert found.options.notices[1:] == [
        "A run will reject line 5 of 0.csv. The line has 1 cell instead of 2."
    ]


@pytest.mark.parametrize("above", ["sep=,\n", "# Exported: 2026-01-31\n# Source: WP1\n"])
def test_a_hint_or_comment_is_not_the_name_of_a_lone_column(analyze, above):
    found = analyze(f"{above}# of items\n5\n7\n")
    assert ([column.name for column in found.columns], found.rows) == (["# of items"], 2)


def test_what_may_be_a_title_above_a_lone_column_is_pointed_out(analyze):
    [notice] = analyze("Vendor list\n\ncountry\nDE\nFR\n").options.notices
    assert "--header-row 3" in notice


def test_an_ambiguous_notation_is_named_and_not_guessed(empty):
    contents = "id;amount;due\nA;1.234;03/04/2026\nB;5.000;05/06/2026\n"
    printed = " ".join(add(empty, contents).out.split())
    assert '--number-format "1.234,56"' in printed and '--date-format "MM/DD/YYYY"' in printed
    assert not any("data_type" in column for column in declared(empty)[1].values())

    stated = ("--number-format", "1.234,56", "--date-format", "DD/MM/YYYY")
    assert "Ambiguous" not in add(empty, contents, "--replace", *stated).out
    empty.run("--to", "ingest")
    assert empty.sql("from ODS.file") == [("A", 1234, date(2026, 4, 3)), ("B", 5000, date(2026, 6, 5))]


def test_a_stated_date_format_may_be_in_lower_case(analyze):
    _, due = analyze("id,due\nA,03/04/2026\n", date_format="dd/mm/yyyy").columns
    assert str(due.kind) == "date"


@pytest.mark.parametrize(
    ("name", "encoding", "letters"),
    [("Crème", "cp1252", "è"), ("Plzeň", "cp1250", "ò"), ("Müller", "utf-16-le", "ü")],
)
def test_a_guessed_encoding_shows_its_letters_however_late_they_come(analyze, name, encoding, letters):
    [notice] = analyze(
        ("id,name\n" + f"A,{'a' * 300}\n" * 1000 + f"B,{name}\n").encode(encoding)
    ).options.notices
    assert f"it has the letters {letters}." in notice and "cp1250 for Central Europe" in notice


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Société Générale à Besançon"], "cp1252"),
        (["España", "José Muñoz", "Málaga"], "cp1252"),
        (["Café Ltd"], "cp1252"),
        (["Città", "Perché…………", "Più °°°°"], "cp1252"),
        (["株式会社やまだ商事", "さくら電機株式会社", "トヨタ自動車", "東京ガス"], "cp932"),
        (["Болт для рамы", "Шайба плоская", "Уральский завод", "Москва"], "cp1251"),
        (["Müller GmbH", "Crème Brûlée SARL", "Muñoz y Peña", "Søren Sørensen"], "cp1252"),
    ],
)
def test_a_legacy_encoding_is_recognized(analyze, names, encoding):
    text = "id,name\n" + "".join(f"A{n},{name}\n" for n, name in enumerate(names))
    assert analyze(text.encode(encoding)).options.settings["encoding"] == encoding


@pytest.mark.parametrize("between", [[], [""], ["-" * 9], ["-" * 9, "|N |City|", "-" * 9]])
@pytest.mark.parametrize(
    "above", [[], ["-" * 9, "|Statistics|Number|", "-" * 9, "|Passed|30|", "|Filtered|0|"]]
)
def test_a_list_whose_bars_shift_midway_keeps_its_first_rows(analyze, above, between):
    rows = [f"|{n}|Ulm |" for n in range(1, 31)]
    found = analyze(
        "\n".join([*above, "-" * 9, "|N|City|", "-" * 9, *rows[:9], *between, *rows[9:], "-" * 9])
    )
    assert ([column.name for column in found.columns], found.rows) == (["N", "City"], 30)
    assert any("are skipped above" in notice for notice in found.options.notices) == bool(above)


def test_dates_that_contradict_each_other_settle_nothing(analyze):
    days = ["01/02/2026", "03/04/2026"] * 10 + ["01/20/2026", "01/21/2026", "22/01/2026"]
    found = analyze("\n".join(["id,due", *(f"A{n},{day}" for n, day in enumerate(days))]))
    assert not any(column.kind for column in found.columns) and found.options.notices[0].startswith(
        "Ambiguous"
    )


def test_what_only_looks_like_a_type_stays_text_with_a_notice(analyze):
    found = analyze("id,created_on,price,weight\nA,46053,$1.50,2 kg\nB,46066,$2.50,3 kg\n")
    assert [notice.split(".")[0] for notice in found.options.notices] == [
        f"Left as text: {name}" for name in ("created_on", "price", "weight")
    ]


def test_a_folder_gets_keys_references_and_rules_that_find_its_defects(empty):
    vendors = [f"{n:010},v{n}@example.com,{'N/A' if n % 9 == 0 else 'Ulm'}" for n in range(60)]
    items = [f"45{n // 3:08},{n % 3 + 1}0,{n:010},{'EUR' if n % 2 else 'USD'},{n}.50" for n in range(60)]
    items[7] = "4500000002,20,0000009999,EURO,-7.50"
    empty.write("in/vendors.csv", "\n".join(["LIFNR,Contact,ORT01", *vendors]))
    empty.write("in/items.csv", "\n".join(["EBELN,EBELP,LIFNR,WAERS,NETWR", *items]))
    empty.write("in/nothing.csv", "")
    empty.write("in/~$items.xlsx", "a lock file")
    added = empty.dq("add", empty.folder / "in", "--domain", "procurement")
    assert added.code == 1 and [line.split(":")[0] for line in added.err.splitlines()] == [
        "Left out nothing.csv"
    ]
    assert "59 of 60 values are in vendors" in added.out
    again = empty.dq("add", empty.folder / "in", "--domain", "finance")
    assert "In the project already: items.csv, vendors.csv." in again.err and not again.out

    keys, columns = declared(empty, "items")
    assert keys["row_key"] == ["EBELN", "EBELP"]
    assert {name: c["data_type"] for name, c in columns.items() if "data_type" in c} == {
        "NETWR": "decimal(18, 2)"
    }
    assert {
        name: c["config"]["meta"]["dq"] for name, c in declared(empty, "vendors")[1].items() if "config" in c
    } == {
        "Contact": {"sensitive": True},
        "ORT01": {"empty_values": ["N/A"]},
    }
    rules = empty.run("--to", "scan").rules
    assert {name: rule["rows_failed"] for name, rule in rules.items() if rule["status"] != "pass"} == {
        "items_lifnr_is_in_vendors": 1,
        "items_waers_is_known": 1,
        "items_netwr_is_not_negative": 1,
    }
    assert empty.sql("select count(ORT01) from ODS.vendors") == [(53,)]

    later = add(empty, "invoice,lifnr\nA,0000000001\nB,0000000002\n")
    assert "file_lifnr_is_in_vendors" in later.out


def test_equal_names_do_not_collide(empty):
    assert add(empty, "id\n1\n").code == 0
    assert "Choose another with --name" in add(empty, "id\n1\n", "--name", "FILE").refusal()
    assert empty.dq("add", empty.write("other/file.csv", "id\n2\n"), "--domain", "finance").code == 0
    empty.run("--to", "scan")
    assert empty.sql("from stg_procurement__file, stg_finance__file") == [("1", "2")]


def sensitive_columns(found):
    return [column.name for column in found.columns if column.sensitivity]


@pytest.mark.parametrize(
    ("personal", "readable"),
    [
        ("VORNA,NACHN,GBDAT,GESCH,BET01,BET40,ANSAL,STRAS", "PERNR,AEDTM,ENDDA,LGA01,WAERS"),
        ("FULLNAME,dateOfBirth,E-Mail,HOME_PHONE2,Name,City", "Employee ID,Department Name,salary_currency"),
        ("Staatsangehörigkeit,STAATSANGEHOERIGKEIT,Bruttogehalt,Straße", "Personalnummer,Eintritt,Lohnart"),
        ("GBDAT,STCD1,TELF1", "LIFNR,NAME1,STRAS,ORT01,STCEG"),
        ("contact_first_name", "vendor_name,company_name,name,plant_name,MAKTX,Fettgehalt,amount,Essex"),
        ("TITL2,NAMZU,FCNAM,BKPLZ,NUM01,ICOLD,SBART,MILSA", "PERNR,SUBTY,ANSSA,FAMSA,ICTYP,BANKS"),
        ("ZBNKN,ZIBAN,PSON1,TELX1,PWDSALTEDHASH", "LIFNR,PERNR,NAME1,ZNME1,ZSTRA,PWDCHGDATE"),
        ("currency_summary_base_pay,work_email_2,CreditCard", "base_pay_currency,email_opens,CreditCardID"),
        ("MailingStreet,other_city,bonus_pct,Photo", "emp_no,office_city,address_id,capacity,bonus_date"),
        ("billing_first_name,shipping_address_1,shipping_zip", "order_id,shipping_method,product_name"),
        ("reviewer_name", "employee_type_id,Name,billing_street,City,Rate"),
    ],
)
def test_personal_columns_are_known_by_name(analyze, personal, readable):
    assert sensitive_columns(analyze(f"{readable},{personal}\n")) == personal.split(",")


@pytest.mark.parametrize(
    ("table", "expected"),
    [("KNVK", True), ("Address", True), ("vendor_address", False), ("ADRC", False), ("PersonType", False)],
)
def test_a_name_may_tell_that_a_table_is_about_people(table, expected):
    assert is_about_people(table, ["id", "name", "street"]) is expected


def test_personal_columns_are_known_by_their_values(analyze):
    personal = ["a@example.com", "DE89 3704 0044 0532 0130 00", "4111-1111-1111-1111", "123-45-6789"]
    personal += ["+49 (0)30 1234567", "030/1234567", "(212) 555-0123", "21/815/08150", "86095742719"]
    readable = ["86095742718", "0000004711", "4500000002", "01/02/2026", "+12345678.90", "DE123456789"]
    names = [f"field {n}" for n in range(len(personal + readable))]
    rows = [names, personal + readable, *[["unknown"] * len(names)] * 3]
    assert sensitive_columns(analyze("\n".join(map(",".join, rows)))) == names[: len(personal)]


def test_a_nested_value_that_holds_an_address_is_personal(analyze):
    assert sensitive_columns(analyze('{"id": 1, "extra": {"to": "a@example.com"}}\n')) == ["extra"]


def test_a_record_with_personal_values_is_not_taken_for_column_names(analyze):
    found = analyze("Ann Quill,NL91ABNA0417164300\nBo Reed,GB29NWBK60161331926819\n")
    assert [column.name for column in found.columns] == ["column_1", "column_2"]
    # It has the form of an IBAN.
    assert analyze("FY26 BUDGET AMOUNT\n5\n7\n").columns[0].name == "FY26 BUDGET AMOUNT"


def test_no_value_of_a_sensitive_column_is_printed_or_written(empty):
    rows = [
        f"{n:08},Zora Quill{n % 3},{'Xeno' if n % 2 else 'Yuri'},QQ-{n:04},{'N/A' if n % 9 else '7654.32'},"
        f"{'Sales' if n % 2 else 'Audit'},ZZ-{n:05},{'Ulm' if n % 9 else '(blank)'}"
        for n in range(60)
    ]
    header = "PERNR,FULLNAME,ETHNICITY,Passport,BET01,Unit Name,Badge,Site"
    added = add(empty, "\n".join([header, *rows, "", ",Zora Vale,,,,,,"]))
    written = (empty.folder / "models/staging/procurement/stg_procurement__file.yml").read_text("utf-8")

    told = " ".join(added.out.split()) + written
    assert [word for word in ("Zora", "Xeno", "AA-9999.", "{4}", "N/A", "7654") if word in told] == []
    assert [word for word in ("Sales", "AA-99999", "(blank)") if word not in written] == []
    assert yaml.safe_load(written)["models"][0]["config"]["meta"]["dq"]["show"] == ["unit_name"]
    assert "for you to list in empty_values" in told


def test_one_edit_moves_the_rules_of_the_view_and_of_the_load(empty):
    add(empty, "PERNR,ANSAL\n" + "".join(f"{n},{n}0.50\n" for n in range(1, 10)) + "10,lots\n")
    empty.run("--to", "ingest")
    name = "models/staging/procurement/stg_procurement__file.yml"
    view, _ = (empty.folder / name).read_text("utf-8").split("sources:")
    empty.edit(name, view, view.replace(" procurement\n", " hr\n"))

    rules = empty.run().rules
    assert rules["procurement_file_is_readable"]["rows_failed"] == 1
    assert {rule["domain"] for rule in rules.values()} == {"hr"}
    assert {path.name for path in empty.folder.glob("output/exports/*/*") if path.is_dir()} == {"hr"}
    parsed = empty.dbt("parse", "--no-partial-parse", "--warn-error-options", "{error: [Deprecations]}")
    assert parsed.returncode == 0, parsed.stdout


def lines(header, rows):
    return "\n".join([header, *rows, ""])


def test_suggestions_survive_next_week(empty):
    header = "year,doc_no,period,closing,exchange_rate,factor_x,net_weight,amount,FILLER,UNUSED_SUM,kind"

    def rows(year, count, rate, weight, filler):
        return [
            f"{year},D{n:03},P{n % 3 + year % 9},{year - n % 2},{rate},1,{weight if n % 2 else 2},"
            f"{'n. a.?' if n in (7, 8, 9) * (year < 2027) else f'{n}.50'},{filler},0.000,SA"
            for n in range(count)
        ]

    first = rows(2026, 60, "1.00", "1.5", "00000")
    added = add(empty, lines(header, first))
    keys, columns = declared(empty)
    assert keys["row_key"] == ["year", "doc_no"] and "filler" not in added.out.lower()
    assert columns["amount"]["data_type"] == "decimal(18, 2)"

    later = [row.removesuffix("SA") + "Z1" for row in rows(2027, 30, "1.08345", "1.625", "A")]
    empty.write("file.csv", lines(header, first + later))
    rules = empty.run("--to", "scan").rules
    assert {name: rule["rows_failed"] for name, rule in rules.items() if rule["status"] != "pass"} == {
        "procurement_file_is_readable": 3,
        "file_amount_is_filled": 3,
    }
    assert empty.sql("select max(filler) from stg_procurement__file") == [("A",)]


def test_a_handful_of_rows_shows_no_key_and_nothing_that_is_always_filled(analyze):
    found = analyze(lines("client_id,order_no,city", [f"10{n},{n},Ulm" for n in range(6)]))
    tests = {rule.test for rule in suggest_rules(found, {}, is_loaded=True)}
    assert (
        found.key == [] and tests.isdisjoint({"unique", "not_null"}) and "too few" in found.options.notices[0]
    )


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("quantity", ["1.000", "0.500"], "decimal(18, 3)"),
        ("price", ["12.5", "3", "4.25"], "decimal(18, 2)"),
        ("price", ["12.5", "0.0425"], "decimal(18, 9)"),
        ("amount", ["1.50", "2.50", "3.50", "tbd", "?!"], "decimal(18, 2)"),
        ("field", [*(f"{n}.25" for n in range(18)), "007.50", "1.2.3"], "decimal(18, 2)"),
        ("field", ["007", "1.25", "0815"], "None"),
        ("field", ["0.30000000000000004", "1e-20"], "double"),
        ("field", ["12345678901234.123456789012", "1.5"], "decimal(38, 12)"),
        ("field", [f"{'7' * 30}.{'3' * 20}", "1.5"], "None"),
    ],
)
def test_a_number_keeps_its_decimals_and_its_type_despite_a_few_bad_cells(analyze, name, values, expected):
    found = analyze(lines(f"id;{name}", [f"A{n};{value}" for n, value in enumerate(values)]))
    assert str(found.columns[1].kind) == expected
