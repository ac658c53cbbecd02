"""Reads a user's dbt project and dq.yml, and runs dbt on it. Start with `Project`.

What users may write is in `settings` (dq.yml) and `declarations` (`meta.dq`). `manifest` turns dbt's
manifest into the `Table` and `DataTest` of `nodes`, and `cache` keeps those between runs.
"""

from dq_monitor.project.ingest_declarations import Extract
from dq_monitor.project.nodes import Compiled, DataTest, Table, Tolerance
from dq_monitor.project.project import Project

__all__ = ["Compiled", "DataTest", "Extract", "Project", "Table", "Tolerance"]
