"""The workload under Soda Core, as one contract that only counts."""

import re
import shutil
from pathlib import Path
from typing import Any

import duckdb
from harness import WORK, BenchmarkError, peer_environment, write_yaml
from measure import Cost, measure
from workload import DUCKDB_CONFIG, PARENT, RULES, TABLE, Rule

VERSION = "4.28.0"

# Soda gets the same DuckDB as dq, so that the comparison is of the tools and not of their engines.
_REQUIREMENTS = (f"soda-duckdb=={VERSION}", f"soda-core=={VERSION}", f"duckdb=={duckdb.__version__}")
_ENVIRONMENT = WORK / f"soda-{VERSION}-duckdb-{duckdb.__version__}"
_SCHEMA = "bench/main"
_CHECKS_FAILED = 1
_VERDICT = re.compile(r"^\|[^|]*\| (\w+) +\|[^|]*\|[^|]*\b(PASSED|FAILED)\b", re.MULTILINE)


def install_soda() -> None:
    peer_environment(_ENVIRONMENT.name, _REQUIREMENTS)


def write_soda_project(folder: Path, database: Path) -> None:
    """Writes the data source and the contract, with their own copy of `database`."""
    connection = {"database": "bench.duckdb", "configuration": DUCKDB_CONFIG}
    write_yaml(folder / "data_source.yml", {"type": "duckdb", "name": "bench", "connection": connection})
    write_yaml(folder / "contract.yml", _contract())
    shutil.copy(database, folder / "bench.duckdb")


def run_soda(folder: Path) -> tuple[Cost, set[str]]:
    """The cost, and the names of the rules that failed. Fails unless every rule got a verdict."""
    files = ("--data-source", "data_source.yml", "--contract", "contract.yml")
    cost, output = measure(
        [_ENVIRONMENT / "bin/soda", "contract", "verify", *files], folder, (0, _CHECKS_FAILED)
    )
    verdicts = dict(_VERDICT.findall(output))
    if missing := [rule.name for rule in RULES if rule.name not in verdicts]:
        raise BenchmarkError(f"Soda did not evaluate {', '.join(missing)}:\n{output[-3000:]}")
    return cost, {name for name, verdict in verdicts.items() if verdict == "FAILED"}


def _contract() -> dict[str, Any]:
    checks: dict[str | None, list[dict[str, Any]]] = {}
    for rule in RULES:
        kind, body = _check(rule)
        # The qualifier tells checks of one kind on one column apart.
        checks.setdefault(rule.column, []).append({kind: {"name": rule.name, "qualifier": rule.name, **body}})
    return {
        "dataset": f"{_SCHEMA}/{TABLE}",
        "checks": checks.pop(None),
        "columns": [{"name": column, "checks": own} for column, own in checks.items()],
    }


def _check(rule: Rule) -> tuple[str, dict[str, Any]]:
    match rule.kind:
        case "not_null":
            return "missing", {}
        case "accepted":
            return "invalid", {"valid_values": list(rule.values)}
        case "range" if isinstance(rule.min, str):
            # valid_min and valid_max take numbers only.
            return "failed_rows", {
                "expression": f"{rule.column} not between date '{rule.min}' and date '{rule.max}'"
            }
        case "range":
            return "invalid", {"valid_min": rule.min, "valid_max": rule.max}
        case "regex":
            return "invalid", {"valid_format": {"name": rule.name, "regex": rule.pattern}}
        case "condition":
            return "failed_rows", {"expression": f"not ({rule.sql})"}
        case "unique":
            return "duplicate", {} if rule.column else {"columns": list(rule.columns)}
        case "reference":
            return "invalid", {"valid_reference_data": {"dataset": f"{_SCHEMA}/{PARENT}", "column": "lifnr"}}
        case "aggregate":
            bounds = {"greater_than_or_equal": rule.min, "less_than_or_equal": rule.max}
            return "aggregate", {"function": rule.function, "threshold": {"must_be_between": bounds}}
