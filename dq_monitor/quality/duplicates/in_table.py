"""Searches a rule's table for duplicates, and makes the rule a lookup of the groups that it found."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from itertools import count
from uuid import uuid4

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.history import History
from dq_monitor.history.records import FailingRow
from dq_monitor.quality.duplicates.groups import Member
from dq_monitor.quality.duplicates.limits import check_searchable
from dq_monitor.quality.duplicates.roles import SAMPLE_ROWS, choose_roles
from dq_monitor.quality.rules.shapes import (
    CONFIDENCE,
    GROUP,
    LOOKED_UP,
    REASON,
    Broken,
    Duplicates,
    Lookup,
    Rule,
)
from dq_monitor.quality.scan.context import Scan, subquery
from dq_monitor.warehouse import QueryError, Sql

_GROUP_PREFIX = "G-"
# A group that was last listed longer ago may get another id.
_REMEMBERED = timedelta(days=400)
_EARLIER_GROUPS = """
    select row_id, group_id from (
        select row_id, $group as group_id,
            row_number() over (partition by row_id order by run_date desc, attempt_number desc) as age
        from $failing as failing where rule_key = $key and run_date between $since and $today
    ) as listed where age = 1
"""
_COLUMNS = ("dq_id", GROUP, CONFIDENCE, REASON)
# Some engines take no subquery, and so no salt, in the condition of a join.
_BY_PLAIN_ID = """
    select distinct dq_plain as dq_id, dq_group, dq_confidence, dq_reason
    from $ids as ids inner join $members as members on dq_hashed = dq_id
"""


def searched(scan: Scan, rule: Rule, different: Collection[tuple[str, str]], tables: ExitStack) -> Rule:
    """Returns the rule with a lookup of its groups, whose table lasts until `tables` is closed.

    `different` has the ids of the pairs that are known to be no duplicates.
    """
    try:
        return replace(rule, shape=_lookup(scan, rule, different, tables))
    except TransientFault:
        raise
    except RunError as error:
        quotes = isinstance(error, QueryError) and error.may_quote_data
        return replace(rule, shape=Broken(rule.error_text(error), may_quote_data=quotes))


def _lookup(scan: Scan, rule: Rule, different: Collection[tuple[str, str]], tables: ExitStack) -> Lookup:
    dialect, table, shape = scan.dialect, rule.table, rule.shape
    assert table and rule.relation and isinstance(shape, Duplicates)
    check_searchable(scan.count(rule.relation, rule.filter))
    from dq_monitor.quality.duplicates.search import find_duplicates

    key = [dialect.as_text(table.scalar(name)) for name in rule.evidence.key]
    row_id = plain_id = dialect.record_id(key)
    if rule.evidence.hashes_key:
        row_id = dialect.hashed_id(key, scan.store.salt if scan.store else dialect.literal(uuid4().hex))
    texts = {name: dialect.as_text(table.scalar(name)) for name in shape.roles}
    outputs = (f"{sql} as dq_text_{n}" for n, sql in enumerate([row_id, *texts.values()]))
    fetch = scan.pinned(scan.select(outputs, rule.relation, rule.filter))
    # The order gives each run and engine the same sample.
    some = scan.rows(
        f"{scan.select(['*'], subquery(fetch))}\norder by {dialect.md5('dq_text_0')} limit {SAMPLE_ROWS}"
    )
    roles = choose_roles(list(texts), [row[1:] for row in some], shape.roles) if some else {}
    groups = find_duplicates(scan.warehouse.stream(fetch)[1], roles, different) if some else []
    group_ids = name_groups(groups, _earlier_groups(scan, rule) if groups else {})
    rows = [
        dict(zip(_COLUMNS, (record, group_id, f"{confidence:.2f}", reason), strict=True))
        for group_id, group in zip(group_ids, groups, strict=True)
        for record, confidence, reason in group
    ]
    members = tables.enter_context(scan.warehouse.scratch_of(f"groups_{_digest(rule.key)}", _COLUMNS, rows))
    if rule.evidence.hashes_key:
        ids = subquery(scan.select([f"{plain_id} as dq_plain", f"{row_id} as dq_hashed"], rule.relation))
        members = subquery(dialect.sql(_BY_PLAIN_ID, ids=ids, members=members))
    looked_up = {name: LOOKED_UP + name for name in _COLUMNS}
    query = scan.select((f"{name} as {alias}" for name, alias in looked_up.items()), members)
    found_id = looked_up.pop("dq_id")
    has_values = " or ".join(f"{texts[name]} is not null" for name in texts if shape.roles[name] != "within")
    fails = f"case when {has_values} then {found_id} is not null end"
    return Lookup(fails, query, f"{found_id} = {plain_id}", looked_up)


def _earlier_groups(scan: Scan, rule: Rule) -> dict[str, str]:
    """Returns the id of the group in which each record was last listed."""
    history, today = History(scan.warehouse), scan.as_of.date()
    if not (scan.store and history.exists()):
        return {}
    group, failing = Sql(scan.dialect.json_member("row_values", GROUP)), history.completed(FailingRow)
    rows = history.query(
        _EARLIER_GROUPS, group=group, failing=failing, key=rule.key, since=today - _REMEMBERED, today=today
    )
    # A late mask may have hidden it.
    return {row_id: group_id for row_id, group_id in rows if str(group_id).startswith(_GROUP_PREFIX)}


def name_groups(groups: Sequence[Sequence[Member]], earlier: Mapping[str, str]) -> list[str]:
    """Gives each earlier id to the group that has most of its records, and a new one to each other group."""
    shared = Counter(
        (number, earlier[one.record])
        for number, group in enumerate(groups)
        for one in group
        if one.record in earlier
    )
    ids: dict[int, str] = {}
    taken: set[str] = set()
    for number, group_id in sorted(shared, key=lambda pair: (-shared[pair], pair)):
        if number not in ids and group_id not in taken:
            ids[number] = group_id
            taken.add(group_id)
    taken |= set(earlier.values())
    for number, group in enumerate(groups):
        if number not in ids:
            new = (_GROUP_PREFIX + _digest(f"{attempt} {group[0].record}") for attempt in count())
            ids[number] = next(one for one in new if one not in taken)
            taken.add(ids[number])
    return [ids[number] for number in range(len(groups))]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
