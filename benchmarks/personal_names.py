"""Scores the recogniser of personal column names on the labelled schemas in personal_names.yml."""

from collections import Counter
from pathlib import Path

import yaml
from harness import markdown_table

from dq_monitor.project.personal_data import is_about_people, why_name_is_personal


def outcomes(tables: dict[str, str]) -> Counter[tuple[bool, bool]]:
    """How many columns there are, by whether they are personal and whether they are marked."""
    counts: Counter[tuple[bool, bool]] = Counter()
    for table, columns in tables.items():
        labels = {column.removeprefix("+"): column.startswith("+") for column in columns.split()}
        among_people = is_about_people(table, labels)
        for name, is_personal in labels.items():
            counts[is_personal, bool(why_name_is_personal(name, among_people=among_people))] += 1
    return counts


def row(schema: str, counts: Counter[tuple[bool, bool]]) -> list[str]:
    found = counts[True, True]
    wholes = found + counts[False, True], found + counts[True, False]
    return [schema, f"{counts.total():,}", *(f"{found / n:.0%} ({found} of {n})" for n in wholes)]


if __name__ == "__main__":
    schemas = yaml.safe_load(Path(__file__).with_suffix(".yml").read_text(encoding="utf-8"))
    results = {schema: outcomes(tables) for schema, tables in schemas.items()}
    results["All"] = sum(results.values(), Counter())
    print(markdown_table(["Schema", "Columns", "Precision", "Recall"], map(row, results, results.values())))
