"""Rules whose tables do not hold the date's data. They are not scored, so their last results stand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from dq_monitor.history import Load
from dq_monitor.project import DataTest, Project
from dq_monitor.quality.rules import judges_freshness
from dq_monitor.quality.rules.shapes import Broken, Rule

IN_DOUBT, HELD_BACK = "is held in doubt", "is held back"
# These judge the very number of rows that is in doubt.
_COUNTING_ROWS = ("dq.volume", "dq.source_count")


@dataclass(frozen=True)
class Gap:
    # Such as "did not load".
    state: str
    detail: str | None = None


def failure_gaps(project: Project, failures: Mapping[str, Load]) -> dict[str, Gap]:
    """By table. dbt's error may quote rows of any table upstream, so a build has no detail."""
    return {
        table_id: Gap("did not load", load.error)
        if project.tables[table_id].kind == "source"
        else Gap("did not build")
        for table_id, load in failures.items()
    }


def unless_data_is_missing(project: Project, test: DataTest, rule: Rule, gaps: Mapping[str, Gap]) -> Rule:
    """Last week's rows must not pass for this week's. Their age is still judged."""
    missing = [table for table in project.lineage(test.parents) if table.id in gaps] if gaps else []
    if not missing:
        return rule
    table, gap = missing[-1], gaps[missing[-1].id]
    can_tell = judges_freshness(test) or (gap.state == IN_DOUBT and test.kind in _COUNTING_ROWS)
    if can_tell and not isinstance(rule.shape, Broken):
        return rule
    message = f"{table.full_name} {gap.state}."
    is_own = (
        table.id == rule.definition.table_id or project.responsible_for(table)[0] == rule.definition.domain
    )
    cause = f"{message} {gap.detail or ''}".strip()
    return replace(
        rule, shape=Broken(message, cause, cause if is_own else f"A table of another domain {gap.state}.")
    )
