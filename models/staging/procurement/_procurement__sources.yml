sources:
  - name: procurement
    description: Vendors, purchase orders and materials of WP1 and PF1, and the items of WMS.
    database: "{{ var('dq_domain_project').format(domain='procurement', env=target.name) if target.type == 'bigquery' else target.get('database', '') }}"
    schema: ODS
    tables:
      - name: LFA1
        description: General vendor master data.
        config:
          meta:
            dq:
              domain: procurement
              ingest:
                - {source_system: WP1, path: data/sample/WP1/LFA1.csv}
                - {source_system: PF1, path: data/sample/PF1/LFA1.csv}
        columns:
          - {name: MANDT}
          - {name: LIFNR}
          - {name: NAME1}
          - {name: STRAS}
          - {name: PSTLZ}
          - {name: ORT01}
          - {name: LAND1}
          - {name: STCEG}
          - {name: SPERR}
          - {name: SPERM}
          - {name: LOEVM}

      - name: LFBK
        description: Vendors' bank details. The extract joins each account's IBAN from TIBAN.
        config:
          meta:
            dq:
              domain: procurement
              ingest:
                - {source_system: WP1, path: data/sample/WP1/LFBK.csv}
                - {source_system: PF1, path: data/sample/PF1/LFBK.csv}
        columns:
          - {name: MANDT}
          - {name: LIFNR}
          - {name: BVTYP}
          - {name: BANKS}
          - {name: BANKL}
          - {name: BANKN, config: {meta: {dq: {sensitive: true}}}}
          - {name: IBAN, config: {meta: {dq: {sensitive: true}}}}

      - name: EKKO
        description: Purchase order headers. The extract adds ELIKZ from the items in EKPO.
        config:
          meta:
            dq:
              domain: procurement
              owner: purchasing@example.com
              row_key: [source_system, EBELN]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/EKKO.csv}
                - {source_system: PF1, path: data/sample/PF1/EKKO.csv}
        data_tests:
          - has_readable_values:
              name: purchase_order_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [BEDAT]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: EBELN}
          - {name: BUKRS}
          - {name: BSART}
          - {name: LIFNR}
          - {name: BEDAT}
          - {name: WAERS}
          - {name: FRGRL}
          - {name: ELIKZ}
          - {name: LOEKZ}

      - name: MARA
        description: General material master data.
        config:
          meta:
            dq:
              domain: procurement
              owner: material-master@example.com
              row_key: [source_system, MATNR]
              ingest:
                - {source_system: WP1, path: data/sample/WP1/MARA.csv}
                - {source_system: PF1, path: data/sample/PF1/MARA.csv}
        data_tests:
          - has_readable_values:
              name: material_weights_are_readable
              description: >-
                A number that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                numbers: [BRGEW, NTGEW]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in SE16N with the file, and correct the record or the export format.
        columns:
          - {name: MANDT}
          - {name: MATNR}
          - {name: MTART}
          - {name: MATKL}
          - {name: MEINS}
          - {name: BRGEW}
          - {name: NTGEW}
          - {name: GEWEI}
          - {name: EAN11}
          - {name: LVORM}

      - name: WMS_ITEM
        description: The warehouse system's items, which an interface copies from WP1's materials.
        config:
          meta:
            dq:
              domain: procurement
              owner: material-master@example.com
              row_key: [ITEM_NO]
              ingest: {path: data/sample/WMS/WMS_ITEM.csv}
        columns:
          - {name: ITEM_NO}
          - {name: UNIT}
          - {name: GROSS_KG, data_type: "decimal(13, 2)"}

      - name: DDS_PRODUCER
        description: Agents who are paid a commission, from a list that is kept by hand.
        config:
          meta:
            dq:
              domain: procurement
              ingest: {path: data/sample/DDS/DDS_PRODUCER.csv}
        columns:
          - {name: PRODUCER_ID}
          - {name: PRODUCER_NAME}
          - {name: EMAIL}
          - {name: SSN, config: {meta: {dq: {sensitive: true}}}}
          - {name: CARD_NUMBER, config: {meta: {dq: {sensitive: true}}}}
          - {name: COUNTRY}
          - {name: COMMISSION_AMOUNT, data_type: "decimal(12, 4)"}
          - {name: LICENSED_ON, data_type: date}
