"""The forecast and the distribution check, on seeded series."""

import math
import pickle
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from random import Random
from statistics import fmean, stdev
from zoneinfo import ZoneInfo

import pytest

from dq_monitor.common.errors import ConfigError
from dq_monitor.quality.forecast.calendars import check_country, describe, is_workday
from dq_monitor.quality.forecast.components import NO_EFFECT, AnnualEffects, MonthlyEffects, Scale
from dq_monitor.quality.forecast.distribution import Histogram, MixTracker
from dq_monitor.quality.forecast.incidents import Forecaster, judge
from dq_monitor.quality.forecast.series import Point

pytestmark = pytest.mark.quick

MONDAY = datetime(2023, 1, 9)
STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
# Numbers of days after MONDAY. None is near a holiday or the turn of a month.
A_MONDAY, A_TUESDAY, A_FRIDAY = 182, 183, 186


def series(mean, length=240, grain="day", noise=0.04, seed=1, start=MONDAY):
    random = Random(seed)
    moments = (start + n * STEPS[grain] for n in range(length))
    return [
        Point(t, (mean(t) if callable(mean) else mean) * math.exp(random.gauss(0, noise))) for t in moments
    ]


def postings(moment):
    return 5000 * is_workday(moment.date(), "DE")


def office(moment):
    return 300 * (8 <= moment.hour < 18) * postings(moment) / 5000


def times(points, factor, start, length=1, feedback=None):
    """The feedback goes to the first point that is changed."""
    return [
        Point(p.period, p.value * factor, feedback if n == start else None)
        if start <= n < start + length
        else p
        for n, p in enumerate(points)
    ]


def alerts(points, grain="day", country=None, **options):
    return [n for n, verdict in enumerate(judge(points, grain, country, **options)) if verdict.opens_incident]


def held(points, grain="day", country=None):
    return [n for n, verdict in enumerate(judge(points, grain, country)) if verdict.status == "anomaly"]


def on(points, day):
    return next(n for n, point in enumerate(points) if point.period == datetime.fromisoformat(day))


def statuses(points, first, length=1, grain="day", country=None):
    return [verdict.status for verdict in judge(points, grain, country)[first : first + length]]


def working(points, first, length):
    return [n for n in range(first, first + length) if points[n].value]


def weekdays(moment):
    return 5000 if moment.weekday() < 5 else 1500


@pytest.mark.parametrize(("grain", "points"), [("hour", 72), ("day", 21), ("week", 8)])
def test_it_says_that_it_is_learning(grain, points):
    found = statuses(series(100, 100, grain), 0, 100, grain)
    assert found == ["learning"] * points + ["normal"] * (100 - points)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12, -1])
def test_a_half_load_is_caught_at_any_scale(scale):
    points = times(series(lambda t: postings(t) * scale), 0.5, A_TUESDAY)
    assert held(points, country="DE") == [A_TUESDAY]


@pytest.mark.parametrize("seed", range(5))
def test_idle_weekends_and_holidays_are_quiet_from_the_first(seed):
    assert alerts(series(postings, 800, seed=seed), country="DE") == []


def test_a_holiday_counts_only_where_it_is_one():
    good_friday = (datetime(2023, 4, 7) - MONDAY).days
    assert good_friday in alerts(series(postings), country="US")


def test_a_load_is_missed_on_a_holiday_that_was_worked_last_year():
    unity_day = (datetime(2024, 10, 3) - MONDAY).days
    assert alerts(times(series(900, 700), 0, unity_day), country="DE") == [unity_day]


@pytest.mark.parametrize("country", [None, "DE", "US"])
@pytest.mark.parametrize("mean", [1000, weekdays, lambda t: 5000 * (t.weekday() < 5)])
@pytest.mark.parametrize("factor", [0, 0.5])
def test_a_short_load_at_the_years_end_never_passes(country, mean, factor):
    points = series(mean, 730)
    for first in (on(points, "2023-12-24"), on(points, "2024-12-24")):
        days = working(points, first, 10)
        whole = judge(times(points, factor, first, 10), "day", country)
        assert "normal" not in {whole[n].status for n in days}
        assert "normal" not in {statuses(times(points, factor, n), n, country=country)[0] for n in days}


@pytest.mark.parametrize("country", [None, "DE"])
@pytest.mark.parametrize(
    ("mean", "day", "status"),
    [
        pytest.param(1000, "2023-12-27", "anomaly", id="it does not rest at weekends"),
        pytest.param(weekdays, "2023-12-27", "undecided", id="nothing is known"),
        pytest.param(weekdays, "2023-12-29", "anomaly", id="the days before were worked"),
        pytest.param(weekdays, "2024-12-27", "anomaly", id="it was worked last year"),
    ],
)
def test_a_half_load_between_the_years_is_judged_by_what_is_known(country, mean, day, status):
    points = series(mean, 730)
    assert statuses(times(points, 0.5, on(points, day)), on(points, day), country=country) == [status]


def test_a_half_load_in_the_week_or_an_hour_of_christmas_never_passes():
    weeks, hours = series(1000, 110, "week"), series(office, 24 * 50, "hour", start=datetime(2023, 11, 13))
    first, second, hour = on(weeks, "2023-12-25"), on(weeks, "2024-12-23"), on(hours, "2023-12-27T10:00")
    assert statuses(times(weeks, 0.5, first), first, grain="week") == ["undecided"]
    assert statuses(times(weeks, 0.5, second), second, grain="week") == ["anomaly"]
    assert statuses(times(hours, 0.5, hour, 3), hour, 3, "hour", "DE") == ["undecided"] * 3


@pytest.mark.parametrize(
    ("mean", "day", "status"),
    [
        (1000, "2023-04-07", "anomaly"),
        (weekdays, "2023-04-07", "undecided"),
        (weekdays, "2023-10-03", "anomaly"),
    ],
)
def test_an_empty_load_on_a_new_holiday_never_passes(mean, day, status):
    points = series(mean, 300)
    assert statuses(times(points, 0, on(points, day)), on(points, day), country="DE") == [status]


def test_a_company_that_closes_on_holidays_is_soon_normal_on_them():
    points = series(postings, 800)
    undecided = [n for n, status in enumerate(statuses(points, 0, 800, country="DE")) if status != "normal"]
    assert undecided[21:] == [on(points, "2023-04-07"), on(points, "2023-04-10")]


def test_one_undecided_day_does_not_vouch_for_next_years():
    points = series(weekdays, 730)
    first, second = on(points, "2023-12-27"), on(points, "2024-12-27")
    assert statuses(times(times(points, 0.5, first), 0.5, second), second) == ["undecided"]


def test_a_quiet_years_end_is_normal_when_it_comes_again():
    points = series(lambda t: weekdays(t) * (1 if (1, 2) < (t.month, t.day) < (12, 24) else 0.5), 730)
    first, second = on(points, "2023-12-27"), on(points, "2024-12-27")
    assert statuses(points, first) + statuses(points, second) == ["undecided", "normal"]
    assert statuses(times(points, 0.5, second), second) == ["anomaly"]


@pytest.mark.parametrize("country", [None, "DE"])
@pytest.mark.parametrize("factor", [0, 0.5, 2, -1])
def test_an_idle_weekend_says_nothing_of_fridays_incident(country, factor):
    points = times(series(lambda t: 5000 * (t.weekday() < 5)), factor, A_FRIDAY)
    assert statuses(points, A_FRIDAY, 4, country=country) == ["anomaly", "undecided", "undecided", "normal"]


def test_a_trickle_does_not_keep_an_incident_open_until_the_next_peak():
    points = times(series(lambda t: 20 if t.weekday() else 5000), 0.5, A_MONDAY)
    assert statuses(points, A_MONDAY, 6) == ["anomaly", *["undecided"] * 4, "normal"]


def test_idle_hours_do_not_make_an_incident_the_new_level():
    points, last = series(office, 24 * 42, "hour"), 24 * 32 + 17
    verdicts = judge(times(points, 0.5, last), "hour", "DE")
    assert [verdict.status for verdict in verdicts[last : last + 64]] == [
        "anomaly",
        *["undecided"] * 62,
        "normal",
    ]
    assert "normal" not in statuses(times(points, 0.5, last, 66), last, 66, "hour", "DE")


def test_a_confirmed_incident_inside_the_band_ends_at_a_point_as_expected():
    points = series(1000, noise=0.02)
    assert held(times(points, 0.97, A_TUESDAY, 5, "real")) == [A_TUESDAY]


@pytest.mark.parametrize("length", [23 / 24, 25 / 24])
@pytest.mark.parametrize("fills_it", [True, False])
def test_a_day_of_another_length_is_normal_and_teaches_nothing(length, fills_it):
    plain = series(2400, noise=0)
    points = times(plain, length if fills_it else 1, A_TUESDAY)
    points[A_TUESDAY] = points[A_TUESDAY]._replace(length=length)
    verdicts = judge(points, "day")
    assert verdicts[A_TUESDAY].status == "normal"
    assert verdicts[A_TUESDAY].lower < min(2400, 2400 * length) < max(2400, 2400 * length)
    assert verdicts[A_TUESDAY].upper > max(2400, 2400 * length)
    assert verdicts[-1][1:4] == pytest.approx(judge(plain, "day")[-1][1:4])
    points[A_TUESDAY] = points[A_TUESDAY]._replace(value=2000)
    assert alerts(points) == [A_TUESDAY]


def test_the_state_stays_small_and_goes_on_after_pickling():
    points, forecaster, verdicts = (
        times(series(postings, 4000, noise=0.1), 0, 3000, 999),
        Forecaster("day", "DE"),
        [],
    )
    for first in range(0, 4000, 250):
        verdicts += map(forecaster.judge, points[first : first + 250])
        state = pickle.dumps(forecaster)
        forecaster = pickle.loads(state)
        assert len(state) < 20_000
    assert verdicts == judge(points, "day", "DE")


def test_month_end_peaks_are_expected_and_missed():
    def closes(moment):
        later = (moment.date() + timedelta(n) for n in range(1, 7))
        return postings(moment) and not any(is_workday(d, "DE") for d in later if d.month == moment.month)

    points = series(lambda t: postings(t) * (3 if closes(t) else 1), 330, start=datetime(2023, 1, 2))
    august = next(n for n, point in enumerate(points) if point.period == datetime(2023, 8, 31))
    assert alerts(points, country="DE") == []
    assert judge(points, "day", "DE")[august].expected == pytest.approx(15000, rel=0.15)
    assert alerts(times(points, 1 / 3, august), country="DE") == [august]


def test_a_high_season_alerts_in_its_first_year_only():
    points = series(lambda t: 2000 if t.month == 11 else 1000, 1100)
    assert [points[n].period for n in alerts(points)] == [datetime(2023, 11, 1)]
    third = (datetime(2025, 11, 12) - MONDAY).days
    assert judge(points, "day")[third].expected == pytest.approx(2000, rel=0.2)


@pytest.mark.parametrize(("first", "days", "second"), [(0, 1, 0.5), (2, 1, 2), (2.2, 12, 2)])
def test_a_fault_does_not_hide_one_a_year_later(first, days, second):
    points = times(times(series(1000, 600), first, A_TUESDAY, days), second, A_TUESDAY + 364)
    assert alerts(points) == [A_TUESDAY, A_TUESDAY + 364]


@pytest.mark.parametrize(("feedback", "years"), [(None, 2), ("false_alarm", 0)])
def test_a_yearly_peak_is_learned_from_feedback_or_from_its_return(feedback, years):
    peaks = [A_FRIDAY, A_FRIDAY + 364, A_FRIDAY + 728]
    points = series(1000, 950)
    for peak in peaks:
        points = times(points, 3, peak, feedback=feedback if peak == A_FRIDAY else None)
    assert alerts(points) == peaks[:years]


def test_a_peak_on_a_day_of_the_month_leaves_weekends_idle():
    points = series(lambda t: postings(t) * (2 if t.day == 15 else 1), 400)
    verdicts = judge(points, "day", "DE")
    idle = [v for p, v in zip(points, verdicts, strict=True) if p.period.weekday() > 4][6:]
    assert {(verdict.expected, verdict.opens_incident) for verdict in idle} == {(0, False)}


def test_a_marginal_hour_alerts_only_if_the_next_confirms_it():
    points, hour = series(1000, 24 * 21, "hour", noise=0.02), 24 * 16 + 10
    assert alerts(times(points, 0.78, hour), "hour") == []
    assert alerts(times(points, 0.78, hour, 3), "hour") == [hour + 1]


def test_an_outage_is_caught_however_noisy_the_series():
    assert A_TUESDAY in alerts(times(series(1000, noise=0.4), 0, A_TUESDAY))


def test_hours_have_their_own_pattern():
    points, tuesday_ten = series(office, 24 * 42, "hour"), 24 * 36 + 10
    assert alerts(points, "hour", "DE") == []
    assert held(times(points, 0.5, tuesday_ten), "hour", "DE") == [tuesday_ten]


def test_an_outage_stays_open_over_idle_weekends_and_teaches_nothing():
    points = series(postings)
    broken = times(points, 0, A_TUESDAY, 16)
    assert held(broken, country="DE") == working(points, A_TUESDAY, 16)
    assert alerts(broken, country="DE") == [A_TUESDAY]
    before, after = (judge(p, "day", "DE")[A_TUESDAY + 16] for p in (points, broken))
    assert after[1:4] == pytest.approx(before[1:4], rel=0.08)


@pytest.mark.parametrize("factor", [2.2, 0.4, -1])
def test_a_lasting_change_becomes_the_level(factor):
    points = times(series(postings, 330), factor, A_TUESDAY, 999)
    assert held(points, country="DE") == working(points, A_TUESDAY, 14)


@pytest.mark.parametrize("mean", [1000, postings])
def test_an_outage_becomes_the_level_only_if_a_person_says_so(mean):
    points = series(mean, 700)
    broken = times(points, 0, A_TUESDAY, 999)
    assert alerts(broken, country="DE") == [A_TUESDAY]
    assert "normal" not in statuses(broken, A_TUESDAY, 999, country="DE")
    assert held(broken, country="DE")[-1] == working(points, 690, 10)[-1]
    assert held(times(points, 0, A_TUESDAY, 999, "new_normal"), country="DE") == []


@pytest.mark.parametrize("days", [61, 183])
def test_a_long_outage_outlasts_a_stray_load_and_ends_when_the_rows_are_back(days):
    points = series(100, 500)
    broken = times(points, 0, A_TUESDAY, days)
    broken[A_TUESDAY + 35] = broken[A_TUESDAY + 35]._replace(value=20)
    assert held(broken) == list(range(A_TUESDAY, A_TUESDAY + days))


@pytest.mark.parametrize("first", range(30, 34))
def test_weeks_of_half_loads_are_no_monthly_pattern(first):
    assert held(times(series(1000, 46, "week"), 0.5, first, 99), "week") == list(range(first, first + 5))


def test_a_return_to_the_old_level_is_no_incident():
    assert alerts(times(series(postings), 2.2, A_TUESDAY, 20), country="DE") == [A_TUESDAY]


def test_a_table_that_starts_to_fill_gets_a_pattern():
    points = times(series(postings, 330), 0, 0, A_MONDAY)
    assert alerts(points, country="DE") == [A_MONDAY]
    assert alerts(times(points, 0.5, A_TUESDAY + 70), country="DE") == [A_MONDAY, A_TUESDAY + 70]


def test_a_weekday_that_was_off_for_a_month_may_come_back():
    points, fridays = series(1000), [A_FRIDAY + 7 * n for n in range(4)]
    for friday in fridays:
        points = times(points, 0.5, friday)
    assert alerts(points) == fridays


def test_a_new_working_day_is_learned():
    points = series(lambda t: 2000 if t.weekday() == 5 and t.month > 6 else postings(t), 330)
    assert 1 <= len(alerts(points, country="DE")) <= 4


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_drift_is_caught_before_a_static_threshold_is(seed):
    points = series(lambda t: 1000 if t.weekday() < 5 else 800, 300, seed=seed)
    past = [point.value for point in points[:A_MONDAY]]
    drifting = [p._replace(value=p.value * 0.99 ** max(0, n - A_MONDAY)) for n, p in enumerate(points)]
    static = next(n for n, p in enumerate(drifting) if p.value < fmean(past) - 3 * stdev(past))
    assert A_MONDAY < alerts(drifting)[0] < static


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_gauge_that_shifts_inside_its_band_alerts_once(seed):
    points, first = series(43.5, 24 * 21, "hour", noise=0.015, seed=seed), 24 * 15
    [alert] = alerts(times(points, 0.88, first, 999), "hour")
    assert first <= alert < first + 24


@pytest.mark.parametrize("seed", range(3))
def test_a_flat_series_with_rare_bursts_does_not_storm(seed):
    random, points = Random(seed), series(0.1, 24 * 28, "hour", noise=0.02, seed=seed)
    for first in random.sample(range(len(points)), 40):
        points = times(points, random.uniform(50, 300), first) if points[first].value < 1 else points
    assert len(alerts(points, "hour")) <= 10


def test_double_loads_are_no_bursts():
    points, days = series(1000), [A_TUESDAY + 9 * n for n in range(5)]
    for day in days:
        points = times(points, 2, day)
    assert alerts(points) == days


@pytest.mark.parametrize("seed", range(3))
def test_a_collapse_that_slides_on_and_slowly_recovers_alerts_at_most_twice(seed):
    def share(days):
        return 1 if days < 0 else max(0.6 * 0.94**days, min(0.08 * 1.01**days, 1))

    points = series(lambda t: weekdays(t) * share((t - MONDAY).days - A_MONDAY), 340, seed=seed)
    assert 1 <= len(alerts(points)) <= 2


def test_steady_growth_is_no_drift():
    assert alerts(series(lambda t: 100 * 1.004 ** (t - MONDAY).days, 800)) == []


def test_the_band_follows_the_noise():
    def width(noise):
        verdict = judge(series(1000, noise=noise), "day")[A_TUESDAY]
        return verdict.upper - verdict.lower

    assert width(0.002) * 2 < width(0.04) < width(0.15) / 2


def test_band_width_widens_the_band():
    points = times(series(1000), 0.72, A_TUESDAY)
    assert (alerts(points), alerts(points, band_width=2)) == ([A_TUESDAY], [])


def test_a_steady_average_ignores_a_wobble_but_not_a_step():
    points = series(19.99, noise=0.0001)
    assert (alerts(times(points, 1.01, A_TUESDAY)), alerts(times(points, 1.08, A_TUESDAY))) == (
        [],
        [A_TUESDAY],
    )


@pytest.mark.parametrize(("rate", "raised"), [(0.002, 0.05), (0, 0.3)])
def test_a_rate_near_zero_that_jumps_is_caught(rate, raised):
    random = Random(2)
    points = [p._replace(value=sum(random.random() < rate for _ in range(1000)) / 1000) for p in series(0)]
    points[A_TUESDAY] = points[A_TUESDAY]._replace(value=raised)
    assert held(points) == [A_TUESDAY]


@pytest.mark.parametrize("grain", STEPS)
@pytest.mark.parametrize(
    "value",
    [
        pytest.param(lambda r: 7, id="constant"),
        pytest.param(lambda r: 0, id="zero"),
        pytest.param(lambda r: r.gauss(-500, 20), id="negative"),
        pytest.param(lambda r: r.gauss(0, 1e6), id="around zero"),
        pytest.param(lambda r: r.choice([None, math.nan, math.inf, 100, r.gauss(100, 3)]), id="gappy"),
        pytest.param(lambda r: sum(r.random() < 0.03 for _ in range(100)), id="small counts"),
        pytest.param(lambda r: int(r.random() < 0.1), id="rare events"),
        pytest.param(lambda r: r.lognormvariate(0, 1), id="skewed"),
    ],
)
def test_awkward_series_do_not_storm(value, grain):
    random = Random(3)
    points = [point._replace(value=value(random)) for point in series(0, 500, grain)]
    verdicts = judge(points, grain, "DE")
    assert sum(verdict.opens_incident for verdict in verdicts) <= 10
    assert all(v.lower <= v.expected <= v.upper for v in verdicts if v.status in ("normal", "anomaly"))


@pytest.mark.parametrize("seed", range(30))
def test_wild_values_and_feedback_give_finite_bands(seed):
    random, grain = Random(seed), list(STEPS)[seed % 3]
    points = []
    for point in series(0, 400, grain):
        if not points or random.random() < 0.1:
            level = random.choice([0, 0, 1, -1]) * 10.0 ** random.choice([-300, -90, -3, 0, 5, 90, 300])
        feedback = random.choice([None] * 20 + ["real", "false_alarm", "new_normal"])
        points.append(Point(point.period, level * random.choice([1, 1, 1.1, 0]), feedback))
    for verdict in judge(points, grain, "DE"):
        if verdict.status in ("normal", "anomaly"):
            assert -math.inf < verdict.lower <= verdict.expected <= verdict.upper < math.inf


def test_gaps_are_named_and_leave_an_incident_open():
    points = times(series(1000), 0, A_TUESDAY, 3)
    points[A_TUESDAY + 1] = points[A_TUESDAY + 1]._replace(value=None)
    assert judge(points, "day")[A_TUESDAY + 1].status == "gap"
    assert (alerts(points), held(points)) == ([A_TUESDAY], [A_TUESDAY, A_TUESDAY + 2])


@pytest.mark.parametrize("month", [3, 10])
def test_a_clock_change_is_quiet(month):
    utc = series(1, 24 * 40, "hour", start=datetime(2023, month, 1, tzinfo=UTC))
    local = [
        p._replace(period=p.period.astimezone(ZoneInfo("Europe/Berlin")).replace(tzinfo=None)) for p in utc
    ]
    assert alerts([p._replace(value=p.value * (50 + office(p.period))) for p in local], "hour", "DE") == []


def test_a_false_alarm_is_closed_and_widens_later_bands_only():
    def dips(feedback):
        return times(
            times(series(1000, noise=0.02), 0.68, A_TUESDAY, feedback=feedback), 0.68, A_TUESDAY + 42
        )

    plain, excused = judge(dips(None), "day"), judge(dips("false_alarm"), "day")
    assert excused[:A_TUESDAY] == plain[:A_TUESDAY]
    assert excused[A_TUESDAY][:4] == ("normal", *plain[A_TUESDAY][1:4])
    assert (alerts(dips(None)), alerts(dips("false_alarm"))) == ([A_TUESDAY, A_TUESDAY + 42], [])


def test_a_gross_false_alarm_does_not_blind_the_band():
    points = times(times(series(1000), 0.1, A_TUESDAY, 3, "false_alarm"), 0.5, A_TUESDAY + 14)
    assert alerts(points) == [A_TUESDAY + 14]


def test_an_excused_event_may_grow_but_not_into_an_outage():
    storm = times(series(1000), 0.6, A_TUESDAY, feedback="false_alarm")
    assert alerts(times(storm, 0.35, A_TUESDAY + 1)) == []
    assert alerts(times(storm, 0, A_TUESDAY + 1)) == [A_TUESDAY + 1]


@pytest.mark.parametrize("mean", [1000, weekdays, postings])
@pytest.mark.parametrize("answered", [1, 95])
def test_an_excused_outage_teaches_no_zeros(mean, answered):
    points, back = series(mean, 400), A_TUESDAY + 98
    broken = times(points, 0, A_TUESDAY, 98)
    for n in working(points, A_TUESDAY, answered):
        broken[n] = broken[n]._replace(feedback="false_alarm")
    verdicts = judge(broken, "day", "DE")
    assert alerts(broken, country="DE") == ([working(points, A_TUESDAY, 30)[11]] if answered == 1 else [])
    assert verdicts[back].expected == pytest.approx(points[back].value, rel=0.15)
    assert back + 7 in alerts(times(broken, 0.5, back + 7), country="DE")


def test_many_false_alarms_do_not_excuse_a_half_or_double_load():
    points = series(1000, 330)
    for n, factor in enumerate([0.72, 1.4, 0.6, 1.7, 0.5, 2]):
        points = times(points, factor, A_TUESDAY + 21 * n, feedback="false_alarm" if n < 4 else None)
    assert alerts(points) == [A_TUESDAY + 84, A_TUESDAY + 105]


def test_an_excused_level_that_lasts_is_adopted_in_silence():
    points = times(series(1000), 2, A_TUESDAY, 999, "false_alarm")
    assert alerts(points) == []
    assert judge(points, "day")[-1].expected == pytest.approx(2000, rel=0.1)


@pytest.mark.parametrize("factor", [3, 0.3, 0])
def test_a_new_normal_holds_at_once(factor):
    points = times(series(postings), factor, A_TUESDAY, 14, "new_normal")
    assert alerts(points, country="DE") == [A_TUESDAY + 14]


def test_a_new_normal_lifts_a_rate_from_zero():
    assert alerts(times(times(series(0.3), 0, 0, A_TUESDAY), 1, A_TUESDAY, feedback="new_normal")) == []


def test_a_real_incident_stays_open_for_longer():
    points = times(series(1000, 300), 0.5, A_TUESDAY, 999, "real")
    assert held(points) == list(range(A_TUESDAY, A_TUESDAY + 30))


def test_the_calendar():
    assert is_workday(date(2025, 1, 6), "DE") and not is_workday(date(2025, 1, 6), "DE-BY")
    assert is_workday(date(2025, 1, 1), None) and not is_workday(date(2025, 1, 4), None)
    assert is_workday(date(2025, 1, 5), "SA") and not is_workday(date(2025, 1, 3), "SA")
    # Good Friday fell on the 29th.
    assert describe(datetime(2024, 3, 28), "day", "DE").place_in_month == (0, -1, False)


@pytest.mark.parametrize("country", ["XX", "DE-XX", "Deutsch land", ""])
def test_an_unknown_country_is_refused(country):
    with pytest.raises(ConfigError, match=f"'{country}'"):
        check_country(country)


def test_the_scale_is_a_logarithm_far_from_zero():
    scale = Scale(1)
    assert scale.distance(1000, 2000) == pytest.approx(math.log(2))
    assert scale.move(-3, scale.distance(-3, 0.5)) == pytest.approx(0.5)


def test_one_odd_month_or_year_does_not_move_the_forecast():
    monthly, annual, period = (
        MonthlyEffects(),
        AnnualEffects("day"),
        describe(datetime(2023, 2, 15), "day", None),
    )
    for surprise in (0.01, 0.9, -0.02):
        monthly.remember(period, surprise, notable=0.1)
    annual.remember(period, 0.9, is_doubtful=False)
    assert monthly.effect(period) == NO_EFFECT
    assert annual.effect(describe(datetime(2024, 2, 15), "day", None)) == (0, 0, 0.9)


def amounts(random, rows, scale=1.0):
    return Counter(1.05 ** round(math.log(scale * random.lognormvariate(4, 0.7), 1.05)) for _ in range(rows))


def units(random, rows, weights=(70, 25, 4, 1)):
    return Counter(random.choices(["PC", "KG", "M", None], weights, k=rows))


def batches(counts, length=80):
    random = Random(4)
    return [Histogram(counts(random, n)) for n in range(length)]


def judge_histograms(found, grain):
    return list(map(MixTracker(grain).judge, found))


def held_batches(found):
    return [n for n, (_, verdict) in enumerate(judge_histograms(found, "day")) if verdict.status == "anomaly"]


@pytest.mark.parametrize("make", [amounts, units])
def test_clean_batches_of_any_size_are_quiet(make):
    assert held_batches(batches(lambda random, n: make(random, random.choice([1, 5, 30, 800])), 200)) == []


def test_a_change_of_unit_stays_open_over_a_tiny_batch():
    found = batches(lambda random, n: amounts(random, 3 if n == 52 else 400, 2.2 if 50 <= n < 55 else 1))
    assert held_batches(found) == [50, 51, 52, 53, 54]
    assert sum(verdict.opens_incident for _, verdict in judge_histograms(found, "day")) == 1


@pytest.mark.parametrize(
    "odd", [{"PC": 250, "KG": 700, "M": 50}, {"PC": 600, "KG": 200, "LB": 200}, {None: 900}]
)
def test_another_mix_a_new_category_and_nulls_are_caught(odd):
    assert held_batches(batches(lambda random, n: odd if n == 50 else units(random, 1000))) == [50]


def test_a_constant_number_that_changes_is_caught():
    assert held_batches(batches(lambda random, n: {{40: 0.5, 50: 2.0}.get(n, 1.0): 100})) == [40, 50]


def test_a_mix_that_always_varies_is_judged_against_its_own_history():
    found = batches(lambda random, n: units(random, 1000, (25, 70, 4, 1) if n % 7 > 4 else (70, 25, 4, 1)))
    assert held_batches(found) == []
    assert max(psi for psi, _ in judge_histograms(found, "day")[21:]) > 0.25


@pytest.mark.parametrize(("feedback", "days"), [(None, 10), ("real", 30), ("new_normal", 0)])
def test_a_lasting_mix_becomes_the_baseline(feedback, days):
    found = batches(lambda random, n: amounts(random, 300, 1000 if n >= 40 else 1))
    found[40] = found[40]._replace(feedback=feedback)
    assert held_batches(found) == list(range(40, 40 + days))


def test_an_empty_batch_is_a_gap():
    verdicts = judge_histograms(batches(lambda random, n: [{}, {"PC": 0}, {"PC": 9}][min(n, 2)]), "day")
    assert [verdict.status for _, verdict in verdicts[:24]] == ["gap"] * 2 + ["learning"] * 21 + ["normal"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([100] * 6 + [0] * 40, [7]),
        ([0, 90, 100, 110, 100, 60, 0] * 2 + [0] * 30, [15]),
        ([0, 90, 100, 110, 100, 60, 0] * 3, []),
        ([20, 50, 30, 20, 50, 0, 0, 0, 30, 0, 20, 50, 0, 0, 30, 0], []),
    ],
)
def test_a_young_series_that_was_regular_may_not_run_empty(values, expected):
    assert alerts([Point(MONDAY + timedelta(days=n), value) for n, value in enumerate(values)]) == expected
