"""The sample generator alone, read beside the dbt project's YAML but without running dbt."""

import csv
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest
import yaml

from dq_monitor.authoring.sample.generator import write_week

pytestmark = pytest.mark.quick

STAGING = Path(__file__).parents[3] / "models" / "staging"
START = date(2026, 10, 4)

Failures = dict[str, list[tuple[str | None, ...]]]


@pytest.fixture(scope="module")
def weeks_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("weeks")


@pytest.fixture(scope="module")
def story(weeks_folder: Path) -> list[Failures]:
    return [write_week(weeks_folder / str(week), START, week) for week in range(12)]


def contents(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def declared_tables() -> Iterator[dict[str, Any]]:
    for path in STAGING.rglob("*.yml"):
        declared = yaml.safe_load(path.read_text(encoding="utf-8"))
        yield from declared.get("models", [])
        for source in declared.get("sources", []):
            yield from source["tables"]


def test_a_week_is_the_same_whatever_was_written_before(
    story: list[Failures], weeks_folder: Path, tmp_path: Path
) -> None:
    write_week(tmp_path, START, 9)
    assert write_week(tmp_path, START, 4) == story[4]
    assert contents(tmp_path) == contents(weeks_folder / "4")


def test_another_seed_spoils_other_rows(story: list[Failures], tmp_path: Path) -> None:
    assert write_week(tmp_path, START, 0, seed=2)["vendor_has_country"] != story[0]["vendor_has_country"]


def test_every_week_differs_from_the_one_before(story: list[Failures], weeks_folder: Path) -> None:
    for week in range(1, 12):
        assert story[week] != story[week - 1]
        assert contents(weeks_folder / str(week)) != contents(weeks_folder / str(week - 1))


@pytest.mark.parametrize("rule", ["vendor_has_country", "vendor_invoice_has_reference"])
def test_defects_appear_persist_and_get_fixed(story: list[Failures], rule: str) -> None:
    changes = list(pairwise(set(week[rule]) for week in story))
    assert any(after - before for before, after in changes)
    assert all(after & before for before, after in changes)
    assert any(before - after for before, after in changes)


def test_most_rules_fail_at_some_time_and_many_pass_in_the_end(story: list[Failures]) -> None:
    ever_failed = {rule for week in story for rule, keys in week.items() if keys}
    failing_at_last = {rule for rule, keys in story[-1].items() if keys}
    assert len(ever_failed) > 0.8 * len(story[-1])
    assert 0 < len(failing_at_last) < 0.5 * len(story[-1])


def test_the_listed_rows_are_the_spoiled_ones(story: list[Failures], weeks_folder: Path) -> None:
    without_country = [
        (system, row["LIFNR"])
        for system in ("WP1", "PF1")
        for row in rows(weeks_folder / "3" / system / "LFA1.csv")
        if not row["LAND1"]
    ]
    assert without_country
    assert sorted(story[3]["vendor_has_country"]) == sorted(without_country)


def test_freshness_fails_in_the_weeks_that_bw_sends_nothing_new(
    story: list[Failures], weeks_folder: Path
) -> None:
    for week, failures in enumerate(story):
        newest = max(row["CPUDT"] for row in rows(weeks_folder / str(week) / "BW" / "BKPF.csv"))
        stale = date.fromisoformat(newest) < START + timedelta(weeks=week, days=-3)
        assert failures["bw_postings_are_arriving"] == ([()] if stale else [])
    assert any(failures["bw_postings_are_arriving"] for failures in story)


def test_every_scored_rule_is_listed_every_week(story: list[Failures]) -> None:
    tests = [
        definition
        for table in declared_tables()
        for owner in (table, *table["columns"])
        for test in owner.get("data_tests", [])
        for definition in test.values()
    ]
    scored = {test["name"] for test in tests if test["config"]["meta"]["dq"].get("scored", True)}
    for failures in story:
        assert {name for name in failures if not name.endswith(("_in_silver", "_in_gold"))} == scored


def test_the_files_are_the_declared_ones_with_the_declared_columns(tmp_path: Path) -> None:
    write_week(tmp_path / "data" / "sample", START, 0)
    declared = {}
    for table in declared_tables():
        ingest = table["config"]["meta"]["dq"].get("ingest", [])
        for file in ingest if isinstance(ingest, list) else [ingest]:
            declared[Path(file["path"])] = {column["name"] for column in table["columns"]}
    assert {path: set(rows(tmp_path / path)[0]) for path in contents(tmp_path)} == declared


def test_the_story_repeats_with_later_dates(story: list[Failures], tmp_path: Path) -> None:
    week = 12 * 100 + 5
    later = write_week(tmp_path, START, week)
    assert {rule for rule in later if later[rule]} == {rule for rule in story[5] if story[5][rule]}
    newest = max(row["BEDAT"] for row in rows(tmp_path / "WP1" / "EKKO.csv"))
    assert date.fromisoformat(newest) == START + timedelta(weeks=week, days=-2)


def test_a_negative_week_is_refused(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="no week -1"):
        write_week(tmp_path, START, -1)
