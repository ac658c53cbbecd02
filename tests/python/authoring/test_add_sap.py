"""`dq add` on SAP's standard tables, as files and in the warehouse, and on a company's own."""

import re

import pytest
import yaml
from support.bigquery_emulator import PROJECT
from support.pack_cases import records, write_table
from support.sandbox import Sandbox, dq

from dq_monitor.authoring.add.analysis import analyze, read_files
from dq_monitor.authoring.add.pack_rules import LeftOut, PackTable, fit_rule
from dq_monitor.authoring.add.packs import PackRule, read_packs
from dq_monitor.authoring.add.profile import open_scratch
from dq_monitor.authoring.add.recognition import recognise

CLEAN = records(with_defects=False)


@pytest.fixture
def project(tmp_path):
    assert dq("init", tmp_path / "project", "--empty").code == 0
    return Sandbox(tmp_path / "project")


def add(project, *arguments):
    added = project.dq("add", *arguments)
    assert added.code == 0, added.err
    return " ".join(added.out.split())


def failing(rules):
    return {name: rule["rows_failed"] for name, rule in rules.items() if rule["status"] in ("fail", "error")}


def test_four_tables_in_any_order_find_next_weeks_defects(project):
    unused = {f"fld{n}": initial for n, initial in enumerate(["", "0.00", "00000000", "000", "0.000"] * 20)}

    unused["telf1"] = ""

    def send(**tables):
        for table, rows in tables.items():
            write_table(project.folder / f"{table}.csv", table, [row | unused for row in rows])

    vendors, items, pay = CLEAN["LFA1"][:30], CLEAN["BSEG"][:60], CLEAN["PA0008"][:30]
    headers = [header | {"kursf": "0.00"} for header in CLEAN["BKPF"][:30]]
    send(LFA1=vendors, BKPF=headers, BSEG=items, PA0008=pay)
    printed = add(project, project.folder / "BSEG.csv", "--owner", "ledger@example.com")
    assert "Left out line_item_has_document_header, since the project has no BKPF yet." in printed
    project.edit("models/staging/finance/stg_finance__bseg.yml", "models:", "# Ours.\nmodels:")
    assert "stg_finance__bseg gains line_item_vendor_exists." in add(project, project.folder / "LFA1.csv")
    for table in ("BKPF", "PA0008"):
        add(project, project.folder / f"{table}.csv")
    assert "gains" not in add(project, project.folder / "LFA1.csv", "--replace")
    assert (project.folder / "models/staging/finance/stg_finance__bseg.yml").read_text().startswith("# Ours.")
    rules = project.run("--to", "scan").rules
    assert 20 <= len(rules) <= 100 and failing(rules) == {}

    next_year = {"gjahr": str(int(headers[0]["gjahr"]) + 1)}
    del unused["fld0"], unused["telf1"]
    send(
        LFA1=[
            *vendors,
            vendors[0] | {"lifnr": "7", "stceg": "", "pstlz": "00000"},
            vendors[0] | {"lifnr": "8", "pstlz": "", "loevm": "X"},
        ],
        BKPF=[*headers, headers[0] | next_year | {"kursf": "1.08345"}, headers[0] | {"belnr": "1"}],
        BSEG=[
            *items,
            *(item | next_year for item in items[:2]),
            items[0] | {"belnr": "1", "dmbtr": "99.99"},
            items[1] | {"belnr": "1", "lifnr": "9"},
            *(item | {"belnr": "2"} for item in items[:2]),
        ],
        PA0008=[*pay, pay[0] | {"begda": "20240101"}],
    )
    assert failing(project.run().rules) == {
        "debits_equal_credits": 2,
        "line_item_has_document_header": 2,
        "line_item_vendor_exists": 1,
        "vendor_postcode_fits_country": 1,
        "basic_pay_periods_do_not_overlap": 2,
    }
    assert not {"fld1", "aedtm"} & project.exported("basic_pay_periods_do_not_overlap")[0].keys()
    assert project.dq("check", "--json").json["notes"] == []
    owners = "select distinct owner from DM.DIM_quality_rule where table_name ilike '%bseg'"
    assert project.sql(owners) == [("ledger@example.com",)]
    assert project.sql("select distinct fld1 from stg_finance__bseg") == [("0.00",)]
    tested = project.dbt(
        "test", "--select", "line_item_vendor_exists", "--warn-error-options", "{error: [Deprecations]}"
    )
    assert tested.returncode == 0 and project.dbt_results()["line_item_vendor_exists"]["failures"] == 1


def test_a_slim_extract_keeps_the_rules_that_it_can_and_names_the_others(project):
    path = project.write(
        "kreditoren.csv", "Lifnr;Name1;Land1;Pstlz;ZZNOTE\n4711;Ost;DE;123;a\n4712;West;DE;;b\n"
    )
    printed = add(project, path, "--standardize")
    assert "vendor_is_not_created_twice, vendor_vat_number_fits_country, since LFA1 lacks STCEG." in printed
    add(project, path, "--name", "second")
    assert failing(project.run().rules) == {
        f"{table}vendor_{rule}": 1
        for table in ("", "second_")
        for rule in ("has_postcode", "postcode_fits_country")
    }
    assert project.sql("select lifnr, zznote from kreditoren_gold order by 1")[0] == ("0000004711", "a")
    accounts = write_table(project.folder / "LFBK.csv", "LFBK", CLEAN["LFBK"][:3])
    assert "bank_account_vendor_exists, since several tables are LFA1" in add(project, accounts)


ENTERED_TWICE = {
    "LFA1": """MANDT,LIFNR,NAME1,STRAS,PSTLZ,ORT01,STCEG,LOEVM
        100,1,Müller Pumpen GmbH,Hauptstraße 5,50667,Köln,DE136695976,
        100,2,MUELLER PUMPEN G.m.b.H.,Hauptstr. 5,50667,Koeln,,
        100,3,Müller Pumpen GmbH,Hauptstraße 5,50667,Köln,,X
        200,4,Müller Pumpen GmbH,Hauptstraße 5,50667,Köln,,
        100,5,Seeblick Druck AG,Werftallee 2,24103,Kiel,,""",
    "KNA1": """KUNNR,NAME1,ORT01
        1,Seeblick Druck AG,Kiel
        2,Seeblick Druck A.G.,Kiel
        3,Müller Pumpen GmbH,Köln""",
    "BUT000": """CLIENT,PARTNER,TYPE,NAME_ORG1,NAME_LAST,NAME_FIRST,BIRTHDT
        100,1,2,Seeblick Druck AG,,,
        100,2,2,Seeblick Druck A.G.,,,
        100,3,2,Müller Pumpen GmbH,,,
        100,4,1,,Schröder,Jürgen,19700304
        100,5,1,,Schroeder,Juergen,19700304
        100,6,1,,Okafor,Ngozi,19811122""",
}


def test_partners_get_a_search_for_duplicates_in_the_fields_that_they_have_to_switch_on(project):
    for table, rows in ENTERED_TWICE.items():
        project.write(f"in/{table}.csv", "".join(f"{row.strip()}\n" for row in rows.splitlines()))
    project.write("in/nameless_kna1.csv", "KUNNR,STRAS,ORT01\n1,Werftallee 2,Kiel\n")
    printed = add(project, project.folder / "in")
    assert "vendor_has_no_duplicates is off. To use it, set `enabled: true`, with dq's extra" in printed
    assert re.search(r"Left out [\w, ]*customer_has_no_duplicates[\w, ]* since KNA1 lacks NAME1", printed)
    add(project, project.folder / "in/KNA1.csv", "--name", "second")
    for path in project.folder.glob("models/staging/*/*.yml"):
        path.write_text(path.read_text("utf-8").replace("enabled: false", "enabled: true"), "utf-8")
    project.run("--to", "stage")
    found = {
        name: sorted(
            int(row.get("lifnr") or row.get("kunnr") or row["partner"]) for row in rule["failing_rows"]
        )
        for name, rule in project.dq("check", "--json", "--rows", "9").rules.items()
        if name.endswith("_has_no_duplicates")
    }
    assert found == {
        "vendor_has_no_duplicates": [1, 2],
        "customer_has_no_duplicates": [1, 2],
        "second_customer_has_no_duplicates": [1, 2],
        "organisation_has_no_duplicates": [1, 2],
        "partner_person_has_no_duplicates": [4, 5],
    }


@pytest.mark.quick
def test_columns_with_roles_lose_the_optional_fields_that_a_table_lacks():
    config = {"meta": {"pack": {"optional": ["stras", "ort01"]}}}
    roles = {"name1": "company", "stras": "street", "ort01": "city"}
    rule = PackRule(None, "has_no_duplicates", {"arguments": {"columns": roles}, "config": config})
    pack = read_packs()["lfa1"]
    fitted = fit_rule(rule, PackTable(pack, "vendors", {"name1", "ort01"}), {}.get)
    assert fitted["arguments"] == {"columns": {"name1": "company", "ort01": "city"}}
    with pytest.raises(LeftOut, match="lacks NAME1"):
        fit_rule(rule, PackTable(pack, "vendors", {"ort01"}), {}.get)


def test_an_extract_of_a_past_year_does_not_fail_for_the_weeks_since(project):
    days = (f"2020{n % 12 + 1:02}{n % 28 + 1:02}" for n in range(300))
    rows = [row | {"erdat": day} for row, day in zip(CLEAN["VBAK"], days, strict=False)]
    assert "counts the whole table" in add(project, write_table(project.folder / "VBAK.csv", "VBAK", rows))
    assert project.run("--to", "scan").rules["sales_orders_are_complete"]["status"] == "no_data"


def test_real_records_are_not_looked_up_in_the_sample(tmp_path):
    project = Sandbox(tmp_path / "project")
    assert dq("init", project.folder).code == 0
    printed = add(project, write_table(tmp_path / "LFB1.csv", "LFB1", CLEAN["LFB1"][:3]))
    assert "since the project has no LFA1 yet" in printed


@pytest.fixture
def found(tmp_path):
    packs = read_packs()
    with open_scratch() as scratch:

        def of(contents, name="file"):
            (tmp_path / "file.csv").write_text(contents)
            profile = read_files(scratch, [tmp_path / "file.csv"], {"path": "file.csv"}, name)
            pack = recognise(packs, profile, name, None)
            analyze(profile, name, pack)
            return pack and pack.name, profile

        yield of


@pytest.mark.quick
@pytest.mark.parametrize(
    ("header", "name", "expected"),
    [
        ("mandt,vbeln,erdat,auart,kunnr", "file", "VBAK"),
        ("MANDT,VBELN", "vbak_2026", "VBAK"),
        ("KUNNR,LIFNR,NAME1,LAND1,ORT01,KTOKD", "file", "KNA1"),
        ("person-id-external,start-date,end-date,first-name,last-name", "file", "PerPersonal"),
        # The open items of BSIK, which do not balance.
        ("BUKRS,GJAHR,BELNR,BUZEI,BUDAT,SHKZG,DMBTR,LIFNR,HKONT", "file", None),
        ("EBELN,EBELP,LIFNR,WAERS,NETWR", "file", None),
        ("BUKRS,BELNR,SHKZG,DMBTR", "BSEG", None),
    ],
)
def test_a_table_is_known_by_its_fields(found, header, name, expected):
    pack, profile = found(f"{header}\n", name)
    assert pack == expected
    assert ("lacks GJAHR, BUZEI of its key" in str(profile.options.notices)) == (name == "BSEG")


@pytest.mark.quick
def test_a_report_that_repeats_a_tables_fields_is_not_that_table(found):
    rows = "".join(f"{n % 3},Firm,DE,Ulm,{n}\n" for n in range(12))
    assert found(f"LIFNR,NAME1,LAND1,ORT01,invoice\n{rows}")[0] is None


@pytest.mark.quick
@pytest.mark.parametrize(("mark", "number_format"), [(".", "1234.56"), (",", "1.234,56")])
def test_three_decimals_are_not_ambiguous_in_a_weight(found, mark, number_format):
    _, profile = found(f"MATNR;BRGEW;ERSDA\n1;1{mark}500;00000000\n2;12{mark}000;00000000\n", "MARA")
    assert profile.options.extract.number_format == number_format
    assert [str(column.kind) for column in profile.columns] == ["None", "decimal(28, 3)", "date"]


@pytest.mark.quick
def test_a_notation_that_no_value_shows_is_the_likely_one(found):
    _, profile = found("VBELN\tERDAT\tNETWR\n1\t00.00.0000\t900\n", "VBAK")
    assert (profile.options.extract.number_format, profile.options.extract.date_format) == (
        "1.234,56",
        "DD.MM.YYYY",
    )
    assert str(profile.columns[2].kind) == "decimal(28, 3)"
    _, profile = found("VBELN,ERDAT,NETWR\n1,/Date(1577836800000)/,900\n", "VBAK")
    assert (
        "number_format" not in profile.options.settings
        and "reject most of ERDAT" in profile.options.notices[0]
    )


@pytest.mark.quick
def test_an_infotype_without_a_pack_keeps_its_period_in_its_key(found):
    rows = "".join(f"{n:08},0,99991231,2020010{n % 9 + 1},20200101\n" for n in range(1, 21))
    _, profile = found(f"PERNR,SUBTY,ENDDA,BEGDA,FGBDT\n{rows}")
    assert profile.columns[3].sensitivity
    assert [column.name for column in profile.key] == ["PERNR", "SUBTY", "ENDDA", "BEGDA"]


CHANGES = """
    select * from (
        select '100' as mandt, '0000000001' as lifnr, 'Old' as name1, ' ' as land1, '20200230' as erdat,
            '030 123' as telf1, 'L' as operation_flag, timestamp '2026-01-01 00:00:00' as recordstamp
        union all select '100', '0000000001', 'Mended', 'DE', '20200228', '', 'U', timestamp '2026-01-02 00:00:00'
        union all select '100', '0000000002', 'Gone', '', '00000000', '', 'I', timestamp '2026-01-01 00:00:00'
        union all select '100', '0000000002', '', '', 'x', '', 'D', timestamp '2026-01-01 00:00:00'
        union all select '100', '0000000003', 'Wrong', ' ', '2020', '', 'I', timestamp '2026-01-03 00:00:00'
    )"""
LINES = """
    select 1 as belnr, '1000' as bukrs, 2026 as gjahr, 1 as buzei, 'S' as shkzg, cast(0.1 as {real}) as dmbtr,
        0 as lifnr, false as _fivetran_deleted
    union all select 1, '1000', 2026, 2, 'S', 0.2, 1, false
    union all select 1, '1000', 2026, 3, 'H', 0.3, 2, false
    union all select 1, '1000', 2026, 4, 'H', 5, 9, true"""
IN_THE_WAREHOUSE = {"vendor_has_country": 1, "line_item_vendor_exists": 1}


def test_a_table_in_the_warehouse_is_scored_as_its_loader_means_it(project):
    project.sql(
        f"create schema raw; create table raw.LFA1 as {CHANGES}; create table raw.items as {LINES.format(real='double')};"
        "create table raw.ZSITE as select 'S' || range as site_id, if(range = 3, ' ', 'Ulm') as town, "
        "now() as _fivetran_synced, range > 30 as _fivetran_deleted from range(40)"
    )
    assert "no table raw.nothing" in project.dq("add", "--table", "raw.nothing").refusal()
    assert "Give --domain" in project.dq("add", "--table", "raw.ZSITE").refusal()
    printed = add(project, "--table", "raw.LFA1", "--table", "raw.items")
    assert "telf1 sensitive" in printed
    add(project, "--table", "raw.ZSITE", "--domain", "structure")
    rules = project.run().rules
    assert failing(rules) == IN_THE_WAREHOUSE | {
        "lfa1_has_readable_values": 1,
        "zsite_town_is_filled": 1,
    }
    assert rules["zsite_town_is_filled"]["rows_evaluated"] == 31 and "fivetran" not in str(list(rules))


def test_a_table_on_bigquery_is_added_without_a_query(project, emulator):
    emulator.attach(project).write("dq.yml", "stage: +path:models/staging path:seeds\n")
    emulator.client.create_dataset("raw", exists_ok=True)
    emulator.sql(f"create table `{PROJECT}`.`raw`.`lfa1` as {CHANGES}")
    emulator.sql(f"create table `{PROJECT}`.`raw`.`bseg` as {LINES.format(real='float64')}")
    before = len(emulator.log)
    add(project, "--table", "raw.lfa1", "--table", f"{PROJECT}.raw.bseg", "--target", "dev")
    assert [entry for entry in emulator.log[before:] if "raw" in entry.get("sql", "")] == []
    rules = project.run("--to", "scan", "--target", "dev").rules
    assert failing(rules) == IN_THE_WAREHOUSE | {"lfa1_has_readable_values": 1}
    assert emulator.refusals() == []


Z_PACK = """
models:
  - name: ZRATING
    config: {meta: {dq: {domain: procurement, row_key: [lifnr, year]}}}
    columns:
      - name: lifnr
        data_type: alpha(10)
        data_tests:
          - exists_in: {name: rated_vendor_exists, arguments: {to: ref('LFA1')}}
      - {name: year}
      - name: rater
        config: {meta: {dq: {sensitive: true}}}
      - name: score
        data_type: integer
        data_tests:
          - meets_condition: {name: score_is_a_percentage, arguments: {condition: score <= 100}}
"""


def test_a_company_copies_a_pack_and_writes_one_for_its_own_table(project):
    project.write("packs/ZRATING.yml", Z_PACK)
    project.write("packs/LFA1.yml", "")
    project.write(
        "packs/LFA1.yml", project.dq("packs", "lfa1").out.replace("vendor_has_name", "ours").encode()
    )
    assert "ZRATING" in project.dq("packs").out
    project.write("in/zrating.csv", "LIFNR,YEAR,RATER,SCORE\n1000,2026,N/A,101\n9,2026,U1,5\n")
    write_table(project.folder / "in/lfa1.csv", "LFA1", CLEAN["LFA1"][:3])
    assert "N/A" not in add(project, project.folder / "in")
    rules = project.run("--to", "scan").rules
    assert "ours" in rules and failing(rules) == {"rated_vendor_exists": 1, "score_is_a_percentage": 1}

    path = project.write("notes.csv", "LIFNR,note\n" + "".join(f"000000100{n % 3},x\n" for n in range(5)))
    assert "notes_lifnr_is_in_lfa1" in add(project, path, "--domain", "procurement")
    assert "lacks YEAR" in project.dq("add", path, "--pack", "zrating").refusal()
    add(project, project.folder / "in/lfa1.csv", "--pack", "none", "--domain", "other")
    declared = yaml.safe_load((project.folder / "models/staging/other/stg_other__lfa1.yml").read_text())
    assert "pack" not in declared["models"][0]["config"]["meta"]["dq"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("row_key: [lifnr, year]", "show: [year]", "needs a `row_key`"),
        ("[lifnr, year]", "[lifnr, gjahr]", "list gjahr under `columns`"),
        ("integer", "packed", "score: dq cannot load the data_type 'packed'"),
        ("name: rated_vendor_exists, ", "", "one test with a `name`"),
        ("{name: year}", "{name: YEAR}", "lower case"),
        ("models:", "models: [", "not valid YAML"),
    ],
)
def test_a_mistake_in_a_pack_is_named(project, old, new, expected):
    project.write("packs/z.yml", Z_PACK.replace(old, new))
    refusal = project.dq("packs").refusal()
    assert "z.yml" in refusal and expected in refusal
