sources:
  - name: hr
    description: Extracts from SuccessFactors Employee Central.
    database: "{{ var('dq_domain_project').format(domain='hr', env=target.name) if target.type == 'bigquery' else target.get('database', '') }}"
    schema: ODS
    tables:
      - name: PerPerson
        description: Biographical information from SuccessFactors.
        config:
          meta:
            dq:
              domain: hr
              owner: hr-data@example.com
              row_key: [personIdExternal]
              ingest: {path: data/sample/SF/PerPerson.csv}
        data_tests:
          - has_readable_values:
              name: person_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [dateOfBirth, lastModifiedOn]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in Employee Central with the file, and correct the record or the
                      export format.
        columns:
          - {name: personIdExternal}
          - {name: dateOfBirth, config: {meta: {dq: {sensitive: true}}}}
          - {name: countryOfBirth, config: {meta: {dq: {sensitive: true}}}}
          - {name: lastModifiedOn}

      - name: PerPersonal
        description: Personal information from SuccessFactors, with its history.
        config:
          meta:
            dq:
              domain: hr
              owner: hr-data@example.com
              row_key: [personIdExternal, startDate]
              ingest: {path: data/sample/SF/PerPersonal.csv}
        data_tests:
          - has_readable_values:
              name: personal_detail_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [startDate, endDate]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in Employee Central with the file, and correct the record or the
                      export format.
        columns:
          - {name: personIdExternal}
          - {name: startDate}
          - {name: endDate}
          - {name: firstName, config: {meta: {dq: {sensitive: true}}}}
          - {name: lastName, config: {meta: {dq: {sensitive: true}}}}
          - {name: nationality, config: {meta: {dq: {sensitive: true}}}}

      - name: PerEmail
        description: Email addresses from SuccessFactors.
        config:
          meta:
            dq:
              domain: hr
              ingest: {path: data/sample/SF/PerEmail.csv}
        columns:
          - {name: personIdExternal}
          - {name: emailType}
          - {name: emailAddress, config: {meta: {dq: {sensitive: true}}}}
          - {name: isPrimary}

      - name: EmpEmployment
        description: Employments from SuccessFactors, ended ones too.
        config:
          meta:
            dq:
              domain: hr
              owner: hr-operations@example.com
              row_key: [userId]
              ingest: {path: data/sample/SF/EmpEmployment.csv}
        data_tests:
          - has_readable_values:
              name: employment_dates_are_readable
              description: >-
                A date that cannot be read is empty in every report, and escapes the rules about its value.
              arguments:
                dates: [startDate, endDate]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in Employee Central with the file, and correct the record or the
                      export format.
        columns:
          - {name: userId}
          - {name: personIdExternal}
          - {name: startDate}
          - {name: endDate}

      - name: EmpJob
        description: >-
          Job information from SuccessFactors, with its history. The extract keeps the last change of each
          day.
        config:
          meta:
            dq:
              domain: hr
              owner: hr-operations@example.com
              row_key: [userId, startDate]
              ingest: {path: data/sample/SF/EmpJob.csv}
        data_tests:
          - has_readable_values:
              name: job_dates_and_numbers_are_readable
              description: >-
                A date or number that cannot be read is empty in every report, and escapes the rules about its
                value.
              arguments:
                dates: [startDate, endDate, lastModifiedOn]
                numbers: [fte]
              config:
                severity: warn
                meta:
                  dq:
                    dimension: validity
                    how_to_fix: >-
                      Compare the record in Employee Central with the file, and correct the record or the
                      export format.
        columns:
          - {name: userId}
          - {name: startDate}
          - {name: endDate}
          - {name: emplStatus}
          - {name: company}
          - {name: costCenter}
          - {name: jobCode}
          - {name: managerId}
          - {name: fte}
          - {name: lastModifiedOn}
