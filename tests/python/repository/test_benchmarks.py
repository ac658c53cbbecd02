"""The benchmarks take too long for the suite, but a renamed module must not break one unnoticed."""

import subprocess
import sys

import pytest
from support.sandbox import REPOSITORY

pytestmark = pytest.mark.quick


def test_those_that_use_the_package_can_be_imported():
    folder = REPOSITORY / "benchmarks"
    names = [path.stem for path in folder.glob("*.py") if "\nfrom dq_monitor" in path.read_text("utf-8")]
    done = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(names)}"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
