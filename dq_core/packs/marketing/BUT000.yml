models:
  - name: BUT000
    description: 'Business partners: organisations, people and groups.'
    config:
      meta:
        dq:
          domain: marketing
          row_key: [mandt, partner]
          show: [name_org1]
        pack:
          renamed: {mandt: CLIENT}
          optional: [mandt, xdele]
          sensitive: [name_last, name_first, name_lst2, name_last2, namemiddle, nickname, initials, name1_text,
            'mc_name?', 'bu_sort?', birth*, deathdt, natio, cntax, cndsc, marst, 'xsex?', gender, jobgr, emplo]
    data_tests:
      - dbt_expectations.expect_compound_columns_to_be_unique:
          name: business_partner_is_recorded_once
          description: A repeated partner doubles its sales and spend in reports.
          arguments: {column_list: [mandt, partner]}
          config:
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: >-
                  Compare with SE16N. Find out why the extract holds the record twice, such as a repeated
                  package, and send it again.
      - meets_condition:
          name: business_partner_key_is_filled
          description: >-
            A record whose key is missing, or was turned into 1E+09 or 4711.0 on its way, is joined to nothing.
          arguments:
            condition: >-
              partner is not null and upper(partner) not like '%E+__' and partner not like '%.0'
          config:
            meta:
              dq:
                dimension: completeness
                how_to_fix: >-
                  Compare with SE16N, and correct the export or the interface that lost it.
      - has_no_duplicates:
          name: organisation_has_no_duplicates
          description: An organisation that is entered again in another spelling splits its sales and spend.
          arguments:
            columns: [name_org1]
            within: [mandt]
          config:
            enabled: false
            where: xdele is null and type = '2'
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one partner, and flag the other for archiving in BP.
              pack: {optional: [type]}
      - has_no_duplicates:
          name: partner_person_has_no_duplicates
          description: A person who is entered again in another spelling has two accounts and two histories.
          arguments:
            columns: [name_last, name_first, birthdt]
            within: [mandt]
          config:
            enabled: false
            where: xdele is null and type = '1'
            meta:
              dq:
                dimension: uniqueness
                how_to_fix: Keep one partner, and flag the other for archiving in BP.
              pack: {optional: [birthdt, type]}
    columns:
      - {name: mandt, description: Client.}
      - name: partner
        data_type: alpha(10)
        description: Business partner number.
      - name: type
        description: 'Category: 1 person, 2 organisation, 3 group.'
        data_tests:
          - accepted_values:
              name: business_partner_category_is_known
              description: The category decides which name is printed, so this partner has none.
              arguments: {values: ['1', '2', '3']}
              config:
                where: xdele is null
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: Create the partner again in BP, and archive this one.
      - name: bu_group
        description: Grouping, which gives the number range.
        data_tests:
          - not_null:
              name: business_partner_has_grouping
              description: Without a grouping the partner gets no customer or vendor account.
              config:
                where: xdele is null
                meta:
                  dq:
                    dimension: completeness
                    how_to_fix: Create the partner again in BP, and archive this one.
      - {name: bu_sort1, description: Search term.}
      - name: name_org1
        description: Name of an organisation.
        data_tests:
          - not_null:
              name: organisation_has_name
              description: Invoices and payments need the name.
              config:
                where: xdele is null and type = '2'
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Enter the name in BP.
      - name: name_last
        description: Family name of a person.
        data_tests:
          - not_null:
              name: partner_person_has_last_name
              description: Invoices and payments need the name.
              config:
                where: xdele is null and type = '1'
                meta:
                  dq:
                    dimension: completeness
                    weight: 2
                    how_to_fix: Enter the family name in BP.
      - {name: name_first, description: Given name of a person.}
      - name: birthdt
        data_type: date
        description: Date of birth.
        data_tests:
          - meets_condition:
              name: partner_birth_date_is_plausible
              description: Identity and age checks fail on a default or a future date.
              arguments:
                condition: birthdt > date '1900-01-01' and birthdt <= {{ dq_today() }}
              config:
                where: xdele is null
                meta:
                  dq:
                    dimension: accuracy
                    how_to_fix: Correct the date of birth in BP.
      - name: deathdt
        data_type: date
        description: Date of death.
        data_tests:
          - meets_condition:
              name: partner_death_is_not_before_birth
              description: A wrong date of death stops letters and payments to a living person.
              arguments: {condition: deathdt >= birthdt}
              config:
                where: xdele is null
                meta:
                  dq: {dimension: accuracy, how_to_fix: Correct the dates in BP.}
      - name: crdat
        data_type: date
        description: Day of creation.
      - {name: xblck, description: X if blocked.}
      - {name: xdele, description: X if flagged for archiving.}
