"""People and their jobs, as SuccessFactors exports them. Ids stand in for names."""

from datetime import date, timedelta
from random import Random

from dq_monitor.authoring.sample.defects import Backlog
from dq_monitor.authoring.sample.extract import OPEN_END, SUCCESSFACTORS, Extract, Row, Table
from dq_monitor.authoring.sample.structure import UNKNOWN_COST_CENTRE, Organisation

# Employee numbers. Nothing is planted in the managers' jobs, since their teams would fail with them.
CHIEF_EXECUTIVE = 10_000
MANAGERS = range(10_001, 10_041)
LEAVERS = range(10_041, 10_101)
STAFF = range(10_101, 10_601)
HIRES_A_WEEK = 3

NATIONALITIES = ("DEU", "DEU", "FRA", "NLD", "ITA", "ESP", "AUT", "POL", "IND", "TUR")
JOB_CODES = ("ACCOUNTANT", "BUYER", "ENGINEER", "OPERATOR", "PLANNER", "SALES")


def generate(extract: Extract, organisation: Organisation) -> None:
    random = extract.random("hire dates")
    hired = {
        number: extract.new_year(4) - timedelta(days=random.randrange(4000))
        for number in range(CHIEF_EXECUTIVE, STAFF.stop)
    }
    for position in range(HIRES_A_WEEK * (extract.story_week + 1)):
        hired[STAFF.stop + position] = extract.sunday(position // HIRES_A_WEEK) - timedelta(days=6)
    extract.record("job_changes_are_arriving", fails=False)

    _persons(extract, hired)
    _personal_details(extract, hired)
    _emails(extract, hired)
    _jobs(extract, hired, _employments(extract, hired), organisation)


def _rows_of(table: Table, numbers: range) -> list[Row]:
    """The rows of some employees. Every table's key starts with their number, after a letter."""
    return [row for row in table.rows if int(str(row[table.key[0]])[1:]) in numbers]


def _leaving_day(extract: Extract, number: int) -> date:
    return extract.new_year(1) + timedelta(days=number * 37 % 300)


def _persons(extract: Extract, hired: dict[int, date]) -> None:
    table = extract.table("PerPerson", "personIdExternal")
    random = extract.random("PerPerson")
    for number, hire_date in hired.items():
        table.add(
            SUCCESSFACTORS,
            personIdExternal=f"P{number}",
            dateOfBirth=hire_date - timedelta(days=random.randint(19 * 365, 48 * 365)),
            countryOfBirth=random.choice(NATIONALITIES),
            lastModifiedOn=hire_date,
        )

    defects = Backlog(extract, table, _rows_of(table, STAFF))
    defects.plant("person_has_birth_date", {0: 14, 2: 16, 6: 7, 9: 3}, dateOfBirth="")
    defects.plant("birth_date_is_plausible", {0: 9, 6: 4, 10: 0}, dateOfBirth=date(1900, 1, 1))
    defects.plant("person_dates_are_readable", {2: 3, 4: 0}, "person_has_birth_date", dateOfBirth="31/12/85")


def _personal_details(extract: Extract, hired: dict[int, date]) -> None:
    table = extract.table("PerPersonal", "personIdExternal", "startDate")
    random = extract.random("PerPersonal")
    for number, hire_date in hired.items():
        table.add(
            SUCCESSFACTORS,
            personIdExternal=f"P{number}",
            startDate=hire_date,
            endDate=OPEN_END,
            firstName=f"FN{number}",
            lastName=f"LN{number}",
            nationality=random.choice(NATIONALITIES),
        )

    defects = Backlog(extract, table, _rows_of(table, STAFF))
    defects.plant("person_has_last_name", {1: 2, 3: 0}, lastName="")
    defects.plant("nationality_is_a_three_letter_code", {0: 38, 3: 41, 8: 19, 10: 6}, nationality="DE")
    table.record("personal_detail_dates_are_readable", [])


def _emails(extract: Extract, hired: dict[int, date]) -> None:
    table = extract.table("PerEmail", "personIdExternal", "emailType")
    for number in hired:
        table.add(
            SUCCESSFACTORS,
            personIdExternal=f"P{number}",
            emailType="B",
            emailAddress=f"u{number}@example.com",
            isPrimary="true",
        )

    defects = Backlog(extract, table, _rows_of(table, STAFF))
    for row in defects.plant("email_address_is_well_formed", {0: 8, 2: 11, 5: 6, 9: 4}):
        row["emailAddress"] = str(row["emailAddress"]).replace("@", " ")
    # Never one alone, who would share the mailbox with nobody.
    defects.plant(
        "business_email_address_is_used_once", {0: 18, 7: 6, 9: 0}, emailAddress="warehouse@example.com"
    )


def _employments(extract: Extract, hired: dict[int, date]) -> Table:
    table = extract.table("EmpEmployment", "userId")
    for number, hire_date in hired.items():
        table.add(
            SUCCESSFACTORS,
            userId=f"U{number}",
            personIdExternal=f"P{number}",
            startDate=hire_date,
            endDate=_leaving_day(extract, number) if number in LEAVERS else "",
        )

    defects = Backlog(extract, table, _rows_of(table, LEAVERS))
    defects.plant("employment_ends_after_it_starts", {0: 2, 5: 1, 8: 0}, endDate=extract.new_year(30))
    defects.repeat("employment_is_recorded_once", {4: 3, 6: 0})
    table.record("employment_dates_are_readable", [])
    return table


def _first_job(table: Table, number: int, hire_date: date, organisation: Organisation, random: Random) -> Row:
    if number == CHIEF_EXECUTIVE:
        job_code, manager = "CEO", ""
    elif number in MANAGERS:
        job_code, manager = "MANAGER", f"U{CHIEF_EXECUTIVE}"
    else:
        job_code, manager = random.choice(JOB_CODES), f"U{random.choice(MANAGERS)}"
    system = random.choice(("WP1", "PF1"))
    return table.add(
        SUCCESSFACTORS,
        userId=f"U{number}",
        startDate=hire_date,
        endDate=OPEN_END,
        emplStatus="A",
        company=random.choice(organisation.company_codes[system]),
        costCenter=random.choice(organisation.cost_centres[system]),
        jobCode=job_code,
        managerId=manager,
        fte=random.choice(("1", "1", "1", "0.8", "0.5")),
        lastModifiedOn=hire_date,
    )


def _jobs(extract: Extract, hired: dict[int, date], employments: Table, organisation: Organisation) -> None:
    table = extract.table("EmpJob", "userId", "startDate")
    random = extract.random("EmpJob")

    def change(job: Row, day: date, status: str) -> None:
        table.copy(job, startDate=day, lastModifiedOn=day, emplStatus=status)
        job["endDate"] = day - timedelta(days=1)

    for number, hire_date in hired.items():
        job = _first_job(table, number, hire_date, organisation, random)
        if number in LEAVERS:
            change(job, _leaving_day(extract, number) + timedelta(days=1), "T")
        elif number in STAFF and random.random() < 0.4:
            change(job, extract.new_year(random.randint(2, 3)), "A")
    _plant_in_jobs(extract, table, employments)


def _plant_in_jobs(extract: Extract, jobs: Table, employments: Table) -> None:
    defects = Backlog(extract, jobs, (row for row in _rows_of(jobs, STAFF) if row["endDate"] == OPEN_END))
    # Incident: a reorganisation is loaded with an old list of managers, before its cost centre exists.
    defects.plant(
        "manager_exists_and_is_active",
        {4: 230, 5: 205, 6: 96, 7: 31, 8: 0},
        "employee_cost_centre_exists",
        managerId=f"U{LEAVERS[0]}",
        costCenter=UNKNOWN_COST_CENTRE,
    )
    defects.plant("manager_exists_and_is_active", {0: 11, 2: 14, 9: 8, 11: 10}, managerId=f"U{LEAVERS[1]}")
    defects.plant("active_employee_has_manager", {0: 7, 4: 19, 7: 5, 10: 0}, managerId="")
    defects.plant("active_employee_has_cost_centre", {0: 15, 3: 17, 8: 6}, costCenter="")
    defects.plant("employee_status_is_known", {6: 4, 8: 0}, emplStatus="X")
    defects.plant("working_time_is_at_most_full_time", {0: 4, 3: 6, 7: 2, 11: 0}, fte="80")
    defects.plant("job_dates_and_numbers_are_readable", {8: 5, 10: 0}, fte="80%")
    defects.repeat("job_periods_do_not_overlap", {0: 3, 4: 12, 8: 4}, startDate=extract.new_year(1))
    for job in defects.plant("employee_is_not_their_own_manager", {0: 1, 4: 4, 7: 0}):
        job["managerId"] = job["userId"]

    employment_of = {row["userId"]: row for row in employments.rows}
    for job in defects.plant("leaver_has_no_active_job", {0: 6, 2: 9, 5: 3, 9: 7, 11: 5}):
        employment_of[job["userId"]]["endDate"] = extract.sunday(-2)

    unemployed = {job["userId"] for job in defects.take({1: 2, 5: 0})}
    employments.withhold(employment_of[user] for user in unemployed)
    jobs.record("job_belongs_to_an_employment", (job for job in jobs.rows if job["userId"] in unemployed))
