"""Reads the YAML and SQL files of this package, which hold what is known of names and addresses."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from more_itertools import map_reduce

from dq_monitor.project.settings import parse_yaml
from dq_monitor.warehouse import DUCKDB


@cache
def known(name: str) -> Any:
    return parse_yaml(Path(__file__).with_name(f"{name}.yml").read_bytes())


def sql_file(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")


def plain(text: str) -> str:
    """Returns a text as the macro `unaccented` would."""
    letters = (one for one in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(one))
    return re.sub("([aou])e", r"\1", "".join(letters))


def words(name: str) -> list[str]:
    return [plain(" ".join(entry.split())) for entry in known("words")[name].split(",")]


@cache
def macros() -> str:
    """Returns the statements that define the macros."""

    def any_of(name: str) -> str:
        return f"(?:{'|'.join(words(name))})"

    # G.m.b.H. has become "g m b h".
    forms = (" ?".join(form) if len(form) < 5 else form for form in words("legal_forms"))
    patterns = {name: rf"\b{any_of(name)}\b" for name in ("fillers", "remarks", "titles", "street_kinds")}
    patterns["legal_forms"] = f"(?:{'|'.join(sorted(forms, key=len, reverse=True))})"
    patterns |= {name: any_of(name) for name in ("street_ends", "units", "group_words", "sister_words")}
    patterns["placeholders"] = f"^{any_of('placeholders')}$"
    listed = ((name, number) for number, names in enumerate(words("first_names")) for name in names.split())
    maps = {
        "first_names": map_reduce(listed, lambda pair: pair[0], lambda pair: pair[1]),
        "short_forms": {plain(long): short for long, short in known("words")["short_forms"].items()},
    }
    parts = {name: f"(map {dict(entries)!r})" for name, entries in maps.items()}
    parts |= {name: DUCKDB.literal(pattern) for name, pattern in patterns.items()}
    return Template(sql_file("macros")).substitute(parts)
