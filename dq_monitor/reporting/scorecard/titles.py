"""Plain words for the names that engineers give."""

import re

from dq_monitor.reporting.scorecard.facts import Fact

# A word without a vowel is short for something, and one that ends in a digit is a code.
_CAPITALS = re.compile(r"bic|ean|eu|iban|id|iso|sap|vat|[b-df-hj-np-tv-xz]{2,4}|[a-z]+\d+")
_CLAIMS = {
    "not_null": "is filled in",
    "unique": "is unique",
    "accepted_values": "has an accepted value",
    "relationships": "refers to a row that exists",
}
_OPERATIONS = {
    "trim": "trim spaces",
    "single_spaces": "single spaces",
    "upper": "upper case",
    "lower": "lower case",
    "replace": "replace characters",
    "alpha": "leading zeros",
    "hash": "replace by a hash",
    "match": "match to a list",
    "null_unless": "empty if malformed",
    "null_before": "empty if too early",
    "null_outside": "empty if out of range",
    "null_if": "remove placeholders",
    "if_null": "fill if empty",
    "to_text": "turn into text",
}


def rule_title(rule: Fact) -> str:
    name, kind, table, column = rule["name"], rule["test_kind"], rule["table_name"], rule["column_name"]
    # dbt names a test that has no name after its kind, its table and all its arguments.
    if table and re.search(rf"{re.escape(kind.rpartition('.')[2])}_(.+_)?{re.escape(table)}_", name):
        claim = _words(re.sub(r"^.*\.(expect_(column_|table_)?)?", "", kind))
        if column:
            claim = f"{_sentence(column)} {_CLAIMS.get(kind, f'({claim})')}"
        return f"{table_title(table)}: {claim}"
    # The rules that nobody has to write start with the source's name.
    if table and kind.startswith(("dq.is_", "dq.keeps_")):
        return f"{table_title(table)} {_words(kind.removeprefix('dq.'))}"
    return _sentence(name)


def table_title(name: str | None) -> str:
    if not name:
        return "No table"
    # SAP's own names are known as they are.
    if not name.islower():
        return name
    return re.sub(r" (silver|gold)$", r" (\1)", _sentence(re.sub(r"^stg_(.+?__)?(?=.)", "", name)))


def operations_title(chain: str | None) -> str:
    steps = re.sub(r"'[^']*'", "", chain or "").split("|")
    names = [step.partition("(")[0].strip() for step in steps]
    return _sentence(", ".join(_OPERATIONS.get(name, name) for name in names if name) or "custom SQL")


def _words(name: str) -> str:
    words = name.replace("_", " ").split()
    return " ".join(w.upper() if _CAPITALS.fullmatch(w) else w for w in words)


def _sentence(name: str) -> str:
    words = _words(name) or name
    return words[:1].upper() + words[1:]
