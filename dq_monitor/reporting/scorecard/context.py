"""What a page needs to know of the project, beside DM."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class PageContext:
    # The history names local files from here on.
    output_dir: Path
    # By name. DM knows a table's domain only if it has rules.
    model_domains: Mapping[str, str] = field(default_factory=dict)
    source_domains: Mapping[str, str] = field(default_factory=dict)
    # Set unless it is the default one.
    target: str | None = None
