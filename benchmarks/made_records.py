"""Makes tables of vendors, employees, contacts and shops with known duplicates and lookalikes.

Names, streets and towns come from Faker's lists. Each row is (the entity's number, its values).
"""

import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import accumulate

from faker.providers.address import de_DE as german_places
from faker.providers.person import de_DE as german
from faker.providers.person import en_US as american

Record = dict[str, str]
_TRADES = [
    "Bau",
    "Logistik",
    "Elektro",
    "Metallbau",
    "Druck",
    "Software",
    "Handel",
    "Transporte",
    "Chemie",
    "Technik",
    "Immobilien",
    "Textil",
]
_FORMS = {"GmbH": "G.m.b.H.", "AG": "Aktiengesellschaft", "KG": "K.G.", "GmbH & Co. KG": "GmbH u. Co KG"}
_SHOPS = [
    "Cafe",
    "Grill",
    "Bakery",
    "Kitchen",
    "Market",
    "Garage",
    "Salon",
    "Books",
    "Pharmacy",
    "Diner",
    "Bistro",
    "Hardware",
]
_STREETS = {"Street": "St.", "Avenue": "Ave", "Road": "Rd.", "Boulevard": "Blvd."}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


class Maker(random.Random):
    """A method makes a new record. Its `_again` enters that again, and its `_alike` makes a lookalike."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        lists = {
            "given": german.Provider.first_names,
            "family": german.Provider.last_names,
            "town": german_places.Provider.cities,
            "us_given": american.Provider.first_names,
            "us_family": american.Provider.last_names,
        }
        # As in life, a few names are very common.
        self._lists = {name: self.sample(sorted(set(one)), len(set(one))) for name, one in lists.items()}
        self._weights = {
            n: list(accumulate(1 / (5 + k) for k in range(len(v)))) for n, v in self._lists.items()
        }
        self._postcodes = {town: self.randrange(100, 999) for town in self._lists["town"]}

    def word(self, kind: str) -> str:
        return self.choices(self._lists[kind], cum_weights=self._weights[kind])[0]

    def digits(self, count: int) -> str:
        return str(self.randrange(10 ** (count - 1), 10**count))

    def slip(self, text: str) -> str:
        n = self.randrange(1, max(len(text) - 1, 2))
        key = self.choice("0123456789" if text[n : n + 1].isdigit() else "aeinrst")
        return (
            text[:n]
            + self.choice(
                [text[n + 1 : n + 2] + text[n : n + 1], text[n + 1 : n + 2], key + text[n + 1 : n + 2]]
            )
            + text[n + 2 :]
        )

    def retyped(self, record: Record, slips: float, blanks: float) -> Record:
        """Any value may get a slip. Any but the first may be left out."""
        typed = {
            name: self.slip(v) if len(v) > 3 and self.random() < slips else v for name, v in record.items()
        }
        return typed | {name: "" for name in list(record)[1:] if self.random() < blanks}

    def address(self) -> Record:
        town, kind = self.word("town"), self.choice(["straße", "straße", "weg", "platz"])
        street = f"{self.word('family')}{kind} {self.randrange(1, 120)}"
        return {"STRAS": street, "PSTLZ": f"{self._postcodes[town]}{self.digits(2)}", "ORT01": town}

    def vendor(self) -> Record:
        partner = self.choice(["", "", f" & {self.word('family')}"])
        name = f"{self.word('family')}{partner} {self.choice(_TRADES)} {self.choice(list(_FORMS))}"
        numbers = {
            "TELF1": f"0{self.digits(3)} {self.digits(6)}",
            "STCEG": f"DE{self.digits(9)}",
            "IBAN": f"DE{self.digits(20)}",
        }
        return (
            {"NAME1": name}
            | self.address()
            | {n: v if self.random() < 0.7 else "" for n, v in numbers.items()}
        )

    def vendor_again(self, vendor: Record) -> Record:
        form = next(
            (form for form in sorted(_FORMS, key=len, reverse=True) if vendor["NAME1"].endswith(form)), "AG"
        )
        name = vendor["NAME1"].replace(form, self.choice([form, _FORMS[form], ""])).strip()
        name = self.choice([name, name.translate(_UMLAUTS).upper()])
        street = vendor["STRAS"].replace("straße", self.choice(["str.", "strasse", " Str."]))
        phone = self.choice(
            [vendor["TELF1"], vendor["TELF1"] and f"+49 {vendor['TELF1'][1:]}", f"0{self.digits(9)}"]
        )
        return self.retyped(vendor | {"NAME1": name, "STRAS": street, "TELF1": phone}, 0.1, 0.12)

    def vendor_alike(self, vendor: Record) -> Record:
        other = self.vendor()
        address = {name: vendor[name] for name in ("STRAS", "PSTLZ", "ORT01")}
        sister = f"{vendor['NAME1'].split()[0]} {self.choice(['Holding', 'Verwaltung', 'Service'])} GmbH"
        branch = other | {"NAME1": vendor["NAME1"], "STCEG": vendor["STCEG"]}
        return self.choice([branch, other | address, other | address | {"NAME1": sister}])

    def birthday(self) -> str:
        return f"{date(1955, 1, 1) + timedelta(self.randrange(18_000)):%Y%m%d}"

    def employee(self) -> Record:
        return {
            "NACHN": self.word("family"),
            "VORNA": self.word("given"),
            "GBDAT": self.birthday(),
        } | self.address()

    def employee_again(self, employee: Record) -> Record:
        swapped = {"NACHN": employee["VORNA"], "VORNA": employee["NACHN"]}
        changes = [
            swapped,
            self.address(),
            {"NACHN": self.word("family")},
            {"VORNA": employee["VORNA"][0] + "."},
        ]
        changes += [{"NACHN": employee["NACHN"].translate(_UMLAUTS).upper()}] * 8
        return self.retyped(employee | self.choice(changes), 0.12, 0.06)

    def employee_alike(self, employee: Record) -> Record:
        twin, parent = (
            {"VORNA": self.word("given")},
            {"GBDAT": f"{int(employee['GBDAT'][:4]) - 28}{self.birthday()[4:]}"},
        )
        return employee | self.choice([twin, parent, twin | {"GBDAT": self.birthday()}])

    def contact(self) -> Record:
        given, family = self.word("us_given"), self.word("us_family")
        mailbox = self.choice(
            [f"{given}.{family}", f"{given[0]}{family}{self.digits(2)}", f"{family}{self.digits(3)}"]
        )
        email = f"{mailbox}@{self.word('us_family')}.example".lower()
        return {
            "Last name": family,
            "First name": given,
            "E-mail": email,
            "Town": self.word("town"),
            "Birthday": self.birthday(),
        }

    def contact_again(self, contact: Record) -> Record:
        return self.retyped(
            contact | self.choice([{}, {}, {}, {"E-mail": self.contact()["E-mail"]}]), 0.2, 0.2
        )

    def contact_alike(self, contact: Record) -> Record:
        return self.contact() | {"Last name": contact["Last name"], "Town": contact["Town"]}

    def shop(self) -> Record:
        name = self.choice(["{}'s", "The {}", "{} Family", "{}"]).format(
            self.word(self.choice(["us_family", "us_given"]))
        )
        side, kind = self.choice(["", "North ", "West "]), self.choice(list(_STREETS))
        street = f"{self.randrange(1, 3000)} {side}{self.word('us_family')} {kind}"
        phone = f"{self.digits(3)}-{self.digits(3)}-{self.digits(4)}"
        return {
            "name": f"{name} {self.choice(_SHOPS)}",
            "address": street,
            "city": self.word("town"),
            "phone": phone,
        }

    def shop_again(self, shop: Record) -> Record:
        start, kind = shop["name"].rsplit(" ", 1)
        name = self.choice(
            [
                start,
                f"{kind} {start}",
                f"{start} {kind} Inc.",
                f"{start} {kind} ({shop['city']})",
                shop["name"],
            ]
        )
        street, long = shop["address"].rsplit(" ", 1)
        place = self.choice(["", "", ", Suite 2", " at Main St."])
        street = f"{street.replace('North', 'N.')} {_STREETS[long]}{place}"
        return self.retyped(
            shop | {"name": name, "address": street, "phone": shop["phone"].replace("-", "/", 1)}, 0.08, 0.1
        )

    def shop_alike(self, shop: Record) -> Record:
        return self.shop() | {
            name: shop[name] for name in self.choice([["name"], ["name", "city"], ["address", "city"]])
        }


def made_table(kind: str, rows: int, duplicates: float = 0.1, seed: int = 1) -> Iterator[tuple[int, Record]]:
    """Yields about so many rows. The share `duplicates` of entities has any, and one in 20 a lookalike."""
    maker, made = Maker(seed), 0
    again: Callable[[Record], Record] = getattr(maker, f"{kind}_again")
    while made < rows:
        first = getattr(maker, kind)()
        copies = maker.choice([1, 1, 1, 2, 3]) if maker.random() < duplicates else 0
        records = [(made, first), *((made, again(first)) for _ in range(copies))]
        if maker.random() < 0.05:
            records.append((made + 1, getattr(maker, f"{kind}_alike")(first)))
        yield from records
        made += len(records)
