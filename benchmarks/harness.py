"""What the benchmarks share: where they work, how they start a tool, and how they report."""

import os
import shutil
import subprocess
import sys
from argparse import ArgumentTypeError
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / ".cache" / "bench"
BIN = Path(sys.executable).parent

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SODA_CORE_TELEMETRY_ENABLED": "false",
}


class BenchmarkError(Exception):
    """A tool failed or gave a wrong answer, so its timing means nothing."""


def run(command: Sequence[str | Path], folder: Path = ROOT, exit_codes: Collection[int] = (0,)) -> str:
    """Runs a command without telemetry, and returns what it printed."""
    # The caller's DBT_PROJECT_DIR or DBT_TARGET would point dq and dbt at a real project.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    done = subprocess.run(
        command, cwd=folder, env=inherited | _NO_TELEMETRY, capture_output=True, encoding="utf-8"
    )
    if done.returncode not in exit_codes:
        line = " ".join(map(str, command))
        raise BenchmarkError(
            f"{line} exited with {done.returncode}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
        )
    return done.stdout


def cleared(name: str) -> Path:
    """A path in the work folder, with whatever an earlier benchmark left there removed."""
    WORK.mkdir(parents=True, exist_ok=True)
    if (WORK / name).exists():
        shutil.rmtree(WORK / name)
    return WORK / name


def peer_environment(name: str, requirements: Sequence[str]) -> Path:
    """Installs a peer once, in an environment of its own and with compiled bytecode."""
    folder, uv = WORK / name, ROOT / ".tools/bin/uv"
    if not (folder / "installed").exists():
        progress(f"Installing {name}")
        python = cleared(name) / "bin/python"
        if uv.exists():
            run([uv, "venv", "--python", sys.executable, folder])
            run([uv, "pip", "install", "--compile-bytecode", "--python", python, *requirements])
        else:
            run([sys.executable, "-m", "venv", folder])
            run([python, "-m", "pip", "install", "--compile", *requirements])
        (folder / "installed").touch()
    return folder


def write_yaml(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))


def positive(text: str) -> int:
    """The type of an option that counts something."""
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def progress(message: str) -> None:
    print(message, file=sys.stderr)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    alignment = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignment, *rows))
