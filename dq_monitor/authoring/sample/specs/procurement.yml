# ../tables.py explains the keys. ../procurement.py adds the rows, and gives the values that are in braces.

LFA1:
  key: [source_system, LIFNR]
  columns:
    LIFNR: "{number:010}"
    NAME1: "{name} {legal_form}"
    STRAS: "{street} {house}"
    PSTLZ: "{postcode}"
    ORT01: "{city}"
    LAND1: "{country}"
    STCEG: "{vat_number}"
    SPERR: ""
    SPERM: ""
    LOEVM: ""
  layered: [vendor_has_country, vendor_country_is_an_iso_code, vendor_vat_number_fits_country]
  gold_held_by: vendor_number_is_recorded_once
  defects:
    regular:
      - rules: vendor_has_country
        rows: {0: 14, 2: 16, 5: 6, 10: 3}
        set: {LAND1: ""}
      - rules: vendor_postcode_fits_country
        rows: {0: 13, 4: 8, 8: 0}
        edit: {PSTLZ: drop_first_character}
      - rules: vendor_vat_number_fits_country
        rows: {0: 22, 3: 25, 6: 13, 10: 9}
        edit: {STCEG: drop_country_prefix}
      - rules: [vendor_number_is_recorded_once, vendor_is_not_created_twice, vendor_is_entered_once]
        rows: {3: 4, 4: 0}
        copy_as: duplicate
      - rules: [vendor_is_not_created_twice, vendor_is_entered_once]
        rows: {0: 5, 2: 6, 7: 2}
        copy_as: duplicate
        edit: {LIFNR: renumber}
        name: twins
      - name: without_account
        rows: {0: 18, 4: 11, 8: 5}
      - rules: vendor_vat_number_fits_country
        rows: {0: 18, 5: 24}
        edit: {STCEG: untidy_country_prefix}
        repaired_in: silver
      - rules: vendor_country_is_an_iso_code
        rows: {0: 8, 6: 11}
        edit: {LAND1: lower_case}
        repaired_in: silver
      - rules: vendor_country_is_an_iso_code
        rows: {0: 14, 3: 17}
        edit: {LAND1: three_letter_country}
        repaired_in: gold
      # Written differently and without a VAT number, so only the search for duplicates finds these.
      - rules: vendor_is_entered_once
        rows: {0: 4, 4: 7, 9: 5}
        copy_as: duplicate
        set: {STCEG: ""}
        edit: {LIFNR: renumber, NAME1: respell, STRAS: respell, ORT01: respell}
        name: respelled

LFBK:
  key: [source_system, LIFNR, BVTYP]
  columns:
    LIFNR: "{number:010}"
    BVTYP: "0001"
    BANKS: "{country}"
    BANKL: "{bank_key}"
    BANKN: "{account}"
    IBAN: "{iban}"
  defects:
    regular:
      # Incident: a mass upload of bank details leaves 00 in place of the check digits.
      - rules: iban_has_correct_check_digits
        rows: {9: 205, 10: 168, 11: 104}
        edit: {IBAN: zero_check_digits}
      # The check digits catch any one wrong digit.
      - rules: iban_has_correct_check_digits
        rows: {0: 7, 2: 9, 6: 3}
        edit: {IBAN: wrong_last_digit}
      - rules: european_bank_account_has_iban
        rows: {0: 26, 3: 17, 5: 6, 8: 0}
        set: {IBAN: ""}
      - rules: iban_fits_bank_country
        rows: {0: 2, 4: 3, 7: 0}
        set: {BANKS: BE}
      - rules: iban_is_recorded_once
        rows: {0: 3, 6: 1, 9: 4}
        copy_as: duplicate
        set: {BVTYP: "0002"}
      - rules: bank_account_vendor_exists
        rows: {0: 4, 5: 0}
        copy_as: extra
        name: orphans

MARA:
  key: [source_system, MATNR]
  columns:
    MATNR: "{number:018}"
    MTART: [ROH, HALB, FERT, HAWA]
    MATKL: "{groups}"
    MEINS: [ST, ST, KG, L, M]
    BRGEW: "{gross:.3f}"
    NTGEW: "{net:.3f}"
    GEWEI: KG
    EAN11: ""  # ../procurement.py sets these two in some rows.
    LVORM: ""
  defects:
    in_use:
      # Clean-up: purchasing classifies its materials for a spend analysis. Only trading goods lack a group.
      - rules: material_has_material_group
        rows: {0: 310, 2: 264, 3: 181, 4: 97, 5: 30, 9: 34}
        set: {MATKL: "", MTART: HAWA}
      - rules: material_base_unit_is_approved
        rows: {0: 12, 5: 4, 7: 0}
        set: {MEINS: PCS}
      - rules: gross_weight_is_at_least_net_weight
        rows: {0: 21, 3: 26, 8: 13}
        set: {BRGEW: "0.010"}
      - rules: material_barcode_has_a_gtin_length
        rows: {1: 16, 6: 0}
        set: {EAN11: "2.00E+12"}
      - rules: material_weights_are_readable
        rows: {1: 5, 3: 0}
        set: {NTGEW: "1,5"}

WMS_ITEM:
  key: [ITEM_NO]
  columns:
    ITEM_NO: "{MATNR}"
    UNIT: "{MEINS}"
    GROSS_KG: "{gross:.2f}"
  defects:
    any:
      # Incident: the interface drops materials, until they are sent again.
      - rules: warehouse_items_agree_with_sap
        rows: {0: 2, 6: 19, 8: 3}
        unsent: true
      - rules: warehouse_items_agree_with_sap
        rows: {0: 2}
        copy_as: extra
        edit: {ITEM_NO: start_with_nine}
      - rules: warehouse_items_agree_with_sap
        rows: {0: 4, 3: 7, 10: 5}
        set: {GROSS_KG: "999.00"}
      - rules: warehouse_items_agree_with_sap
        rows: {2: 1}
        set: {UNIT: PAL}

EKKO:
  key: [source_system, EBELN]
  columns:
    EBELN: "45{serial}"
    BUKRS: "{companies}"
    BSART: NB
    LIFNR: "{vendors}"
    BEDAT: "{day}"
    WAERS: EUR
    FRGRL: ""
    ELIKZ: "{delivered}"
    LOEKZ: ""
  passing: [purchase_order_dates_are_readable]
  failing_weeks:
    purchase_orders_are_arriving: []
  defects:
    any:
      - rules: purchase_order_vendor_exists
        rows: {2: 2, 3: 0}
        set: {LIFNR: "0000399999"}
      - rules: no_open_order_for_a_blocked_vendor
        rows: {0: 2, 4: 0, 10: 3}
        set: {LIFNR: "0000300000", ELIKZ: ""}
      - name: unreleased
        rows: {0: 3, 3: 14, 5: 2}
        set: {FRGRL: X, ELIKZ: ""}
