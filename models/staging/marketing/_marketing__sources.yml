sources:
  - name: marketing
    description: Customers and sales orders of WP1, PF1 and BW.
    database: "{{ var('dq_domain_project').format(domain='marketing', env=target.name) if target.type == 'bigquery' else target.get('database', '') }}"
    schema: ODS
    tables:
      - name: KNA1
        description: General customer master data.
        config:
          meta:
            dq:
              domain: marketing
              ingest:
                - {source_system: WP1, path: data/sample/WP1/KNA1.csv}
                - {source_system: PF1, path: data/sample/PF1/KNA1.csv}
                - {source_system: BW, path: data/sample/BW/KNA1.csv}
        columns:
          - {name: MANDT}
          - {name: KUNNR}
          - {name: NAME1}
          - {name: STRAS}
          - {name: PSTLZ}
          - {name: ORT01}
          - {name: LAND1}
          - {name: STCEG}
          - {name: AUFSD}
          - {name: LOEVM}

      - name: KNVV
        description: Customer master data for each sales area.
        config:
          meta:
            dq:
              domain: marketing
              ingest:
                - {source_system: WP1, path: data/sample/WP1/KNVV.csv}
                - {source_system: PF1, path: data/sample/PF1/KNVV.csv}
                - {source_system: BW, path: data/sample/BW/KNVV.csv}
        columns:
          - {name: MANDT}
          - {name: KUNNR}
          - {name: VKORG}
          - {name: VTWEG}
          - {name: SPART}
          - {name: ZTERM}
          - {name: INCO1}
          - {name: WAERS}

      - name: VBAK
        description: Sales order headers.
        config:
          meta:
            dq:
              domain: marketing
              owner: sales-operations@example.com
              row_key: [source_system, VBELN]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/VBAK.csv}
                - {source_system: PF1, path: data/sample/PF1/VBAK.csv}
                - {source_system: BW, path: data/sample/BW/VBAK.csv}
        data_tests:
          - has_readable_values:
              name: sales_order_dates_and_values_are_readable
              description: >-
                A date or number that cannot be read is empty in every report, and escapes the rules about its
                value.
              arguments:
                dates: [ERDAT, VDATU]
                numbers: [NETWR]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: VBELN}
          - {name: ERDAT}
          - {name: AUART}
          - {name: VKORG}
          - {name: VTWEG}
          - {name: SPART}
          - {name: KUNNR}
          - {name: VDATU}
          - {name: NETWR}
          - {name: WAERK}

      - name: LIKP
        description: Outbound deliveries of the last 40 weeks. The feed stamps each with the time that it arrived.
        config:
          meta:
            dq:
              domain: marketing
              owner: logistics-data@example.com
              time_column: WADAT_IST
              ingest: {source_system: WP1, path: data/sample/WP1/LIKP.csv}
              monitors:
                - kind: volume
                  name: deliveries_are_complete
                  how_to_fix: Check the extraction job's log in SM37, and send that day again.
                - kind: arrival
                  name: deliveries_arrive_by_seven
                  description: A workday's deliveries are needed by 07:00 the next morning, for billing.
                  loaded_at: LOADED_AT
                  lag: 1d
                  by: "07:00"
                  workdays: true
                  how_to_fix: Check why the night's job started late.
        columns:
          - {name: MANDT}
          - {name: VBELN}
          - {name: WADAT_IST, data_type: date}
          - {name: BTGEW, data_type: "decimal(15, 3)"}
          - {name: GEWEI}
          - {name: LOADED_AT, data_type: timestamp}
