"""Gathers all that a page holds. The scripts in page/ get it as compressed JSON."""

import json
import math
import re
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TypedDict

from dq_monitor.history import DataModel, History
from dq_monitor.history.records import Label
from dq_monitor.history.run_state import by_date_and_scope, runs_since
from dq_monitor.project.settings import parse_yaml
from dq_monitor.reporting import rows
from dq_monitor.reporting.reader import date_key, read, read_by_key, read_columns, read_scored_dates
from dq_monitor.warehouse import together

# Two years of weeks.
_DATES = 106
_EXAMPLE_COLUMNS, _EXAMPLE_CHARACTERS = 16, 120
_WORDS = parse_yaml(Path(__file__).with_name("titles.yml").read_bytes())
# A word without a vowel is short for something, and one that ends in a digit is a code.
_CAPITALS = re.compile(r"bic|ean|eu|iban|id|iso|sap|vat|[b-df-hj-np-tv-xz]{2,4}|[a-z]+\d+")


@dataclass(frozen=True)
class PageContext:
    """What the pages need to know of the project, beside DM."""

    # The history's paths of local files start here.
    output_dir: Path
    # Each table's domain, by its name. DM knows it only if the table has rules.
    model_domains: Mapping[str, str] = field(default_factory=dict)
    source_domains: Mapping[str, str] = field(default_factory=dict)
    # None for the default target.
    target: str | None = None


class FailedStep(TypedDict):
    step: str
    message: str | None


@dataclass
class ShownAlert(rows.RuleAlert):
    # These two serve if the page lacks the rule.
    title: str
    table_title: str
    # Set if the trouble may start at another table than the rule's own.
    cause_title: str | None


@dataclass
class ShownRule(rows.ScoredRule):
    title: str
    table_title: str
    first_series: Mapping[str, object] | None
    causes: list[str]
    # What only the rule's own view shows. That is most of a page, so it is unpacked only when it is opened.
    details: str


@dataclass
class ShownTable(rows.CleanedTable):
    title: str
    domain: str | None
    columns: list[rows.CleanedColumn]
    releases: list[rows.ReleaseDecision]


@dataclass(frozen=True)
class Content:
    """A page's content. Without a day, nothing has been scored yet."""

    day: date | None = None
    previous_day: date | None = None
    unfinished_day: date | None = None
    # Set for the page of one domain.
    domain: str | None = None
    failed_steps: Sequence[FailedStep] = ()
    domains: Sequence[Label] = ()
    dimensions: Sequence[Label] = ()
    groups: Sequence[rows.Health] = ()
    coverage: Sequence[rows.DomainCoverage] = ()
    trends: Sequence[rows.TrendPoint] = ()
    tables: Sequence[rows.TableHealth] = ()
    rules: Sequence[ShownRule] = ()
    alerts: Sequence[ShownAlert] = ()
    cleaned_tables: Sequence[ShownTable] = ()
    # By table id. Like a rule's details, each is unpacked only when it is opened.
    profiles: Mapping[str, str] = field(default_factory=dict)


def read_content(dm: DataModel, context: PageContext) -> Content:
    """Returns the content of the page for the whole project, as of the latest scored date."""
    if not (days := read_scored_dates(dm)):
        return Content()
    day = days[-1]
    labels, rules, alerts, (failed_steps, unfinished_day), groups, coverage, trends, tables, profiles = (
        together(
            dm.warehouse,
            lambda: read(dm, Label, day=day),
            lambda: _read_rules(dm, days),
            lambda: read(dm, rows.RuleAlert),
            lambda: review_runs(History(dm.warehouse), day),
            lambda: read(dm, rows.Health),
            lambda: read(dm, rows.DomainCoverage, day=day),
            lambda: read(dm, rows.TrendPoint, day=day),
            lambda: read(dm, rows.TableHealth, day=day),
            lambda: _read_profiles(dm, day),
        )
    )
    return Content(
        day=day,
        previous_day=days[-2] if days[1:] else None,
        unfinished_day=unfinished_day,
        failed_steps=failed_steps,
        domains=[label for label in labels if label.kind == "domain"],
        dimensions=[label for label in labels if label.kind == "dimension"],
        groups=[group for group in groups if group.calendar_date == day],
        coverage=coverage,
        trends=trends,
        tables=tables,
        rules=rules,
        alerts=list(map(_shown_alert, alerts)),
        cleaned_tables=_read_cleaned_tables(dm, day, rules, context.model_domains),
        profiles={rule.table_id: profiles[rule.table_id] for rule in rules if rule.table_id in profiles},
    )


def _read_profiles(dm: DataModel, day: date) -> dict[str, str]:
    columns, changes = together(
        dm.warehouse,
        lambda: read_by_key(dm, rows.ProfiledColumn, day=day),
        lambda: read_by_key(dm, rows.SchemaChange, day=day),
    )
    return {key: packed_json({"columns": columns[key], "changes": changes[key]}) for key in columns}


def review_runs(history: History, day: date) -> tuple[list[FailedStep], date | None]:
    """Returns the date's steps that are not done, and any later date whose run has begun."""
    states = runs_since(history, day, grain=None)
    by_selection = {s.run.selection: s.steps for s in by_date_and_scope(states) if s.run.run_date == day}
    whole, failed = by_selection.get(None, {}), {}
    for steps in by_selection.values():
        for name, step in steps.items():
            # The later steps serve every selection, and a run of all rules redoes a narrower one's.
            serving = by_selection.values() if name in ("model", "export") else [whole]
            is_redone = any(name in other and other[name].run_number > step.run_number for other in serving)
            # The publish step is the one that is writing this page.
            if step.status != "done" and name != "publish" and not is_redone:
                failed[name] = FailedStep(step=name, message="\n".join(step.failures))
    last_begun = max((state.run.run_date for state in states), default=day)
    return list(failed.values()), last_begun if last_begun > day else None


def _read_rules(dm: DataModel, days: Sequence[date]) -> list[ShownRule]:
    day, date_keys = days[-1], [date_key(one) for one in days[-_DATES:]]
    rules = read(dm, rows.ScoredRule, day=day, date_keys=date_keys)
    oldest = min((rule.carried_from or day for rule in rules if rule.rows_stored), default=day)
    histories, examples, segments, metrics, causes = together(
        dm.warehouse,
        lambda: read_columns(dm, rows.ScoreHistory, 1, date_keys=date_keys),
        lambda: read_by_key(dm, rows.ExampleRow, day=day, oldest=oldest),
        lambda: read_by_key(dm, rows.SegmentScore, day=day),
        lambda: read_columns(dm, rows.MetricSeries, 3),
        lambda: read_by_key(dm, rows.RuleCause, day=day),
    )
    series = defaultdict(list)
    for (key, segment, count), periods in metrics.items():
        series[key].append({"segment": segment, "series_count": count, "periods": _shortened(periods)})

    def shown(rule: rows.ScoredRule) -> ShownRule:
        details = {
            "history": histories.get((rule.key,), {}),
            "segments": segments[rule.key],
            "examples": _example_table(examples[rule.key], rule.column_name),
            "series": series[rule.key],
        }
        return ShownRule(
            **vars(rule),
            title=rule_title(rule.name, rule.test_kind, rule.table_name, rule.column_name),
            table_title=table_title(rule.table_name),
            first_series=series[rule.key][0] | {"periods": None} if series[rule.key] else None,
            causes=[cause.description for cause in causes[rule.key]],
            details=packed_json(details),
        )

    return [shown(rule) for rule in rules]


def _shown_alert(alert: rows.RuleAlert) -> ShownAlert:
    is_elsewhere = alert.cause_table_name not in (None, alert.table_name)
    return ShownAlert(
        **vars(alert),
        title=_sentence(alert.rule_name),
        table_title=table_title(alert.table_name),
        cause_title=table_title(alert.cause_table_name) if is_elsewhere else None,
    )


def _example_table(examples: Sequence[rows.ExampleRow], tested: str | None) -> dict[str, object] | None:
    """Cuts the rows to their first columns and the tested one, and each value to a readable length."""
    if not examples:
        return None
    names = json.loads(examples[0].row_columns or "[]")
    columns = [
        n for place, n in enumerate(names) if place < _EXAMPLE_COLUMNS or n.lower() == (tested or "").lower()
    ]
    shown = []
    for row in examples:
        texts = map(json.loads(row.row_values).get, columns)
        cells = [f"{t[:_EXAMPLE_CHARACTERS]}…" if t and len(t) > _EXAMPLE_CHARACTERS else t for t in texts]
        waiver = {"waiver_reason": row.waiver_reason, "waiver_expiry": row.waiver_expiry}
        shown.append({"cells": cells, "is_new": row.is_new, **waiver})
    return {"columns": columns, "columns_left_out": len(names) - len(columns), "rows": shown}


def _shortened(series: rows.MetricSeries) -> rows.MetricSeries:
    """Rounds the forecast, whose last digits would double the file, and drops infinities, as JSON must."""
    bands = (series.expected, series.lower_bound, series.upper_bound)
    expected, lower, upper = ([_rounded(number) for number in numbers] for numbers in bands)
    values = [n if n is not None and math.isfinite(n) else None for n in series.value]
    return replace(series, value=values, expected=expected, lower_bound=lower, upper_bound=upper)


def _rounded(number: float | None) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return round(number) if abs(number) >= 1000 else float(f"{number:.4g}")


def _read_cleaned_tables(
    dm: DataModel, day: date, rules: Sequence[ShownRule], model_domains: Mapping[str, str]
) -> list[ShownTable]:
    tables, columns, releases = together(
        dm.warehouse,
        lambda: read(dm, rows.CleanedTable, day=day),
        lambda: read_by_key(dm, rows.CleanedColumn, day=day),
        lambda: read_by_key(dm, rows.ReleaseDecision),
    )
    rule_domains = {rule.table_name: rule.domain for rule in sorted(rules, key=lambda rule: rule.name)}
    return [
        ShownTable(
            **vars(table),
            title=table_title(table.name),
            domain=model_domains.get(table.name) or rule_domains.get(table.name),
            columns=[
                replace(one, operations=operations_title(one.operations)) for one in columns[table.name]
            ],
            releases=releases[table.name],
        )
        for table in tables
        # A hold lasts through runs that leave the table out, but not past the table's deletion.
        if table.is_current or table.name in model_domains
    ]


def packed(contents: bytes, level: int = 4) -> str:
    """Compresses for page/data.js to read back. Base64 has no character that means anything in HTML."""
    return b64encode(zlib.compress(contents, level)).decode()


def packed_json(value: object) -> str:
    # The check for cycles is slow, and rows have none.
    text = json.dumps(value, default=_for_json, separators=(",", ":"), allow_nan=False, check_circular=False)
    return packed(text.encode())


def _for_json(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else vars(value)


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
