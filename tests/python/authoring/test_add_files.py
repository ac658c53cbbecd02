"""What `dq add` finds out about how a file is written, and whether that holds for next week's file."""

import bz2
import gzip
import quopri
import signal
import subprocess
import sys
from datetime import date, time
from io import BytesIO

import duckdb
import pytest
from support.files import edited, excel_97, open_document, strict, with_formulas, zipped
from support.sandbox import workbook
from xlsxwriter import Workbook

from dq_monitor.authoring.add.profile import Profile, open_scratch
from dq_monitor.authoring.add.read_options import detect_options
from dq_monitor.authoring.add.totals import drop_total_row
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.readers.formats import read_file
from dq_monitor.ingest.readers.xlsx_parts import inspect_sheet

pytestmark = pytest.mark.quick


class Added:
    """A file as `dq add` reads it. A row is its cells, joined by bars."""

    def __init__(self, scratch, path, contents, **stated):
        self.path, self.folder = path, scratch.folder
        self.write(contents)
        self.profile = Profile(
            scratch, [path], detect_options(path, {"path": path.name, **stated}, self.folder)
        )
        drop_total_row(self.profile)
        self.options, self.names = self.profile.options, "|".join(c.name for c in self.profile.columns)
        self.rows, self.rejected = self.contents(self.profile.raws)

    def write(self, contents):
        self.path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())

    def next_week(self, contents):
        """The rows and the rejected lines of another file, loaded by the same declaration."""
        self.write(contents)
        return self.contents(read_file(self.path, self.options.extract, self.folder))

    def contents(self, raws):
        rows, rejected = [], []
        for raw in raws:
            cells = duckdb.sql(f"select {', '.join(raw.columns.values())} from ({raw.select})").fetchall()
            rows += ["|".join(cell or "" for cell in row) for row in cells]
            rejected += [line for line, *_ in duckdb.sql(raw.bad_lines.select(2)).fetchall()]
        return rows, rejected


@pytest.fixture(scope="module")
def add(tmp_path_factory):
    with open_scratch() as scratch:
        yield lambda contents, name="file.txt", **stated: Added(
            scratch, tmp_path_factory.mktemp("in") / name, contents, **stated
        )


def cases(**named):
    return pytest.mark.parametrize("contents", named.values(), ids=named)


def csv(*lines):
    return "\n".join(lines) + "\n"


NAMES, ROWS = "Doc|Vendor|Amount", ["0071|Total SA|10.5", "0072|Müller & Co|20.25", "0073|Summe GmbH|7.75"]
TABLE = [line.split("|") for line in (NAMES, *ROWS)]
CSV = csv(*map(",".join, TABLE))
CELLS = [TABLE[0], *([(int(doc), "0000"), name, float(amount)] for doc, name, amount in TABLE[1:])]
PAGE = (
    "<html><head><style>td {color: red}</style></head><body><h1>Vendors</h1>\n"
    "<table><tr><td>Exported on 31.01.2026</td></tr></table>\n<TABLE><thead><TR><TH>Doc<TH>Vendor<TH>Amount</thead>\n"
    '<tr><td>="0071"</td><td><b>Total</b>&nbsp;SA</td><td x:num>10.5</td></tr>\n'
    "<tr><td>0072<td>Müller\n &amp; Co<script>a = 1</script><td>20.25\n<tr><td>0073<td><p>Summe GmbH</p><td>7.75\n"
    "<tr><td colspan=2>Total<td>38.5</table></body></html>"
)
WEB_ARCHIVE = (
    b'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="NEXT"\n\n--NEXT\n'
    b'Content-Type: text/html; charset="windows-1252"\nContent-Transfer-Encoding: quoted-printable\n\n'
    + quopri.encodestring(PAGE.encode("cp1252"))
    + b"\n--NEXT\nContent-Type: text/css\n\ntd {}\n--NEXT--\n"
)
XML_SHEET = (
    '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" '
    'xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Styles><Style ss:ID="z"><NumberFormat ss:Format="0000"/>'
    '</Style></Styles><Worksheet ss:Name="Cover"><Table/></Worksheet><Worksheet ss:Name="Data"><Table><Row ss:Index="3">'
    + "".join(
        f'<Cell ss:Index="{n}"><Data ss:Type="String">{name}</Data></Cell>'
        for n, name in enumerate(TABLE[0], 2)
    )
    + "".join(
        f'</Row><Row><Cell ss:Index="2" ss:StyleID="z"><Data ss:Type="Number">{int(doc)}</Data></Cell><Cell><Data '
        f'ss:Type="String">{name.replace("&", "&amp;")}</Data></Cell><Cell><Data ss:Type="Number">{amount}</Data></Cell>'
        for doc, name, amount in TABLE[1:]
    )
    + "</Row></Table></Worksheet></Workbook>"
)


def pages(title, line, rule=""):
    """The table on two pages, each with its title and its header."""
    header = [rule, line(*TABLE[0]), rule]
    return csv(
        *(title.format(1), *header, line(*TABLE[1]), line(*TABLE[2]), rule),
        *(title.format(2), *header, line(*TABLE[3]), rule),
    )


TABS, SPACES, RULE = "\t{}\t{}\t{}".format, " {:<5} {:<12} {:>8}".format, "-" * 30


@cases(
    gzip=gzip.compress(CSV.encode("cp1252")),
    bzip2=bz2.compress(CSV.encode()),
    zip_with_read_me=zipped({"read me.txt": "Hello " * 99, "__MACOSX/._a.csv": "x", "in/a.csv": CSV}),
    zip_of_parts=zipped({"b.csv": csv(*CSV.splitlines()[::3]), "a.csv": csv(*CSV.splitlines()[:3])}),
    zipped_workbook=zipped({"a.xlsx": workbook(*CELLS)}),
    gzipped_list=gzip.compress(pages("List {}", "|{:<4}|{:<12}|{:>6}|".format, RULE).encode("utf-16")),
    excel_97=excel_97(["Vendors"], [], *CELLS),
    formulas_beside=workbook(["=TODAY()"], [], *CELLS, Sums=[["=SUM(Sheet!C4:C6)"]]),
    strict=strict(workbook(*CELLS)),
    cells_without_places=edited(
        workbook(*CELLS), *((f' r="{c}{n}"', "") for c in "ABC" for n in range(1, 5))
    ),
    ods=open_document(*([cell.replace("&", "&amp;") for cell in row] for row in TABLE)),
    html=PAGE.encode("cp1252"),
    mhtml=WEB_ARCHIVE,
    xml_spreadsheet=XML_SHEET,
    se16=pages("Table:\t\tLFA1\nDisplayed Fields:\t\t3 of 3\tFixed Columns:\t{}\tList Width 0250", TABS),
    se16_german=csv(
        "Tabelle:\tLFA1", "Angezeigte Felder:\t3 von 3\tFührungsspalten:\t1", *(TABS(*r) for r in TABLE)
    ),
    se16_as_csv=f"Table:,LFA1,\nDisplayed Fields:,3 of 3,Width 250\n,,\n{CSV}",
    alv=pages("31.01.2026\t\tDynamische Listenausgabe\t{}", TABS) + "*\t\t\t38.5\n\n3 Einträge selektiert\n",
    paged_csv=pages("Vendors,,Page {}", "{},{},{}".format),
    paged_sheet=workbook(["Page 1"], [], *CELLS[:3], ["Page 2"], [], CELLS[0], CELLS[3]),
    spaces=pages("31.01.2026   Vendors     {}", SPACES, RULE) + "* Sum of all vendors    38.5\n",
    spaces_in_a_frame=pages("Vendors {}", "|{:<6}{:<13}{:>8}|".format, RULE),
    spaces_underlined=csv(
        SPACES(*TABLE[0]),
        " ----- ------------ --------",
        *(SPACES(*r) for r in TABLE[1:]),
        "",
        "(3 rows affected by this query)",
    ),
    spaces_only=csv(*(SPACES(*row) for row in TABLE)),
    formulas=csv(*(",".join(f'="{cell}"' for cell in row) for row in TABLE)),
    quoted_formulas=csv("Doc;Vendor;Amount", *(f'"=""{doc}""";{name};{n}' for doc, name, n in TABLE[1:])),
    footer_below_total=f"{CSV}Total,,38.5\n\nGenerated by Ann Quill, on Monday\nRows:,3,\n",
    total_in_footer=f"{CSV},,\nSumme,,38.5\n,,\nErstellt am 31.01.2026,,\n",
    footer_at_once=f"{CSV}3 rows selected.\nAll amounts are net\n",
    footer_of_prose=f"{CSV}All amounts are net of tax,,\n",
    footer_below_a_rule=f"{CSV}----------\nThanks\n",
    statistics=f"{CSV}Total,,38.5\nAverage,,12.83\nMax,,20.25\n",
    subtotal_on_top=CSV.replace("0071", "Grand Total,,38.5\n0071"),
    spaces_between_double_rules=pages("Vendors {}", SPACES, "=" * 30),
    trailer=f"{CSV}TRAILER,3\n",
    footer_in_sheet=workbook(*CELLS, [], ["Source:", "WP1"], [None, None, None, "* estimated"]),
    long_footer=CSV + ",,\n" + "Some remark or other,,\n" * 12,
    unlabelled_total=f"{CSV},,38.5\n",
)
def test_each_kind_of_file_gives_the_clean_table(add, contents):
    added = add(contents)
    assert (added.names, added.rows, added.rejected) == (NAMES, ROWS, [])


def grouped(subtotal, total, groups=None):
    groups = groups or {"North": [10.5, 20.25], "South": [7.0], "West": [3.0, 3.0, -1.5]}
    lines, records = ["Region,Doc,Vendor,Amount,Crcy"], []
    for region, amounts in groups.items():
        for amount in amounts:
            records.append(
                f"{region},{len(records) + 71:04},{('Total SA', 'Ost Summe')[len(records) % 2]},{amount},EUR"
            )
        lines += [*records[-len(amounts) :], subtotal.format(region, sum(amounts), len(amounts))]
    lines.append(total.format("", sum(map(sum, groups.values())), len(records)))
    return csv(*lines), [record.replace(",", "|") for record in records]


@pytest.mark.parametrize(
    ("subtotal", "total"),
    [
        ("Total {0},,,{1},", "Grand Total,,,{1},"),
        ("{0} Total,,,{1},EUR", ""),
        ("{0},,Zwischensumme,{1},EUR", ",,Gesamtergebnis,{1},EUR"),
        ("{0},Ergebnis,,{1},", "Gesamtergebnis,,,{1},"),
        ("Sub-total:,{2},,{1},\n", "TOTAL,{2},,{1},"),
        ("{0},,,{1},EUR", ",,,{1},EUR"),
        ("* {0},{2} items,all,{1},EUR", "** Total,{2} items,all,{1},EUR"),
        ("*{0},{2} items,all,{1},EUR", "**,{2} items,all,{1},EUR"),
        ("*,,,{1},EUR\n**,,,{1},EUR", "***,,,{1},EUR"),
        ("Summe {0},,,{1},", "Summe,,,{1},\n\nPrinted by Ann"),
    ],
)
def test_subtotals_are_left_out_this_week_and_next(add, subtotal, total):
    contents, records = grouped(subtotal, total)
    added = add(contents)
    assert (added.rows, added.rejected) == (records, [])
    # Each second record has the sum of those above it in its group.
    contents, records = grouped(subtotal, total, {"East": [1, 1, 2, 4], "North": [0, 5, -5]})
    assert added.next_week(contents) == (records, [])


def test_totals_add_up_by_currency_in_any_notation_and_on_several_levels(add):
    lines = [
        "10;a;1.000,50;EUR",
        "10;b;2,00-;USD",
        "10;c;1,00;EUR",
        "* 10;all;1.001,50;EUR",
        "* 10;all;2,00-;USD",
    ]
    lines += [
        "20;d;5,00;EUR",
        "* 20;all;5,00;EUR",
        "** 1;all;1.006,50;EUR",
        "30;e;1,00;EUR",
        "* 30;all;1,00;EUR",
    ]
    added = add(csv("Plant;Item;Amount;Crcy", *lines, "** 2;all;1,00;EUR", "***;all;1.007,50;EUR"))
    assert ([row.split("|")[1] for row in added.rows], added.rejected) == (list("abcde"), [])


def test_a_label_may_stand_to_the_right_of_its_sum(add):
    added = add(csv("Amount,Doc,Land", "1,a,DE", "2,b,DE", "3,,DE Total", "5,c,FR", "5,,FR Total"))
    assert added.rows == ["1|a|DE", "2|b|DE", "5|c|FR"]


@pytest.mark.parametrize("groups", [1, 10])
def test_totals_without_labels_are_found_in_a_file_longer_than_the_sample(add, monkeypatch, groups):
    monkeypatch.setattr("dq_monitor.authoring.add.totals._SAMPLE_CELLS", 60)
    size = 50 // groups
    lines = [*(f"D{n},{n}" for n in range(size)), f",{sum(range(size))}"] * groups
    assert len(add(csv("Doc,Amount", *lines)).rows) == 50


def test_a_total_that_does_not_add_up_is_a_reject_and_a_vendor_with_gaps_is_a_record(add):
    added = add(csv("Vendor,Land,Amount", "A,DE,1", "B,DE,2", "Total DE,,3", "C,FR,4", "Total FR,,4"))
    week = csv("Vendor,Land,Amount", "A,DE,1", "Total SA,,5", "B,,2", "D,DE,2", "Total DE,,99")
    assert added.next_week(week) == (["A|DE|1", "Total SA||5", "B||2", "D|DE|2"], [6])


def test_a_row_that_fills_a_records_columns_is_never_a_total(add):
    added = add(
        csv("Plant,Doc,Name,Amount", "10,1,A,1", "10,2,B,2", "10 Total,,,3", "20,3,C,4", "20 Total,,,4")
    )
    week = csv("Plant,Doc,Name,Amount", "10,1,A,5", "10,2,Total,5", "10 Total,,,10")
    assert added.next_week(week) == (["10|1|A|5", "10|2|Total|5"], [])
    added = add(csv("Name,Doc,Amount", "A,1,1", "B,2,2", "Total,,3"))
    assert added.next_week(csv("Name,Doc,Amount", "A,1,1", "Total,2,7")) == (["A|1|1", "Total|2|7"], [])


def test_a_subtotal_without_a_label_that_is_off_is_a_reject_and_the_next_is_found(add):
    added = add(csv("Doc,Amount", "A,1", "B,2", ",3", "C,4", "D,5", ",9"))
    week = csv("Doc,Amount", "A,1", "B,2", ",3.50", "C,4", "D,5", ",9")
    assert added.next_week(week) == (["A|1", "B|2", "C|4", "D|5"], [4])


def test_a_small_page_of_vast_merged_cells_is_refused(add):
    with pytest.raises(RunError, match="unpacks to more than the limit"):
        add("<table><tr><td>a<td>b<tr><td colspan=1000 rowspan=65000>x" + "<tr><td>1" * 5000 + "</table>")


@cases(
    id_adds_up=csv("id,name,amount", "1,A,5", "2,B,6", "3,Total SA,9"),
    amount_adds_up=csv("name,land,amount", "A,Spain,5", "B,Italy,6", "Total SA,France,11", "C,Peru,1"),
    constant_code=csv(
        "BUKRS,BELNR,NAME1,WRBTR", "1000,1,Aral,10.10", "1000,2,Total,20.20", "1000,3,Total,7.30"
    ),
    kind_of_loss=csv("claim,loss,paid", "7,Partial,5", "8,Partial,6", "9,Total,11", "10,Total,3", "11,***,3"),
    named_total=csv("name,doc,amount", "Aral,A1,5", "Total,A2,5", "Esso,A3,1", "Total,A4,9", "Avia,A5,2"),
    same_amount=csv("name,amount", "A,5", "Total SA,5", "C,1"),
    no_key=csv("id,name,amount", "1,A,5", "2,B,6", ",C,11"),
    gap_by_chance=csv("id,name,land,qty", "A1,Nord,DE,1", "A2,Total SA,,1", "A3,Ost,FR,4", "A4,West,IT,2"),
    numbered=csv("id,name", "1,Al", "2,Bo", "3,"),
    sparse_last=csv("id,name,city,zip", "A1,a,Ulm,1", "A2,b,Ulm,2", "", "A3,,,"),
    named_like_a_note=csv("name,city,zip", "Nord AG,Ulm,1", "Ost AG,Ulm,2", "Source Trading Ltd,,"),
    unnamed_column=csv("id,,city", "A,x,Ulm", "B,y,Kiel", "C,z,Bonn"),
    index_column=csv(",name,amount", "0,A,5", "1,B,6", "2,C,8"),
    padded=csv("id  , name  , city", "1   , Al    , Ulm", "2   , Bo    , Kiel"),
    path_in_quotes=csv("id,path", '1,"C:\\temp\\"', '2,"D:\\"'),
    aligned_words=csv("Vendor name", "Nord  AG", "Ost  GmbH"),
)
def test_no_record_is_taken_for_something_else(add, contents):
    added = add(contents)
    assert (len(added.rows), added.rejected) == (len(list(filter(None, contents.splitlines()))) - 1, [])
    assert set(added.options.settings) <= {"path", "trim"}


def test_a_footer_may_grow_change_or_go_and_takes_no_record_along(add):
    added = add(f"{CSV}\nPrinted by Ann Quill,,\n")
    assert "Ann" not in repr(added.options) and "1 footer line, at line 6" in added.options.notices[0]
    assert added.next_week(f"{CSV}0074,,\n\nOther words,,\n4 rows\n") == ([*ROWS, "0074||"], [])
    assert added.next_week(f"{CSV}\n0074,A,1\n0075,,\n") == ([*ROWS, "0074|A|1", "0075||"], [])
    assert added.next_week(f"{CSV}\n0900,3,\nSource: SAP,,\n") == ([*ROWS, "0900|3|"], [])
    assert added.next_week(f"{CSV}\nN1,Newco,\n") == ([*ROWS, "N1|Newco|"], [])
    counted = add(f"{CSV}3 records exported\n")
    assert counted.next_week(f"{CSV}0074,cut\n1,204 records exported\n") == (ROWS, [5])


def test_notes_are_known_below_a_narrow_table_and_below_names(add):
    assert add(csv("Item,Amount", "A,1", "B,2", "C,4", "", "Generated by,Ann", "Rows,3")).rows == [
        "A|1",
        "B|2",
        "C|4",
    ]
    assert (
        len(add(csv("Name,City,n", "Al,Ulm,1", "Bo,Kiel,2", "These figures may change until Friday,,")).rows)
        == 2
    )


def test_a_second_row_of_headings_shows_above_codes_too(add):
    added = add(
        csv(
            "Vendor,Site,,Pay,",
            "Name,City,Land,Terms,Currency",
            "Al,Ulm,DE,net,EUR",
            "Bob,Metz,FR,cash,EUR",
            "Cy,Oslo,NO,net,NOK",
        )
    )
    assert (added.names, len(added.rows)) == ("Name|City|Land|Terms|Currency", 3)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["Id,Name,Q1,,Q2,", ",,Plan,Actual,Plan,Actual"], "Id|Name|Q1 Plan|Q1 Actual|Q2 Plan|Q2 Actual"),
        ([",,Q1,,Q2,", "Id,Name,Plan,Actual,Plan,Actual"], "Id|Name|Q1 Plan|Q1 Actual|Q2 Plan|Q2 Actual"),
        (["Id,Name,Q1,Q1,Q2,Q2", "Id,Name,a,b,a,b"], "Id|Name|Q1 a|Q1 b|Q2 a|Q2 b"),
        (["Vendor,,Sales,,Stock,Loss", "Id,Name,a,b,c,d"], "Id|Name|a|b|c|d"),
        (
            ["Report", "", "Id,Name,Sales,,,", ",,2023,2024,2025,2026"],
            "Id|Name|Sales 2023|Sales 2024|Sales 2025|Sales 2026",
        ),
        (["Id,Name,Year,,,", ",,H1,,H2,", ",,a,b,a,b"], "Id|Name|Year H1 a|Year H1 b|Year H2 a|Year H2 b"),
    ],
)
def test_merged_headings_give_one_name_to_each_column(add, header, names):
    added = add(csv(*header, "01,A,1,2,3,4", "02,B,5,6,7,8", *header, "03,C,9,1,2,3"))
    assert (added.names, len(added.rows), added.rejected) == (names, 3, [])


def test_a_web_pages_merged_cells_fill_their_rows_and_head_their_columns(add):
    added = add(
        "<table><tr><th rowspan=2>Land<th colspan=2>Site<tr><th>City<th>Street"
        "<tr><td rowspan=2>DE<td>Ulm<td>Am Bach<br>Hof<tr><td>Kiel<td>Kai<tr><td>FR<td>Metz<td>Rue</table>"
    )
    assert (added.names, added.rows) == (
        "Land|City|Street",
        ["DE|Ulm|Am Bach\nHof", "DE|Kiel|Kai", "FR|Metz|Rue"],
    )


@pytest.mark.parametrize(
    ("line", "value"),
    [
        (r'"5\" pipe, \"best\""', '5" pipe, "best"'),
        (r"nuts\, bolts", "nuts, bolts"),
        (r'"\"C:\temp\" or D:\\"', '"C:\\temp" or D:\\'),
    ],
)
def test_a_backslash_escapes_only_what_needs_it_however_late_it_comes(add, line, value):
    added = add("id,text,n\n" + "A,plain,1\n" * 1200 + f"B,{line},2\n")
    assert (added.rows[-1], added.rejected) == (f"B|{value}|2", [])


def test_a_text_formula_may_hold_a_separator_and_a_quoted_cell_may_hold_its_signs(add):
    assert add(csv("a,b,c", '="01","x,="""",y",="5, 6"', '="",=1+2,z')).rows == ['01|x,="",y|5, 6', "|=1+2|z"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_lists_cell_may_hold_line_breaks(add, end):
    broken = [f"|1 |a{end}b     |x|", f"|2 |c{end}{end}* d  |y{end}|", "|3 |cut", "|4 |e       |z|"]
    added = add(csv(RULE, "|Id|Text    |N|", RULE, *broken, RULE))
    assert (added.rows, added.rejected) == (["1|a\nb|x", "2|c\n\n* d|y", "4|e|z"], [10])
    tabs = add(csv("List", "", "\tId\tText\tN", f"\t1\ta{end}b\tx", "\t2\tc", "\t3\td\ty"))
    assert (tabs.names, tabs.rows) == ("Id|Text|N", ["1|a\nb|x", "2|c|", "3|d|y"])


def test_a_list_without_bars_is_measured_anew_each_week(add):
    def listing(line, *rows):
        return csv(
            "Stock",
            RULE,
            line("Plnt", "SLoc", "Short text", "Net value", "Crcy"),
            RULE,
            *(line(*r) for r in rows),
            RULE,
        )

    added = add(
        listing(
            "{:4} {:4} {:16} {:>9} {}".format,
            ("1000", "0001", "Hex bolt M8 zinc", "84,20", "EUR"),
            ("2000", "", "Oil", "5,00", "EUR"),
        )
    )
    assert (added.names, added.rows[1]) == ("Plnt|SLoc|Short text|Net value|Crcy", "2000||Oil|5,00|EUR")
    wider = listing(
        "{:6} {:4} {:28} {:>14} {}".format, ("100000", "", "Long text of a drive belt", "1 234 567,00", "USD")
    )
    assert added.next_week(wider) == (["100000||Long text of a drive belt|1 234 567,00|USD"], [])


def test_a_workbook_keeps_its_errors_long_numbers_and_calculated_zeros(add):
    book = with_formulas(["id", "n", "rest"], [4711, ("=1/0", "#DIV/0!"), ("=1-1", 0)], [2, 3, ("=3-1", 2)])
    assert add(edited(book, (">4711<", ">123456789012345678<"))).rows == [
        "123456789012345678|#DIV/0!|0",
        "2|3|2",
    ]
    saved_by_excel = edited(with_formulas(["id", "rest"], ["A", ("=1-1", 0)]), (' fullCalcOnLoad="1"', ""))
    assert add(saved_by_excel).rows == ["A|0"]
    old = excel_97(["day", "at", "ok"], [(date(2026, 1, 31), "DD.MM.YY"), (time(9, 5), "hh:mm"), True])
    assert add(old).rows == ["2026-01-31|09:05:00|true"]


def test_json_keeps_nested_digits_and_names_that_differ_in_case(add):
    added = add(
        csv('{"ID": "a", "n": [1.10, {"r": 0.12345678901234567891}]}', '{"ID": "b", "id": "c", "N": 1}')
    )
    assert (added.names, added.rows) == ("id|ID_2|n", ['|a|[1.10, {"r": 0.12345678901234567891}]', "c|b|1"])
    assert added.next_week('{"id": "d", "ID": "e"}') == (["d|e"], [])


def test_a_line_of_json_holds_one_object_and_nothing_else(add):
    added = add(csv(' {"a": -0, "b": true} ', '{"a": 1} {"a": 2}', '{"a": 3},', '{"a": 4, "a": 5}', "7"))
    assert (added.rows, added.rejected) == (["0|true"], [2, 3, 4, 5])


def test_a_member_of_an_archive_can_be_chosen(add):
    archive = zipped({"a.csv": CSV, "b.csv": "id,city\n1,Ulm\n"})
    with pytest.raises(RunError, match=r"a\.csv lacks columns .* give --member"):
        add(archive)
    assert add(archive, member="B.csv").rows == ["1|Ulm"]


LONG_TEXT = with_formulas(["text"], *[["long"]] * 600)


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (
            with_formulas(["n", "twice"], [1, ("=A2*2", 0)], [2, ("=A3*2", 0)]),
            "B2, has a formula that was never",
        ),
        (XML_SHEET.replace("</Row></Table>", '<Cell ss:Formula="=1+1"/></Row></Table>'), "E6, has a formula"),
        (edited(LONG_TEXT, (">long<", f">{'x' * 999_000}<")), "unpacks to more than the limit"),
        (edited(LONG_TEXT, ('r="A601"', 'r="XFD999999"'), ('r="601"', 'r="999999"')), "unpacks to more than"),
        (gzip.compress(CSV.encode())[:-9], "damaged or cut short"),
        (zipped({"inner.zip": zipped({"a.csv": CSV})}), "an archive inside another"),
        (PAGE[:-40], "ends in the middle of a table"),
        ("<html><p>Please log on</p></html>", "has no table"),
        ('<?xml version="1.0"?><orders/>', "is XML, but no spreadsheet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_would_load_wrongly_or_without_end_is_refused(add, contents, expected):
    with pytest.raises(RunError, match=expected):
        add(contents)


@cases(
    gzip=gzip.compress(b"1\n" * 99_999),
    zip=zipped({"a": "1\n" * 99_999}),
    strings=edited(LONG_TEXT, ("</sst>", " " * 999_999 + "</sst>")),
)
def test_unpacking_stops_at_the_limit(add, contents, monkeypatch):
    monkeypatch.setattr("dq_monitor.ingest.source_files.MAX_UNPACKED", 100_000)
    with pytest.raises(RunError, match="unpacks to more than the limit"):
        add(contents)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_process_that_is_ended_leaves_no_copy_for_good(tmp_path, how):
    script = (
        "import pathlib, sys, time\nfrom dq_monitor.common.temporary_folder import temporary_folder\n"
        "with temporary_folder(pathlib.Path(sys.argv[1])) as folder:\n"
        "    (folder / 'spool').touch(); print(flush=True)\n"
        # Python would not handle a signal that comes just before a blocking read.
        "    for _ in range(1200): time.sleep(0.05)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with open_scratch(tmp_path):
            assert list(tmp_path.glob("*/spool"))
        process.send_signal(how)
        assert process.wait() == -how
    assert bool(list(tmp_path.iterdir())) == (how == signal.SIGKILL)
    with open_scratch(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("others", [0, 1])
def test_a_sheet_is_parsed_once_however_often_its_rows_are_looked_at(add, monkeypatch, others):
    parsed = []
    monkeypatch.setattr(
        "dq_monitor.ingest.readers.workbook.inspect_sheet",
        lambda raw, name, *rest: parsed.append(name) or inspect_sheet(raw, name, *rest),
    )
    with Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet("data")
        for number, row in enumerate([["name", "amount"], ["A", 1.5], ["B", 2], ["Total", 3.5]]):
            sheet.write_row(number, 0, row)
        if others:
            book.add_worksheet("notes").write(0, 0, "Read me")
    added = add(file.getvalue())
    assert (added.rows, added.profile.columns[1].has_native_numbers) == (["A|1.5", "B|2"], True)
    assert parsed == ["data", "notes"][: others + 1]
    assert not added.options.sheets


def test_the_largest_sheet_is_chosen_however_long_the_others_are(add):
    rows = [["id"], *([number] for number in range(6000))]
    assert len(add(workbook(*rows[:5500], data=rows)).rows) == 6000
