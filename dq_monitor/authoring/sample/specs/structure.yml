# ../tables.py explains the keys. ../structure.py adds the rows, and gives the values that are in braces.

T001:
  key: [source_system, BUKRS]
  columns:
    BUKRS: "{number}"
    BUTXT: "Example {number} {legal_form}"
    ORT01: "{city}"
    LAND1: "{country}"
    WAERS: "{currency}"
    KTOPL: INT
    STCEG: "{vat_number}"
  passing: [company_code_has_currency]
  failing_weeks:
    # Incident: a changed selection variant leaves out the dormant companies.
    all_company_codes_are_delivered: [7]
  defects:
    any:
      - rules: company_code_is_recorded_once
        rows: {1: 1, 3: 0}
        copy_as: duplicate
      - rules: company_vat_number_fits_country
        rows: {0: 2, 4: 1, 9: 0}
        set: {STCEG: PENDING}

T001W:
  key: [source_system, WERKS]
  columns:
    WERKS: "{number}"
    NAME1: "{city} {number}"
    STRAS: "{street} {house}"
    PSTLZ: "{postcode}"
    ORT01: "{city}"
    LAND1: "{country}"
  defects:
    any:
      - rules: plant_has_street
        rows: {0: 6, 3: 4, 6: 0}
        set: {STRAS: ""}
      - rules: plant_postcode_fits_country
        rows: {0: 3, 5: 4, 8: 2}
        set: {PSTLZ: "0"}

CEPC:
  key: [source_system, KOKRS, PRCTR, DATBI]
  columns:
    KOKRS: "{area}"
    PRCTR: "{number}"
    DATBI: 9999-12-31
    DATAB: "{created}"
    VERAK: "{managers}"
    SEGMENT: [CONSUMER, INDUSTRY, SERVICES]
    ERSDA: "{created}"
  passing: [profit_centre_dates_are_readable]
  defects:
    current:
      # Clean-up: controlling assigns the segments before an audit.
      - rules: profit_centre_has_segment
        rows: {0: 54, 2: 41, 3: 22, 4: 6, 5: 0}
        set: {SEGMENT: ""}
      - rules: profit_centre_periods_do_not_overlap
        rows: {4: 2, 9: 0}
        copy_as: duplicate
        set: {DATBI: "{last_new_year}"}

CSKS:
  key: [source_system, KOKRS, KOSTL, DATBI]
  columns:
    KOKRS: "{area}"
    KOSTL: "{number}"
    DATBI: 9999-12-31
    DATAB: "{since}"
    BUKRS: "{companies}"
    KOSAR: [E, F, G, H, L, M, V, W]
    VERAK: "{managers}"
    PRCTR: "{profit_centres}"
    BKZKP: ""
    ERSDA: "{created}"
  passing: [cost_centre_dates_are_readable]
  defects:
    current:
      # The same clean-up names the people responsible.
      - rules: cost_centre_has_person_responsible
        rows: {0: 112, 2: 90, 3: 51, 4: 20, 5: 9, 9: 12}
        set: {VERAK: ""}
      - rules: cost_centre_company_code_exists
        rows: {0: 3, 6: 0}
        set: {BUKRS: "0001"}
      - rules: cost_centre_category_is_known
        rows: {0: 5, 2: 7, 10: 0}
        set: {KOSAR: "9"}
      - rules: cost_centre_has_a_valid_profit_centre
        rows: {0: 14, 4: 8, 8: 11, 11: 7}
        set: {PRCTR: "0000008000"}  # It has expired.
      - rules: open_cost_centre_is_extended_in_time
        rows: {6: 24, 8: 9, 10: 0}
        set: {DATBI: "{soon}"}
      - rules: cost_centre_periods_do_not_overlap
        rows: {0: 4, 3: 5, 7: 2}
        copy_as: duplicate
        set: {DATBI: "{last_new_year}"}
      - rules: cost_centre_period_ends_after_it_starts
        rows: {2: 2, 6: 0}
        copy_as: extra
        set: {DATBI: "{long_ago}"}
