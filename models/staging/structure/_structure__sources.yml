sources:
  - name: structure
    description: The organisation as the ERP systems WP1 and PF1 hold it.
    database: "{{ var('dq_domain_project').format(domain='structure', env=target.name) if target.type == 'bigquery' else target.get('database', '') }}"
    schema: ODS
    tables:
      - name: T001
        description: Company codes.
        config:
          meta:
            dq:
              domain: structure
              ingest:
                - {source_system: WP1, path: data/sample/WP1/T001.csv}
                - {source_system: PF1, path: data/sample/PF1/T001.csv}
        columns:
          - {name: MANDT}
          - {name: BUKRS}
          - {name: BUTXT}
          - {name: ORT01}
          - {name: LAND1}
          - {name: WAERS}
          - {name: KTOPL}
          - {name: STCEG}

      - name: T001W
        description: Plants.
        config:
          meta:
            dq:
              domain: structure
              ingest:
                - {source_system: WP1, path: data/sample/WP1/T001W.csv}
                - {source_system: PF1, path: data/sample/PF1/T001W.csv}
        columns:
          - {name: MANDT}
          - {name: WERKS}
          - {name: NAME1}
          - {name: STRAS}
          - {name: PSTLZ}
          - {name: ORT01}
          - {name: LAND1}

      - name: CSKS
        description: Cost centre master data, with its history.
        config:
          meta:
            dq:
              domain: structure
              owner: controlling@example.com
              row_key: [source_system, KOKRS, KOSTL, DATBI]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/CSKS.csv}
                - {source_system: PF1, path: data/sample/PF1/CSKS.csv}
        data_tests:
          - has_readable_values:
              name: cost_centre_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [DATBI, DATAB, ERSDA]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: KOKRS}
          - {name: KOSTL}
          - {name: DATBI}
          - {name: DATAB}
          - {name: BUKRS}
          - {name: KOSAR}
          - {name: VERAK, config: {meta: {dq: {sensitive: true}}}}
          - {name: PRCTR}
          - {name: BKZKP}
          - {name: ERSDA}

      - name: CEPC
        description: Profit centre master data, with its history.
        config:
          meta:
            dq:
              domain: structure
              owner: controlling@example.com
              row_key: [source_system, KOKRS, PRCTR, DATBI]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/CEPC.csv}
                - {source_system: PF1, path: data/sample/PF1/CEPC.csv}
        data_tests:
          - has_readable_values:
              name: profit_centre_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [DATBI, DATAB, ERSDA]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: KOKRS}
          - {name: PRCTR}
          - {name: DATBI}
          - {name: DATAB}
          - {name: VERAK, config: {meta: {dq: {sensitive: true}}}}
          - {name: SEGMENT}
          - {name: ERSDA}

      - name: DDS_STATE
        description: States and provinces, from a list that is kept by hand.
        config:
          meta:
            dq:
              domain: structure
              ingest: {path: data/sample/DDS/DDS_STATE.csv}
        columns:
          - {name: STATE_ID}
          - {name: STATE_CODE}
          - {name: STATE_NAME}
          - {name: COUNTRY}
          - {name: USER_CODE}
          - {name: UPDATED_ON, data_type: date}
