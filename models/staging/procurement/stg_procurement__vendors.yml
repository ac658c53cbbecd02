# Where `dq packs LFA1` has a rule of the same name, that is its source. This copy is yours to edit.
models:
  - name: stg_procurement__vendors
    description: One row per system and vendor, from LFA1.
    config:
      meta:
        dq:
          domain: procurement
          owner: vendor-master@example.com
          pack: LFA1
          row_key: [source_system, lifnr]
          show: [name1]
    data_tests:
      - mirrors_source:
          name: stg_procurement__vendors_mirrors_its_source
          arguments:
            source_table: source('procurement', 'LFA1')
            columns: [source_system, lifnr]
          config: {severity: error, meta: {dq: {scored: false}}}
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: vendor_number_is_recorded_once
          description: A repeated vendor number doubles its spend in reports.
          arguments: {column_list: [source_system, lifnr]}
          config:
            severity: warn
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: >-
                  Compare with SE16N. Find out why the extract holds the record twice, such as a repeated
                  package, and send it again.
                blocking: true
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: vendor_is_not_created_twice
          description: >-
            Vendors with one VAT number are usually one company, whose invoices can be paid twice.
          arguments: {column_list: [source_system, stceg]}
          config:
            where: loevm is null and stceg is not null
            severity: warn
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one vendor, block the other in XK05 and flag it in XK06.
      - has_no_duplicates:
          name: vendor_is_entered_once
          description: A vendor that is entered again in another spelling can be paid twice.
          arguments:
            columns: [name1, stras, pstlz, ort01, stceg]
            within: [source_system]
          config:
            enabled: true
            where: loevm is null
            severity: warn
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one vendor, block the other in XK05 and flag it in XK06.
    columns:
      - name: source_system
        description: 'The system that sent the row: WP1 or PF1.'
      - name: mandt
        description: Client. An extract holds one client.
      - name: lifnr
        description: Vendor number, padded with zeros.
        data_tests:
          - exists_in:
              name: vendor_has_bank_account
              description: The payment run skips a vendor without bank details.
              arguments:
                to: ref('stg_procurement__vendor_bank_accounts')
                within: [source_system]
              config:
                where: loevm is null and sperr is null
                severity: warn
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Have the vendor confirm its account, and enter it in FK02.
      - {name: name1, description: Name.}
      - {name: stras, description: Street and house number.}
      - name: pstlz
        description: Postcode.
        data_tests:
          - matches_pattern_in:
              name: vendor_postcode_fits_country
              description: >-
                Orders and remittance advice come back when the postcode cannot exist in the country.
              arguments:
                to: ref('country_patterns')
                field: postcode
                key: country
                by: land1
              config:
                where: loevm is null
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Correct the postcode or the country in XK02.
      - {name: ort01, description: City.}
      - name: land1
        description: Country.
        data_tests:
          - not_null:
              name: vendor_has_country
              description: Payment runs need the vendor's country.
              config:
                where: loevm is null
                severity: warn
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Set the country in XK02.
                    threshold: 0.98
          - is_country_code:
              name: vendor_country_is_an_iso_code
              description: Tax codes and reports know a country only by its ISO code.
              config:
                where: loevm is null
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Choose the country from the list in XK02.
      - name: stceg
        description: VAT registration number.
        data_tests:
          - matches_pattern_in:
              name: vendor_vat_number_fits_country
              description: Input tax can be refused when the vendor's VAT number is wrong.
              arguments:
                to: ref('country_patterns')
                field: vat_number
                key: country
                by: land1
              config:
                where: loevm is null
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    weight: 2
                    how_to_fix: Check the number in VIES, and correct it in XK02.
      - name: sperr
        description: X if blocked for posting, otherwise null.
      - name: sperm
        description: X if blocked for purchasing, otherwise null.
      - name: loevm
        description: X if flagged for deletion, otherwise null.
unit_tests:
  - name: blank_text_is_null_and_other_text_is_not_cleaned
    model: stg_procurement__vendors
    given:
      - input: source('procurement', 'LFA1')
        rows:
          - LIFNR: '0000000001'
            NAME1: ' amber  Works '
            LAND1: de
            LOEVM: ' '
    expect:
      rows:
        - lifnr: '0000000001'
          name1: ' amber  Works '
          land1: de
          loevm: null
