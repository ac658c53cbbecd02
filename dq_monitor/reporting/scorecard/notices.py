"""What went wrong on the way to the scorecard's date, by the state of its runs."""

from datetime import date

from dq_monitor.history import History
from dq_monitor.history.run_state import by_date_and_scope, read_runs
from dq_monitor.reporting.scorecard.facts import Fact


def review_runs(history: History, day: date) -> tuple[list[Fact], date | None]:
    """The date's steps that are not done, and a later date that was begun."""
    states = read_runs(history, f"grain is null and run_date >= {history.warehouse.dialect.literal(day)}")
    by_selection = {s.run.selection: s.steps for s in by_date_and_scope(states) if s.run.run_date == day}
    whole, faults = by_selection.get(None, {}), {}
    for steps in by_selection.values():
        for name, step in steps.items():
            # Later steps serve every selection, and a run of all rules redoes a narrower one's.
            serving = by_selection.values() if name in ("model", "export") else [whole]
            is_redone = any(name in other and other[name].run_number > step.run_number for other in serving)
            # The publish step is the one at work.
            if step.status != "done" and name != "publish" and not is_redone:
                faults[name] = {
                    "step": name,
                    "status": step.status,
                    "message": "\n".join(step.faults) or None,
                }
    last_begun = max((state.run.run_date for state in states), default=day)
    return list(faults.values()), last_begun if last_begun > day else None
