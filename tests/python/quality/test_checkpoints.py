"""A run that goes on from checkpoints stores what a run without them does."""

import os
import pickle
import random
import shutil
from datetime import date, timedelta

import pytest
from support.monitored_table import declare, fill, scan

from dq_monitor.quality.forecast.incidents import Forecaster
from dq_monitor.quality.monitors.checkpoints import loads

CHECKPOINTS = "target/dq/local/checkpoints"
START = date(2025, 12, 1)
STORED = """
    select attempt_number, metrics.* exclude (attempt_id, value, expected, lower_bound, upper_bound),
        round(value, 5), round(expected, 5), round(lower_bound, 5), round(upper_bound, 5)
    from DQ_HISTORY.metrics inner join DQ_HISTORY.attempts using (attempt_id) order by all"""


@pytest.fixture
def replayed(monkeypatch):
    points, judge = [], Forecaster.judge
    monkeypatch.setattr(Forecaster, "judge", lambda self, point: points.append(point) or judge(self, point))
    return points


def mishap(chance, day, since):
    """Returns a statement that spoils or mends the table."""
    then, system = day - timedelta(chance.choice([0, 1, 5, 20, 40])), chance.choice("ABC")
    return chance.choice(
        [
            f"delete from t where system = '{system}' and stamp >= '{since}'",
            f"delete from t where system = '{system}' and stamp::date = '{then}' and hash(amount) % 2 = 0",
            f"insert into t select * from t where stamp::date = '{then}'",
            f"update t set amount = null where stamp >= '{since}'",
            f"delete from t where stamp < '{day - timedelta(60)}'",
            f"insert into t values ('{then}', 'new', 1)",
        ]
    )


def test_checkpoints_change_no_result(empty, tmp_path, replayed):
    declare(
        empty,
        {"kind": "volume", "name": "rows", "segment_by": "system"},
        {"kind": "volume", "name": "weekly", "grain": "week", "lag": "40d"},
        {"kind": "metric", "name": "mean", "measure": "avg(amount)"},
        {"kind": "distribution", "name": "mix", "column": "system"},
        {"kind": "volume", "name": "whole", "time_column": None},
    )
    for system in "ABC":
        fill(empty, "2025-08-01", START, system=system)
    scan(empty, START)
    cold, chance, day, points = empty.copy_to(tmp_path / "cold"), random.Random(4), START, [0, 0]
    for step in [1, 1, 20, 0, 1, 7, 1, 1, 0, 7, 3, 1]:
        since, day, results = day + timedelta(1), day + timedelta(step), []
        statement, old = mishap(chance, day, since), day - timedelta(chance.choice([2, 25]))
        said = chance.choice([None, None, "real", "false_alarm", "new_normal"])
        shutil.rmtree(cold.folder / CHECKPOINTS)
        for number, project in enumerate((empty, cold)):
            for system in "ABC":
                fill(project, since, day, system=system)
            project.sql(statement)
            project.sql(
                "insert into DQ_HISTORY.feedback (rule_key, segment, period_start, verdict, given_at) "
                "select distinct rule_key, segment, period_start, $said, now() from DQ_HISTORY.metrics "
                "where period_start::date = $old and segment != 'B' and $said is not null",
                {"said": said, "old": old},
            )
            replayed.clear()
            results.append(scan(project, day))
            points[number] += len(replayed)
        assert results[0] == results[1]
    assert empty.sql(STORED) == cold.sql(STORED)
    assert points[0] < 0.8 * points[1]


def test_only_recent_periods_are_replayed_while_the_history_is_as_it_was_left(empty, replayed):
    declare(empty, {"kind": "volume", "name": "rows"})
    fill(empty, "2025-08-02", "2025-12-06")

    def points_on(day):
        replayed.clear()
        assert scan(empty, day)["rows"]["status"] == "pass"
        return len(replayed)

    assert (points_on("2025-12-02"), points_on("2025-12-03")) == (123, 16)
    empty.sql("update DQ_HISTORY.attempts set status = 'failed' where run_date = '2025-12-03'")
    assert points_on("2025-12-04") == 125
    [file] = (empty.folder / CHECKPOINTS).iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert points_on("2025-12-05") == 126


def test_a_late_mark_removes_the_checkpoints(empty):
    declare(empty, {"kind": "volume", "name": "rows", "segment_by": "system"})
    fill(empty, "2025-11-01", START, system="S3CRET")
    scan(empty, START)
    [file] = (empty.folder / CHECKPOINTS).iterdir()
    assert b"S3CRET" in file.read_bytes()
    empty.edit(
        "models/s.yml",
        "    name: t\n",
        "    name: t\n    columns: [{name: system, config: {meta: {dq: {sensitive: true}}}}]\n",
    )
    scan(empty, START, code=1)
    assert not file.exists()


@pytest.mark.quick
def test_a_checkpoint_can_name_no_other_code():
    with pytest.raises(pickle.UnpicklingError):
        loads(pickle.dumps(os.getcwd))
