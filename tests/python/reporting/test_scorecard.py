"""The scorecards of a small project in which much has gone wrong, in headless Chromium."""

import json
import random
import re
import shutil
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.sandbox import Sandbox, path_of, read_csv
from support.scorecards import first_screen, packed_data, shown_rules

from dq_monitor.common.errors import RunError
from dq_monitor.history import DataModel
from dq_monitor.project import Project
from dq_monitor.reporting import figures
from dq_monitor.reporting.scorecard import pages
from dq_monitor.reporting.scorecard.content import PageContext, read_content, rule_title
from dq_monitor.reporting.scorecard.isolation import domain_content

FLAGS = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
MARKUP = "</script><img src=x onerror=alert(1)><!--"
BUYING = f'Buying <a href="https://example.com">&amp;</a> {MARKUP}'
SCRIPTS = Path(pages.__file__).with_name("page")
DATES = ["2026-02-25", "2026-03-01", "2026-03-08"]

RULES = f"""
sources:
  - name: people
    schema: ODS
    tables:
      - name: PA0008
        config: {{meta: {{dq: {{domain: hr, scored: false, ingest: {{path: data/salaries.csv}}}}}}}}
      - name: staff
        config: {{meta: {{dq: {{domain: hr, row_key: [pernr], owner: payroll@example.com}}}}}}
        columns:
          - name: grade
            data_tests:
              - not_null: {{name: staff_has_grade, config: {{meta: {{dq: {{blocking: true}}}}}}}}
  - name: buying
    schema: main
    tables:
      - name: vendors
        config:
          meta: {{dq: {{domain: buying, row_key: [lifnr], show: [name1, iban], owner: vendors@example.com}}}}
        columns:
          - {{name: iban, config: {{meta: {{dq: {{sensitive: true}}}}}}}}
          - name: lifnr
            data_tests:
              - unique: {{name: vendor_is_unique}}
          - name: name1
            data_tests:
              - not_null: {{name: vendor_has_name}}
          - name: land1
            data_tests:
              - not_null:
                  name: vendor_has_country
                  description: "Payments to Zürich need it. {MARKUP}"
                  config: {{meta: {{dq: {{how_to_fix: Set it in XK02., segment_by: [bukrs], weight: 3}}}}}}
      - name: orders
        config:
          meta:
            dq: {{domain: buying, time_column: bedat, monitors: [{{kind: volume, name: orders_are_complete}}]}}
        columns:
          - name: bedat
            data_tests:
              - has_recent_rows: {{name: orders_arrive, arguments: {{days: 3}}}}
models:
  - name: buyers
    columns:
      - name: grade
        data_tests:
          - not_null: {{name: buyer_has_rank}}
  - name: budgets
    columns:
      - name: amount
        data_tests:
          - not_null: {{name: budget_has_amount}}
"""


def set_vendors(project, without_country, without_name):
    project.sql(
        "create or replace table vendors as select lpad(n::text, 6, '0') as lifnr, (1000 + n % 2)::text as bukrs, "
        "if(n in (select unnest(?::int[])), null, ? || n) as name1, 'DE-SECRET-' || n as iban, "
        "if(n in (select unnest(?::int[])), null, 'DE') as land1 from range(5000) as t(n)",
        [without_name, MARKUP, without_country],
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """By the last date, a load has failed and HR's blocking rule holds back a table of Buying's."""
    project = Sandbox.create(tmp_path_factory.mktemp("scorecard") / "project", standardizes=True)
    quoted = BUYING.replace('"', '""')
    project.write("seeds/domains.csv", f'domain,title,description\nhr,Human resources,\nbuying,"{quoted}",\n')
    project.write(
        "seeds/waivers.csv", "rule,key,reason,expiry\nvendor_has_country,000003,One-time vendor,2099-12-31\n"
    )
    project.write("models/rules.yml", RULES)
    project.write("models/staging/buying/buyers.sql", "select grade from {{ source('people', 'staff') }}")
    project.write("models/staging/buying/budgets.sql", "select amount from {{ source('people', 'PA0008') }}")
    project.write(
        "models/gold/buying/buyers_gold.sql",
        "{{ config(materialized='table') }} select * from {{ ref('buyers') }}",
    )
    project.write("models/silver/buying/buyers_silver.sql", "{{ dq_silver(ref('buyers')) }}")
    project.write("data/salaries.csv", "amount\n1\n")
    project.sql(
        "create schema ODS; create table ODS.staff as select 'PERSON-' || n as pernr, if(n < 3, 'A ', 'A') as grade from range(8) as t(n);"
        "create table orders as select date '2026-03-01' - age::int as bedat from range(120) as a(age), range(40)"
    )
    set_vendors(project, [1, 2, 3], [7])
    project.run("--date", DATES[0], "--to", "release")
    set_vendors(project, [1, 2, 3, 4], [7])
    project.run("--date", DATES[1], "--from", "scan", "--to", "scan")
    set_vendors(project, [2, 3, 4, *range(10, 16)], [])
    project.sql(
        "update ODS.staff set grade = null where pernr = 'PERSON-5'; update vendors set lifnr = '000100' where lifnr = '000101'"
    )
    (project.folder / "data/salaries.csv").unlink()
    project.run("--date", DATES[2], code=1)
    [(alert,)] = project.sql(
        "select alert_number from DQ_HISTORY.alerts where rule_name = 'orders_are_complete'"
    )
    assert project.dq("feedback", alert, "real", "--note", "The job was off").code == 0
    project.run("--from", "publish")
    return project


def write(project, path):
    with closing(Project(project.folder).open_warehouse()) as warehouse:
        pages.write_scorecard(DataModel(warehouse, "DM"), path, PageContext(project.folder / "output"))


@pytest.fixture(scope="module")
def output(project):
    return project.folder / "output"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Needs chromium on the PATH.")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS.split())


@contextmanager
def opened(browser, path, view="", now=datetime(2026, 3, 9), **options):
    """Fails on any error in the console, any dialog, and any request but that for the file."""
    with browser.new_context(offline=True, **options) as context:
        page, trouble = context.new_page(), []
        page.add_init_script(f"Date.now = () => new Date('{now.isoformat()}').getTime()")
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url)
        )
        page.goto(path.as_uri() + view)
        yield page
        assert trouble == []


@pytest.fixture(scope="module")
def shared_page(browser, output):
    """Loading the chart library takes a second, so most tests share one page."""
    with opened(browser, output / "scorecard.html") as page:
        expect(page.locator("nav")).to_be_visible()
        yield page


@pytest.fixture
def page(shared_page):
    visit(shared_page, "overview", "Clean records by domain")
    return shared_page


def visit(page, view, title):
    page.evaluate("view => { location.hash = view }", view)
    expect(page.locator("h2")).to_have_text(title)


def visit_rule(page, output, name):
    rule = shown_rules(output / "scorecard.html")[name]
    visit(page, f"rule?key={rule['key']}", rule["title"])


def section(page, title):
    return page.locator("section", has=page.locator("h3", has_text=title))


def cells(scope):
    expect(scope.locator("tbody")).to_be_attached()
    script = (
        "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim().replace(/\\s+/g, ' ')))"
    )
    return scope.locator("tbody tr").evaluate_all(script)


def traces(scope):
    expect(scope.locator(".chart .main-svg").first).to_be_attached()
    return scope.locator(".chart").evaluate(
        "chart => Object.fromEntries(chart.data.map(one => [one.name, one]))"
    )


def test_the_first_screen_is_plain_html_with_the_figures_of_dm(project, output):
    text = first_screen(output / "scorecard.html")
    groups = project.sql(
        "select coalesce(domain_title, 'All domains'), share_clean, share_clean_change, health, rules_passed, rules_scored "
        "from DM.FACT_health left join DM.DIM_domain using (domain_key) "
        "where date_key = 20260308 and health_level != 'dimension'"
    )
    assert len(groups) == 3
    for title, share, change, health, passed, scored in groups:
        card = f"{title} {share:.1%} clean records ▼ \N{MINUS SIGN}{-100 * change:.1f} points"
        assert re.search(
            rf"{re.escape(card)} (✕ 2 table checks fail )?{passed} of {scored} rules? pass\w* Health {health:.1%}",
            text,
        )
    assert "Sunday, 8 March 2026" in text
    assert (
        "What changed since 1 March 2026 5 rules began to fail 1 rule passes again 9 new failing rows 2 fixed rows"
        in text
    )
    assert re.search(
        r"Staff has grade Blocks release .* Vendor has country .* Orders are complete .* Vendor is unique",
        text,
    )


def test_the_first_screen_tells_what_went_wrong(output):
    text = first_screen(output / "scorecard.html")
    for notice in (
        "These figures are more than 8 days old.",
        "The run was partial. It did not complete loading the data and checking the rules.",
        "people.PA0008 did not load",
        "1 of 8 rules was not scored.",
        "Some data is late or out of date. See Orders arrive .",
        "Some tables fail as a whole, however clean their records are. See Orders are complete .",
        "Buyers (gold) is held back.",
    ):
        assert notice in text
    cause = "A table of another domain did not load. Its rules show their results of 1 March 2026."
    assert cause in first_screen(output / "scorecards/buying.html")
    unaffected = first_screen(output / "scorecards/hr.html")
    assert (
        "The run was partial." in unaffected and "did not affect the rules of Human resources." in unaffected
    )
    assert not re.search("not scored|is held back|is late", unaffected)


def test_a_failed_export_is_not_said_to_have_affected_nothing(project, tmp_path):
    context = PageContext(tmp_path)
    with closing(Project(project.folder).open_warehouse()) as warehouse:
        content = domain_content(read_content(DataModel(warehouse, "DM"), context), "hr", {})
    page, failed = tmp_path / "hr.html", [{"step": "export", "message": None}]
    page.write_text("".join(pages.render(replace(content, failed_steps=failed), context, page)), "utf-8")
    assert "CSV files may be missing" in first_screen(page) and "did not affect" not in first_screen(page)


def test_it_can_be_read_without_scripts(browser, output):
    with opened(browser, output / "scorecard.html", java_script_enabled=False) as page:
        expect(page.locator(".card h3")).to_have_text(["All domains", "Human resources", BUYING])
        expect(page.locator(".card .figure").nth(1)).to_have_text("87.5%")
        expect(page.locator("#search")).to_be_hidden()


@pytest.mark.parametrize(
    ("domain", "own", "others"),
    [
        ("buying", "Zürich", r"PA0008|people|staff|PERSON|payroll|Human resources|\bhr\b"),
        ("hr", "PERSON-5", r"vendor|buy|\borders|budget|Zürich|XK02|onerror"),
    ],
)
def test_a_domains_page_holds_nothing_of_the_others(output, domain, own, others):
    def contents(path):
        markup = re.sub(
            r"(?s)<script.*?</script>", "", path.read_text(encoding="utf-8").partition("<body>")[2]
        )
        return markup + json.dumps(packed_data(path), ensure_ascii=False)

    page = output / f"scorecards/{domain}.html"
    assert own in contents(page)
    for word in others.split("|"):
        assert re.search(word, contents(output / "scorecard.html"), re.IGNORECASE), word
        assert not re.search(word, contents(page), re.IGNORECASE), word
    assert {point["domain"] for point in packed_data(page)["data"]["trends"]} == {domain}
    assert "All domains" not in contents(page)


def test_drilling_down_from_a_domain_to_a_rules_rows_and_back(page, output):
    page.locator(".card", has_text="Buying").click()
    expect(page.locator("h2")).to_have_text(BUYING)
    section(page, "Tables").get_by_role("link", name="Vendors").click()
    expect(page.locator("h2")).to_have_text("Vendors")
    assert cells(section(page, "Its columns"))[0][:3] == ["lifnr VARCHAR", "0.0%", "4,999"]
    assert [row[:3] for row in cells(section(page, "Its rules"))] == [
        ["✕ Fails", "Vendor has country Completeness", "99.8%"],
        # 2 of 5,000 would round to 100.0%.
        ["✕ Fails", "Vendor is unique Uniqueness", "99.9%"],
        ["✓ Passes", "Vendor has name Completeness", "100.0%"],
    ]
    page.get_by_role("link", name="Vendor has country").click()
    expect(page.locator(".figures > div")).to_have_text(
        [
            re.compile(f"^{start}")
            for start in ("Score99.8%", "Failing rows9of 5,000", "New6", "Persisting3", "Fixed1", "Accepted1")
        ]
    )
    fixing = section(page, "What to fix")
    expect(fixing.locator("dd")).to_have_text(["Set it in XK02.", "vendors@example.com"])
    assert cells(fixing) == [
        *(["New", f"{n:06}", f"{MARKUP}{n}", "***", "empty"] for n in range(10, 15)),
        ["Accepted until 31 Dec 2099 One-time vendor", "000003", f"{MARKUP}3", "***", "empty"],
    ]
    assert "SECRET" not in json.dumps(packed_data(output / "scorecard.html"))
    expect(fixing.locator("th")).to_have_text(["State", "lifnr", "name1", "iban", "land1"])
    rows, work_list = map(
        path_of, fixing.get_by_role("link").evaluate_all("links => links.map(link => link.href)")
    )
    assert len(read_csv(rows)) == 9 and work_list.is_file() and "vendors_example_com" in work_list.name
    assert cells(section(page, "By segment")) == [
        ["1000", "5", "", "2,500", "99.8%"],
        ["1001", "4", "", "2,500", "99.8%"],
    ]
    assert traces(section(page, "Score over time"))["Fails"]["y"] == [4997 / 5000, 4996 / 5000, 4991 / 5000]
    lives = section(page, "Failing rows over time")
    lives.get_by_text("The figures").click()
    assert cells(lives) == [
        ["8 Mar 2026", "3", "6", "1"],
        ["1 Mar 2026", "3", "1", "0"],
        ["25 Feb 2026", "0", "3", "0"],
    ]

    for title in ("Vendors", BUYING, "Clean records by domain"):
        page.go_back()
        expect(page.locator("h2")).to_have_text(title)


def test_search_and_filters_are_in_the_address(page):
    listed = page.locator(".item > a")
    page.get_by_label("Search the rules").fill("zurich VENDOR_has")
    page.keyboard.press("Enter")
    expect(listed).to_have_text(["Vendor has country"])
    page.get_by_placeholder("Rule, table").fill("vendor")
    expect(page.get_by_role("status")).to_have_text("3 rules")
    page.get_by_label("Result").select_option("Fails")
    page.get_by_label("Dimension").select_option("Uniqueness")
    expect(listed).to_have_text(["Vendor is unique"])
    assert page.url.endswith("#rules?q=vendor&status=fail&dimension=uniqueness")
    page.get_by_label("Owner").select_option("payroll@example.com")
    expect(page.get_by_role("status")).to_have_text("No rule fits")
    page.go_back()
    page.go_back()
    expect(listed).to_have_text(["Vendor has country", "Vendor is unique"])
    expect(page.get_by_label("Dimension")).to_have_value("")


def test_searching_for_a_source_finds_the_rules_of_its_view(page):
    visit(page, "rules?q=PA0008", "Rules")
    expect(page.locator(".item > a")).to_have_text(["Budget has amount"])
    expect(page.locator("td.item")).to_contain_text("As of 1 Mar 2026")


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("See which", ["Budget has amount"]),
        ("1 rule passes again", ["Vendor has name"]),
        ("2 fixed rows", ["Vendor has country", "Vendor has name"]),
        ("87.5% 0 of 1 pass", ["Staff has grade"]),
    ],
)
def test_a_figure_on_the_first_screen_leads_to_its_rules(page, name, rules):
    page.get_by_role("link", name=name).click()
    expect(page.locator(".item > a")).to_have_text(rules)


def test_the_keyboard_reaches_a_rule(page):
    def tab_to(text):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.name || document.activeElement.innerText") == text:
                return
        pytest.fail(f"Tab does not reach {text}.")

    page.get_by_label("Search the rules").focus()
    tab_to("Rules")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Rules", exact=True)).to_be_focused()
    tab_to("q")
    page.keyboard.type("vendor")
    tab_to("status")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    tab_to("Vendor has name")
    expect(page.get_by_role("status")).to_have_text("1 rule")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Vendor has name")).to_be_focused()


def test_a_days_trend_is_its_health_and_a_longer_one_counts_each_rule_once(project):
    columns = "health_level, domain_key, kpi_dimension_key, health, round(share_passed, 9), rules_scored, rules_total"
    assert project.sql(
        f"select period_date_key, {columns} from DM.FACT_trend where trend_grain = 'day' order by all"
    ) == project.sql(f"select date_key, {columns} from DM.FACT_health order by all")
    country, name, buyers = (4996 + 4991) / 10000, (4999 + 5000) / 10000, (1 + 7 / 8) / 2
    march = (3 * country + name + buyers + 0.5 + 1) / 7
    longer = "from DM.FACT_trend where trend_grain != 'day' and domain_key = 'buying' and kpi_dimension_key = 'completeness'"
    assert project.sql(f"select trend_grain, period_start {longer} order by all") == [
        ("month", date(2026, 2, 1)),
        ("month", date(2026, 3, 1)),
        ("week", date(2026, 2, 23)),
        ("week", date(2026, 3, 2)),
    ]
    assert project.sql(f"select health, rules_scored {longer} and period_date_key = 20260301") == [
        (pytest.approx(march), 5)
    ]


@pytest.mark.parametrize(
    ("grain", "latest"), [("day", "8 Mar 2026"), ("week", "Week of 2 Mar 2026"), ("month", "Mar 2026")]
)
def test_the_trends_are_those_of_dm(page, project, grain, latest):
    visit(page, "trends", "Trends")
    page.get_by_label("Period").select_option(grain)
    stored = f"select share_clean from DM.FACT_trend where trend_grain = '{grain}' and health_level = 'overall' order by period_start"
    health = [value for (value,) in project.sql(stored)]
    assert traces(page)["All domains"]["y"] == health
    rows = cells(page)
    assert (rows[0][0], [row[1].split()[0] for row in reversed(rows)]) == (
        latest,
        list(map(figures.percent, health)),
    )


def test_a_monitor_shows_its_band_its_incident_and_the_verdict(page, project):
    visit(page, "monitors", "Test points and monitors")
    expect(section(page, "Ingestion").get_by_role("link")).to_have_text(["✓ 1 pass", "✕ 5 fail"])
    page.get_by_role("link", name="Orders are complete").click()
    drawn = traces(section(page, "against what was expected"))
    stored = project.sql("select period_start, value, upper_bound, verdict from DM.FACT_metric order by 1")
    assert drawn["Value"]["y"] == [value for _, value, *_ in stored]
    assert (
        drawn["Unusual"]["x"]
        == [start.isoformat() for start, *_, verdict in stored if verdict == "anomaly"]
        != []
    )
    assert max(filter(None, drawn["Expected range"]["y"])) == pytest.approx(
        max(row[2] or 0 for row in stored), rel=1e-3
    )
    assert drawn["Alert"]["x"] == ["2026-03-08"]
    assert cells(section(page, "Alerts"))[0][2] == "Open Real problem The job was off"


def test_alerts_holds_and_errors_name_their_causes(page, output):
    visit(page, "alerts", "Alerts")
    expect(page.locator("h3")).to_have_text("6 open alerts")
    expect(page.get_by_role("row", name="Buyer has rank")).to_contain_text("may start at Staff.")
    page.get_by_label("Owner").select_option("vendors@example.com")
    expect(page.locator("h3")).to_have_text("2 open alerts")
    row = page.get_by_role("row", name="Vendor has country")
    expect(row).to_contain_text("Owner: vendors@example.com")
    assert len(read_csv(path_of(row.get_by_text("Failing rows").evaluate("link => link.href")))) == 9
    visit(page, "cleaning", "Cleaning and release")
    assert cells(page.locator("section").first) == [
        ["Buyers (gold) 8 Mar 2026", "The blocking rule Staff has grade fails on 1 row.", "✕ Held back"]
    ]
    visit_rule(page, output, "budget_has_amount")
    expect(page.locator("main .notice")).to_contain_text("people.PA0008 did not load")


def test_cleaning_shows_what_it_changed(page):
    visit(page, "cleaning", "Cleaning and release")
    page.get_by_text("Buyers (silver): 3 values in 1 column").click()
    assert cells(section(page, "What cleaning changed")) == [
        ["grade", "Trim spaces", "3 of 8", "\N{EN DASH}"]
    ]


def test_markup_in_the_data_stays_text(page, output):
    visit_rule(page, output, "vendor_has_country")
    expect(page.locator(".lead")).to_have_text(f"Payments to Zürich need it. {MARKUP}")
    visit(page, "trends", "Trends")
    expect(page.locator(".legendtext").last).to_have_text(BUYING)
    expect(page.locator("img, svg a")).to_have_count(0)
    assert not re.search(
        "innerHTML|outerHTML|insertAdjacentHTML", "".join(p.read_text("utf-8") for p in SCRIPTS.glob("*.js"))
    )


@pytest.mark.parametrize(
    "view", ["constructor", "rule?key=gone", "overview?domain=%", "table?name=__proto__"]
)
def test_a_link_to_what_is_not_there_says_so(page, view):
    visit(page, view, re.compile("This scorecard has no such"))


def test_a_domains_page_on_a_phone_from_a_link_a_month_later(browser, output):
    path, phone = output / "scorecards/buying.html", {"width": 360, "height": 700}
    with opened(browser, path, "#rules?status=unscored", datetime(2026, 4, 7, 9), viewport=phone) as page:
        expect(page.locator(".item > a")).to_have_text(["Budget has amount"])
        expect(page.locator("#stale")).to_contain_text("These figures are 30 days old.")
        visit(page, "cleaning", "Cleaning and release")
        expect(page.get_by_text("A cause lies outside this domain.")).to_be_visible()
        visit_rule(page, output, "vendor_has_country")
        assert path_of(page.locator("a.button").first.evaluate("link => link.href")).exists()
        for view in ("rules", "alerts", "monitors", "trends", "overview"):
            page.locator(f"nav [href='#{view}']").click()
            expect(page.locator("nav [aria-current]")).to_have_attribute("href", f"#{view}")
            expect(page.locator("[role=img]:empty")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") == phone["width"], view


def test_on_a_phone_every_cell_of_the_matrix_is_in_sight(browser, output):
    with opened(browser, output / "scorecard.html", viewport={"width": 375, "height": 700}) as page:
        expect(page.locator("nav")).to_be_visible()
        edges = page.locator(".matrix td").evaluate_all(
            "all => all.map(td => td.getBoundingClientRect().right)"
        )
        assert 0 < max(edges) <= 375


def test_the_keyboard_keeps_its_place_after_a_filter_and_after_more_rows(page):
    visit(page, "trends", "Trends")
    page.get_by_label("Period").press("ArrowDown")
    expect(page.locator("h3").first).to_contain_text("by day")
    expect(page.get_by_label("Period")).to_be_focused()
    # The project has too few dates for a second page, so this pages a table without links by itself.
    scripts = "".join(
        (SCRIPTS / f"{name}.js").read_text("utf-8") for name in ("format", "elements", "filters")
    )
    view = (
        "filtered([], (_, update) => paged(['a', 'b'], 1, update, (all) => table([['Letter', String]], all)))"
    )
    page.evaluate(
        f"() => {{ {scripts}; var drawCharts = () => {{}}; document.querySelector('.results').replaceWith({view}[1]) }}"
    )
    page.get_by_role("button", name="Show 1 more").press("Enter")
    expect(page.get_by_role("row", name="b", exact=True)).to_be_focused()


def test_a_fresh_page_is_not_called_stale(page):
    expect(page.locator("#stale")).to_be_hidden()


def test_the_policy_forbids_requests_and_other_scripts(browser, output):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((output / "scorecards/hr.html").as_uri() + "#rules")
        refused = page.evaluate(
            """() => new Promise((done) => {
                const refused = [];
                addEventListener("securitypolicyviolation", (event) => {
                    if (refused.push(event.effectiveDirective) === 3) done(refused);
                });
                setTimeout(() => done(refused), 20000);
                fetch("data:,").catch(() => {});
                new Image().src = "beside.png";
                document.head.append(Object.assign(document.createElement("script"), { text: "1" }));
            })"""
        )
    assert sorted(refused) == ["connect-src", "img-src", "script-src-elem"]


def test_the_script_writes_a_score_as_python_does(page):
    draw = random.Random(1)
    shares = (
        [n / 2000 for n in range(2001)]
        + [1 - 10**-n for n in range(1, 16)]
        + [draw.random() for _ in range(500)]
    )
    script = f"shares => {{ {(SCRIPTS / 'format.js').read_text('utf-8')}; return shares.map(share => percent(share)) }}"
    written = page.evaluate(script, shares)
    assert written == list(map(figures.percent, shares))
    assert written.count("100.0%") == 1


def test_only_the_page_of_a_domain_that_has_gone_is_removed(project, output, tmp_path):
    page = (output / "scorecards/hr.html").read_text(encoding="utf-8")
    folder = tmp_path / "scorecards"
    folder.mkdir()
    for name, text in {
        "gone": page.replace("hr.html", "gone.html"),
        "hr-march": page,
        "notes": "Mine",
    }.items():
        (folder / f"{name}.html").write_text(text, encoding="utf-8")
    write(project, tmp_path / "scorecard.html")
    assert sorted(path.stem for path in folder.iterdir()) == ["buying", "hr", "hr-march", "notes"]


def test_a_page_that_cannot_be_written_does_not_stop_the_others(project, tmp_path):
    (tmp_path / "scorecards/hr.html").mkdir(parents=True)
    with pytest.raises(RunError, match=r"Cannot write .*hr\.html"):
        write(project, tmp_path / "scorecard.html")
    assert "Buying" in first_screen(tmp_path / "scorecards/buying.html")


def test_any_domain_gets_a_file_of_its_own():
    paths = pages.page_names(["hr", "HR", "../up", "a/b", "a_b", "Büro"])
    names = {domain: str(path) for domain, path in paths.items()}
    assert (names["../up"], names["Büro"]) == ("___up.html", "Büro.html")
    assert len({name.casefold() for name in names.values()}) == 6


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("exports/a%20b.csv", "../exports/a%20b.csv"),
        ("exports/deleted.csv", None),
        ("https://drive.example.com/a", "https://drive.example.com/a"),
        ("javascript:alert(1)//https://", None),
        ("data:text/html,a", None),
    ],
)
def test_a_link_is_relative_or_of_a_harmless_scheme(tmp_path, url, expected):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports/a b.csv").touch()
    assert pages.file_link(url, tmp_path, tmp_path / "scorecards/hr.html") == expected


@pytest.mark.parametrize(
    ("name", "kind", "column", "title"),
    [
        ("iban_fits_gl_account", "is_iban", "iban", "IBAN fits GL account"),
        ("not_null_stg_shop__orders_order_id", "not_null", "order_id", "Orders: Order ID is filled in"),
        ("unique_numbers", "unique", "number", "Unique numbers"),
        (
            "dbt_utils_accepted_range_stg_shop__orders_total__0",
            "dbt_utils.accepted_range",
            "total",
            "Orders: Total (accepted range)",
        ),
        ("shop_stg_shop__orders_is_readable", "dq.is_readable", None, "Orders is readable"),
    ],
)
def test_a_rule_is_titled_in_plain_words(name, kind, column, title):
    assert rule_title(name, kind, "stg_shop__orders", column) == title
