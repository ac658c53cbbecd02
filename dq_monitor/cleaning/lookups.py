"""Matches a table's distinct values to lookup lists, and stores the matches for its model to join."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dq_monitor.cleaning.plans import CleaningPlan, ColumnPlan
from dq_monitor.common.errors import ConfigError, RunError, suggest
from dq_monitor.privacy.policy import MASK
from dq_monitor.project.seeds import read_rows, read_seed
from dq_monitor.warehouse import Relation, Sql, Warehouse

if TYPE_CHECKING:
    from dq_monitor.cleaning.matching.matcher import Matcher

COUNTRIES = "countries"
MAX_VALUES = 200_000
_TEXTS = dict.fromkeys(("column_name", "reference", "value", "verdict", "matched_to", "candidate"), str)
_COLUMNS = {**_TEXTS, "confidence": float, "row_count": int, "digest": str, "basis": str}
# Row counts would tell which hash in the table stands for which match.
_MASKED = {"value": MASK, "candidate": None, "row_count": None}
# Their data or code decides a match, beside that of the package `matching`.
_LIBRARIES = ("babel", "pycountry", "rapidfuzz")
# The digest keeps spellings apart that a collation takes for equal.
_DISTINCT_VALUES = """
    select value, count(*) as row_count from (select $value as value from $input as dq_source) as inputs
    where trim(value) != '' group by value, $digest
"""
_FACTS = """
    select $column_name as column_name, $reference as reference, $basis as basis, $digest as digest, row_count
    from ($values) as counted
"""
# A row that is on one side only, of what is stored and what would be.
_DIFFERENCE = """
    select 1 from (select * from ($facts) as wanted
    union all select column_name, reference, basis, $digest, row_count from $matches) as facts
    group by column_name, reference, basis, digest, row_count having count(*) != 2 limit 1
"""
_FOR_REVIEW = "select column_name, count(*) from $matches where verdict = 'review' group by column_name"


class LookupResult(NamedTuple):
    verdict: str  # It is matched, review or overridden.
    matched_to: str | None
    candidate: str | None
    confidence: float


class LookupList:
    """`countries`, or a seed of keys and their spellings, with the overrides of `match_overrides.csv`."""

    def __init__(self, name: str, project_dir: Path | None) -> None:
        self._spellings = None if name.lower() == COUNTRIES else _spellings(name, project_dir)
        self._overrides: dict[str, str] = {}
        for number, row in (read_overrides(project_dir) if project_dir else {}).items():
            if row["reference"].strip().lower() == name.lower():
                self._override(row["value"], row["match"].strip(), f"seeds/match_overrides.csv, row {number}")
        code = [path.read_bytes() for path in sorted(Path(__file__).with_name("matching").glob("*.*"))]
        inputs = [self._spellings, self._overrides, code, *map(version, _LIBRARIES)]
        # While this digest stays the same, so does each value's verdict.
        self.basis = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]

    @cached_property
    def _matcher(self) -> "Matcher":
        # It takes a while to import and to build, and a run with no new value needs none.
        from dq_monitor.cleaning.matching.countries import country_matcher
        from dq_monitor.cleaning.matching.matcher import Matcher

        return country_matcher() if self._spellings is None else Matcher(self._spellings)

    def _override(self, value: str, key: str, place: str) -> None:
        if key and key not in self._matcher.keys:
            raise ConfigError(
                f"{place}: '{key}' is not a key of that reference. Write the key exactly as the reference "
                "lists it."
            )
        if self._overrides.setdefault(_folded(value), key) != key:
            raise ConfigError(f"{place}: an earlier row gives that value another match. Remove one.")

    def judge(self, value: str) -> LookupResult:
        if (key := self._overrides.get(_folded(value))) is not None:
            return LookupResult("overridden", key or None, key or None, 1.0)
        match = self._matcher.match(value)
        return LookupResult("matched" if match.key else "review", *match)


def read_overrides(project_dir: Path) -> dict[int, dict[str, str]]:
    return read_seed(project_dir, "match_overrides", ["reference", "value", "match"])


def store_matches(
    plan: CleaningPlan, lookups: Callable[[str], LookupList], hidden: Collection[str], warehouse: Warehouse
) -> Counter[str]:
    """Writes the table's __matches, and returns how many values of each column are left for review."""
    matches = plan.table.matches
    assert matches
    lists = {column: lookups(column.reference) for column in plan.columns if column.reference}
    if not lists:
        warehouse.drop(matches)
        return Counter()
    masked = [column.name for column in lists if column.name in hidden]
    if masked and not plan.joins_on_digest:
        raise RunError(
            f"{masked[0]} is sensitive, masked or hashed, and this project's macros can match only "
            "values that are stored in clear. The changelog tells how to replace macros/dq/."
        )
    is_reusable = bool(warehouse.ownership([matches])) and "basis" in warehouse.columns(matches)
    if is_reusable and not masked and _is_up_to_date(plan, lists, warehouse):
        return Counter(dict(warehouse.query(_FOR_REVIEW, matches=matches)))
    rows, before = list[dict[str, Any]](), _read_matches(matches, warehouse) if is_reusable else []
    # A masked row has no count, and no value to know it by.
    known = {(row["basis"], row["value"]): row for row in before if row["row_count"]}
    for column, lookup in lists.items():
        values = warehouse.rows(f"{_distinct_values(plan, column, warehouse)} limit {MAX_VALUES + 1}")
        if len(values) > MAX_VALUES:
            raise RunError(
                f"{column.name} has more than {MAX_VALUES:,} different values, too many to match. Give it a "
                "rule without `match` in seeds/standardization_rules.csv."
            )
        place = {"column_name": column.name, "reference": column.reference, "basis": lookup.basis}
        for text, count in values:
            verdict = known.get((lookup.basis, text)) or lookup.judge(text)._asdict()
            rows.append({**verdict, **place, "value": text, "row_count": count})
    warehouse.rewrite(matches, _COLUMNS, [_stored(row, hidden) for row in rows])
    return Counter(str(row["column_name"]) for row in rows if row["verdict"] == "review")


def _distinct_values(plan: CleaningPlan, column: ColumnPlan, warehouse: Warehouse) -> Sql:
    dialect, value = warehouse.dialect, Sql(column.match_input)
    return dialect.sql(_DISTINCT_VALUES, value=value, input=plan.input.relation, digest=dialect.md5("value"))


def _is_up_to_date(plan: CleaningPlan, lists: dict[ColumnPlan, LookupList], warehouse: Warehouse) -> bool:
    """Tells whether just today's values are stored, with their counts, and judged by today's lists."""
    digest = warehouse.dialect.md5("value")
    facts = (
        warehouse.dialect.sql(
            _FACTS,
            column_name=column.name,
            reference=column.reference,
            basis=lookup.basis,
            digest=digest,
            values=_distinct_values(plan, column, warehouse),
        )
        for column, lookup in lists.items()
    )
    union = Sql(" union all ".join(facts))
    return not warehouse.query(_DIFFERENCE, facts=union, digest=digest, matches=plan.table.matches)


def mask_matches(matches: Relation, is_hidden: Callable[[str], bool], warehouse: Warehouse) -> None:
    """Rewrites a table's __matches if that has the values of a hidden column in clear."""
    clear = "select distinct column_name from $matches where value != $mask"
    if hidden := {name for (name,) in warehouse.query(clear, matches=matches, mask=MASK) if is_hidden(name)}:
        rows = [_stored(row, hidden) for row in _read_matches(matches, warehouse)]
        warehouse.rewrite(matches, _COLUMNS, rows)


def _read_matches(matches: Relation, warehouse: Warehouse) -> list[dict[str, Any]]:
    names, found = warehouse.stream(warehouse.dialect.sql("select * from $matches", matches=matches))
    return [dict(zip(names, row, strict=True)) for row in found]


def _stored(row: dict[str, Any], hidden: Collection[str]) -> dict[str, Any]:
    """Masks a hidden column's row. Only a value with a match gets a digest, since that can be guessed."""
    digest = row["matched_to"] and hashlib.md5(row["value"].encode(), usedforsecurity=False).hexdigest()
    return {"digest": digest, **row, **(_MASKED if row["column_name"] in hidden else {})}


def _spellings(name: str, project_dir: Path | None) -> dict[str, list[str]]:
    """Reads a seed whose first column is the key, and whose other columns are its spellings."""
    seeds = {path.stem: path for path in (project_dir / "seeds").rglob("*.csv")} if project_dir else {}
    if name not in seeds:
        raise ConfigError(f"There is no reference or seed '{name}'. {suggest(name, [COUNTRIES, *seeds])}")
    spellings: dict[str, list[str]] = defaultdict(list)
    for row in read_rows(seeds[name], f"seeds/{seeds[name].name}").values():
        key, *names = (cell.strip() for cell in row.values())
        if key:
            spellings[key] += filter(None, names)
    return spellings


def _folded(value: str) -> str:
    return " ".join(value.casefold().split())
