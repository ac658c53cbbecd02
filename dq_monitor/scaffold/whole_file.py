"""Reads a file that nobody has declared, for a command that needs every record of it."""

from pathlib import Path

from dq_monitor.errors import Fault
from dq_monitor.ingest.readers import translated_file_errors
from dq_monitor.scaffold.layout import Layout, work_out_layout
from dq_monitor.scaffold.profile import Profile, Profiler
from dq_monitor.scaffold.totals import drop_total_row


def read_whole_file(path: Path, profiler: Profiler) -> tuple[Layout, Profile]:
    with translated_file_errors(path):
        layout = work_out_layout(path, {"path": str(path)})
    profile = profiler.read([path], layout.extract)
    drop_total_row(profile, layout)
    if profile.bad_lines:
        _, line, _, problem = profile.bad_lines[0]
        raise Fault(f"{path}, line {line}, cannot be read. {problem}")
    return layout, profile
