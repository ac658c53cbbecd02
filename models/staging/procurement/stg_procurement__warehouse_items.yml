models:
  - name: stg_procurement__warehouse_items
    description: One row per item of the warehouse system, from WMS_ITEM.
    config:
      meta:
        dq:
          domain: procurement
          owner: material-master@example.com
          row_key: [item_no]
    data_tests:
      - agrees_with:
          name: warehouse_items_agree_with_sap
          description: The warehouse cannot receive a material that it lacks, and books freight by its own weights.
          arguments:
            to: ref('stg_procurement__materials')
            to_condition: source_system = 'WP1' and lvorm is null
            join_on: {item_no: matnr}
            columns: {unit: meins, gross_kg: brgew}
            # WMS keeps two decimals, and SAP three.
            tolerances: {gross_kg: 0.01}
          config:
            severity: warn
            meta:
              dq:
                dimension: consistency
                how_to_fix: Send the material again in BD10. Delete an item that SAP lacks in WMS.
    columns:
      - name: item_no
        description: SAP's material number.
      - name: unit
        description: Base unit.
      - name: gross_kg
        description: Gross weight, in kilograms.
