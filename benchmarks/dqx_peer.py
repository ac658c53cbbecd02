"""The workload under DQX, which marks each row. It runs in an environment of its own, and prints JSON."""

import json
import sys
import time
from typing import Any
from unittest.mock import MagicMock

from databricks.labs.dqx.engine import DQEngine
from pyspark.sql import SparkSession, functions


def check(rule: dict[str, Any], parent: str) -> tuple[str, dict[str, Any]]:
    column = {"column": rule["column"]}
    match rule["kind"]:
        case "not_null":
            return "is_not_null", column
        case "accepted":
            # DQX takes a bare text for a column's name.
            return "is_in_list", column | {"allowed": [repr(value) for value in rule["values"]]}
        case "range":
            return "is_in_range", column | {"min_limit": rule["min"], "max_limit": rule["max"]}
        case "regex":
            return "regex_match", column | {"regex": rule["pattern"]}
        case "condition":
            return "sql_expression", {"expression": rule["sql"]}
        case "unique":
            return "is_unique", {"columns": rule["columns"] or [rule["column"]]}
        case "reference":
            return "foreign_key", {"columns": [rule["column"]], "ref_columns": ["lifnr"], "ref_table": parent}
    raise ValueError(rule["kind"])


def main(address: str, table: str, parent: str, rules: str) -> None:
    spark = SparkSession.builder.remote(address).getOrCreate()
    checks = []
    for rule in json.loads(rules):
        function, arguments = check(rule, parent)
        checks.append({"name": rule["name"], "check": {"function": function, "arguments": arguments}})
    # The mock stands for a Databricks workspace, to which DQX would report its use.
    engine, started = DQEngine(MagicMock(), spark), time.perf_counter()
    marked = engine.apply_checks_by_metadata(spark.table(table), checks)
    failures = (
        marked.select(functions.explode("_errors.name").alias("name")).groupBy("name").count().collect()
    )
    print(json.dumps({"seconds": time.perf_counter() - started, "failures": dict(failures)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
