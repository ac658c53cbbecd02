"""Reads the results that other people's scans have exported, and gives their rules lasting keys.

A rule gets the same key from its results as from its spec file, so an imported rule keeps its history.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

from dq_monitor.common.errors import RunError
from dq_monitor.history import History
from dq_monitor.history.records import ExternalResult
from dq_monitor.integrations.dataplex.scans import OWN_SCAN_ID, DataplexLocation
from dq_monitor.project import Project
from dq_monitor.warehouse import Relation, Sql

ROW_KINDS = ("non_null", "range", "set", "regex", "uniqueness", "row_condition")
_SQL_KINDS = ("row_condition", "table_condition", "sql_assertion")
# The results table has labels such as `Range Check`. The first word that occurs in one gives the kind.
_KIND_BY_WORD = {
    "statistic": "statistic_range",
    "assert": "sql_assertion",
    "template": "template",
    "table|aggregate": "table_condition",
    "null": "non_null",
    "range": "range",
    "set": "set",
    "regex": "regex",
    "unique": "uniqueness",
    "row": "row_condition",
}
_DIMENSIONS = {"": "validity", "freshness": "timeliness", "volume": "completeness"}
_REQUIRED = ("data_quality_scan", "data_source", "data_quality_job_id", "job_start_time", "rule_passed")
# Of several projects with a scan of one id, the first to export keeps the plain id for its rules' keys.
# A suspended rule has no verdict.
_NEW_ROWS = """
    select distinct * from (
        select $scan_id as scan_id,
            case when $project is not distinct from first_value($project) over (
                partition by $scan_id order by job_start_time, data_quality_job_id
            ) then $scan_id else coalesce($project, 'None') || '/' || $scan_id end as unique_scan_id,
            data_source.table_project_id, data_source.dataset_id, data_source.table_id, $columns
        from $exported where job_start_time is not null and not $is_ours
    ) as exported
    where rule_passed is not null and data_quality_job_id not in (select job_id from $stored as stored)
    order by data_quality_job_id, rule_dimension, rule_rows_evaluated"""


class ExternalRule(NamedTuple):
    """What identifies a rule of another scan."""

    name: str
    kind: str
    column: str
    # Only its parameters' values, since results and spec files spell their names differently.
    values: tuple[str, ...]
    threshold: float

    def title(self, scan_id: str) -> str:
        return re.sub(r"\W+", "_", self.name or f"{scan_id} {self.column} {self.kind}")


def external_rule(name: str, label: str, column: str, parameters: object, threshold: float) -> ExternalRule:
    kind = next((kind for word, kind in _KIND_BY_WORD.items() if re.search(word, label)), label)
    return ExternalRule(name, kind, column, tuple(sorted(_values_in(parameters))), threshold or 1)


def _values_in(parameters: object) -> Iterator[str]:
    if isinstance(parameters, dict | list | tuple):
        for item in parameters.values() if isinstance(parameters, dict) else parameters:
            yield from _values_in(item)
    elif parameters not in (None, "") and not isinstance(parameters, bool):
        yield " ".join(str(parameters).split())


def dimension_of(written: str) -> str:
    return _DIMENSIONS.get(written.lower(), written.lower())


def keys_of(scan_id: str, rules: Sequence[ExternalRule]) -> list[str]:
    """Returns keys made of each rule's name, or else its column and kind, and of more only if two collide."""
    briefs = [r.name or [r.kind, r.column.lower(), r.kind in _SQL_KINDS and r.values] for r in rules]
    identities = [json.dumps(scan_id) + json.dumps(brief) for brief in briefs]
    parameters = [[rule.kind, rule.column.lower(), rule.values] for rule in rules]
    for details in (parameters, [round(rule.threshold, 6) for rule in rules]):
        uses, pairs = Counter(identities), zip(identities, details, strict=True)
        identities = [known + json.dumps(more) if uses[known] > 1 else known for known, more in pairs]
    keys, seen = [], Counter[str]()
    for identity in identities:
        seen[identity] += 1
        keys.append("x" + hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:16])
    return keys


class _Row(NamedTuple):
    scan_id: str
    unique_scan_id: str
    table_project: str | None
    dataset: str | None
    table: str | None
    # The rest are columns of the results table. An older one may lack those that can be None.
    data_quality_job_id: str
    job_start_time: datetime
    rule_passed: bool
    job_rows_scanned: int | None
    rule_name: str | None
    rule_description: str | None
    rule_type: str | None
    rule_column: str | None
    rule_dimension: str | None
    rule_threshold_percent: float | None
    rule_rows_evaluated: int | None
    rule_rows_passed: int | None
    rule_assertion_row_count: int | None
    rule_parameters: str | None
    data_quality_job_configuration: str | None

    def rule(self) -> ExternalRule:
        texts = (self.rule_name or "", (self.rule_type or "").lower(), self.rule_column or "")
        return external_rule(*texts, _parsed(self.rule_parameters), (self.rule_threshold_percent or 0) / 100)


def read_external_results(project: Project, history: History) -> Iterator[ExternalResult]:
    """Yields the results of the jobs that the history does not hold yet."""
    exported = DataplexLocation(project).results
    if not history.warehouse.ownership([exported]):
        return
    _, rows = history.warehouse.stream(_new_rows_sql(exported, history))
    place_of = cache(partial(_table_and_domain, project))
    for job_id, grouped in groupby(map(_Row._make, rows), key=lambda row: row.data_quality_job_id):
        job = list(grouped)
        first, rules = job[0], [row.rule() for row in job]
        table_name, domain = place_of(first.table_project, first.dataset, first.table, first.scan_id)
        started_at = first.job_start_time.replace(tzinfo=first.job_start_time.tzinfo or UTC)
        settings = _parsed(first.data_quality_job_configuration)
        sampled = float(settings.get("sampling_percent") or settings.get("samplingPercent") or 0)
        for row, rule, key in zip(job, rules, keys_of(first.unique_scan_id, rules), strict=True):
            note = " It passes one copy of each duplicate." if rule.kind == "uniqueness" else ""
            yield ExternalResult(
                job_id=job_id,
                started_at=started_at,
                scanned_on=started_at.astimezone(project.settings.time_zone).date(),
                rule_key=key,
                rule_name=rule.title(row.scan_id),
                description=row.rule_description or "",
                test_kind=f"dataplex.{rule.kind}",
                table_name=table_name,
                column_name=rule.column or None,
                domain=domain,
                dimension=dimension_of(row.rule_dimension or ""),
                sample_percent=sampled if 0 < sampled < 100 else None,
                message=f"From the Dataplex scan {row.scan_id}.{note}",
                **_counts(row, rule),
            )


def _new_rows_sql(exported: Relation, history: History) -> str:
    dialect, scan_id = history.warehouse.dialect, Sql("data_quality_scan.data_scan_id")
    types = {name.lower(): kind.upper() for name, kind in history.warehouse.columns(exported).items()}
    if missing := [name for name in _REQUIRED if name not in types]:
        raise RunError(
            f"{exported} has no column {missing[0]}, so Dataplex did not write it. "
            "Name the right table as dataplex.results_table in dq.yml."
        )
    present = {name: dialect.json_text(name) if kind == "JSON" else name for name, kind in types.items()}
    wanted = _Row._fields[_Row._fields.index("data_quality_job_id") :]
    return dialect.sql(
        _NEW_ROWS,
        scan_id=scan_id,
        project=Sql("data_quality_scan.project_id"),
        columns=[Sql(f"{present.get(name, 'null')} as {name}") for name in wanted],
        exported=exported,
        is_ours=dialect.matches(scan_id, OWN_SCAN_ID, ""),
        stored=history.completed(ExternalResult),
    )


def _table_and_domain(
    project: Project, database: str | None, schema: str | None, name: str | None, scan_id: str
) -> tuple[str | None, str]:
    """Looks the table up in the project. If it is not there, a word in these names gives its domain."""
    wanted = Relation(database or "", schema or "", name or "").folded()
    for table in project.tables.values():
        if table.relation and table.relation.folded() == wanted:
            return table.name, table.domain
    names = (f"-{re.sub('[^a-z0-9]', '-', part)}-" for part in (*wanted, scan_id))
    domains = (one for part in names for one in project.domains if f"-{one.replace('_', '-')}-" in part)
    return name, next(domains, "other")


def _counts(row: _Row, rule: ExternalRule) -> dict[str, Any]:
    verdict = "pass" if row.rule_passed else "fail"
    evaluated, passed = row.rule_rows_evaluated, row.rule_rows_passed
    is_aggregate = rule.kind in ("table_condition", "statistic_range")
    # A label that we do not know is of a row-level rule if it has counts.
    counts_rows = rule.kind in ROW_KINDS or (evaluated and not is_aggregate and rule.kind != "sql_assertion")
    if not counts_rows or evaluated is None or (evaluated and passed is None and row.rule_passed):
        # An older table does not say how many rows an assertion returned.
        failed = 0 if row.rule_passed else 1 if is_aggregate else row.rule_assertion_row_count or None
        unknown = dict.fromkeys(["threshold", "rows_evaluated", "rows_skipped"])
        return {"status": verdict, "rows_failed": failed, "score": float(row.rule_passed), **unknown}
    return {
        "status": verdict if evaluated else "no_data",
        "threshold": rule.threshold,
        "rows_evaluated": evaluated,
        "rows_failed": evaluated - (passed or 0),
        "rows_skipped": max(0, (row.job_rows_scanned or 0) - evaluated),
        "score": (passed or 0) / evaluated if evaluated else None,
    }


def _parsed(text: str | None) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}", parse_float=str, parse_int=str)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
