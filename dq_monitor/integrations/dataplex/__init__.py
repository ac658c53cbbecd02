"""Rules as Dataplex scans, and others' scans as rules. Only `service` needs Google's clients."""

from dq_monitor.integrations.dataplex.external import read_external_results
from dq_monitor.integrations.dataplex.importing import import_spec
from dq_monitor.integrations.dataplex.offline import write_specs
from dq_monitor.integrations.dataplex.running import Count, run_scans
from dq_monitor.integrations.dataplex.scans import Layout, lay_out
from dq_monitor.integrations.dataplex.syncing import Change, check_dataplex, sync_project

__all__ = [
    "Change",
    "Count",
    "Layout",
    "check_dataplex",
    "import_spec",
    "lay_out",
    "read_external_results",
    "run_scans",
    "sync_project",
    "write_specs",
]
