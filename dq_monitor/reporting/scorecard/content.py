"""All that a page holds."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

from dq_monitor.history import DataModel, History
from dq_monitor.reporting.scorecard import facts
from dq_monitor.reporting.scorecard.context import PageContext
from dq_monitor.reporting.scorecard.details import example_table, short_history, short_periods
from dq_monitor.reporting.scorecard.facts import Columns, Fact
from dq_monitor.reporting.scorecard.notices import review_runs
from dq_monitor.reporting.scorecard.packing import packed_json
from dq_monitor.reporting.scorecard.titles import operations_title, rule_title, table_title

_TURNS = {("pass", "fail"): "broke", ("fail", "pass"): "recovered"}
_STAGE_BY_LAYER = {"bronze": "ingestion", "gold": "distribution"}


@dataclass(frozen=True)
class Content:
    day: date | None = None
    previous_day: date | None = None
    unfinished_day: date | None = None
    # Set for the page of one domain.
    domain: str | None = None
    faults: list[Fact] = field(default_factory=list)
    domains: list[Fact] = field(default_factory=list)
    dimensions: list[Fact] = field(default_factory=list)
    groups: list[Fact] = field(default_factory=list)
    trends: list[Fact] = field(default_factory=list)
    tables: list[Fact] = field(default_factory=list)
    # The most urgent first.
    rules: list[Fact] = field(default_factory=list)
    cleaned_tables: list[Fact] = field(default_factory=list)


def read_content(dm: DataModel, context: PageContext) -> Content:
    if not (days := facts.read_days(dm)):
        return Content()
    day, rules = days[-1], facts.read_rules(dm, days[-1])
    _describe(rules, dm, days)
    labels, used = _by("kind", facts.read_labels(dm)), {rule["domain"] for rule in rules}
    faults, unfinished_day = review_runs(History(dm.warehouse), day)
    rule_domains = {rule["table_name"]: rule["domain"] for rule in rules}
    return Content(
        day=day,
        previous_day=days[-2] if days[1:] else None,
        unfinished_day=unfinished_day,
        faults=faults,
        domains=[domain for domain in labels["domain"] if domain["name"] in used],
        dimensions=labels["dimension"],
        groups=facts.read_groups(dm, day),
        trends=[point for point in facts.read_trends(dm) if point["domain"] in used or not point["domain"]],
        tables=[table | {"carried_from": _carried_from(table, day)} for table in facts.read_tables(dm, day)],
        rules=sorted(rules, key=_urgency),
        cleaned_tables=_cleaned_tables(dm, day, rule_domains, context.model_domains),
    )


def _describe(rules: list[Fact], dm: DataModel, days: list[date]) -> None:
    day, results, series = days[-1], facts.read_results(dm, days), defaultdict(list)
    for (key, segment, count), periods in facts.read_metrics(dm).items():
        series[key].append({"segment": segment, "series_count": count, "periods": short_periods(periods)})
    oldest = min((_carried_from(rule, day) or day for rule in rules if rule["rows_stored"]), default=day)
    segments, examples = (
        _by("key", facts.read_segments(dm, day)),
        _by("key", facts.read_examples(dm, day, oldest)),
    )
    alerts, exports = _by("key", facts.read_alerts(dm)), History(dm.warehouse).exports(oldest, day)
    for rule in rules:
        key = rule["key"]
        history, export = results.get((key,), {}), exports.get((rule.pop("attempt_id"), key))
        details = {
            "history": short_history(history),
            "segments": segments[key],
            "examples": example_table(examples[key], rule["column_name"]),
            "series": series[key],
        }
        rule |= _change(rule, history, day) | {
            "title": rule_title(rule),
            "table_title": table_title(rule["table_name"]),
            "status": rule["status"] or rule["latest_status"],
            "carried_from": _carried_from(rule, day),
            # Only then does it say more than the standing result's own.
            "latest_message": rule["latest_message"] if rule["latest_status"] == "error" else None,
            "file_url": export.file_url if export and rule["rows_stored"] else None,
            "work_list_url": export.work_list_url if export and rule["rows_stored"] else None,
            "stage": rule["monitor_stage"] or _STAGE_BY_LAYER.get(rule["layer"], "transformation"),
            "counts_for_health": rule["layer"] not in ("silver", "gold"),
            "first_series": series[key][0] | {"periods": None} if series[key] else None,
            "alerts": [one | {"cause_title": _cause_title(one, rule)} for one in alerts[key]],
            "details": packed_json(details),
        }


def _carried_from(fact: Fact, day: date) -> date | None:
    """The date of its figures, if that is an earlier one."""
    key = fact["result_date_key"]
    return date.fromisoformat(str(key)) if key and key < _key_of(day) else None


def open_rows(rule: Fact) -> float:
    """Its failing rows that nobody has waived. A sample stands for its whole table."""
    failing = rule["rows_failed"] or int(rule["status"] == "fail")
    return float((failing - (rule["rows_waived"] or 0)) * 100 / (rule["sample_percent"] or 100))


def _urgency(rule: Fact) -> tuple[int, bool, bool, float]:
    order = ("fail", "error", "no_data", "not_run", "pass").index(rule["status"])
    cost = (rule["weight"] or 0) * open_rows(rule)
    return order, not (rule["is_blocking"] and rule["status"] != "pass"), not rule["counts_for_health"], -cost


def _change(rule: Fact, history: Columns, day: date) -> Fact:
    """From the rule's own last score, as FACT_health measures it."""
    results = zip(*(history.get(name, ()) for name in ("date_key", "status", "score")), strict=True)
    today = _key_of(day)
    earlier = [(status, score) for key, status, score in results if key < today and score is not None]
    if rule["score"] is None or rule["result_date_key"] < today:
        return {"score_change": None, "turn": None}
    if not earlier:
        return {"score_change": None, "turn": "broke" if rule["status"] == "fail" else None}
    status, score = earlier[-1]
    turn = _TURNS.get((status, rule["status"]))
    # Losing the failing rows is no recovery.
    return {
        "score_change": rule["score"] - score,
        "turn": None if turn == "recovered" and rule["rows_gone"] else turn,
    }


def _cause_title(alert: Fact, rule: Fact) -> str | None:
    cause = alert["cause_table_name"]
    return table_title(cause) if cause and cause != rule["table_name"] else None


def _cleaned_tables(
    dm: DataModel, day: date, rule_domains: Mapping[str, str], model_domains: Mapping[str, str]
) -> list[Fact]:
    """Each gold table follows its silver one."""
    scores = {row.pop("table_name"): row for row in facts.read_cleaned_health(dm, day)}
    columns = _by("table_name", facts.read_cleaned_columns(dm, day))
    releases = _by("table_name", facts.read_releases(dm))
    # A hold lasts through runs that leave the table out, but not past the table's deletion.
    decided = [n for n, made in releases.items() if n in model_domains or made[0]["date_key"] >= _key_of(day)]
    return [
        {
            "name": name,
            "title": table_title(name),
            "domain": model_domains.get(name) or rule_domains.get(name),
            "scores": scores.get(name),
            "cells_changed": sum(one["cells_changed"] for one in columns[name]) if columns[name] else None,
            "columns": [
                one | {"operations": operations_title(one["operations"])}
                for one in columns[name]
                if one["cells_changed"] or one["values_for_review"]
            ],
            "releases": releases[name],
        }
        for name in sorted({*scores, *columns, *decided}, key=lambda n: n.replace("_gold", "_silver_gold"))
    ]


def _by(column: str, rows: list[Fact]) -> defaultdict[str, list[Fact]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.pop(column)].append(row)
    return grouped


def _key_of(day: date) -> int:
    return int(f"{day:%Y%m%d}")
