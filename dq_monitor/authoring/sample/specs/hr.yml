# ../tables.py explains the keys. ../hr.py adds the rows, and gives the values that are in braces.

PerPerson:
  key: [personIdExternal]
  columns:
    personIdExternal: "P{number}"
    dateOfBirth: "{born}"
    countryOfBirth: &nationalities [DEU, DEU, FRA, NLD, ITA, ESP, AUT, POL, IND, TUR]
    lastModifiedOn: "{hired}"
  defects:
    staff:
      - rules: person_has_birth_date
        rows: {0: 14, 2: 16, 6: 7, 9: 3}
        set: {dateOfBirth: ""}
      - rules: birth_date_is_plausible
        rows: {0: 9, 6: 4, 10: 0}
        set: {dateOfBirth: 1900-01-01}
      - rules: [person_dates_are_readable, person_has_birth_date]
        rows: {2: 3, 4: 0}
        set: {dateOfBirth: 31/12/85}

PerPersonal:
  key: [personIdExternal, startDate]
  columns:
    personIdExternal: "P{number}"
    startDate: "{hired}"
    endDate: 9999-12-31
    firstName: "FN{number}"
    lastName: "LN{number}"
    nationality: *nationalities
  passing: [personal_detail_dates_are_readable]
  defects:
    staff:
      - rules: person_has_last_name
        rows: {1: 2, 3: 0}
        set: {lastName: ""}
      - rules: nationality_is_a_three_letter_code
        rows: {0: 38, 3: 41, 8: 19, 10: 6}
        set: {nationality: DE}

PerEmail:
  key: [personIdExternal, emailType]
  columns:
    personIdExternal: "P{number}"
    emailType: B
    emailAddress: "u{number}@example.com"
    isPrimary: "true"
  defects:
    staff:
      - rules: email_address_is_well_formed
        rows: {0: 8, 2: 11, 5: 6, 9: 4}
        edit: {emailAddress: drop_at_sign}
      # Never one alone, who would share the mailbox with nobody.
      - rules: business_email_address_is_used_once
        rows: {0: 18, 7: 6, 9: 0}
        set: {emailAddress: warehouse@example.com}

EmpEmployment:
  key: [userId]
  columns:
    userId: "U{number}"
    personIdExternal: "P{number}"
    startDate: "{hired}"
    endDate: "{left}"
  passing: [employment_dates_are_readable]
  defects:
    leavers:
      - rules: employment_ends_after_it_starts
        rows: {0: 2, 5: 1, 8: 0}
        set: {endDate: "{long_ago}"}
      - rules: employment_is_recorded_once
        rows: {4: 3, 6: 0}
        copy_as: duplicate

EmpJob:
  key: [userId, startDate]
  columns:
    userId: "U{number}"
    startDate: "{hired}"
    endDate: 9999-12-31
    emplStatus: A
    company: "{companies}"
    costCenter: "{cost_centres}"
    jobCode: "{job_code}"
    managerId: "{manager}"
    fte: ["1", "1", "1", "0.8", "0.5"]
    lastModifiedOn: "{hired}"
  failing_weeks:
    job_changes_are_arriving: []
  defects:
    current:
      # Incident: a reorganisation is loaded with an old list of managers, before its cost centre exists.
      # U10041 and U10042 have left.
      - rules: [manager_exists_and_is_active, employee_cost_centre_exists]
        rows: {4: 230, 5: 205, 6: 96, 7: 31, 8: 0}
        set: {managerId: U10041, costCenter: "0000999999"}
      - rules: manager_exists_and_is_active
        rows: {0: 11, 2: 14, 9: 8, 11: 10}
        set: {managerId: U10042}
      - rules: active_employee_has_manager
        rows: {0: 7, 4: 19, 7: 5, 10: 0}
        set: {managerId: ""}
      - rules: active_employee_has_cost_centre
        rows: {0: 15, 3: 17, 8: 6}
        set: {costCenter: ""}
      - rules: employee_status_is_known
        rows: {6: 4, 8: 0}
        set: {emplStatus: X}
      - rules: working_time_is_at_most_full_time
        rows: {0: 4, 3: 6, 7: 2, 11: 0}
        set: {fte: "80"}
      - rules: job_dates_and_numbers_are_readable
        rows: {8: 5, 10: 0}
        set: {fte: 80%}
      - rules: job_periods_do_not_overlap
        rows: {0: 3, 4: 12, 8: 4}
        copy_as: duplicate
        set: {startDate: "{last_new_year}"}
      - rules: employee_is_not_their_own_manager
        rows: {0: 1, 4: 4, 7: 0}
        set: {managerId: "{userId}"}
      - rules: leaver_has_no_active_job
        rows: {0: 6, 2: 9, 5: 3, 9: 7, 11: 5}
        name: of_leavers
      - name: without_employment
        rows: {1: 2, 5: 0}
