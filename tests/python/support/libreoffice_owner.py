"""Works on a work list in LibreOffice as its owner would. Run it with a Python that has `uno`.

Its arguments are the workbook, and the folder to save it to in each format.
"""

import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.sheet import TableFilterField
from com.sun.star.sheet.FilterOperator import EQUAL
from com.sun.star.table import TableSortField

FORMATS = {
    "xlsx": {"FilterName": "Calc MS Excel 2007 XML"},
    "xls": {"FilterName": "MS Excel 97"},
    "ods": {"FilterName": "calc8"},
    # With semicolons, in Windows-1252.
    "csv": {"FilterName": "Text - txt - csv (StarCalc)", "FilterOptions": "59,34,1"},
}
# By key and field. The first date is typed as a date, and the others stay text.
MARKS = {
    ("007", "country"): ("yes", "Gelöscht, im März", "2099-03-31"),
    ("7", "postcode"): ("X", "Has none", "'31.12.2099"),
    ("a|b", "country"): ("ja", "Dormant", "'1 May 2099"),
}
HEADING_ROW = 3


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(office, pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    while office.poll() is None:
        try:
            remote = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            return remote.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", remote)
        except NoConnectException:
            time.sleep(0.1)
    sys.exit("LibreOffice did not start.")


def work_on(document):
    # A CSV file gets the first sheet.
    document.Sheets.moveByName("Vendors", 0)
    sheet = document.Sheets.getByName("Vendors")
    sheet.Columns.insertByIndex(2, 1)
    sheet.getCellByPosition(2, HEADING_ROW).String = "My notes"
    # The range that the filter's buttons sort.
    filtered = document.getPropertyValue("UnnamedDatabaseRanges")
    table = filtered.getByTable(sheet.RangeAddress.Sheet).ReferredCells
    headings = table.DataArray[0]
    key, field, *inputs = map(headings.index, ("id", "Field", "Accept?", "Why accept it", "Accept until"))

    def sort(column):
        order = uno.Any(
            "[]com.sun.star.table.TableSortField", (TableSortField(Field=column, IsAscending=False),)
        )
        table.sort(properties(SortFields=order, ContainsHeader=True))

    sort(key)
    for number, row in enumerate(table.DataArray):
        for column, typed in zip(inputs, MARKS.get((row[key], row[field]), ()), strict=False):
            table.getCellByPosition(column, number).FormulaLocal = typed
    sort(field)
    hiding = table.createFilterDescriptor(True)
    hiding.ContainsHeader = True
    hiding.setFilterFields((TableFilterField(Field=field, Operator=EQUAL, StringValue="postcode"),))
    table.filter(hiding)
    assert not table.queryFormulaCells(7).Count


def main(workbook, folder):
    pipe = f"pipe,name=dq{uuid4().hex};urp;"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    with subprocess.Popen(["soffice", profile, "--headless", "--norestore", f"--accept={pipe}"]) as office:
        desktop = connect(office, pipe)
        try:
            document = desktop.loadComponentFromURL(workbook.as_uri(), "_blank", 0, properties(Hidden=True))
            work_on(document)
            for ending, options in FORMATS.items():
                document.storeToURL((folder / f"marked.{ending}").as_uri(), properties(**options))
            document.close(True)
        finally:
            desktop.terminate()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
