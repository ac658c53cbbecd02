"""Made-up companies, with addresses, VAT numbers and IBANs in the form that their country uses."""

from dataclasses import dataclass
from itertools import product
from random import Random

from dq_monitor.authoring.sample.defects import Defects
from dq_monitor.authoring.sample.extract import Row, Table


@dataclass(frozen=True)
class Country:
    """In the templates, # stands for a digit."""

    code: str
    city: str
    street: str
    legal_form: str
    currency: str
    postcode: str
    vat_number: str
    bank_key: str
    account: str


EU_COUNTRIES = (
    Country("DE", "Köln", "Werkstraße", "GmbH", "EUR", "50###", "DE#########", "99900000", "##########"),
    Country("FR", "Lyon", "Rue du Port", "SAS", "EUR", "6900#", "FR###########", "9990000001", "#" * 13),
    Country("NL", "Utrecht", "Havenweg", "B.V.", "EUR", "35## AB", "NL#########B01", "DEMO", "##########"),
    Country("IT", "Torino", "Via Lunga", "S.r.l.", "EUR", "101##", "IT###########", "X9990000001", "#" * 12),
    Country("ES", "Valencia", "Calle Mayor", "S.L.", "EUR", "460##", "ESB########", "99900001", "#" * 12),
    Country("AT", "Linz", "Hafenstraße", "GmbH", "EUR", "40##", "ATU########", "99900", "###########"),
    Country("PL", "Łódź", "ul. Długa", "Sp. z o.o.", "PLN", "90-###", "PL##########", "99900001", "#" * 16),
)
UNITED_STATES = Country("US", "Denver", "Depot Road", "Inc.", "USD", "802##", "", "999000001", "##########")
COUNTRIES = {country.code: country for country in (*EU_COUNTRIES, UNITED_STATES)}
_LONG_CODES = {"DE": "DEU", "FR": "FRA", "NL": "NLD", "IT": "ITA", "ES": "ESP", "AT": "AUT", "PL": "POL"}

_BRANDS = (
    "Amber Basalt Birch Cobalt Copper Delta Fjord Granite Harbour Indigo Juniper Kestrel "
    "Lagoon Maple Meridian Nimbus Orchard Pebble Quartz Ridge Saffron Tundra Upland Zenith"
)
_TRADES = (
    "Bearings Cables Castings Chemicals Coatings Controls Electrics Fasteners Filters Foods "
    "Glass Logistics Motors Optics Packaging Plastics Pumps Textiles Tools Valves"
)


def trade_names(random: Random) -> list[str]:
    """480 different names, in random order."""
    names = [f"{brand} {trade}" for brand, trade in product(_BRANDS.split(), _TRADES.split())]
    random.shuffle(names)
    return names


def digits(template: str, serial: int) -> str:
    """Fill a template. The digits look random, but serials that fit it never give the same ones."""
    width = template.count("#")
    # Multiplying by a number that shares no factor with ten only reorders the remainders.
    scrambled = serial * 7_368_787_193_514_627 % 10**width
    return template.replace("#", "{}").format(*f"{scrambled:0{width}}")


def address(country: Country, serial: int) -> Row:
    return {
        "STRAS": f"{country.street} {serial % 89 + 1}",
        "PSTLZ": digits(country.postcode, serial),
        "ORT01": country.city,
        "LAND1": country.code,
    }


def business_partner(name: str, country: Country, serial: int) -> Row:
    """The fields that customers and vendors share."""
    return {
        "NAME1": f"{name} {country.legal_form}",
        **address(country, serial),
        "STCEG": digits(country.vat_number, serial),
    }


def plant_untidy_partners(defects: Defects, table: Table, partner: str) -> None:
    """Defects that standardization mends. Call it when all others are planted."""
    country, vat_number = f"{partner}_country_is_an_iso_code", f"{partner}_vat_number_fits_country"
    spaced = defects.plant(vat_number, {0: 18, 5: 24})
    for row in spaced:
        row["STCEG"] = f"{str(row['STCEG'])[:2].lower()} {str(row['STCEG'])[2:]}"
    lower_case = defects.plant(country, {0: 8, 6: 11})
    for row in lower_case:
        row["LAND1"] = str(row["LAND1"]).lower()
    long_coded = defects.plant(country, {0: 14, 3: 17})
    for row in long_coded:
        row["LAND1"] = _LONG_CODES[str(row["LAND1"])]
    table.mend("silver", [*spaced, *lower_case])
    table.mend("gold", long_coded)
    table.carry(
        country, vat_number, f"{partner}_has_country", blocked_by=f"{partner}_number_is_recorded_once"
    )


def bank_details(country: Country, serial: int) -> Row:
    account = digits(country.account, serial)
    iban = "" if country is UNITED_STATES else _iban(country.code, country.bank_key + account)
    return {"BANKS": country.code, "BANKL": country.bank_key, "BANKN": account, "IBAN": iban}


def _iban(country_code: str, national_number: str) -> str:
    as_number = int("".join(str(int(character, 36)) for character in f"{national_number}{country_code}00"))
    return f"{country_code}{98 - as_number % 97:02}{national_number}"
