"""Keeps the targets' files apart in the output folder."""

from pathlib import Path
from urllib.parse import quote

from dq_monitor.common.files import replacing

# Names the target whose files lie at the top, since the profile's default may change.
_OWNER_FILE = ".default-target"


def reports_dir(output_dir: Path, target: str, default_target: str) -> Path:
    owner = output_dir / _OWNER_FILE
    is_at_the_top = target == (owner.read_text("utf-8") if owner.is_file() else default_target)
    return output_dir if is_at_the_top else output_dir / "targets" / quote(target, safe="")


def claim_top_folder(output_dir: Path, target: str) -> None:
    if not (output_dir / _OWNER_FILE).exists():
        with replacing(output_dir / _OWNER_FILE) as file:
            file.write(target)
