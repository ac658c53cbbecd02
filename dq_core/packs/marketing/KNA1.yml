models:
  - name: KNA1
    description: Customers, with their names and addresses.
    config:
      meta:
        dq:
          domain: marketing
          row_key: [mandt, kunnr]
          show: [name1]
        pack:
          optional: [mandt, xcpdk, pstl2, loevm]
          sensitive: ['stcd?', 'telf?', telfx, telbx, gbdat, gbort, sexkz, 'pson?', psovn]
          unless: [ktokk, bukrs, vkorg, vlfkz, bwkey, belnr, ebeln, vbeln, matnr, parnr]
    data_tests:
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: customer_number_is_recorded_once
          description: A repeated customer number doubles its sales in reports.
          arguments: {column_list: [mandt, kunnr]}
          config:
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: >-
                  Compare with SE16N. Find out why the extract holds the record twice, such as a repeated
                  package, and send it again.
      - meets_condition:
          name: customer_key_is_filled
          description: >-
            A record whose key is missing, or was turned into 1E+09 or 4711.0 on its way, is joined to nothing.
          arguments:
            condition: >-
              kunnr is not null and upper(kunnr) not like '%E+__' and kunnr not like '%.0'
          config:
            meta:
              dq:
                dimension: completeness
                how_to_fix: >-
                  Compare with SE16N, and correct the export or the interface that lost it.
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: customer_is_not_created_twice
          description: >-
            Customers with the same name and postcode split one credit limit and one sales history.
          arguments: {column_list: [mandt, name1, pstlz]}
          config:
            where: loevm is null and xcpdk is null
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one customer, and flag the other for deletion in XD06.
      - has_no_duplicates:
          name: customer_has_no_duplicates
          description: A customer that is entered again in another spelling gets a second credit limit.
          arguments:
            columns: [name1, stras, pstlz, ort01, stceg, telf1]
            within: [mandt]
          config:
            enabled: false
            where: loevm is null and xcpdk is null
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one customer, and flag the other for deletion in XD06.
              pack: {optional: [stras, pstlz, ort01, stceg, telf1]}
    columns:
      - {name: mandt, description: Client.}
      - name: kunnr
        data_type: alpha(10)
        description: Customer number.
      - {name: ktokd, description: Account group.}
      - name: name1
        description: Name.
        data_tests:
          - not_null:
              name: customer_has_name
              description: An invoice without the customer's name is not valid.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Enter the name in XD02, or in BP on S/4HANA.
          - dbt_expectations.expect_column_values_to_not_match_regex:
              name: customer_name_is_not_a_placeholder
              description: A note such as DO NOT USE stops no order, and is printed on invoices.
              arguments:
                regex: (?i)do not use|nicht verwenden|^(dummy|test|unknown|xxx+)$
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: accuracy
                    how_to_fix: >-
                      Restore the name in XD02, then block the customer in XD05 or flag it in XD06.
      - {name: stras, description: Street and house number.}
      - name: pstlz
        description: Postcode.
        data_tests:
          - not_null:
              name: customer_has_postcode
              description: Shipping routes and sales territories follow the postcode.
              config:
                where: >-
                  loevm is null and xcpdk is null and pstl2 is null and land1 in ('AT', 'AU', 'BE', 'BR',
                  'CA', 'CH', 'CN', 'CZ', 'DE', 'DK', 'ES', 'FI', 'FR', 'GB', 'GR', 'HU', 'IN', 'IT', 'JP',
                  'LU', 'MX', 'NL', 'NO', 'PL', 'PT', 'RO', 'SE', 'SK', 'US')
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Complete the address in XD02.
          - matches_pattern_in:
              name: customer_postcode_fits_country
              description: >-
                Deliveries and invoices come back when the postcode cannot exist in the country.
              arguments:
                to: ref('country_patterns')
                field: postcode
                key: country
                by: land1
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Correct the postcode or the country in XD02.
      - name: ort01
        description: City.
        data_tests:
          - not_null:
              name: customer_has_city
              description: Deliveries and invoices come back without a town.
              config:
                where: loevm is null and xcpdk is null
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Complete the address in XD02.
      - {name: regio, description: Region.}
      - name: land1
        description: Country.
        data_tests:
          - not_null:
              name: customer_has_country
              description: Tax and export checks depend on the customer's country.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Set the country in XD02.
          - is_country_code:
              name: customer_country_is_an_iso_code
              description: Tax codes and reports know a country only by its ISO code.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Choose the country from the list in XD02.
      - {name: pstl2, description: Postcode of the post office box.}
      - name: stceg
        description: VAT registration number.
        data_tests:
          - matches_pattern_in:
              name: customer_vat_number_fits_country
              description: The tax office rejects an EC sales list with a malformed VAT number.
              arguments:
                to: ref('country_patterns')
                field: vat_number
                key: country
                by: land1
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Check the number in VIES, and correct it in XD02.
      - name: xcpdk
        description: X for a one-time account, whose address is in each document.
      - name: erdat
        data_type: date
        description: Day of creation.
      - {name: sperr, description: X if blocked for posting.}
      - {name: loevm, description: X if flagged for deletion.}
      - {name: aufsd, description: Reason for a central order block.}
