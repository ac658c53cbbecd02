"""Matching to a reference list: what is accepted, and above all what is not."""

import random
import string

import pycountry
import pytest
from babel import Locale
from rapidfuzz.distance import OSA

from dq_monitor.cleaning.matching.countries import country_matcher
from dq_monitor.cleaning.matching.matcher import Match, Matcher

pytestmark = pytest.mark.quick

NOTHING = Match(None, None, 0)

COUNTRIES = {
    "AT": ["Österreich", "OESTERREICH", "Osterreich", "040", "aut"],
    "CD": ["DR Congo", "Congo, Dem. Rep.", "Kongo (Kinshasa)"],
    "CG": ["Rep. of Congo", "République du Congo"],
    "CI": ["Ivory Coast", "cote d ivoire"],
    "DE": [" germany\t", "de", "DE - Germany", "Германия", "德国", "ドイツ", "ألمانيا"],
    "FR": ["Frnace", "la France", "\ufeffFrance"],
    "GB": ["UK", "Uk", "u.k.", "the United Kingdom"],
    "GL": ["Greenland, Denmark"],
    "HK": ["Hong Kong, China"],
    "IE": ["Republic of Ireland"],
    "IQ": ["Irak"],
    "IR": ["Iran (Islamic Republic of)", "Islamic Rep. Iran"],
    "KN": ["St Kitts & Nevis", "Saint Kitts-Nevis", "St. Kitts and Neivs"],
    "KP": ["N. Korea", "Dem. Peoples Rep. of Korea"],
    "KR": ["Korea, Republic of", "Korea (South)", "대한민국"],
    "NA": ["NA", "NAM"],
    "MT": ["Matla", "Maltta", "Mslta"],
    "NE": ["Niger", "NIGER"],
    "NG": ["Nigeria", "Nigerria"],
    "PL": ["Polnd"],
    "SS": ["S. Sudan"],
    "SX": ["sint maarten"],
    "VG": ["Virgin Islands, British"],
    "XK": ["Kosovo"],
}

LEFT = {
    "placeholders": "N/A|n.a.|N.A.|na|NaN|null|none|unknown|-||no|0|#N/A",
    "regions": "World|Euro area|North America|Southern Africa|Australia and New Zealand|Channel Islands",
    "places": "Indiana|New Mexico|Jersey City|State of Georgia|Siberia|Lagos|Ontario, Canada",
    "towns": "Lebanon, PA|Lebanon, DE|Angola (LA)|Brazil, IN|Malta, MT|Georgia, US",
    "towns near a short name": "Manta|Yalta|Malda|Chino|Monaca|Sudak|Indio|Tolga",
    "surnames": "Boland|Swain|Jordon|Turley",
    "words and people": "and|Guy|Li|chat|Bali|Susan|Michael Jordan|Chad L.|Guinea pig|Islands|Republic",
    "former countries": "USSR|Yugoslavia|Czechoslovakia|Serbia and Montenegro|Netherlands Antilles",
    "ambiguous": "Congo|Kongo|Korea|Corée|Virgin Islands|Republic of China|S.A.",
    "two countries": "France/Germany|Sudan, South Sudan|Mexico, United States|UK and Gibraltar|China/Taiwan",
    "near two countries": "Austrlia|Iram|Nigera|Slovania|Dominica Republic|République d'Irlande",
}


@pytest.mark.parametrize(("key", "spellings"), COUNTRIES.items())
def test_spellings_of_a_country_are_accepted(key: str, spellings: list[str]) -> None:
    assert {value: country_matcher().match(value).key for value in spellings} == dict.fromkeys(spellings, key)


@pytest.mark.parametrize("kind", LEFT)
def test_what_is_not_surely_one_country_is_left(kind: str) -> None:
    assert [value for value in LEFT[kind].split("|") if country_matcher().match(value).key] == []


def test_every_code_matches_its_country() -> None:
    matcher = country_matcher()
    assert set(matcher.keys) == {country.alpha_2 for country in pycountry.countries} | {"XK"}
    for country in pycountry.countries:
        for code in (country.alpha_2, country.alpha_3, country.numeric):
            assert matcher.match(code) == Match(country.alpha_2, country.alpha_2, 1)


def test_a_doubtful_value_has_a_candidate_and_ranks_below_accepted_ones() -> None:
    match = country_matcher().match
    doubtful = [match(value) for value in ("Korea", "Congo", "Lebanon, PA", "Swizerlnd", "Ontario, Canada")]
    assert [each.candidate for each in doubtful] == ["KR", "CG", "LB", "CH", "CA"]
    assert match("Manta") == Match(None, "MT", 0.7)
    accepted = [match(value).confidence for value in ("France", "FRANCE", "The France", "Frnace")]
    assert accepted == sorted(set(accepted), reverse=True)
    assert all(0 < each.confidence < min(accepted) for each in doubtful)
    assert match("n.a.") == match("qqqqqq") == NOTHING


def test_nine_in_ten_typos_are_matched_and_none_wrongly() -> None:
    chance, matcher, names = random.Random(1), country_matcher(), Locale("en").territories
    outcomes = []
    for key in sorted(matcher.keys) * 8:
        name, letter = names[key], chance.choice(string.ascii_lowercase)
        at = chance.randrange(len(name) - 1)
        pair = name[at : at + 2]
        edit = chance.choice([pair[::-1], pair[0], pair[0] + letter, letter + pair])
        outcomes.append((matcher.match(name[:at] + edit + name[at + 2 :]).key, key))
    assert all(found in (key, None) for found, key in outcomes)
    assert sum(found == key for found, key in outcomes) >= 0.9 * len(outcomes)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Pennsylvania", "Pensylvania"),
        ("Plant 1001", "Plnat 1001"),
        ("Plant 1001", "PLANT-1001"),
        ("Müller & Söhne", "Mueller and Soehne"),
        ("Mueller", "Müller"),
        ("The Hague", "Hague, The"),
        ("St. Gallen", "Saint Gallen"),
        ("Ohio", "Oiho"),
        ("Новосибирск", "новосибирк"),
        ("Αθήνα", "ΑΘΗΝΑ"),
        ("महाराष्ट्र", "महाराष्टर"),
        ("カタカナ", "ｶﾀｶﾅ"),
        ("kg", "KG"),
    ],
)
def test_an_own_list_accepts_other_ways_to_write_a_name(name: str, value: str) -> None:
    assert Matcher({"key": [name]}).match(value).key == "key"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Plant 1001", "Plant 1002"),
        ("Plant 1001", "Plant 101"),
        ("Plant 1001", "Plant 10 01"),
        ("Pipe 1.5 inch", "Pipe 15 inch"),
        ("Zone -5", "Zone 5"),
        ("Hall 2, 1", "1 Hall 2"),
        ("Plant A", "Plant B"),
        ("Phase II", "Phase III"),
        ("Grade A-", "Grade A"),
        ("Visual C++", "Visual C#"),
        ("ABC Holdings", "ABD Holdings"),
        ("GOOGL", "GOOGE"),
        ("Bolton", "Boston"),
        ("kg", "kgs"),
        ("MW", "mW"),
        ("ms", "m/s"),
        ("NA", "na"),
        ("北京贸易有限公司", "南京贸易有限公司"),
    ],
)
def test_an_own_list_leaves_a_difference_that_means_something(name: str, value: str) -> None:
    assert Matcher({"key": [name]}).match(value).key is None


def test_a_shared_spelling_is_doubtful_but_a_key_is_always_itself() -> None:
    matcher = Matcher({"OR": ["Portland", "ME"], "ME": iter(["Portland"]), "Mm": [], "mm": [], " x ": []})
    for value in ("Portland", "portland", "Portlnad"):
        assert (matcher.match(value).key, matcher.match(value).candidate) == (None, "OR")
    assert matcher.match("MM").key is None
    assert all(matcher.match(key) == Match(key, key, 1) for key in matcher.keys)


def test_blank_spellings_and_empty_lists_match_nothing() -> None:
    assert Matcher({}).match("anything") == NOTHING
    assert Matcher({"key": ["", " ", "---"]}).match(" ") == NOTHING


def test_the_index_finds_what_comparing_with_every_name_finds() -> None:
    chance = random.Random(2)
    # A shorter name would be taken for a code.
    names = sorted({"".join(chance.choices("abc", k=chance.randint(4, 7))) for _ in range(400)})
    matcher = Matcher(dict.fromkeys(names, ()))
    for text in names:
        assert sorted(matcher.neighbours(text)) == [name for name in names if OSA.distance(text, name) == 1]


def test_a_long_list_and_a_long_value_are_matched() -> None:
    matcher = Matcher({f"C{number}": [f"Cost centre {number}"] for number in range(2_000)})
    assert all(matcher.match(f"Cost cenrte {number}").key == f"C{number}" for number in range(0, 2_000, 7))
    assert not any(matcher.match(f"Profit centre {number}").key for number in range(0, 2_000, 7))
    assert matcher.match("Cost centre 1 " * 1_000_000) == NOTHING
