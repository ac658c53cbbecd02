"""A project in a temporary folder, driven through the dq command."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path
from urllib.parse import unquote, urlparse

import duckdb
import yaml
from openpyxl import Workbook

from dq_monitor.cli import main

REPOSITORY = Path(__file__).parents[3]
BIN = Path(sys.executable).parent


@dataclass
class Printed:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        return {rule["name"]: rule for rule in self.json["rules"]}

    def refusal(self):
        """The one line with which wrong usage is refused."""
        assert (self.code, self.out) == (2, ""), self
        [line] = self.err.splitlines()
        return line


def dq(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([str(argument) for argument in arguments])
    return Printed(code, out.getvalue(), err.getvalue())


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def changed_on(path, day):
    """Sets a file's last change to that day's noon."""
    moment = datetime.combine(day, time(12), UTC).timestamp()
    os.utime(path, (moment, moment))
    return path


def path_of(url):
    return Path(unquote(urlparse(url).path))


def workbook(*rows, **other_sheets):
    """As the bytes of an xlsx file. A cell may be a pair of a value and its number format."""
    book = Workbook()
    for title, sheet_rows in {"Sheet": rows, **other_sheets}.items():
        sheet = book[title] if title in book else book.create_sheet(title)
        for number, row in enumerate(sheet_rows, start=1):
            for position, cell in enumerate(row, start=1):
                value, shown = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, position, value)
                written.number_format = shown or written.number_format
    with io.BytesIO() as file:
        book.save(file)
        return file.getvalue()


def counts(rule):
    return rule["status"], rule["rows_evaluated"], rule["rows_failed"], rule["rows_skipped"]


@dataclass
class Sandbox:
    folder: Path
    parse_cache = None

    @classmethod
    def create(cls, folder, *, standardizes=False):
        """Without the seeds that it does not need, which take time to build."""
        assert dq("init", folder, "--empty").code == 0
        for start in ("country_patterns", *([] if standardizes else ["standardization", "match_overrides"])):
            for path in folder.glob(f"seeds/{start}*"):
                path.unlink()
        if cls.parse_cache:
            shutil.copytree(cls.parse_cache, folder / "target")
        return cls(folder)

    def copy_to(self, folder):
        """With all that it has built and stored."""
        return type(self)(shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("exports")))

    def fork_package(self):
        """Makes dbt_packages/dq_core the project's own, which dq does not replace, so that it can be edited."""
        self.edit("packages.yml", ".dq/dq_core", "dbt_packages/dq_core")
        (self.folder / "dbt_packages/dq_core/installed.json").unlink()

    @property
    def database(self):
        return self.folder / "output/dq.duckdb"

    def dq(self, *arguments):
        return dq(*arguments, "--project-dir", self.folder)

    def run(self, *arguments, code=0):
        printed = self.dq("run", "--json", *arguments)
        assert printed.code == code, printed.err
        return printed

    def dbt(self, *arguments):
        command = [BIN / "dbt", "--no-use-colors", *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def dbt_results(self):
        results = json.loads((self.folder / "target/run_results.json").read_text())["results"]
        return {result["unique_id"].split(".")[2]: result for result in results}

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(contents, bytes):
            text = textwrap.dedent(contents) if isinstance(contents, str) else yaml.safe_dump(contents)
            contents = text.encode()
        path.write_bytes(contents)
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")

    def sql(self, statement, parameters=None):
        self.database.parent.mkdir(exist_ok=True)
        with duckdb.connect(self.database) as connection:
            return connection.execute(statement, parameters).fetchall()

    def move_to(self, postgres, schema="raw"):
        """Copies a schema to a new database of that server, which becomes the project's target."""
        database = postgres.new_database()
        with duckdb.connect(self.database) as connection:
            database.copy_from(connection, schema)
        database.write_profile(self.folder)
        return self

    def facts(self):
        return self.sql(
            "select date_key, rule_name, status, rows_evaluated, rows_failed, rows_skipped, score "
            "from DM.FACT_data_quality join DM.DIM_quality_rule using (quality_rule_key) order by all"
        )

    def exported(self, rule_name):
        """The rows of the rule's latest file, found as a report would find it."""
        [(url,)] = self.sql(
            "select file_url from DM.FACT_failed_records join DM.DIM_quality_rule using (quality_rule_key) "
            "where rule_name = ? order by date_key desc limit 1",
            [rule_name],
        )
        return read_csv(path_of(url))

    @contextmanager
    def database_held_open(self):
        """By another process, as a SQL client would hold it."""
        script = f"import duckdb; held = duckdb.connect({str(self.database)!r}); print(flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script], **pipes) as holder:
            holder.stdout.readline()

            def release():
                if holder.poll() is None:
                    holder.communicate(b"\n")

            try:
                yield release
            finally:
                release()


def two_table_project(project):
    """Vendors, and orders that refer to them. The rules about their loads are left out."""
    project.write("data/vendors.csv", "lifnr,land1\n001,DE\n002,\n003,FR\n004,DE\n")
    project.write("data/orders.csv", "ebeln,lifnr,bedat\n10,001,2026-03-01\n11,009,2026-02-20\n")
    project.write("models/staging/buying/vendors.sql", "select * from {{ source('buying', 'LFA1') }}")
    project.write("models/staging/buying/orders.sql", "select * from {{ source('buying', 'EKKO') }}")
    project.write(
        "models/staging/buying/buying.yml",
        """
        sources:
          - name: buying
            schema: ODS
            tables:
              - name: LFA1
                config: {meta: {dq: {scored: false, ingest: {path: data/vendors.csv}}}}
                columns: [{name: lifnr}, {name: land1}]
              - name: EKKO
                config: {meta: {dq: {scored: false, ingest: {path: data/orders.csv}}}}
        models:
          - name: vendors
            config: {meta: {dq: {row_key: [lifnr]}}}
            columns:
              - name: land1
                data_tests:
                  - not_null: {name: has_country}
          - name: orders
            config: {meta: {dq: {row_key: [ebeln]}}}
            columns:
              - name: ebeln
                data_tests:
                  - unique: {name: order_is_unique}
              - name: lifnr
                data_tests:
                  - relationships: {name: vendor_exists, arguments: {to: ref('vendors'), field: lifnr}}
              - name: bedat
                data_tests:
                  - has_recent_rows: {name: orders_arrive, arguments: {days: 3}}
        """,
    )
    return project
