# ../tables.py explains the keys. ../finance.py adds the rows, and gives the values that are in braces.

SKA1:
  key: [source_system, KTOPL, SAKNR]
  columns:
    KTOPL: INT
    SAKNR: "{number:010}"
    KTOKS: "{group}"
    XBILK: "{balance_sheet}"
    GVTYP: "{statement_type}"
  defects:
    profit_and_loss:
      - rules: profit_and_loss_account_has_statement_type
        rows: {0: 31, 3: 18, 8: 0}
        set: {GVTYP: ""}
      - rules: gl_account_number_has_ten_digits
        rows: {0: 6, 7: 9, 10: 3}
        edit: {SAKNR: drop_leading_zeros}
    balance_sheet:
      - rules: balance_sheet_account_has_no_statement_type
        rows: {0: 7, 3: 4, 8: 0}
        set: {GVTYP: X}
      - rules: gl_account_is_recorded_once
        rows: {7: 5, 8: 0}
        copy_as: duplicate

BKPF:
  key: [source_system, BUKRS, GJAHR, BELNR]
  columns:
    BUKRS: "{company}"
    GJAHR: "{day.year}"
    BELNR: "19{serial}"
    BLART: "{kind}"
    BLDAT: "{dated}"
    BUDAT: "{day}"
    MONAT: "{day.month:02}"
    CPUDT: "{day}"
    XBLNR: "{reference}"
    WAERS: EUR
    HWAER: EUR
  failing_weeks:
    wp1_postings_are_arriving: []
    pf1_postings_are_arriving: []
    # Incident: BW's process chain stops, and catches up afterwards.
    bw_postings_are_arriving: [5, 6]
  defects:
    # A posting's dates cannot be changed, so these stay until the document leaves the extract.
    payments:
      - rules: document_is_not_dated_after_its_entry
        rows: {0: 1, 4: 0}
        set: {BLDAT: "{next_year}"}
      - rules: posting_period_matches_posting_date
        rows: {3: 4, 4: 0, 8: 2, 9: 0}
        edit: {MONAT: next_month}
      - rules: document_is_entered_within_30_days
        rows: {0: 2, 3: 18, 4: 3, 7: 1}
        set: {BLDAT: "{backdated}", BUDAT: "{backdated}", MONAT: "{backdated.month:02}"}
        name: late
    sales:
      - rules: document_type_is_approved
        rows: {0: 2, 6: 0}
        set: {BLART: ZZ}
      - rules: document_dates_and_periods_are_readable
        rows: {2: 3, 3: 0}
        set: {BLDAT: "20000230"}
      - rules: document_has_line_items
        rows: {1: 2, 2: 0, 7: 3, 8: 0}
        name: without_lines
      - rules: line_item_has_document_header
        rows: {4: 2, 5: 0}
        in_table: BSEG
        name: without_header
    bw_invoices:
      # BW repeats a data package when it catches up.
      - rules: document_is_recorded_once
        rows: {7: 9, 8: 0}
        copy_as: duplicate
    pf1_invoices:
      # Incident: PF1's invoice interface drops the tax line.
      - rules: debits_equal_credits
        rows: {9: 22, 11: 0}
        in_table: BSEG
        name: untaxed
    wp1_invoices:
      - rules: vendor_invoice_has_reference
        rows: {0: 7, 5: 3, 8: 1}
        set: {XBLNR: ""}
      - rules: expense_line_has_cost_centre
        rows: {0: 6, 6: 1}
        <<: &in_first_line {in_table: BSEG, where: {BUZEI: "001"}}
        set: {KOSTL: ""}
      - rules: line_item_cost_centre_exists
        rows: {4: 8, 6: 0}
        <<: *in_first_line
        set: {KOSTL: "0000999999"}
      - rules: line_item_gl_account_exists
        rows: {0: 1, 3: 0, 10: 2}
        <<: *in_first_line
        set: {HKONT: "0000499999"}
      # A negative credit is still a debit, so the document balances.
      - rules: line_item_amount_is_not_negative
        rows: {0: 1, 7: 0}
        <<: *in_first_line
        set: {SHKZG: H, DMBTR: "{DMBTR}-"}
      - rules: line_item_is_debit_or_credit
        rows: {1: 2, 2: 0}
        <<: *in_first_line
        set: {SHKZG: D}
        name: sideless
      - rules: line_item_amounts_are_readable
        rows: {6: 2, 7: 0}
        <<: *in_first_line
        set: {DMBTR: "1.234,56"}
        name: unreadable

BSEG:
  key: [source_system, BUKRS, GJAHR, BELNR, BUZEI]
  columns:
    BUKRS: "{company}"
    GJAHR: "{day.year}"
    BELNR: "19{serial}"
    BUZEI: "{item:03}"
    SHKZG: "{side}"
    HKONT: "{account:010}"
    DMBTR: "{amount:.2f}"
    KOSTL: "{centre}"
