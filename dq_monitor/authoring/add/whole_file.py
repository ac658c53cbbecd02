"""Reads a file that nobody has declared, for a command that needs every record of it."""

from pathlib import Path

from dq_monitor.authoring.add.layout import Layout, work_out_layout
from dq_monitor.authoring.add.profile import Profile, Profiler
from dq_monitor.authoring.add.totals import drop_total_row
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.readers import translated_file_errors


def read_whole_file(path: Path, profiler: Profiler) -> tuple[Layout, Profile]:
    with translated_file_errors(path):
        layout = work_out_layout(path, {"path": str(path)})
    profile = profiler.read([path], layout.extract)
    drop_total_row(profile, layout)
    if profile.bad_lines:
        _, line, _, problem = profile.bad_lines[0]
        raise RunError(f"{path}, line {line}, cannot be read. {problem}")
    return layout, profile
