"""Finds duplicate vendors as Splink's tutorial would, with comparisons and blocking chosen for the table.

Usage: python splink_peer.py FILE. It prints CSV with the row_id and group of each record.
"""

import sys

import duckdb
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def main() -> None:
    database = duckdb.connect(config={"memory_limit": "4GB"})
    database.execute("set enable_progress_bar = false")
    database.execute(
        "create table vendors as select row_id, lower(columns(* exclude (row_id))) "
        "from read_csv(?, all_varchar = true)",
        [sys.argv[1]],
    )
    codes = [block_on(name) for name in ("IBAN", "STCEG", "TELF1")]
    settings = SettingsCreator(
        "dedupe_only",
        unique_id_column_name="row_id",
        comparisons=[
            *map(compare.NameComparison, ["NAME1", "STRAS", "ORT01"]),
            *(
                compare.DamerauLevenshteinAtThresholds(name, 1)
                for name in ("PSTLZ", "TELF1", "STCEG", "IBAN")
            ),
        ],
        blocking_rules_to_generate_predictions=[
            *codes,
            block_on("NAME1", "ORT01"),
            block_on("STRAS", "PSTLZ"),
        ],
    )
    api = DuckDBAPI(database)
    linker = Linker(api.register("vendors"), settings, log_level=None)
    linker.training.estimate_probability_two_random_records_match(codes, recall=0.8)
    linker.training.estimate_u_using_random_sampling(seed=1)
    for rule in (block_on("IBAN"), block_on("STRAS", "PSTLZ")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_probability=0.9)
    groups = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
    database.execute(
        f"copy (select row_id, cluster_id as \"group\" from {groups.physical_name}) to '/dev/stdout'"
    )


if __name__ == "__main__":
    main()
