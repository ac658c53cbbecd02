"""dq backtest, on files as people write them."""

import csv
from datetime import UTC, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.authoring.backtest import backtest_files
from dq_monitor.common.errors import ConfigError
from dq_monitor.quality.forecast.incidents import judge
from dq_monitor.quality.forecast.series import Point

pytestmark = pytest.mark.quick

START = datetime(2024, 1, 8)


def days(length=60):
    """With an outage on the 45th, and later ones, a leak and a new level."""
    random = Random(1)

    def factor(n):
        return 0 if n % 150 in (45, 46) else 1 - (n - 100) / 50 if 100 < n < 120 else 2 if n > 300 else 1

    return [(START + timedelta(n), round(random.gauss(2000, 50) * factor(n), 2)) for n in range(length)]


def plain(rows):
    return "timestamp,value\n" + "".join(f"{day:%Y-%m-%d},{value}\n" for day, value in rows)


@pytest.fixture
def replay(tmp_path):
    def replay(text, grain="day", country=None):
        (tmp_path / "rows.csv").write_text(text, encoding="utf-8")
        list(backtest_files([tmp_path / "rows.csv"], grain, country, tmp_path / "out"))
        with (tmp_path / "out/rows.csv").open(newline="") as file:
            return list(csv.reader(file))

    return replay


def test_it_writes_the_monitors_own_verdicts(replay):
    header, *rows = replay(plain(days()), country="DE")
    verdicts = judge([Point(*day) for day in days()], "day", "DE")
    assert header == ["timestamp", "value", "expected", "lower", "upper", "is_anomaly"]
    assert rows[0] == ["2024-01-08", str(days()[0][1]), "", "", "", "0"]
    assert [n for n, row in enumerate(rows) if row[5] == "1"] == [45]
    assert [float(cell) for cell in rows[50][2:5]] == pytest.approx(verdicts[50][1:4])


def test_later_points_never_change_an_earlier_verdict(replay):
    whole = replay(plain(days(450)), country="DE")
    for end in (10, 22, 46, 112, 305, 420):
        other_future = [(day, -7.5) for day, _ in days(450)[end:]]
        assert replay(plain(days(450)[:end]), country="DE") == whole[: end + 1]
        assert replay(plain(days(450)[:end] + other_future), country="DE")[: end + 1] == whole[: end + 1]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("\ufeff Timestamp , VALUE ", lambda day, value: f"{day:%Y-%m-%d},{value}"),
        ("note;value;timestamp", lambda day, value: f"x;{value};{day:%Y-%m-%d}"),
        ("timestamp;value", lambda day, value: f"{day:%d.%m.%Y};" + str(value).replace(".", ",")),
        ("timestamp,value", lambda day, value: f'{day:%Y-%m-%d}T00:00:00+09:00,"{value:,}"'),
    ],
)
def test_other_notations_give_the_same_verdicts(replay, header, line):
    rows = replay("\n".join([header, *(line(*day) for day in days())]), country="")
    assert [row[2:] for row in rows] == [row[2:] for row in replay(plain(days()))]


def test_rows_keep_their_order_and_spelling(replay):
    text = plain(days()[::-1]) + "2024-01-07 00:00,1.50e3\n2024-01-06,\n2024-01-05,NaN\n"
    rows = replay(text)
    assert [",".join(row[:2]) for row in rows] == text.splitlines()
    assert [row[0] for row in rows if row[5] == "1"] == ["2024-02-22"]


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M%z", "%Y-%m-%d %H:%M"])
def test_an_hour_may_repeat_when_clocks_go_back(replay, form):
    hours = (datetime(2024, 10, 10, tzinfo=UTC) + timedelta(hours=n) for n in range(600))
    local = [hour.astimezone(ZoneInfo("Europe/Berlin")) for hour in hours]
    rows = replay(
        "timestamp,value\n" + "".join(f"{t:{form}},{900 if t.hour == 6 else 90}\n" for t in local), "hour"
    )
    assert [row[5] for row in rows[1:]] == ["0"] * 600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("timestamp,rows\n2024-01-01,5\n", "one column named value"),
        ("timestamp,value\n2024-01-01,5\n2024-02-30,6\n", "line 3: '2024-02-30' is not a timestamp"),
        ("timestamp,value\n2024-01-01,5\n2024-01-02,many\n", "line 3: 'many' is not a number"),
        ("timestamp,value\n01/02/2024,5\n01/03/2024,6\n", "line 2: dates such as '01/02/2024'"),
        ("timestamp;value\n2024-01-01;1.234\n2024-01-02;2.345\n", "line 2: numbers such as '1.234'"),
        ("timestamp,value\n2024-01-01T08:00,5\n2024-01-01T09:00,6\n", "lines 2 and 3, fall in the same day"),
    ],
)
def test_what_is_unclear_is_refused(replay, tmp_path, text, message):
    with pytest.raises(ConfigError, match=f"rows.csv.*{message}"):
        replay(text)
    assert not (tmp_path / "out").exists()


def test_wrong_usage_is_refused(tmp_path):
    first, second = tmp_path / "rows.csv", tmp_path / "other/rows.csv"
    second.parent.mkdir()
    for path in (first, second):
        path.write_text(plain(days(3)))
    for files, grain, country, out, message in [
        ([first, second], "day", None, tmp_path / "out", "would both be written"),
        ([first], "day", None, tmp_path / "other/..", "would be overwritten"),
        ([first], "day", None, second, "is a file"),
        ([first], "daily", None, tmp_path / "out", "'daily' is not a grain"),
        ([first], "day", "XX", tmp_path / "out", "No public holidays"),
        ([first, tmp_path / "absent.csv"], "day", None, tmp_path / "out", "absent.csv"),
    ]:
        with pytest.raises(ConfigError, match=message):
            list(backtest_files(files, grain, country, out))
    assert first.read_text() == plain(days(3))
    assert not (tmp_path / "out").exists()
