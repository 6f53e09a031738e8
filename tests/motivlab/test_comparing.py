import io

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import motivlab
from motivlab.analysis import intervals

LINEAR = "AddictionLinear-v0"


@pytest.fixture(scope="module")
def compared():
    return motivlab.compare(LINEAR, ["random", "optimal", "dual", ("dual", {"mb_weight": 0})], subjects=40)


def test_scores_run_from_random_to_optimal(compared):
    scores = compared.summary().set_index("agent")["score"]
    assert scores[["random", "optimal"]].tolist() == pytest.approx([0, 1])
    assert 0 < scores["dual(mb_weight=0)"] < scores["dual"] < 1


def test_each_agent_lives_the_lives_that_run_gives_it(compared):
    alone = motivlab.run(LINEAR, "dual", subjects=40).subjects
    pd.testing.assert_frame_equal(
        compared.subjects.query("agent == 'dual'")[alone.columns].reset_index(drop=True), alone
    )


def test_intervals_and_wins_are_scipys(compared):
    dual, floor = (compared.subjects[compared.subjects["agent"] == name] for name in ("dual", "random"))
    row = compared.summary().set_index("agent").loc["dual"]
    mean = stats.ttest_1samp(dual["reward_rate"], 0).confidence_interval()
    share = stats.binomtest(dual["addicted"].sum(), 40).proportion_ci(method="wilson")
    assert (row["reward_rate_low"], row["reward_rate_high"]) == pytest.approx(mean)
    assert (row["addicted_low"], row["addicted_high"]) == pytest.approx(share)
    beaten = stats.mannwhitneyu(dual["reward_rate"], floor["reward_rate"]).statistic
    assert compared.wins().loc["dual", "random"] == pytest.approx(beaten / 40**2)


def test_the_interval_of_a_difference_is_newcombes():
    first, second = (
        (count / total, *intervals.wilson(count / total, total)) for count, total in ((56, 70), (48, 80))
    )
    assert intervals.difference(first, second) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_learning_curves_add_up_to_the_life(compared):
    totals = compared.curve.groupby(["agent", "subject"], sort=False)["total_reward"].sum()
    np.testing.assert_allclose(totals, compared.subjects["total_reward"], atol=1e-9)


def test_an_env_without_a_ceiling_is_compared_without_a_score():
    result = motivlab.compare("CartPole-v1", ["random"], subjects=2, steps=200)
    assert "score" not in result.subjects
    assert "no score" in result.notes[0]


def test_a_wrapper_that_may_move_the_ceiling_leaves_no_score():
    env = gym.wrappers.TransformReward(gym.make(LINEAR), lambda reward: 100 if reward == 10 else reward)
    result = motivlab.compare(env, ["q-learning"], subjects=2)
    assert "score" not in result.subjects
    assert "beneath TransformReward" in result.notes[0]


def test_an_agents_name_stays_text(tmp_path):
    names = ["=1+1", r"$\bad{$"]
    result = motivlab.compare(LINEAR, dict.fromkeys(names, "random"), subjects=2, out=tmp_path)
    assert pd.read_csv(tmp_path / "summary.csv")["agent"].tolist() == ["'=1+1", names[1]]
    assert motivlab.load(tmp_path).subjects["agent"].unique().tolist() == names
    result.plot().savefig(io.BytesIO())  # would raise if read as mathematics


def test_the_figure_shows_the_summary(compared):
    axes = compared.plot().axes[0]
    dots = [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"]
    assert dots == compared.summary()["reward_rate"].tolist()
