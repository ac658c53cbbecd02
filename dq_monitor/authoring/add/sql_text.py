"""A file's own words in SQL and YAML, where they must stay text."""

import json
import re
from functools import cache

import duckdb
from sqlglot.dialects import BigQuery


def column_sql(name: str) -> str:
    return name if is_bare(name) else f"{{{{ dq_column({_jinja_string(name)}) }}}}"


def is_bare(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)) and name.lower() not in _reserved_words()


@cache
def _reserved_words() -> set[str]:
    """Those of either engine."""
    with duckdb.connect() as engine:
        keywords = engine.sql(
            "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
        )
        return {*(row[0] for row in keywords.fetchall()), *BigQuery.Generator.RESERVED_KEYWORDS}


def inert(text: str) -> str:
    """dbt renders YAML values as Jinja, which a file's own words must not become."""
    return f"{{{{ {_jinja_string(text)} }}}}" if re.search(r"\{[{%#]|[}%#]\}", text) else text


def _jinja_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("{", "\\x7b").replace("}", "\\x7d")
