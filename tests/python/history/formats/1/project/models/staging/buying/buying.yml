sources:
  - name: buying
    schema: ODS
    tables:
      - name: LFA1
        config: {meta: {dq: {scored: false, ingest: {path: data/vendors.csv}}}}
        columns: [{name: lifnr}, {name: land1}, {name: stcd1}, {name: erdat, data_type: date}]
models:
  - name: vendors
    config:
      meta:
        dq:
          row_key: [lifnr]
          owner: vendor-master@example.com
          monitors: [{kind: volume, name: vendors_arrive, time_column: erdat, grain: week}]
    columns:
      - name: lifnr
        data_tests:
          - unique: {name: vendor_is_unique, config: {meta: {dq: {blocking: true, segment_by: land1}}}}
      - name: land1
        data_tests:
          - not_null: {name: has_country}
      - name: stcd1
        config: {meta: {dq: {sensitive: true}}}
        data_tests:
          - matches_pattern:
              name: tax_number_is_valid
              arguments: {pattern: "[0-9]{4}"}
              config: {meta: {dq: {row_key: [stcd1]}}}
  - name: vendors_silver
    columns:
      - name: land1
        data_tests:
          - not_null: {name: silver_has_country}
