"""What a run found, as the terminal, Prefect and `dq_monitor.run` report it."""

import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from dq_monitor.common.errors import listed, plural
from dq_monitor.history.records import Result, RuleDefinition, Run
from dq_monitor.pipeline.recovery import first_check
from dq_monitor.reporting import figures
from dq_monitor.reporting.rows import FailingCheck, Health

# The fields of a result that --json prints.
_COUNTS = ("status", "rows_evaluated", "rows_failed", "rows_skipped", "score", "message")
_CAVEATS = ("rows_waived", "sample_percent", "score_low", "score_high", "window_days")
RULE_FIELDS = ("key", "name", "table", "column", "domain", "dimension", "severity", *_COUNTS, *_CAVEATS)
_CHECKS_SHOWN = 5
_HEADER = [
    "Domain",
    "Clean records",
    "Change",
    "Table checks failed",
    "Health",
    "Rules passed",
    "Scored anew",
]
_NOTHING_TO_RESUME = "There is no run to resume. `dq status` shows whether an earlier one is unfinished."


@dataclass
class RunReport:
    """The outcome of a run. The fields that `dq run --json` prints are public, and so is `markdown`."""

    # None if there was nothing to do.
    run: Run | None
    # Each step's status: done, partial, failed or stale.
    steps: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    rules: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    health: list[Health] = field(default_factory=list)
    failing_checks: list[FailingCheck] = field(default_factory=list)
    outputs: dict[str, Path] = field(default_factory=dict)
    # How long each step took, with its retries.
    seconds: dict[str, float] = field(default_factory=dict)
    resume_command: str | None = None
    # The status of each step before the run's first that an earlier run of the date left unsuccessful.
    inherited: dict[str, str] = field(default_factory=dict)
    # An unexpected exception. It is raised once the operator has been told.
    bug: Exception | None = None

    @property
    def date(self) -> date | None:
        return self.run.run_date if self.run else None

    @property
    def advice(self) -> str | None:
        """What the operator should check first, if a step went wrong."""
        return first_check(self.steps.items())

    @property
    def status(self) -> str:
        return next((status for status in ("failed", "partial") if status in self.steps.values()), "done")

    def headline(self) -> str:
        if self.date is None:
            return "There is nothing to run." if self.notes else _NOTHING_TO_RESUME
        if self.status != "done":
            ending = "failed" if self.status == "failed" else "is partial"
            return f"The run for {self.date} {ending}.\n{self.advice}\nThen: {self.resume_command}"
        if stale := next((step for step, status in self.steps.items() if status == "stale"), None):
            return f"The run for {self.date} stopped before {stale}. Finish it with `{self.resume_command}`."
        if self.inherited:
            steps = listed([f"{step} ({status})" for step, status in self.inherited.items()])
            return f"The steps have ended, but {self.date} is still unfinished at {steps}. See `dq status`."
        is_sampled = any(group.rules_sampled for group in self.health)
        legend = " ~ marks a figure that rests on samples." if is_sampled else ""
        return f"The run for {self.date} is done.{legend}"

    def health_table(self) -> list[list[str]]:
        """Returns a header and a row for each domain, or nothing if there are no totals."""
        return [_HEADER, *map(_health_row, self.health)] if self.health else []

    def caveats(self) -> list[str]:
        """Returns sentences on what the share of clean records cannot show."""
        shown, more = self.failing_checks[:_CHECKS_SHOWN], self.failing_checks[_CHECKS_SHOWN:]
        lines = [f"{name} fails{f' on {t}' if t else ''}. {why or ''}".strip() for t, name, why in shown]
        lines += [f"And {plural(len(more), 'more check')} on tables as a whole."] if more else []
        if carried := sum(group.rules_carried for group in self.health if not group.domain):
            rules = plural(carried, "rule")
            lines.append(f"The totals hold the last results of {rules} not scored on {self.date}.")
        return lines

    def markdown(self) -> str:
        table = [f"| {' | '.join(map(_escaped, row))} |" for row in self.health_table()]
        if table:
            table.insert(1, "|---|" + "--:|" * 6)
        outputs = [f"{name}: {path}" for name, path in self.outputs.items()]
        listed = [*self.caveats(), *self.faults, *self.notes, *outputs]
        headline = "\n\n".join(self.headline().splitlines())
        blocks = [headline, "\n".join(table), "\n".join(f"- {_escaped(line)}" for line in listed)]
        return "\n\n".join(filter(None, blocks))


def _health_row(group: Health) -> list[str]:
    return [
        group.domain_title or "All domains",
        "incomplete" if group.tables_unmeasured else figures.percent(group.share_clean, group.tables_sampled),
        figures.points(None if group.tables_unmeasured else group.share_clean_change),
        str(group.checks_failed),
        figures.percent(group.health, group.rules_sampled),
        f"{group.rules_passed}/{group.rules_scored}",
        f"{group.rules_scored - group.rules_carried}/{group.rules_total}",
    ]


def describe_rule(rule: RuleDefinition, result: Result) -> dict[str, Any]:
    """Returns a rule and its result as --json prints them."""
    own = (
        rule.rule_key,
        rule.rule_name,
        rule.table_name,
        rule.column_name,
        rule.domain,
        rule.dimension,
        rule.severity,
    )
    return dict(
        zip(RULE_FIELDS, (*own, *(getattr(result, name) for name in (*_COUNTS, *_CAVEATS))), strict=True)
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", text)
