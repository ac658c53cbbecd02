"""What the operator is told to do about a step that did not go well."""

import shlex
from collections.abc import Iterable

from dq_monitor.pipeline.progress import FAULTY

_CHECKS = {
    "ingest": "that the extract has arrived whole, and that it still fits its declaration. "
    "`dq doctor` tries each source.",
    "stage": "the model's SQL against its source's columns. `dbt run --select MODEL` gives the whole error.",
    "scan": "the rules that were not scored, and their tables. `dq check --select RULE` tries one.",
    "release": "the gold model's SQL. `dq trace TABLE` shows the rules that it applies.",
    "model": "that `target/` and the schema DM can be written, and that no other program holds the database.",
    "export": "that the output folder has room and can be written, and that no file in it is open. "
    "`dq doctor` tries the folder, and Drive if it is used.",
    "publish": "that the scorecard can be written. `dq doctor` tries Qlik and the alerts' routes.",
}
_IF_INTERRUPTED = "whether the machine restarted, ran out of memory or disk, or lost its network."


def first_check(statuses: Iterable[tuple[str, str]]) -> str | None:
    """For the first step with a fault, since later ones often follow from it."""
    for step, status in statuses:
        if status in FAULTY:
            return f"Check {_IF_INTERRUPTED if status == 'interrupted' else _CHECKS[step]}"
    return None


def run_command(*flags: str, **options: object) -> str:
    """As it can be pasted into a shell."""
    words = [f"--{flag}" for flag in flags]
    for name, value in options.items():
        words += [f"--{name.strip('_').replace('_', '-')}", str(value)] if value else []
    return shlex.join(["dq", "run", *words])
