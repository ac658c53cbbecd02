"""Turns the names that engineers give into titles: stg_shop__orders reads "Orders"."""

import re
from pathlib import Path

import yaml

_WORDS = yaml.safe_load(Path(__file__).with_suffix(".yml").read_bytes())
# A word without a vowel is short for something, and one that ends in a digit is a code.
_CAPITALS = re.compile(r"bic|ean|eu|iban|id|iso|sap|vat|[b-df-hj-np-tv-xz]{2,4}|[a-z]+\d+")


def rule_title(name: str, kind: str, table: str | None, column: str | None) -> str:
    # dbt names a test that has no name after its kind, its table and all its arguments.
    if table and re.search(rf"{re.escape(kind.rpartition('.')[2])}_(.+_)?{re.escape(table)}_", name):
        claim = _words(re.sub(r"^.*\.(expect_(column_|table_)?)?", "", kind))
        if column:
            claim = f"{_sentence(column)} {_WORDS['claims'].get(kind, f'({claim})')}"
        return f"{table_title(table)}: {claim}"
    # The names of the rules that dq adds by itself start with the source's name.
    if table and kind.startswith(("dq.is_", "dq.keeps_")):
        return f"{table_title(table)} {_words(kind.removeprefix('dq.'))}"
    return _sentence(name)


def table_title(name: str | None) -> str:
    # SAP's own names, such as LFA1, are known as they are.
    if not (name and name.islower()):
        return name or "No table"
    return re.sub(r" (silver|gold)$", r" (\1)", _sentence(re.sub(r"^stg_(.+?__)?(?=.)", "", name)))


def operations_title(chain: str | None) -> str:
    """Describes a chain such as `trim | upper` as "Trim spaces, upper case"."""
    names = [step.partition("(")[0].strip() for step in re.sub(r"'[^']*'", "", chain or "").split("|")]
    return _sentence(", ".join(_WORDS["operations"].get(n, n) for n in names if n) or "custom SQL")


def _words(name: str) -> str:
    return " ".join(w.upper() if _CAPITALS.fullmatch(w) else w for w in name.replace("_", " ").split())


def _sentence(name: str) -> str:
    words = _words(name) or name
    return words[:1].upper() + words[1:]
