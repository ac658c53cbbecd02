"""Two lists that were kept by hand, for standardization to clean: states and producers."""

from datetime import timedelta
from itertools import cycle

from dq_monitor.authoring.sample.companies import digits, trade_names
from dq_monitor.authoring.sample.tables import WORDS, SampleWeek


def generate(sample: SampleWeek) -> None:
    states, producers = sample.tables["DDS_STATE"], sample.tables["DDS_PRODUCER"]
    listed = [(country, *state) for country, names in WORDS["states"].items() for state in names.items()]
    for number, (country, code, name) in enumerate(listed, start=1):
        untidy = {"name": name + " " * (number % 3), "user": ("", "u01", " U02")[number % 3]}
        updated = sample.new_year(1) + timedelta(days=number)
        states.add("DDS", number=number, code=code, country=country, updated=updated, **untidy)

    for number, name, country in zip(range(1, 201), trade_names(producers.random), cycle(WORDS["states"])):
        numbers = {key: digits(template, number) for key, template in WORDS["producer_numbers"].items()}
        names = {"name": name, "mailbox": name.replace(" ", ".")}
        licensed = sample.new_year(9) + timedelta(days=11 * number)
        producers.add("DDS", number=number, country=country, licensed=licensed, **names, **numbers)

    for table in (states, producers):
        for row in table.plant("any", table.rows)["country_spelled_out"]:
            spellings = WORDS["country_spellings"][row["COUNTRY"]]
            row["COUNTRY"] = spellings[int(str(row[table.spec.key[0]])) % len(spellings)]
    # An invalid value that becomes NULL is then a missing one.
    producers.failing["producer_has_email_in_gold"] += producers.failing["producer_email_is_an_address"]
