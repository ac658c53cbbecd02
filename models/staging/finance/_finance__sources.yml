sources:
  - name: finance
    description: The general ledger of WP1, PF1 and BW.
    database: "{{ var('dq_domain_project').format(domain='finance', env=target.name) if target.type == 'bigquery' else target.get('database', '') }}"
    schema: ODS
    tables:
      - name: SKA1
        description: General ledger accounts. Each system uses one chart of accounts.
        config:
          meta:
            dq:
              domain: finance
              ingest:
                - {source_system: WP1, path: data/sample/WP1/SKA1.csv}
                - {source_system: PF1, path: data/sample/PF1/SKA1.csv}
                - {source_system: BW, path: data/sample/BW/SKA1.csv}
        columns:
          - {name: MANDT}
          - {name: KTOPL}
          - {name: SAKNR}
          - {name: KTOKS}
          - {name: XBILK}
          - {name: GVTYP}

      - name: BKPF
        description: Accounting document headers.
        config:
          meta:
            dq:
              domain: finance
              owner: general-ledger@example.com
              row_key: [source_system, BUKRS, GJAHR, BELNR]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/BKPF.csv}
                - {source_system: PF1, path: data/sample/PF1/BKPF.csv}
                - {source_system: BW, path: data/sample/BW/BKPF.csv}
        data_tests:
          - has_readable_values:
              name: document_dates_and_periods_are_readable
              description: >-
                A date or number that cannot be read is empty in every report, and escapes the rules about its
                value.
              arguments:
                dates: [BLDAT, BUDAT, CPUDT]
                numbers: [MONAT]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: BUKRS}
          - {name: GJAHR}
          - {name: BELNR}
          - {name: BLART}
          - {name: BLDAT}
          - {name: BUDAT}
          - {name: MONAT}
          - {name: CPUDT}
          - {name: XBLNR}
          - {name: WAERS}
          - {name: HWAER}

      - name: BSEG
        description: Accounting document line items.
        config:
          meta:
            dq:
              domain: finance
              owner: general-ledger@example.com
              row_key: [source_system, BUKRS, GJAHR, BELNR, BUZEI]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/BSEG.csv}
                - {source_system: PF1, path: data/sample/PF1/BSEG.csv}
                - {source_system: BW, path: data/sample/BW/BSEG.csv}
        data_tests:
          - has_readable_values:
              name: line_item_amounts_are_readable
              description: >-
                A number that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                numbers: [DMBTR]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: BUKRS}
          - {name: GJAHR}
          - {name: BELNR}
          - {name: BUZEI}
          - {name: SHKZG}
          - {name: HKONT}
          - {name: DMBTR}
          - {name: KOSTL}
