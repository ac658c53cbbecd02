"""Has Splink score the candidate pairs, and learns from the likely ones how the table's duplicates differ."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection
from splink import DuckDBAPI, Linker

from dq_monitor.common.errors import RunError
from dq_monitor.common.progress import track
from dq_monitor.quality.duplicates.comparisons import PRIOR_PAIRS, Comparison, all_comparisons
from dq_monitor.quality.duplicates.groups import Pair
from dq_monitor.quality.duplicates.lookalikes import mark_lookalikes

# A few records show no frequencies. So a table is taken to have so many more, with the usual ones.
_UNSEEN_RECORDS = 2000
_USUAL_PAIRS_PER_RECORD = 0.1
_ROUNDS = 3
_PAIRS_AT_ONCE = 2_000_000
# In bits. A pair below this will not become likely by what is learned.
_LEAST_WEIGHT = -10

# A value's duplicates must not make it look common. So the pair itself is left out, and records that differ
# in nothing else count once.
_FREQUENCIES = """
    create temp table frequencies_{field} as
    select
        {field},
        (greatest(count(distinct hash({rest})) - 2, 0) + {chance} * {unseen})
            / (sum(count(*)) over () + {unseen}) as tf_{field}
    from records where {field} is not null group by {field}
"""
_PART = """
    create or replace temp table part as
    select distinct *, 0 as match_key from candidates where join_key_l % {parts} = {part}
"""
_KEPT = "id_l, id_r, match_weight, match_probability, greatest(sites_l, sites_r) as sites, columns('^gamma_')"
_NEXT_CANDIDATES = """
    create or replace temp table candidates as select id_l as join_key_l, id_r as join_key_r from scored
"""
# A lookalike matters only between two records that each are in a likely pair.
_PAIRS = """
    with likely as (select * from judged where match_weight > 0 and not is_lookalike),
    paired as (select id_l as id from likely union select id_r from likely),
    pairs as (
        select * from likely
        union all
        select likely.* replace (copies.id as id_r)
        from likely inner join copies on id_l = original and id_r = first_copy and copies.id > first_copy
        union all
        select * from judged where is_lookalike and id_l in (from paired) and id_r in (from paired)
    )
    select l.record_id, r.record_id, match_probability,
        case when is_lookalike then -1 when is_convincing then 2 else 1 end as votes, [{levels}]
    from pairs inner join given as l on l.id = id_l inner join given as r on r.id = id_r
    order by round(match_weight, 6) desc, id_l, id_r
"""


def score_pairs(duckdb: DuckDBPyConnection, records: int, others: Mapping[str, str]) -> list[Pair]:
    """Returns the candidates that are likely duplicates, and the lookalikes, the likeliest first."""

    def rows(sql: str) -> list[tuple[Any, ...]]:
        return duckdb.execute(sql).fetchall()

    priors = [one for one in all_comparisons(others) if rows(f"select count({one.field}) from records")[0][0]]
    if not priors:
        raise RunError("The compared columns hold no names, addresses or numbers that could tell duplicates.")
    for one in priors:
        rest = ", ".join(other.field for other in priors if other is not one) or "0"
        rows(_FREQUENCIES.format(field=one.field, rest=rest, chance=one.chance, unseen=_UNSEEN_RECORDS))
    comparisons, found = priors, _USUAL_PAIRS_PER_RECORD * records
    for _ in range(_ROUNDS):
        duplicates = found + _USUAL_PAIRS_PER_RECORD * _UNSEEN_RECORDS
        _predict(duckdb, comparisons, prior=2 * duplicates / (records + _UNSEEN_RECORDS) ** 2)
        mark_lookalikes(duckdb, comparisons)
        by_level = "select {}, sum(match_probability) from judged where not is_lookalike group by 1".format
        found = sum(pairs for _, pairs in rows(by_level("true")))
        # So few teach nothing, unless the table is large enough for their absence to tell.
        if found < PRIOR_PAIRS and records < _UNSEEN_RECORDS:
            break
        comparisons = [one.learned(dict(rows(by_level(f"gamma_{one.field}")))) for one in priors]
        rows(_NEXT_CANDIDATES)

    @cache
    def reason(*numbers: int) -> str:
        said = (one.by_number[n].says for one, n in zip(priors, numbers, strict=True) if n >= 0)
        return "; ".join(dict.fromkeys(filter(None, said)))

    pairs = rows(_PAIRS.format(levels=", ".join(f"gamma_{one.field}" for one in priors)))
    return [Pair._make((*pair, reason(*levels))) for *pair, levels in pairs]


def _predict(duckdb: DuckDBPyConnection, comparisons: Sequence[Comparison], prior: float) -> None:
    """Scores the table `candidates` into the table `scored`."""
    settings = {
        "link_type": "dedupe_only",
        "unique_id_column_name": "id",
        "probability_two_random_records_match": prior,
        "comparisons": [one.for_splink() for one in comparisons],
        "additional_columns_to_retain": ["sites"],
    }
    api = DuckDBAPI(duckdb)
    linker = Linker(api.register("records"), settings, log_level=None, validate_settings=False)
    tables = linker.table_management
    for one in comparisons:
        tables.register_term_frequency_lookup(api.register(f"frequencies_{one.field}"), one.field)
    parts = duckdb.execute("select count(*) from candidates").fetchall()[0][0] // _PAIRS_AT_ONCE + 1
    for part in track(range(parts), "Comparing"):
        duckdb.execute(_PART.format(parts=parts, part=part))
        tables.register_blocked_pairs_for_predict(api.register("part"))
        scored = linker.inference.predict(threshold_match_weight=_LEAST_WEIGHT, warning_mode="never")
        store = "insert into scored" if part else "create or replace temp table scored as"
        duckdb.execute(f"{store} select {_KEPT} from {scored.physical_name}")
        scored.drop_table_from_database_and_remove_from_cache()
