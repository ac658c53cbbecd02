"""Tells from a column's name and values what it is: a company's name, a street, an IBAN and so on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import dropwhile
from unicodedata import normalize

from dq_monitor.common.errors import RunError, suggest
from dq_monitor.quality.duplicates.knowledge import known, plain, words

ROLES = (
    *("company", "person", "first_name", "last_name", "birth_date", "gender", "street", "house_number"),
    *("postcode", "city", "email", "phone", "iban", "tax_number", "other", "within"),
)
_OF_PEOPLE = {"first_name", "last_name", "person"}
_IDENTIFYING = {*_OF_PEOPLE, "company", "email", "phone", "iban", "tax_number"}
SAMPLE_ROWS = 2000
_MAX_OTHERS = 4
_Samples = Mapping[str, Sequence[str]]


def choose_roles(
    names: Sequence[str], rows: Sequence[Sequence[str | None]], stated: Mapping[str, str | None]
) -> dict[str, str]:
    """Returns the role of each column to compare, given some of the table's rows.

    If any columns are `stated`, all those are compared, each in its role if it has one.
    """
    for role in filter(None, stated.values()):
        if role not in ROLES:
            raise RunError(f"A column cannot be compared as '{role}'. {suggest(role, ROLES)}")
    samples = {
        name: [text for row in rows if (text := (row[n] or "").strip())] for n, name in enumerate(names)
    }
    found = {name: _role_of(name, samples[name]) for name in stated or names if stated or samples[name]}
    if stated:
        found = {name: stated[name] or (None if role == "ignored" else role) for name, role in found.items()}
    found |= _rest_of_address(found, samples)
    unknown = [name for name, role in found.items() if not role and (stated or _is_telling(samples[name]))]
    roles = {name: role for name, role in found.items() if role and role != "ignored"}
    roles |= _one_name(roles, samples, len(rows), unknown) | {n: role for n, role in stated.items() if role}
    others = [name for name in unknown if name not in roles]
    roles |= dict.fromkeys(others if stated else others[:_MAX_OTHERS], "other")
    if _IDENTIFYING.isdisjoint(roles.values()):
        raise RunError(
            "No column seems to hold a name, an email address, a phone number, an IBAN or a tax number. Say "
            "which columns to compare, and as what."
        )
    return {name: roles[name] for name in found if name in roles}


def describe_roles(roles: Mapping[str, str], names: Iterable[str] = ()) -> str:
    """Also tells which of the `names` have no role."""
    compared = (name if name.casefold() == role else f"{name} as {role}" for name, role in roles.items())
    lists = {"Compared": ", ".join(compared), "Not compared": ", ".join(n for n in names if n not in roles)}
    return " ".join(f"{title}: {listed}." for title, listed in lists.items() if listed and roles)


def _rest_of_address(found: Mapping[str, str | None], samples: _Samples) -> dict[str, str]:
    following = list(dropwhile(lambda name: found[name] != "street", found))[1:3]
    roles = {}
    for role, pattern in known("roles")["after_street"].items():
        fitting = (name for name in following if not found[name] and _share(pattern, samples[name]) > 0.7)
        if role not in found.values() and (name := next(fitting, None)):
            roles[name] = role
    return roles


def _role_of(name: str, values: Sequence[str]) -> str | None:
    rules = known("roles")
    needs = {role: pattern for roles, pattern in rules["needs"].items() for role in roles.split()}
    for role, pattern in rules["names"].items():
        if (
            re.fullmatch("".join(pattern.split()), _stem(name))
            and _share(needs.get(role, ".*"), values) >= 0.5
        ):
            return str(role)
    if not values:
        return None
    if sum(plain(value) in _first_names() for value in values) > 0.1 * len(values):
        return "first_name"
    return next((role for role, pattern in rules["values"].items() if _share(pattern, values) > 0.7), None)


def _one_name(
    roles: Mapping[str, str], samples: _Samples, rows: int, unknown: Sequence[str]
) -> dict[str, str]:
    """Tells which columns name the record itself, and whether it is a person or a company.

    A person's employer and a company's contact are just other columns. A table may have both kinds.
    """

    def having(*wanted: str) -> list[str]:
        return [name for name, role in roles.items() if role in wanted]

    def is_filled(names: Sequence[str]) -> bool:
        return any(len(samples[name]) > 0.7 * rows for name in names)

    vague, people, companies = having("name"), having(*_OF_PEOPLE), having("company")
    parts = [role for role in ("first_name", "last_name") if not having(role)]
    if not vague and (len(parts) == 1 or not (people or companies)) and not having("person"):
        vague = sorted(unknown, key=lambda name: not _reads_as_name(samples[name]))[:1]
    changes = dict.fromkeys(vague, "other")
    # NAME2 continues NAME1.
    own = [name for name in vague if _stem(name) == _stem(vague[0])]
    if own and len(parts) == 1:
        return changes | {own[0]: parts[0]} | dict.fromkeys(companies * is_filled(companies), "other")
    if own and _are_people(samples[own[0]], is_born=is_filled(having("birth_date", "gender"))):
        changes, people = changes | dict.fromkeys(own * (not people), "person"), people or own
    elif own and not is_filled(companies):
        changes, companies = changes | dict.fromkeys(own, "company"), [*companies, *own]
    if is_filled(people) and is_filled(companies):
        is_contact = all(re.search("contact|ansprech", _stem(name)) for name in people)
        is_of_companies = is_contact and _share_distinct(samples[companies[0]]) > 0.7
        changes |= dict.fromkeys(people if is_of_companies else companies, "other")
    return changes


def _are_people(names: Sequence[str], *, is_born: bool) -> bool:
    split = [re.findall(r"\w+", plain(name).replace(".", "")) for name in names]
    forms = set(words("legal_forms"))
    if sum(not forms.isdisjoint(name[1:]) for name in split) > 0.1 * len(names):
        return False
    with_first_name = sum(1 < len(name) < 5 and not _first_names().isdisjoint(name) for name in split)
    return is_born or with_first_name > 0.2 * len(names)


@cache
def _first_names() -> set[str]:
    return set(" ".join(words("first_names")).split())


def _stem(name: str) -> str:
    return re.sub(r"[\W_]+|\d$", "", normalize("NFD", name.casefold()))


def _share(pattern: str, values: Sequence[str]) -> float:
    """Each value counts once, so that a frequent placeholder hides nothing."""
    distinct, fits = {value[:200].lower() for value in values}, re.compile(pattern, re.DOTALL).fullmatch
    return sum(map(bool, map(fits, distinct))) / len(distinct) if distinct else 1


def _share_distinct(values: Sequence[str]) -> float:
    return len(set(values)) / max(len(values), 1)


def _is_telling(values: Sequence[str]) -> bool:
    """Returns whether a column holds words of many kinds, or long numbers that a few records share."""
    if _share(r"[a-z]{0,3}([ .-]?\d){8,}[a-z]?", values) > 0.7 and not _share(r".*\.\d\d", values) > 0.7:
        return 0.5 < _share_distinct(values) < 1
    has_many = _share_distinct(values) > 0.2 or len(set(values)) > 100
    return has_many and _share(r"\D*[^\W\d]{3}\D*|.*[^\W\d]{3}.* .*|.* .*[^\W\d]{3}.*", values) > 0.7


def _reads_as_name(values: Sequence[str]) -> bool:
    return _share(r"\D*", values) > 0.7
