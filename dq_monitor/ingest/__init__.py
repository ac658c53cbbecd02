"""Loads files and OData feeds into their source tables.

A reader (`readers/`, `odata/`) fills a `RawTable` with text. A `StagedTable` casts that to the declared
types, and the `TableLoader` checks the result before it replaces the source table.
"""

from dq_monitor.ingest.loader import Loading  # noqa: F401 MOVED
from dq_monitor.ingest.source_files import daily_paths, has_only_daily_paths  # noqa: F401 MOVED
