seeds:
  - name: currency_decimals
    description: >-
      One row per currency that does not have two decimals, as in SAP's table TCURX. These are ISO 4217's.
      A system's own may differ, so replace them with its TCURX.
    config:
      column_types: {currkey: string, currdec: string}
    columns:
      - name: currkey
        description: Currency, as in SAP's WAERS.
        data_tests:
          - unique:
              name: currency_has_one_number_of_decimals
              config:
                severity: error
                meta: {dq: {scored: false}}
      - name: currdec
        description: Its number of decimals, from 0 to 5.
