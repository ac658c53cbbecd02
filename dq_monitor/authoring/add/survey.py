"""All that `dq add` finds out about one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dq_monitor.authoring.add.data_types import Typed, suggest_types
from dq_monitor.authoring.add.keys import Key, suggest_key
from dq_monitor.authoring.add.layout import Layout, work_out_layout
from dq_monitor.authoring.add.profile import Column, Profile, Profiler
from dq_monitor.authoring.add.sensitivity import sensitive_by_name, sensitive_by_values
from dq_monitor.authoring.add.totals import drop_total_row
from dq_monitor.authoring.add.words import plain_name
from dq_monitor.common.errors import RunError
from dq_monitor.ingest.names import distinct_names
from dq_monitor.ingest.readers import translated_file_errors


@dataclass(frozen=True)
class Survey:
    layout: Layout
    profile: Profile
    # Each column's name in the view.
    names: dict[Column, str]
    types: dict[Column, Typed]
    sensitive: dict[Column, str]
    key: Key | None

    def placeholders(self, column: Column) -> dict[str, int]:
        """Those that may be printed and written."""
        return {} if column in self.sensitive else column.placeholders

    def findings(self) -> list[list[str]]:
        """What each is about, what was found, and the evidence."""
        layout, rows = self.layout, []
        for key, value in layout.settings.items():
            if key != "path":
                rows.append(["file", f"{key}: {value!r}", layout.evidence.get(key, "as you stated")])
        if self.key:
            rows.append([", ".join(column.name for column in self.key.columns), "key", self.key.evidence])
        for column in self.profile.columns:
            if typed := self.types.get(column):
                rows.append([column.name, str(typed.kind), typed.evidence])
            if column in self.sensitive:
                rows.append([column.name, "sensitive", self.sensitive[column]])
                if times := sum(column.placeholders.values()):
                    evidence = f"in {times:,} of {self.profile.sampled_rows:,} rows"
                    rows.append([column.name, "placeholders, for you to list in empty_values", evidence])
            for value, times in self.placeholders(column).items():
                evidence = f"in {times:,} of {self.profile.sampled_rows:,} rows"
                rows.append([column.name, f"{value} means empty", evidence])
        return rows


def survey_files(profiler: Profiler, paths: Sequence[Path], stated: dict[str, Any], table: str) -> Survey:
    with translated_file_errors(paths[0]):
        layout = work_out_layout(paths[0], stated)
    profile = profiler.read(paths, layout.extract)
    if not profile.columns:
        raise RunError(f"{paths[0]} is empty. It needs at least one column.")
    drop_total_row(profile, layout, sensitive_by_name(profile, table))
    if paths[1:] and layout.extract.total_label is not None:
        # The other files may end in one too.
        profile = profiler.read(paths, layout.extract)
    profile.count_values()
    types = suggest_types(profile, layout)
    amounts = [
        column for column, typed in types.items() if typed.kind.name in ("decimal", "double", "bigint")
    ]
    amounts += [c for c in profile.columns if (c.own_type or "").startswith(("DECIMAL", "DOUBLE", "FLOAT"))]
    names = distinct_names(plain_name(c.name, f"column_{n}") for n, c in enumerate(profile.columns, start=1))
    layout.notices += _notices(profile, paths)
    return Survey(
        layout,
        profile,
        dict(zip(profile.columns, names, strict=True)),
        types,
        sensitive_by_name(profile, table) | sensitive_by_values(profile),
        suggest_key(profile, amounts),
    )


def _notices(profile: Profile, paths: Sequence[Path]) -> list[str]:
    notices = []
    if profile.bad_lines:
        file, line, _, problem = profile.bad_lines[0]
        place = f" of {paths[file].name}" if paths[1:] else ""
        more = f" and {len(profile.bad_lines) - 1:,} more" if profile.bad_lines[1:] else ""
        notices.append(f"A run will reject line {line}{place}{more}. {problem}")
    if not profile.rows:
        notices.append("It has no rows, so no types or rules are suggested.")
    if profile.sampled_rows < profile.rows:
        notices.append(
            f"Keys and references are judged on all rows, the rest on {profile.sampled_rows:,} of them."
        )
    return notices
