"""`dq duplicates` groups the records of a file that describe the same company or person, and no others."""

import csv
import io
import random

import pytest
from more_itertools import map_reduce
from support.sandbox import dq, workbook

from dq_monitor.quality.duplicates import candidates, limits
from dq_monitor.quality.duplicates.groups import Member, Pair, join_pairs
from dq_monitor.quality.duplicates.in_table import name_groups
from dq_monitor.quality.duplicates.roles import choose_roles

pytestmark = pytest.mark.quick

VENDORS = """LIFNR,NAME1,STRAS,PSTLZ,ORT01,TELF1,STCEG,IBAN
001,Müller GmbH,Hauptstraße 5,50667,Köln,0221 123456,,DE89370400440532013000
002,MUELLER G.m.b.H.,Hauptstr. 5,50667,Koeln,+49 221 123456,DE811111111,DE89 3704 0044 0532 0130 00
003,Kornhaus Markt KG,Ringweg 1,53111,Bonn,0228 400100,DE822222222,DE02120300000000202051
004,Kornhaus Markt KG,Talplatz 9,54290,Trier,0651 700200,DE822222222,DE02120300000000202051
005,Kornhaus Markt KG,Amselweg 30,53111,Bonn,,DE822222222,
006,Nordlicht Bau GmbH,Werftallee 2,24103,Kiel,0431 555010,,
007,Nordlicht Holding GmbH,Werftallee 2,24103,Kiel,0431 555010,,
008,Seeblick Druck AG,Werftallee 2,24103,Kiel,,,
009,Lindner & Voss Logistik GmbH & Co. KG,Am Hafen 12,28195,Bremen,,,
=10,Voss und Lindner Logistik,Am Hafen 12,28195,Bremen,,,
011,Eichholz Technik GmbH,Postfach 100,01067,Dresden,,,DE02500105170137075030
012,Eichhloz Technik,Elbufer 3,1067,Dresden,,,DE02500105170137075030
013,Werk 1 Service GmbH,Feldweg 8,99084,Erfurt,,DE833333333,
014,Werk 2 Service GmbH,Feldweg 8,99084,Erfurt,,DE844455566,
015,unknown,,,,,,
016,unknown,,,,,,
017,Trapp Elektro KG,Sandweg 3,89073,Ulm,0731 555020,,
018,Trapp Elektro Verwaltungs GmbH,Sandweg 3,89073,Ulm,0731 555020,,
019,Etzold Papier GmbH,Karge-Weg 11,63897,Miltenberg,09371 70473,DE866677788,DE02100500000054540402
020,ETZOLD PAPIER,Lehmring 42,37073,Göttingen,+49 9371 70473,DE866677788,DE02100500000054540402
021,Etzold Papier GmbH,Karge-Weg 11,63897,Miltenberg,,,
024,Etzold Papier AG,Moorweg 100,38486,Klötze,,DE855566677,
025,Trapp Elektro Service KG,Sandweg 3,89073,Ulm,0731 555020,,
022,,Marktgasse 1,07743,Jena,,,
023,,Marktgasse 1,07743,Jena,,,
"""
PEOPLE = """PERNR,VORNA,NACHN,GBDAT,STRAS,PSTLZ,ORT01
1,Jana,Brückner,19900304,Lindenweg 4,04109,Leipzig
2,Jan,Brückner,19900304,Lindenweg 4,04109,Leipzig
3,J.,Brueckner,04.03.1990,Lindenweg 4,04109,Leipzig
4,Robert,Ashdown,19551120,12 Mill Road,CB1 2AB,Cambridge
5,Robert,Ashdown,19830615,12 Mill Road,CB1 2AB,Cambridge
6,Bob,Ashdown,30482,12 Mill Rd.,CB12AB,Cambridge
7,Okafor,Ngozi,19771201,Parkring 7,80331,München
8,Ngozi,Okafor,19771201,Parkring 7,80331,Munchen
9,Tomasz,Wrona,19790822,Parkring 7,80331,München
"""


def found(tmp_path, contents, *options, name="records.csv"):
    path = tmp_path / name
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    printed = dq("duplicates", path, *options)
    assert printed.code == 0, printed.err
    return list(csv.DictReader(io.StringIO(printed.out)))


def groups(rows, key):
    return list(map_reduce(rows, lambda row: row["group"], lambda row: row[key]).values())


def test_companies_written_differently_are_one_and_branches_and_sisters_are_two(tmp_path):
    rows = found(tmp_path, VENDORS, "--key", "lifnr")
    assert groups(rows, "LIFNR") == [["001", "002"], ["009", "'=10"], ["011", "012"], ["019", "020", "021"]]
    assert rows[0]["reason"].startswith("same IBAN; names differ by legal form")
    assert all(0.5 < float(row["confidence"]) <= 1 for row in rows)


ONE = {
    "street": ("Hyriflex SA,Viale Giuseppe Garibaldi 9", "Hyriflex SA,V.le G. Garibaldi 9"),
    "name": ("Hermanos Cifuentes Falcó,Paseo Mayor 8", "Hnos. Cifuentes Falcó,Pº Mayor 8"),
    "unit": ("Metro Brothers,22 Neal Parade", "Metro Bros,Unit 8/22 Neal Pde"),
    "remark": ("Kamed Plumbing P/L,14 Reed Road", "Kamed Plumbing **DO NOT USE**,14 Reed Road"),
    "no number": ("Tecmax Embalagens,Travessa Thiago Sales", "Tecmax Embalagens,Tv. Thiago Sales"),
    "cut off": ("Trapp Hausverwaltung GmbH,Steg 4 a", "Trapp Hausverw. GmbH,Steg 4a"),
}
TWO = {
    "holding": ("Mullen Dental Inc.,1320 Queen Ave", "Mullen Dental Holdings,1320 Queen Ave"),
    "no initial": ("Tudela e Hijos S.L.,Paseo Real 16", "Echeverría e Hijos S.L.,Paseo Real 16"),
}


def test_short_forms_are_one_in_any_language_and_another_word_makes_two(tmp_path):
    lines = [f"{case} {n},{record}" for case, pair in (ONE | TWO).items() for n, record in enumerate(pair)]
    rows = found(tmp_path, "\n".join(["id,company,street", *lines]), "--key", "id")
    assert groups(rows, "id") == [[f"{case} 0", f"{case} 1"] for case in ONE]


def test_a_firm_that_moves_and_keeps_its_phone_is_one(tmp_path):
    lines = ["1,Hall Foods Inc.,8215 Brooks Drive,Dayton", "2,Hall Foods,6539 Market Boulevard,Akron"]
    text = "id,NAME1,STRAS,ORT01,Teléfono\n" + "".join(f"{line},436 807 6984\n" for line in lines)
    [row, _] = found(tmp_path, text, "--key", "id")
    assert "same phone number" in row["reason"]


def test_twins_and_a_father_stay_apart_even_if_an_initial_fits_both(tmp_path):
    with_initial, *others = groups(found(tmp_path, PEOPLE, "--key", "PERNR"), "PERNR")
    assert with_initial in (["1", "3"], ["2", "3"])
    assert others == [["5", "6"], ["7", "8"]]


def test_colleagues_with_one_first_name_stay_apart(tmp_path):
    at_work = "Ashdown Mills,Cambridge"
    lines = [f"1,Jan,Okafor,jo@example.com,{at_work}", f"2,Jan,Wrona,,{at_work}", f"3,Jan,Okafor,,{at_work}"]
    rows = found(tmp_path, "\n".join(["id,first name,last name,email,company,city", *lines]), "--key", "id")
    assert groups(rows, "id") == [["1", "3"]]


def test_a_workbook_and_a_german_csv_give_the_same(tmp_path):
    expected = found(tmp_path, PEOPLE, "--key", "PERNR")
    assert (
        found(tmp_path, workbook(*csv.reader(io.StringIO(PEOPLE))), "--key", "PERNR", name="a.xlsx")
        == expected
    )
    assert found(tmp_path, PEOPLE.replace(",", ";").encode("utf-16"), "--key", "PERNR") == expected


def test_records_are_compared_only_within_their_system(tmp_path):
    text = "sys,id,f\nA,1,Seeblick Druck AG\nB,1,Seeblick Druck AG\nB,2,SEEBLICK DRUCK\n"
    rows = found(
        tmp_path, text, "--key", "sys", "--key", "id", "--compare", "f=company", "--compare", "sys=within"
    )
    assert [(row["sys"], row["id"]) for row in rows] == [("B", "1"), ("B", "2")]


def test_a_value_that_thousands_share_adds_few_pairs_and_no_group(tmp_path, monkeypatch):
    rng, pairs, find = random.Random(1), [], candidates.find_candidates

    def word():
        return "".join(rng.choice("bdfgklmnprst") + rng.choice("aiou") for _ in range(4))

    def counting(duckdb, *arguments):
        find(duckdb, *arguments)
        pairs.append(duckdb.execute("select count(*) from candidates").fetchall()[0][0])

    monkeypatch.setattr("dq_monitor.quality.duplicates.search.find_candidates", counting)
    lines = [f"{n},{word()} Handel GmbH,{word()}weg {n % 90},Berlin,030 1234567" for n in range(4000)]
    lines += [f"copy {n},Kornhaus Markt KG,Ringweg 1,Bonn," for n in range(3000)]
    rows = found(tmp_path, "\n".join(["id,name,street,city,phone", *lines]), "--key", "id")
    assert groups(rows, "id") == [[f"copy {n}" for n in range(3000)]]
    assert pairs[0] < 200_000


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,name\n1,Alpha\n", ["--key", "idd"], "has no column 'idd'"),
        ("id,name\n1,Alpha\n1,Beta\n", ["--key", "id"], "lines 2 and 3, have the same key"),
        ("id,name\n1,Alpha\n,Beta\n", ["--key", "id"], "line 3, has no key"),
        ("id,amount\n1,2.5\n2,2.5\n", ["--key", "id"], "No column seems to hold a name"),
        ("id,name\n1,Alpha\n", ["--key", "id", "--compare", "name=firm"], "cannot be compared as 'firm'"),
        ("id,name\n1,Alpha\n2,Beta\n3,Gamma\n", ["--key", "id"], "at most 2 records"),
    ],
)
def test_what_cannot_be_searched_is_refused(tmp_path, monkeypatch, text, options, message):
    monkeypatch.setattr(limits, "MAX_RECORDS", 2)
    (tmp_path / "a.csv").write_text(text)
    assert message in dq("duplicates", tmp_path / "a.csv", *options).refusal()


def test_a_file_without_records_has_no_duplicates(tmp_path):
    assert found(tmp_path, "id,name\n", "--key", "id") == []


@pytest.mark.parametrize(
    ("header", "row", "roles"),
    [
        (
            "cust_id,Company,Contact person,Created",
            "10001,Alpha{n} Ltd,Anna Ash,01-02-2020",
            "- company other -",
        ),
        (
            "Company,First name,Name,E-Mail",
            "Alpha Ltd,Anna,Ash,a@example.com",
            "other first_name last_name email",
        ),
        ("NAME1,NAME2,phone_verified,SORTL", "Alpha GmbH,Werk Nord,true,ALPHA", "company company - -"),
        ("name,address,dob", "Ngozi Ash,1 Mill Road,1990-01-02", "person street birth_date"),
        (
            "a,b,c,d,e",
            "Anna,Ash{n},Ringweg 4,1990-01-02,+49 30 123456",
            "first_name last_name street birth_date phone",
        ),
        ("a,b,c", "Alpha{n} AG,DE89370400440532013000,DE811111111", "company iban tax_number"),
        ("a,b,c,d,e", "Alpha{n} S.A.,Jasna 25,16-997,Bytom,6910.18", "company street postcode city -"),
    ],
)
def test_roles_come_from_names_and_values(header, row, roles):
    names, rows = header.split(","), [row.format(n=letter).split(",") for letter in "abcdefghij"]
    chosen = choose_roles(names, rows, {})
    assert " ".join(chosen.get(name, "-") for name in names) == roles


def test_no_third_record_joins_two_that_an_owner_has_told_apart():
    pairs = [Pair("a", "c", 0.99, 2, ""), Pair("b", "c", 0.9, 2, ""), Pair("a", "b", 0.8, 1, "")]
    assert [[one.record for one in group] for group in join_pairs(pairs, [("a", "b")])] == [["a", "c"]]


def test_a_group_that_splits_leaves_its_id_to_the_larger_part():
    parts = [[Member(record, 1, "") for record in part] for part in ("ab", "cde")]
    smaller, larger = name_groups(parts, dict.fromkeys("abcde", "G-1"))
    assert larger == "G-1" != smaller
