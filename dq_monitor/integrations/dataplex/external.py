"""Reads what scans that we did not create have exported to the results table, which only Dataplex writes."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from dq_monitor.common.errors import RunError
from dq_monitor.history import ExternalResult, History
from dq_monitor.history.records import Attempt
from dq_monitor.integrations.dataplex.identity import (
    ROW_KINDS,
    ExternalRule,
    dimension_of,
    keys_of,
    kind_of,
    values_in,
)
from dq_monitor.integrations.dataplex.site import OWN_SCAN_ID, Site
from dq_monitor.project import Project
from dq_monitor.warehouse import Relation

_REQUIRED = ("data_quality_scan", "data_source", "data_quality_job_id", "job_start_time", "rule_passed")


class _Row(NamedTuple):
    scan_id: str
    scan_project: str | None
    # The one whose scan had that id first.
    first_project: str | None
    table_project: str | None
    dataset: str | None
    table: str | None
    data_quality_job_id: str
    job_start_time: datetime
    rule_passed: bool
    # An older table may lack any of these.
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


def read_external_results(project: Project, history: History) -> list[ExternalResult]:
    """Of the jobs that the history does not hold yet."""
    table = Site.of(project).results
    if not history.warehouse.ownership([table]):
        return []
    _, rows = history.warehouse.stream(_new_rows_sql(table, history))
    jobs = groupby(map(_Row._make, rows), key=lambda row: row.data_quality_job_id)
    reader = _Reader(project)
    return [result for _, job in jobs for result in reader.results(list(job))]


def _new_rows_sql(table: Relation, history: History) -> str:
    dialect = history.warehouse.dialect
    types = {name.lower(): kind.upper() for name, kind in history.warehouse.columns(table).items()}
    if missing := [name for name in _REQUIRED if name not in types]:
        raise RunError(
            f"{table} has no column {missing[0]}, so Dataplex did not write it. "
            "Name the right table as dataplex.results_table in dq.yml."
        )

    def output(name: str) -> str:
        sql = dialect.json_text(name) if types.get(name) == "JSON" else name if name in types else "null"
        return f"{sql} as {name}"

    scan_id = "data_quality_scan.data_scan_id"
    outputs = [
        f"{scan_id} as scan_id",
        "data_quality_scan.project_id as scan_project",
        f"first_value(data_quality_scan.project_id) over (partition by {scan_id} "
        "order by job_start_time, data_quality_job_id) as first_project",
        "data_source.table_project_id, data_source.dataset_id, data_source.table_id",
        *map(output, _Row._fields[_Row._fields.index("data_quality_job_id") :]),
    ]
    stored = (
        f"select job_id from {history.table(ExternalResult)} as results "
        f"inner join {history.table(Attempt)} as attempts using (attempt_id) "
        "where attempts.status in ('done', 'partial')"
    )
    # A suspended rule has no verdict.
    return (
        f"select distinct * from (select {', '.join(outputs)} from {dialect.table(table)} "
        f"where job_start_time is not null and not {dialect.matches(scan_id, OWN_SCAN_ID, '')}) as exported "
        f"where rule_passed is not null and data_quality_job_id not in ({stored}) "
        "order by data_quality_job_id, rule_dimension, rule_rows_evaluated"
    )


class _Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._place = cache(self._find_place)

    def results(self, job: list[_Row]) -> Iterator[ExternalResult]:
        first = job[0]
        rules = [
            ExternalRule(
                row.rule_name or "",
                kind_of(row.rule_type or ""),
                row.rule_column or "",
                values_in(_parsed(row.rule_parameters)),
                (row.rule_threshold_percent or 100) / 100,
            )
            for row in job
        ]
        is_first = first.scan_project == first.first_project
        keys = keys_of(first.scan_id if is_first else f"{first.scan_project}/{first.scan_id}", rules)
        table_name, domain = self._place(first.table_project, first.dataset, first.table, first.scan_id)
        started_at = first.job_start_time.replace(tzinfo=first.job_start_time.tzinfo or UTC)
        settings = _parsed(first.data_quality_job_configuration)
        sampled = float(settings.get("sampling_percent") or settings.get("samplingPercent") or 0)
        for row, rule, key in zip(job, rules, keys, strict=True):
            counts = _counts(row, rule.kind)
            yield ExternalResult(
                job_id=row.data_quality_job_id,
                started_at=started_at,
                scanned_on=started_at.astimezone(self._project.settings.time_zone).date(),
                rule_key=key,
                rule_name=rule.title(row.scan_id),
                description=row.rule_description or "",
                test_kind=f"dataplex.{rule.kind}",
                table_name=table_name,
                column_name=rule.column or None,
                domain=domain,
                dimension=dimension_of(row.rule_dimension or ""),
                threshold=None if counts["rows_evaluated"] is None else rule.threshold,
                sample_percent=sampled if 0 < sampled < 100 else None,
                message=f"From the Dataplex scan {row.scan_id}."
                + (" It passes one copy of each duplicate." if rule.kind == "uniqueness" else ""),
                **counts,
            )

    def _find_place(
        self, database: str | None, schema: str | None, name: str | None, scan_id: str
    ) -> tuple[str | None, str]:
        """The table's name and domain: as the project has them, or else by a word in the names around it."""
        wanted = Relation(database or "", schema or "", name or "").folded()
        for table in self._project.tables.values():
            if table.relation and table.relation.folded() == wanted:
                return table.name, table.domain
        names = (f"-{re.sub('[^a-z0-9]', '-', part)}-" for part in (*wanted, scan_id))
        named = (d for part in names for d in self._project.domains if f"-{d.replace('_', '-')}-" in part)
        return name, next(named, "other")


def _counts(row: _Row, kind: str) -> dict[str, Any]:
    verdict = "pass" if row.rule_passed else "fail"
    evaluated, passed = row.rule_rows_evaluated, row.rule_rows_passed
    is_aggregate = kind in ("table_condition", "statistic_range")
    # A label that we do not know is of a row-level rule if it has counts.
    counts_rows = kind in ROW_KINDS or (evaluated and not is_aggregate and kind != "sql_assertion")
    if not counts_rows or evaluated is None or (evaluated and passed is None and row.rule_passed):
        # An older table does not say how many rows an assertion returned.
        count = 1 if is_aggregate else row.rule_assertion_row_count or None
        failed = 0 if row.rule_passed else count
        whole = {"rows_evaluated": None, "rows_skipped": None}
        return {"status": verdict, "rows_failed": failed, "score": float(row.rule_passed), **whole}
    return {
        "status": verdict if evaluated else "no_data",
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
