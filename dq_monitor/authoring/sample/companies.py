"""Made-up companies, with addresses, VAT numbers and IBANs in the form that their country uses."""

from collections.abc import Iterable
from itertools import product
from random import Random

from dq_monitor.authoring.sample.tables import WORDS, Row, SampleTable

EU_COUNTRIES = [code for code in WORDS["countries"] if code != "US"]
_NEW_PARTNERS_A_WEEK = 2


def trade_names(random: Random) -> list[str]:
    """Returns 480 different names in random order."""
    names = [f"{brand} {trade}" for brand, trade in product(WORDS["brands"], WORDS["trades"])]
    random.shuffle(names)
    return names


def digits(template: str, serial: int) -> str:
    """Fills each # with a digit. The digits look random, but serials that fit never give the same ones."""
    width = template.count("#")
    # Multiplying by a number that shares no factor with ten only reorders the remainders.
    scrambled = serial * 7_368_787_193_514_627 % 10**width
    return template.replace("#", "{}").format(*f"{scrambled:0{width}}")


def company(country: str, number: int) -> dict[str, object]:
    """Returns the variables for a company's row: its country's entry in words.yml, filled in, and an IBAN."""
    facts = dict(WORDS["countries"][country])
    facts |= {name: digits(facts[name], number) for name in ("postcode", "vat_number", "account")}
    national_number = facts["bank_key"] + facts["account"]
    as_number = int("".join(str(int(character, 36)) for character in f"{national_number}{country}00"))
    iban = f"{country}{98 - as_number % 97:02}{national_number}" if country in EU_COUNTRIES else ""
    return {**facts, "number": number, "country": country, "house": number % 89 + 1, "iban": iban}


def add_partners(
    partners: SampleTable, details: SampleTable, systems: Iterable[str], blocked: range, regular: range
) -> None:
    """Adds customers or vendors, each with a row of details. Numbers between the two ranges are deleted."""
    sample = partners.sample
    for system in systems:
        random = details.random = sample.random(partners.name, system)
        names = trade_names(random)
        for number in range(blocked.start, regular.stop + _NEW_PARTNERS_A_WEEK * sample.story_week):
            variables = company(random.choice(list(WORDS["countries"])), number)
            row = partners.add(system, name=names.pop(), **variables)
            if number < regular.start:
                row |= WORDS["status_flags"][partners.name]["blocked" if number in blocked else "deleted"]
            details.add(system, **variables)


def regular_rows(table: SampleTable, regular: range) -> list[Row]:
    """Returns the rows of the regular partners, without those whose address or bank is in the US."""
    rows = (row for row in table.rows if int(str(row[table.spec.key[1]])) in regular)
    return [row for row in rows if row.get("LAND1", row.get("BANKS")) != "US"]
