"""Writes a run's log to standard error, as the lines of JSON that Cloud Logging reads."""

import json
import os
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dq_monitor.common.errors import ConfigError


def logs_json() -> bool:
    wanted = os.environ.get("DQ_LOG_FORMAT", "").strip().lower()
    if wanted not in ("", "text", "json"):
        raise ConfigError("DQ_LOG_FORMAT must be json or text.")
    return wanted == "json"


@dataclass
class Log:
    # These are written with every line.
    labels: dict[str, str] = field(default_factory=dict)
    is_on: bool = field(default_factory=logs_json)

    def write(self, severity: str, message: str, step: str | None = None, **payload: object) -> None:
        if self.is_on:
            entry = {
                "severity": severity,
                "message": message,
                "timestamp": datetime.now(UTC).isoformat(),
                "logging.googleapis.com/labels": self.labels | ({"dq_step": step} if step else {}),
                **payload,
            }
            # It is written in one piece, so that no other thread's line gets into it.
            sys.stderr.write(json.dumps(entry, default=str) + "\n")
            sys.stderr.flush()
