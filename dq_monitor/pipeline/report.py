"""What a run or a check found."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import plural
from dq_monitor.history import Result, RuleDefinition, Run
from dq_monitor.pipeline.runbook import first_check
from dq_monitor.reporting.scorecard import Health, figures

_CHECKS_SHOWN = 5
_NOTHING_TO_RESUME = "There is no run to resume. `dq status` shows whether an earlier one is unfinished."


@dataclass
class RunReport:
    """`date`, `status`, `steps`, `faults`, `notes`, `rules` and `markdown` are public."""

    # None if there was nothing to do.
    run: Run | None
    # By step: done, partial, failed or stale.
    steps: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    health: list[Health] = field(default_factory=list)
    # The table, name and message of each check on a table as a whole that fails.
    failing_checks: list[tuple[str | None, str, str | None]] = field(default_factory=list)
    outputs: dict[str, Path] = field(default_factory=dict)
    # By step that was tried, with its retries.
    seconds: dict[str, float] = field(default_factory=dict)
    resume_command: str | None = None
    # An error that is none of ours. It is raised once the operator has been told.
    bug: Exception | None = None

    @property
    def date(self) -> date | None:
        return self.run.run_date if self.run else None

    @property
    def check(self) -> str | None:
        return first_check(self.steps.items())

    @property
    def status(self) -> str:
        return next((status for status in ("failed", "partial") if status in self.steps.values()), "done")

    def headline(self) -> str:
        if self.date is None:
            return "There is nothing to run." if self.notes else _NOTHING_TO_RESUME
        stale = [step for step, status in self.steps.items() if status == "stale"]
        if self.status != "done":
            ending = "failed" if self.status == "failed" else "is partial"
            return f"The run for {self.date} {ending}.\n{self.check}\nThen: {self.resume_command}"
        if stale:
            return (
                f"The run for {self.date} stopped before {stale[0]}. Finish it with `{self.resume_command}`."
            )
        sampled = (
            " ~ marks a figure that rests on samples." if any(g.rules_sampled for g in self.health) else ""
        )
        return f"The run for {self.date} is {self.status}.{sampled}"

    def health_table(self) -> list[list[str]]:
        """Its first row is the header."""
        rows = [
            [
                group.domain_title or "All domains",
                _clean_records(group),
                figures.points(None if group.tables_unmeasured else group.share_clean_change),
                str(group.checks_failed),
                figures.percent(group.health, group.rules_sampled),
                f"{group.rules_passed}/{group.rules_scored}",
                f"{group.rules_scored - group.rules_carried}/{group.rules_total}",
            ]
            for group in self.health
        ]
        header = [
            "Domain",
            "Clean records",
            "Change",
            "Failing checks",
            "Health",
            "Rules passed",
            "Scored anew",
        ]
        return [header, *rows] if rows else []

    def beside_the_totals(self) -> list[str]:
        """What the share of clean records cannot show."""
        shown, more = self.failing_checks[:_CHECKS_SHOWN], self.failing_checks[_CHECKS_SHOWN:]
        lines = [
            f"{name} fails{f' on {table}' if table else ''}. {why or ''}".strip()
            for table, name, why in shown
        ]
        lines += [f"And {plural(len(more), 'more check')} on tables as a whole."] if more else []
        if carried := sum(group.rules_carried for group in self.health if not group.domain_name):
            lines.append(
                f"The totals hold the last results of {plural(carried, 'rule')} not scored on {self.date}."
            )
        return lines

    def markdown(self) -> str:
        table = [f"| {' | '.join(map(_escaped, row))} |" for row in self.health_table()]
        if table:
            table.insert(1, "|---|" + "--:|" * 6)
        listed = [
            *self.beside_the_totals(),
            *self.faults,
            *self.notes,
            *(f"{name}: {path}" for name, path in self.outputs.items()),
        ]
        headline = "\n\n".join(self.headline().splitlines())
        blocks = [headline, "\n".join(table), "\n".join(f"- {_escaped(line)}" for line in listed)]
        return "\n\n".join(filter(None, blocks))


def _clean_records(group: Health) -> str:
    return (
        "incomplete" if group.tables_unmeasured else figures.percent(group.share_clean, group.tables_sampled)
    )


def describe_rule(rule: RuleDefinition, result: Result) -> dict[str, Any]:
    """A rule as --json gives it."""
    return {
        "key": rule.rule_key,
        "name": rule.rule_name,
        "table": rule.table_name,
        "column": rule.column_name,
        "domain": rule.domain,
        "dimension": rule.dimension,
        "severity": rule.severity,
        "status": result.status,
        "rows_evaluated": result.rows_evaluated,
        "rows_failed": result.rows_failed,
        "rows_skipped": result.rows_skipped,
        "score": result.score,
        "message": result.message,
        "rows_waived": result.rows_waived,
        "sample_percent": result.sample_percent,
        "score_low": result.score_low,
        "score_high": result.score_high,
        "window_days": result.window_days,
    }


def _escaped(text: str) -> str:
    return "".join(f"\\{character}" if character in "\\`*_[]<>|&~" else character for character in text)
