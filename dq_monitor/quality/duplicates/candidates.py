"""Picks the pairs of records that are worth comparing. Their number grows only as the records do."""

from collections.abc import Sequence
from itertools import combinations

from duckdb import DuckDBPyConnection

from dq_monitor.quality.duplicates.knowledge import known

_LARGEST_BLOCK = 200
# The pairs that one key may add: so many for each record, and so many in any case.
_PAIRS_PER_RECORD, _FREE_PAIRS = 1, 30_000
# All keys together may add so many times that.
_KEPT_BUDGETS = 6

# A block is the records that share a key. The smallest come first, since a rare value tells most.
_ALL_PAIRS = """
    insert into shared
    with blocks as materialized (
        select kind, key, count(*) as size from keyed group by all having size between 2 and {largest}
    ),
    sizes as (
        select kind, size, sum(sum(size * (size - 1) / 2)) over (partition by kind order by size) as pairs
        from blocks group by kind, size
    ),
    members as materialized (
        select key, id, size from keyed
        inner join (select key, size from blocks inner join sizes using (kind, size) where pairs <= {budget})
            using (key)
    )
    select l.id, r.id, 1 / l.size from members as l inner join members as r on l.key = r.key and l.id < r.id
"""
# The pairs that share the most, and the smallest, blocks.
_BEST_PAIRS = """
    create temp table candidates as
    select join_key_l, join_key_r from shared group by join_key_l, join_key_r
    order by round(sum(weight), 4) desc, hash(join_key_l, join_key_r) limit {most};
    drop table shared
"""
# However many records share a telling value, each is compared with the next, which is the one most like it.
_NEIGHBOURS = """
    insert into candidates
    select least(id, next), greatest(id, next) from (
        select id, lead(id) over (partition by {value} order by {order}, id) as next
        from blocking where {value} is not null
    )
    where next is not null
"""


def find_candidates(duckdb: DuckDBPyConnection, records: int, others: Sequence[str]) -> None:
    """Fills the table `candidates` from the table `records`. A pair may be in it several times."""
    telling, weak = known("comparisons")["blocking"].values()
    values = {f"value_{number}": sql for number, sql in enumerate([*telling, *weak, *others])}
    hashed = (
        f"case when ({sql}) != '' then hash(scope, {sql}) end as {name}" for name, sql in values.items()
    )
    duckdb.execute(f"create temp table blocking as select id, {', '.join(hashed)} from records")
    duckdb.execute("create temp table shared (join_key_l integer, join_key_r integer, weight float)")
    [counts] = duckdb.execute("select count(columns(* exclude (id))) from blocking").fetchall()
    filled = [name for name, count in zip(values, counts, strict=True) if count]
    strong = [name for name in filled if name in list(values)[: len(telling)]]
    keys = [(name,) for name in filled] + list(combinations(filled[len(strong) :], 2))
    budget, batch = _PAIRS_PER_RECORD * records + _FREE_PAIRS, max(1, 4_000_000 // max(records, 1))
    for start in range(0, len(keys), batch):
        selects = (
            f"select id, {kind} as kind, hash({kind}, {', '.join(key)}) as key from blocking "
            f"where {' is not null and '.join(key)} is not null"
            for kind, key in enumerate(keys[start : start + batch], start)
        )
        duckdb.execute(f"create or replace temp view keyed as {' union all '.join(selects)}")
        duckdb.execute(_ALL_PAIRS.format(largest=_LARGEST_BLOCK, budget=budget))
    duckdb.execute(_BEST_PAIRS.format(most=_KEPT_BUDGETS * budget))
    for name in strong:
        duckdb.execute(_NEIGHBOURS.format(value=name, order=", ".join(filled)))
    duckdb.execute("insert into candidates select original, id from copies where id = first_copy")
    duckdb.execute("drop table blocking")
