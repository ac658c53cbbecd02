# How a work list looks. workbook.py reads it.

# XlsxWriter's format properties. A cell may have several styles, and a later one wins: "cell count".
styles:
  title: {bold: true, font_size: 16, font_color: "#1F3A5F", valign: vcenter}
  section: {bold: true, font_size: 12, font_color: "#1F3A5F"}
  quiet: {font_color: "#666666"}
  warning: {bold: true, font_color: "#B3261E"}
  link: {font_color: "#0B57D0", underline: 1}
  bold: {bold: true}
  heading: {bold: true, font_color: "#FFFFFF", bg_color: "#1F3A5F", valign: vcenter, align: left, indent: 1}
  input_heading: {font_color: "#000000", bg_color: "#FFD966"}
  cell: {valign: vcenter, align: left, indent: 1, text_wrap: true, top: 1, top_color: "#BFC7D1"}
  same_record: {top: 0}
  input: {bg_color: "#FFF8DC", border: 1, border_color: "#E6D9A2"}
  token: {text_wrap: false, align: fill, indent: 0, font_color: "#A6A6A6", font_size: 8}
  # Editing such a cell neither drops its zeros nor runs it.
  text: {num_format: "@"}
  date: {num_format: yyyy-mm-dd}
  count: {num_format: "#,##0", align: right}

first_sheet:
  steps:
    - 1. Open a sheet below, and work from the top. Rows with the same priority belong to one record.
    - 2. Correct each record in the system that it comes from. It then leaves the next list by itself.
    - "3. If a row has to stay for now, fill in its three yellow cells: yes, the reason and the last day."
    - 4. If you filled in any yellow cell, save this file and send it to the data quality team. Sort whole rows only.
  # Each column's width and style.
  columns:
    Sheet: [26, ""]
    What is wrong: [72, ""]
    To fix: [10, count]
    Accepted: [12, count]
    All its rows: [13, ""]
    Note: [44, ""]

table_sheet:
  # Each column's least width and its style. The table's own columns come after the first.
  # `dq waive` finds the last five by their headings, which are in row_token.py too.
  columns:
    Priority: [12, ""]
    Record: [56, ""]
    What is wrong: [50, ""]
    Field: [10, ""]
    Value: [10, text bold]
    Suggested value: [18, text bold]
    Why that value: [34, ""]
    How to fix it: [36, ""]
    Since: [13, date]
    Status: [11, ""]
    Not a duplicate?: [20, input text]
    Accept?: [12, input text]
    # It lies among the yellow cells, so that a sort that moves them moves it too.
    Keep this: [8, token]
    Why accept it: [28, input text]
    Accept until: [16, input date]
