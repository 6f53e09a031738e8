import pandas as pd
import pytest

import motivlab
from gym_addiction import Day
from gym_vigor import measures

BRIEF = Day(hours=0.02)


def events(*rows, **columns):
    return pd.DataFrame(rows, columns=["time", "event"]).assign(subject="R1", **columns)


def test_a_simulated_rats_events_give_back_its_steps_and_its_drug_level():
    days = [Day(hours=0.2), Day(hours=3, schedule="PR", shock=0.1), Day(hours=0.1, dose=0, prime=1)]
    options = {"env_kwargs": {"days": days}, "subjects": 2, "workers": 1, "record": True}
    result = motivlab.run("SelfAdministration-v0", "homeostatic", **options)
    found, true = motivlab.steps_from_events(result.events, days), result.steps
    columns = ["subject", "day", "state", "next_state", "dose", "amount", "level", "away"]
    pd.testing.assert_frame_equal(found[columns], true[columns], check_dtype=False)
    seen = true.action != 3  # a food press that pays nothing is no event
    pd.testing.assert_frame_equal(
        found[seen][["action", "reward"]], true[seen][["action", "reward"]], check_dtype=False
    )
    measured = measures.drug_level(result.events.query("session == 1 and subject == 0"), 720, dose=0.75)
    assert measured.level[1:180].tolist() == pytest.approx(true.level[:179].tolist())


def test_real_times_are_put_in_steps_and_no_infusion_is_lost():
    table = events(
        (0.1, "press"), (0.1, "infusion"), (2, "press"), (9, "inactive"), (20.5, "press"), (20.5, "infusion")
    )
    steps = motivlab.steps_from_events(table, BRIEF)
    assert steps.action[:8].tolist() == [1, 0, 2, 0, 0, 1, 1, 0]
    assert steps.index[steps.dose].tolist() == [0, 6]
    assert steps.attrs["notes"] == ["1 presses shared a step with another, and are left out."]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-01", "2024-03-04"],
        ["01.03.2024", "04.03.2024"],
        ["10/05/2024", "13/05/2024"],
        ["1 Mar 2024", "4 Mar 2024"],
        [45352, 45355],
        [20240301, 20240304],
        pd.to_datetime(["2024-03-01 15:00", "2024-03-04 09:00"]),
    ],
)
def test_a_weekend_is_time_away(dates):
    table = events((1, "infusion"), (1, "infusion"), date=dates)
    assert motivlab.steps_from_events(table, BRIEF).away[17] == 3 * 86_400 - 72


def test_sessions_without_dates_are_a_day_apart():
    table = events((1, "infusion"), (1, "infusion"), session=[1, 2], date="")
    assert motivlab.steps_from_events(table, BRIEF).away[17] == 86_400 - 72


@pytest.mark.parametrize(
    ("table", "days", "message"),
    [
        (events((1, "press")), BRIEF, "no 'infusion' or 'reward', only press"),
        (events((100, "infusion")), BRIEF, "event at 100 s, after its day's 0.02 hours"),
        (events((1, "infusion"), (6, "infusion")), BRIEF, "5 s apart, within the timeout of 20 s"),
        (events((1, "infusion")), [BRIEF] * 2, "has 1 sessions, and days lists 2"),
        (events((1, "infusion"), (1, "infusion"), session=[2, 1]), BRIEF, "session 1 is not on a later day"),
        (
            events((1, "infusion"), (1, "infusion"), date=["01/03/2024", "04/03/2024"]),
            BRIEF,
            "day or the month",
        ),
        (events((1, "infusion"), (1, "infusion"), date=["2024-03-01", "Monday"]), BRIEF, "of one form"),
    ],
)
def test_events_that_dont_fit_the_box_are_refused(table, days, message):
    with pytest.raises(ValueError, match=message):
        motivlab.steps_from_events(table, days)
