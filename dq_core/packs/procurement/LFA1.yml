models:
  - name: LFA1
    description: Vendors, with their names and addresses.
    config:
      meta:
        dq:
          domain: procurement
          row_key: [mandt, lifnr]
          show: [name1]
        pack:
          optional: [mandt, xcpdk, pstl2, loevm]
          sensitive: ['stcd?', 'telf?', telfx, telbx, gbdat, gbort, sexkz, 'pson?', psovn]
          unless: [ktokd, bukrs, ekorg, vlfkz, bwkey, belnr, ebeln, vbeln, matnr]
    data_tests:
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: vendor_number_is_recorded_once
          description: A repeated vendor number doubles its spend in reports.
          arguments: {column_list: [mandt, lifnr]}
          config:
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: >-
                  Compare with SE16N. Find out why the extract holds the record twice, such as a repeated
                  package, and send it again.
      - meets_condition:
          name: vendor_key_is_filled
          description: >-
            A record whose key is missing, or was turned into 1E+09 or 4711.0 on its way, is joined to nothing.
          arguments:
            condition: >-
              lifnr is not null and upper(lifnr) not like '%E+__' and lifnr not like '%.0'
          config:
            meta:
              dq:
                dimension: completeness
                how_to_fix: >-
                  Compare with SE16N, and correct the export or the interface that lost it.
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: vendor_is_not_created_twice
          description: >-
            Vendors with one VAT number are usually one company, whose invoices can be paid twice.
          arguments: {column_list: [mandt, stceg]}
          config:
            where: loevm is null and stceg is not null
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one vendor, block the other in XK05 and flag it in XK06.
      - has_no_duplicates:
          name: vendor_has_no_duplicates
          description: A vendor that is entered again in another spelling can be paid twice.
          arguments:
            columns: [name1, stras, pstlz, ort01, stceg, telf1]
            within: [mandt]
          config:
            enabled: false
            where: loevm is null and xcpdk is null
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one vendor, block the other in XK05 and flag it in XK06.
              pack: {optional: [stras, pstlz, ort01, stceg, telf1]}
    columns:
      - {name: mandt, description: Client.}
      - name: lifnr
        data_type: alpha(10)
        description: Vendor number.
      - {name: ktokk, description: Account group.}
      - name: name1
        description: Name.
        data_tests:
          - not_null:
              name: vendor_has_name
              description: A bank returns a payment that names no payee.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Enter the name in XK02, or in BP on S/4HANA.
          - dbt_expectations.expect_column_values_to_not_match_regex:
              name: vendor_name_is_not_a_placeholder
              description: A note such as DO NOT USE stops no order and no payment.
              arguments:
                regex: (?i)do not use|nicht verwenden|^(dummy|test|unknown|xxx+)$
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: accuracy
                    how_to_fix: >-
                      Restore the name in XK02, then block the vendor in XK05 or flag it in XK06.
      - {name: stras, description: Street and house number.}
      - name: pstlz
        description: Postcode.
        data_tests:
          - not_null:
              name: vendor_has_postcode
              description: Orders and remittance advice come back without a postcode.
              config:
                where: >-
                  loevm is null and xcpdk is null and pstl2 is null and land1 in ('AT', 'AU', 'BE', 'BR',
                  'CA', 'CH', 'CN', 'CZ', 'DE', 'DK', 'ES', 'FI', 'FR', 'GB', 'GR', 'HU', 'IN', 'IT', 'JP',
                  'LU', 'MX', 'NL', 'NO', 'PL', 'PT', 'RO', 'SE', 'SK', 'US')
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Complete the address in XK02.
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
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Correct the postcode or the country in XK02.
      - name: ort01
        description: City.
        data_tests:
          - not_null:
              name: vendor_has_city
              description: Payments abroad are refused without the payee's town.
              config:
                where: loevm is null and xcpdk is null
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Complete the address in XK02.
      - {name: regio, description: Region.}
      - name: land1
        description: Country.
        data_tests:
          - not_null:
              name: vendor_has_country
              description: Payment runs need the vendor's country.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Set the country in XK02.
          - is_country_code:
              name: vendor_country_is_an_iso_code
              description: Tax codes and reports know a country only by its ISO code.
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Choose the country from the list in XK02.
      - {name: pstl2, description: Postcode of the post office box.}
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
                meta:
                  dq:
                    dimension: validity
                    weight: 2
                    how_to_fix: Check the number in VIES, and correct it in XK02.
      - name: xcpdk
        description: X for a one-time account, whose address is in each document.
      - name: erdat
        data_type: date
        description: Day of creation.
      - {name: sperr, description: X if blocked for posting.}
      - {name: loevm, description: X if flagged for deletion.}
      - {name: sperm, description: X if blocked for purchasing.}
      - name: lnrza
        data_type: alpha(10)
        description: Vendor who is paid instead.
        data_tests:
          - exists_in:
              name: vendor_alternative_payee_exists
              description: The payment run cannot pay an alternative payee that is unknown.
              arguments:
                to: ref('LFA1')
                field: lifnr
                within: [mandt]
              config:
                where: loevm is null
                meta:
                  dq:
                    dimension: consistency
                    how_to_fix: Correct or remove the alternative payee in FK02.
