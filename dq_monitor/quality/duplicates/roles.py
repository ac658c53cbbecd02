"""Tells from a column's name and values what it is: a company's name, a street, an IBAN and so on."""

import re
from collections.abc import Mapping, Sequence

from dq_monitor.common.errors import RunError, suggest
from dq_monitor.quality.duplicates.knowledge import known, plain, words

ROLES = (
    *("company", "person", "first_name", "last_name", "birth_date", "gender", "street", "house_number"),
    *("postcode", "city", "email", "phone", "iban", "tax_number", "other", "within"),
)
_OF_PEOPLE = {"first_name", "last_name", "person"}
_IDENTIFYING = {*_OF_PEOPLE, "name", "company", "email", "phone", "iban", "tax_number"}
SAMPLE_ROWS = 2000
_MAX_OTHERS = 4


def choose_roles(
    names: Sequence[str], rows: Sequence[Sequence[str | None]], stated: Mapping[str, str | None]
) -> dict[str, str]:
    """Returns the role of each column to compare, given some of the table's rows.

    If any columns are `stated`, just those are compared, each in its role if it has one.
    """
    samples = {
        name: [text for row in rows if (text := (row[n] or "").strip())] for n, name in enumerate(names)
    }
    for role in filter(None, stated.values()):
        if role not in ROLES:
            raise RunError(f"A column cannot be compared as '{role}'. {suggest(role, ROLES)}")
    found = {name: stated.get(name) or _role_of(name, samples[name]) for name in stated or names}
    if stated:
        found = {name: None if role == "ignored" else role for name, role in found.items()}
    unknown = [name for name, role in found.items() if not role and (stated or _is_telling(samples[name]))]
    if unknown and {"name", "company", *_OF_PEOPLE}.isdisjoint(found.values()):
        unknown.sort(key=lambda name: -len(set(samples[name])))
        found[unknown.pop(0)] = "name"
    found |= dict.fromkeys(unknown if stated else unknown[:_MAX_OTHERS], "other")
    roles = {name: role for name, role in found.items() if role and role != "ignored"}
    kind = _kind_of_names(
        roles, [value for name in roles if roles[name] == "name" for value in samples[name]]
    )
    if _IDENTIFYING.isdisjoint(roles.values()):
        raise RunError(
            "No column seems to hold a name, an email address, a phone number, an IBAN or a tax number. Say "
            "which columns to compare, and as what."
        )
    return {name: kind if role == "name" else role for name, role in roles.items()}


def describe_roles(roles: Mapping[str, str]) -> str:
    """Says which columns are compared, and as what unless the name tells."""
    said = (name if name.lower() == role else f"{name} as {role}" for name, role in roles.items())
    return f"Compared: {', '.join(said)}." if roles else ""


def _role_of(name: str, values: Sequence[str]) -> str | None:
    letters = re.sub(r"[\W_]+|\d$", "", name.casefold())
    for role, pattern in known("roles")["names"].items():
        # `customer` may hold numbers, and `phone_verified` a flag.
        if re.fullmatch("".join(pattern.split()), letters) and _share(_needs(role), values) >= 0.5:
            return str(role)
    fitting = (role for role, pattern in known("roles")["values"].items() if _share(pattern, values) > 0.7)
    return next(fitting, None) if values else None


def _needs(role: str) -> str:
    if role in ("phone", "birth_date", "iban", "tax_number"):
        return r"(\D*\d){4}.*|\W*|n\W?a|none|null|unknown"
    has_words = role in ("name", "company", "person", "street", "city")
    return r".*[^\W\d]{2}.*" if has_words else ".*@.*|\\D*" if role == "email" else ".*"


def _share(pattern: str, values: Sequence[str]) -> float:
    """Each value counts once, so that a frequent placeholder hides nothing."""
    distinct, fits = {value[:200].lower() for value in values}, re.compile(pattern, re.DOTALL).fullmatch
    return sum(map(bool, map(fits, distinct))) / len(distinct) if distinct else 1


def _is_telling(values: Sequence[str]) -> bool:
    """Returns whether a column holds words, and not codes, numbers or a few categories."""
    return len(set(values)) > 0.2 * len(values) and _share(r"\D*[^\W\d]{3}(\D*|.* .*)", values) > 0.7


def _kind_of_names(roles: Mapping[str, str], names: Sequence[str]) -> str:
    """Returns the role of a column that is just called `name`."""
    if "first_name" in roles.values() and "last_name" not in roles.values():
        return "last_name"
    if "last_name" in roles.values():
        return "company" if "first_name" in roles.values() else "first_name"
    split = [re.findall(r"\w+", plain(name).replace(".", "")) for name in names]
    first_names, forms = set(" ".join(words("first_names")).split()), set(words("legal_forms"))
    people = sum(1 < len(name) < 5 and not first_names.isdisjoint(name) for name in split)
    if sum(not forms.isdisjoint(name[1:]) for name in split) > 0.1 * len(names):
        return "company"
    is_personal = not {"birth_date", "gender"}.isdisjoint(roles.values())
    return "person" if is_personal or people > 0.2 * len(names) else "company"
