"""The dq command and what it prints. Each command imports what it needs, since dbt takes seconds to load."""

from dq_monitor.cli.application import app, main

__all__ = ["app", "main"]
