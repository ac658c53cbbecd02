"""Runs dq's rules as Dataplex scans, and takes in others' scans. Only `client` needs Google's libraries."""

from dq_monitor.integrations.dataplex.operations import check_dataplex, sync_project
from dq_monitor.integrations.dataplex.scans import ScanPlan
from dq_monitor.integrations.dataplex.spec_export import write_specs
from dq_monitor.integrations.dataplex.spec_import import import_spec

__all__ = ["ScanPlan", "check_dataplex", "import_spec", "sync_project", "write_specs"]
