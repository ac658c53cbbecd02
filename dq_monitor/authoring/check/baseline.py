"""Reads a baseline from a file or from a target's history, and tells how each rule has changed since."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import product
from pathlib import Path

from more_itertools import map_reduce
from pydantic import TypeAdapter

from dq_monitor.authoring.check.checked_rule import (
    MAX_COMPARED_ROWS,
    NOTABLE_LOSS,
    Change,
    CheckedRule,
    Counts,
    row_digest,
    row_identity,
)
from dq_monitor.common.errors import UsageError
from dq_monitor.history import History, StoredResult, results_on, standing_results
from dq_monitor.history.lock import reading
from dq_monitor.history.records import RuleDefinition
from dq_monitor.history.tables import of_rules
from dq_monitor.pipeline.report import describe_rule
from dq_monitor.project import DataTest, Project
from dq_monitor.quality.rules.terms import edits_between

_ROW_IDS = "select rule_key, row_id from $failing_rows where run_date >= $first and ($wanted)"


def read_baseline(project: Project, name: str) -> tuple[dict[str, CheckedRule], str]:
    """Returns the baseline's rules by their keys, and what it is, in words."""
    if Path(name).is_file() or name not in project.target_names:
        return _from_file(Path(name), project), Path(name).name
    other = project.on_target(name)
    if other.target.is_only_read:
        raise UsageError(f"Target '{name}' can hold no run. Give --baseline a file from `dq check --json`.")
    with reading(other) as warehouse:
        history = History(warehouse)
        if not (days := history.scanned_dates(with_grains=True) if warehouse.exists() else []):
            raise UsageError(f"Target '{name}' has no stored run to compare with. `dq run` stores one.")
        # A rule that the last run left out, or could not score, has its last result.
        current, stored = history.current_rule_names(), results_on(history, days[-1])
        stored |= standing_results(history, days[-1])
        results = [one for key, one in stored.items() if key in current]
        return _from_history(history, results), f"the run of {days[-1]} on {name}"


def _from_file(path: Path, project: Project) -> dict[str, CheckedRule]:
    if not path.exists():
        targets = ", ".join(project.target_names)
        raise UsageError(f"--baseline {path} is no file, and none of the targets: {targets}.")
    try:
        rules = TypeAdapter(list[CheckedRule]).validate_python(json.loads(path.read_bytes())["rules"])
    except (OSError, ValueError, LookupError, TypeError):
        raise UsageError(f"{path} is no baseline. Write one with `dq check --json > FILE`.") from None
    return {rule.key: rule for rule in rules if rule.status}


def _from_history(history: History, results: list[StoredResult]) -> dict[str, CheckedRule]:
    warehouse, digests, salt = history.warehouse, defaultdict(list), history.salt_digest()
    whole = [s for s in results if MAX_COMPARED_ROWS >= s.result.rows_stored == s.result.rows_failed != 0]
    if scans := {one.rule.rule_key: history.sql("attempt_id = $id", id=one.attempt_id) for one in whole}:
        first, wanted = min(one.run_date for one in whole), of_rules(scans, warehouse.dialect)
        for key, row_id in history.query(_ROW_IDS, first=first, wanted=wanted):
            digests[key].append(row_digest(row_id))
    return {
        one.rule.rule_key: CheckedRule(
            **describe_rule(one.rule, one.result),
            definition=json.loads(one.rule.terms) if one.rule.terms else None,
            row_digests=" ".join(digests[one.rule.rule_key]) or None,
            row_identity=row_identity(
                one.result.row_key, one.result.row_columns, warehouse.target.engine, salt
            ),
        )
        for one in results
    }


def with_current_keys(
    before: dict[str, CheckedRule], tests: list[DataTest], definitions: Mapping[str, RuleDefinition]
) -> dict[str, CheckedRule]:
    """Follows a test without a name, whose key has its arguments while the column has two of its kind."""
    keys = {rule.rule_key for rule in definitions.values()}
    new = (definitions[test.id] for test in tests if not test.has_explicit_name)
    added = map_reduce(
        (r for r in new if r.rule_key not in before), lambda r: (r.table_name, r.column_name, r.test_kind)
    )
    gone = (rule for key, rule in before.items() if key not in keys and rule.definition)
    followed = dict(before)
    for place, olds in map_reduce(
        gone, lambda r: (r.table, r.column, (r.definition or {}).get("test"))
    ).items():
        news = added.get(place, [])
        # Like is paired with like. Of rules that were all edited, the nearest definitions are the same rule.
        for old, rule in sorted(product(olds, news), key=_likeness, reverse=True):
            if old.key in followed and rule.rule_key not in followed:
                followed[rule.rule_key] = followed.pop(old.key)
    return followed


def _likeness(pair: tuple[CheckedRule, RuleDefinition]) -> float:
    old, new = (
        json.dumps(one, sort_keys=True) for one in (pair[0].definition, json.loads(pair[1].terms or "{}"))
    )
    return SequenceMatcher(None, old, new).ratio()


def removed(before: CheckedRule) -> CheckedRule:
    names = before.model_dump(include={"key", "name", "table", "column", "domain", "dimension", "severity"})
    unset = dict.fromkeys(
        ("status", "rows_evaluated", "rows_failed", "score", "message", "rows_new", "new_rows")
    )
    counts = Counts(**before.model_dump(include=set(Counts.model_fields)))
    return CheckedRule(**names | unset, change="removed", baseline=counts, loosened=True, edits=[])


def compare(rule: CheckedRule, before: CheckedRule | None) -> None:
    """Sets how a rule differs from the baseline's, apart from its rows."""
    if not before:
        rule.change, rule.baseline, rule.loosened, rule.edits = "added", None, False, []
        return
    rule.baseline = Counts(**before.model_dump(include=set(Counts.model_fields)))
    now = rule.definition or {}
    # An older baseline tells only the severity.
    edits = list(edits_between(before.definition or now | {"severity": before.severity}, now))
    finds_less = any(
        (getattr(rule, count) or 0) < (getattr(before, count) or 0)
        for count in ("rows_failed", "rows_evaluated")
    )
    finds_less |= (before.status, rule.status) == ("fail", "pass")
    is_looser = any(
        finds_less and rule.status != "error" if one.is_looser is None else one.is_looser for one in edits
    )
    rule.change = "worse" if not edits and _skips_far_more(before, rule) else _change(before, rule)
    rule.edits, rule.loosened = (
        [one.text for one in edits],
        is_looser or (False if before.definition else None),
    )


def _change(before: Counts, now: CheckedRule) -> Change:
    if now.status == "error":
        return "same" if before.status == "error" else "worse"
    # An error gives nothing to compare with, so a severe failure counts as that of a new rule.
    if before.status == "error":
        return "added" if now.is_fatal else "better"
    # A table that has lost all its rows fails nothing, and is no better for that.
    if now.status == "no_data":
        return "same" if before.status == "no_data" else "worse"
    if before.status == "no_data":
        return "worse" if now.rows_failed or now.status == "fail" else "better"
    old, new = _badness(before, now), _badness(now, before)
    # With the same rows, only a stricter rule begins to fail. Like a new one, it counts if it is severe.
    if new > old or (now.is_fatal and before.status == "pass"):
        return "worse"
    return "better" if new < old else "same"


def _skips_far_more(before: Counts, now: Counts) -> bool:
    """Returns whether rows that passed are now skipped for a NULL, as under a broken left join."""
    if not (before.rows_evaluated and now.rows_evaluated):
        return False
    (passed_before, skipped_before), (passed, skipped) = _shares(before), _shares(now)
    return min(passed_before - passed, skipped - skipped_before) > NOTABLE_LOSS * passed_before


def _shares(side: Counts) -> tuple[float, float]:
    """Returns the shares of passed and of skipped rows among all that the rule selects."""
    evaluated, skipped = side.rows_evaluated or 0, side.rows_skipped or 0
    return (evaluated - (side.rows_failed or 0)) / (evaluated + skipped), skipped / (evaluated + skipped)


def _badness(side: Counts, other: Counts) -> tuple[Fraction, ...]:
    """Returns the share of failing rows. Without both sizes it is their number, and then the verdict."""
    if side.rows_evaluated and other.rows_evaluated:
        return (Fraction(side.rows_failed or 0, side.rows_evaluated),)
    fails_whole = side.status == "fail" and not side.rows_failed
    return Fraction(side.rows_failed or 0), Fraction(fails_whole)


def new_row_ids(rule: CheckedRule, before: CheckedRule | None, ids: list[str]) -> list[str] | None:
    """Returns those of a rule's failing rows that did not fail in the baseline, or None if it cannot tell."""
    if not before or before.status == "error" or rule.row_digests is None:
        return None
    if not (before.rows_failed and ids):
        return ids
    if not before.row_digests or before.row_identity != rule.row_identity:
        return None
    old, new = Counter(before.row_digests.split()), []
    for row_id in ids:
        old[digest := row_digest(row_id)] -= 1
        new += [row_id] if old[digest] < 0 else []
    # Without a key, a row whose values have changed would pass for a new one.
    has_key = (rule.row_identity or "").startswith("key ")
    return new if has_key or not +old else None
