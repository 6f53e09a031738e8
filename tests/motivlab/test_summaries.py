"""Rates, intervals and tables hold only what is possible, in any unit."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import motivlab

LINEAR, CHAMBER = "AddictionLinear-v0", "FreeOperant-v0"


def test_a_windows_rate_is_its_count_over_its_own_width():
    options = {"windows": {"probe": (100, 105)}, "curve": 120, "env_kwargs": {"session_seconds": 120}}
    result = motivlab.run(CHAMBER, "vigor", subjects=200, record=True, **options)
    presses = result.events.query("event == 'press' and 100 <= time < 105")["subject"]
    assert result.windows["presses_per_minute"].tolist() == pytest.approx(
        12 * np.bincount(presses, None, 200)
    )
    assert (result.windows["presses_per_minute"] == 0).any()  # a subject that ate throughout
    late = result.curve.query("start >= 30")
    # The model's exact long-run figures on RR10, from an independent solver.
    assert late["presses_per_minute"].mean() == pytest.approx(73.34, rel=0.05)
    assert late["reward_rate"].mean() == pytest.approx(0.976 * 10.05, rel=0.03)


def test_intervals_of_counts_and_shares_hold_only_possible_values():
    result = motivlab.run(LINEAR, "dual", subjects=40)
    rows = result.subjects.sort_values("preference").dropna().iloc[[0, 1, -1]]
    summary = motivlab.summarise(rows, [], ["doses", "preference", "reward_rate"]).iloc[0]
    assert stats.ttest_1samp(rows["doses"], 0).confidence_interval().low < 0
    assert summary[["doses_low", "preference_low", "preference_high"]].tolist() == [0, 0, 1]
    assert summary["reward_rate_low"] == pytest.approx(
        stats.ttest_1samp(rows["reward_rate"], 0).confidence_interval().low
    )


def test_a_subject_with_many_rows_counts_once():
    trials = pd.DataFrame({"subject": [1] * 98 + [2, 3], "won": [1.0] * 98 + [5, 6], "group": "a"})
    summary = motivlab.summarise(trials, "group", "won").iloc[0]
    assert (summary["subjects"], summary["won"]) == (3, 4)
    assert summary["won_high"] == pytest.approx(stats.ttest_1samp([1, 5, 6], 0).confidence_interval().high)
    with pytest.raises(ValueError, match="no column 'subject'"):
        motivlab.summarise(trials.drop(columns="subject"), "group", "won")


@pytest.mark.parametrize("unit", [1e-9, 1e-14, 1e9])
def test_wins_and_tables_do_not_depend_on_the_unit_of_reward(unit):
    usual, scaled = (
        motivlab.compare(
            gym.wrappers.TransformReward(gym.make(LINEAR, addictive_steps=50), lambda r, by=by: r * by),
            ["random", "q-learning"],
            subjects=6,
        )
        for by in (1, unit)
    )
    pd.testing.assert_frame_equal(scaled.wins(), usual.wins())
    printed = float(repr(scaled).splitlines()[1].split()[2])
    assert printed / unit == pytest.approx(usual.summary()["reward_rate"][0], rel=0.01)


def test_the_curve_follows_the_measure_asked_for():
    result = motivlab.run(LINEAR, "dual", subjects=5, curve=3)
    curve = result.plot("doses").axes[-1]
    assert curve.get_ylabel() == "doses"
    assert curve.lines[0].get_ydata().tolist() == result.curve.groupby("start")["doses"].mean().tolist()


LIMITED = """
import resource, motivlab
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
options = {"env_kwargs": {"n_aftereffect": 3000}, "steps": 20, "record": ["q"], "subjects": 2, "workers": 1}
print(motivlab.run("AddictionLinear-v0", "q-learning", **options).steps.filter(like="q_").shape)
motivlab.run("AddictionLinear-v0", "q-learning", subjects=30_000, record=True)
"""


def test_a_limit_on_memory_is_respected(python):
    pytest.importorskip("resource")
    done = python("-c", LIMITED)
    assert done.stdout == f"(40, {3007 * 9})\n"
    assert "InputError: This needs about" in done.stderr
