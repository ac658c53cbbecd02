# ../tables.py explains the keys. ../marketing.py adds the rows, and gives the values that are in braces.

KNA1:
  key: [source_system, KUNNR]
  columns:
    KUNNR: "{number:010}"
    NAME1: "{name} {legal_form}"
    STRAS: "{street} {house}"
    PSTLZ: "{postcode}"
    ORT01: "{city}"
    LAND1: "{country}"
    STCEG: "{vat_number}"
    AUFSD: ""
    LOEVM: ""
  layered: [customer_has_country, customer_country_is_an_iso_code, customer_vat_number_fits_country]
  gold_held_by: customer_number_is_recorded_once
  defects:
    regular:
      # Clean-up: sales collects the missing VAT numbers.
      - rules: eu_customer_has_vat_number
        rows: {0: 262, 1: 268, 4: 221, 5: 150, 6: 84, 7: 40, 9: 22}
        set: {STCEG: ""}
      - rules: customer_has_postcode
        rows: {0: 29, 3: 33, 7: 14}
        set: {PSTLZ: ""}
      - rules: customer_has_country
        rows: {0: 6, 5: 2, 8: 0}
        set: {LAND1: ""}
      - rules: customer_postcode_fits_country
        rows: {0: 17, 2: 21, 6: 12, 10: 15}
        set: {PSTLZ: "{LAND1}-{PSTLZ}"}
      # Some of the collected numbers are typed without their country prefix.
      - rules: customer_vat_number_fits_country
        rows: {0: 9, 4: 16, 5: 27, 6: 34, 9: 18, 11: 11}
        edit: {STCEG: drop_country_prefix}
      - rules: customer_name_is_not_a_placeholder
        rows: {0: 8, 6: 3, 9: 0}
        set: {NAME1: "DO NOT USE {NAME1}"}
      - rules: customer_is_not_created_twice
        rows: {0: 7, 3: 9, 8: 4}
        copy_as: duplicate
        edit: {KUNNR: renumber}
      - rules: [customer_number_is_recorded_once, customer_is_not_created_twice]
        rows: {7: 6, 8: 0}
        copy_as: duplicate
      - rules: customer_vat_number_fits_country
        rows: {0: 18, 5: 24}
        edit: {STCEG: untidy_country_prefix}
        repaired_in: silver
      - rules: customer_country_is_an_iso_code
        rows: {0: 8, 6: 11}
        edit: {LAND1: lower_case}
        repaired_in: silver
      - rules: customer_country_is_an_iso_code
        rows: {0: 14, 3: 17}
        edit: {LAND1: three_letter_country}
        repaired_in: gold

KNVV:
  key: [source_system, KUNNR, VKORG, VTWEG, SPART]
  columns:
    KUNNR: "{number:010}"
    VKORG: "1000"
    VTWEG: "10"
    SPART: "00"
    ZTERM: [NT14, NT30, NT60]
    INCO1: [EXW, FCA, CPT, DAP, DDP]
    WAERS: "{currency}"
  defects:
    regular:
      # The same clean-up replaces withdrawn Incoterms.
      - rules: customer_incoterms_are_current
        rows: {0: 190, 4: 162, 5: 118, 6: 61, 7: 25}
        set: {INCO1: DDU}
      - rules: customer_has_payment_terms
        rows: {0: 12, 2: 15, 6: 5, 10: 0}
        set: {ZTERM: ""}
      - rules: customer_currency_is_not_withdrawn
        rows: {0: 5, 5: 0}
        set: {WAERS: DEM}
      - rules: sales_area_customer_exists
        rows: {0: 4, 8: 0}
        copy_as: extra
        edit: {KUNNR: start_with_nine}

VBAK:
  key: [source_system, VBELN]
  columns:
    VBELN: "10{serial}"
    ERDAT: "{day}"
    AUART: TA
    VKORG: "1000"
    VTWEG: "10"
    SPART: "00"
    KUNNR: "{customer:010}"
    VDATU: "{due}"
    NETWR: "{value}"
    WAERK: "{currency}"
  failing_weeks:
    # Incident: the job that extracts the orders fails.
    sales_orders_are_arriving: [2]
    # The web shop's incident, below, lifts the average past its limit.
    average_sales_order_value_is_in_its_usual_range: [8]
  defects:
    web_shop:
      # Incident: the web shop sends values in cents.
      - rules: sales_order_value_is_plausible
        rows: {8: 24, 9: 0}
        set: {WAERK: EUR}
        edit: {NETWR: inflate}
    others:
      - rules: sales_order_customer_is_set_up_for_the_sales_area
        rows: {0: 2, 5: 4, 7: 0}
        set: {VTWEG: "20"}
      - rules: [sales_order_customer_exists, sales_order_customer_is_set_up_for_the_sales_area]
        rows: {3: 3, 4: 0}
        set: {KUNNR: "0000199999"}
      # These are fixed before they are 30 days old, when the rule would let them go.
      - rules: no_new_sales_order_for_a_blocked_customer
        rows: {0: 1, 4: 0, 10: 2}
        set: {KUNNR: "0000100000"}
      - rules: delivery_is_not_requested_before_the_order
        rows: {0: 5, 6: 2}
        set: {VDATU: "{month_ago}"}
      - rules: sales_order_value_is_plausible
        rows: {0: 1, 2: 0}
        set: {NETWR: 250.00-, WAERK: EUR}
      - rules: sales_order_dates_and_values_are_readable
        rows: {5: 2, 6: 0}
        set: {NETWR: "1.250,00"}

LIKP:
  key: [source_system, VBELN]
  columns:
    VBELN: ""  # ../marketing.py sets the number and the weight.
    WADAT_IST: "{day}"
    BTGEW: ""
    GEWEI: KG
    LOADED_AT: "{loaded_at}"
