import random
import tracemalloc

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import motivlab
from agents import Agent, DualAgent
from motivlab import Change, Draw
from motivlab.experiments.engine.condition import Condition
from motivlab.parallel import workers

LINEAR = "AddictionLinear-v0"
SHORT = {"safe_steps": 20, "addictive_steps": 280}


def wrapped(**options):
    """A wrapper that does nothing, and so forces the plain loop."""
    return gym.Wrapper(gym.make(LINEAR, **options))


@pytest.mark.parametrize("agent", ["dual", "q-learning", "sarsa", "dyna-q", "successor", "redish", "random"])
def test_both_loops_give_the_same_lives(agent, assert_same):
    assert Condition(LINEAR, agent).is_compiled
    assert not Condition(wrapped, agent).is_compiled
    options = {"env_kwargs": SHORT, "subjects": 3, "record": True, "steps": 700, "curve": 7}
    assert_same(*(motivlab.run(env, agent, **options) for env in (LINEAR, wrapped)))


@given(st.floats(0, 1), st.integers(0, 30), st.integers(0, 299), st.integers(0, 2**63), st.integers(9, 20))
def test_both_loops_agree_under_any_protocol(assert_same, weight, budget, at, seed, ring):
    options = {
        "env_kwargs": SHORT | {"n_aftereffect": ring},
        "agent_kwargs": {"mb_weight": weight, "learning_rate": Draw("uniform", 0, 1)},
        "protocol": [Change(at, agent={"planning_budget": budget, "mb_weight": 0.5})],
        "record": ["prediction_error", "action_values"],
    }
    assert_same(*(motivlab.run(env, "dual", subjects=3, seed=seed, **options) for env in (LINEAR, wrapped)))


def test_a_subject_is_the_same_among_any_number_on_any_workers():
    few, many = (
        motivlab.run(
            LINEAR, "dual", agent_kwargs={"epsilon": stats.beta(2, 9)}, subjects=count, workers=cores
        )
        for count, cores in ((10, 1), (150, 3))
    )
    pd.testing.assert_frame_equal(few.subjects, many.subjects.head(10))
    assert many.subjects["total_reward"].nunique() > 75
    assert stats.kstest(many.subjects["agent.epsilon"], stats.beta(2, 9).cdf).pvalue > 0.01


def test_a_local_class_runs_in_other_processes_with_the_same_result(monkeypatch, assert_same):
    class Careless(Agent):
        def act(self, observation):
            return random.randrange(9)

        def observe(self, transition):
            pass

    monkeypatch.setattr(workers, "_PATIENCE", 0)
    state = random.getstate()
    assert_same(*(motivlab.run(LINEAR, Careless, subjects=6, workers=count) for count in (1, 2)))
    assert random.getstate() == state


def test_measures_are_those_of_the_recorded_steps():
    result = motivlab.run(LINEAR, "dual", subjects=20, record=True, windows={"late": (900, 1_000)})
    for table, steps in (
        (result.subjects, result.steps),
        (result.windows, result.steps.query("900 <= step < 1000")),
    ):
        sums = (
            pd.DataFrame(
                {
                    "addictive": steps["next_state"] == 7,
                    "healthy": steps["next_state"] == 0,
                    "doses": (steps["state"] == 6) & (steps["action"] == 8),
                    "rewards": (steps["state"] == 0) & (steps["action"] == 0),
                    "reward": steps["reward"],
                }
            )
            .groupby(steps["subject"])
            .mean()
        )
        assert table["addicted"].tolist() == (sums["addictive"] > sums["healthy"]).tolist()
        assert table["addicted_by_doses"].tolist() == (sums["doses"] > sums["rewards"]).tolist()
        np.testing.assert_allclose(table["reward_rate"], sums["reward"], atol=1e-12)


def test_recorded_internals_are_those_of_q_learning():
    steps = motivlab.run(LINEAR, "q-learning", subjects=1, record=["prediction_error", "chosen_value"]).steps
    q = np.zeros((22, 9))
    for row in steps.itertuples():
        error = row.reward + 0.9 * q[row.next_state].max() - q[row.state, row.action]
        assert (row.chosen_value, row.prediction_error) == pytest.approx((q[row.state, row.action], error))
        q[row.state, row.action] += 0.05 * error


def test_a_change_takes_effect_at_its_step_and_opens_a_window():
    change = Change(400, agent={"epsilon": 1}, name="lost")
    assert Condition(LINEAR, "dual", protocol=[change]).is_compiled
    calm, changed = (
        motivlab.run(LINEAR, "dual", subjects=30, record=True, protocol=each) for each in ([], [change])
    )
    assert calm.steps.loc[calm.steps["action"] != changed.steps["action"], "step"].min() == 400
    assert changed.windows["window"][:3].tolist() == [
        "safe, baseline",
        "addictive, baseline",
        "addictive, lost",
    ]


def test_a_change_in_the_chamber_stays_compiled_and_equals_the_plain_loop(assert_same):
    protocol = [
        Change(100, agent={"tonic_dopamine": 0.4}),
        Change(200, env={"schedule": "FR4", "food_utility": 50}),
    ]
    options = {
        "protocol": protocol,
        "env_kwargs": {"schedule": "RR10", "session_seconds": 300},
        "record": True,
    }
    assert Condition("FreeOperant-v0", "vigor", **options).is_compiled
    envs = ("FreeOperant-v0", lambda **given: gym.Wrapper(gym.make("FreeOperant-v0", **given)))
    assert_same(*(motivlab.run(env, "vigor", subjects=3, **options) for env in envs))


def test_overridden_methods_and_wrappers_are_never_skipped():
    class Waits(DualAgent):
        def act(self, observation):
            return 7

    assert set(motivlab.run(LINEAR, Waits, subjects=2, record=True).steps["action"]) == {7}
    paid = gym.wrappers.TransformReward(gym.make(LINEAR), lambda reward: 2.0)
    assert motivlab.run(paid, "dual", subjects=2).subjects["reward_rate"].tolist() == [2, 2]


def test_subjects_share_neither_a_table_nor_an_agent():
    class Counts(Agent):
        def __init__(self, env, *, table, seed=None):
            super().__init__(env, seed=seed)
            self.table = table

        def act(self, observation):
            return 0

        def observe(self, transition):
            self.table += 1

        def summary(self):
            return {"counted": self.table[0]}

    result = motivlab.run(LINEAR, Counts, agent_kwargs={"table": np.zeros(1)}, subjects=3)
    assert result.subjects["counted"].tolist() == [1_050] * 3
    only = Counts(gym.make(LINEAR), table=np.zeros(1))
    with pytest.raises(ValueError, match="same agent twice"):
        motivlab.run(LINEAR, lambda env, seed: only, subjects=2)


def test_results_say_when_a_change_was_never_reached():
    protocol = [Change(100, agent={"tonic_dopamine": 2}), Change(5_000, agent={"tonic_dopamine": 0.2})]
    result = motivlab.run("FreeOperant-v0", "vigor", steps=1_000, subjects=2, protocol=protocol)
    assert result.notes == ["2 runs ended before the change at second 5,000."]


def test_lives_of_drawn_lengths_are_summarised_by_phase_and_point():
    options = {"env_kwargs": {"safe_steps": Draw("integers", 10, 200)}, "subjects": 12, "curve": 5}
    result = motivlab.run(LINEAR, "q-learning", **options)
    assert result.summary(table="curve")["subjects"].tolist() == [12] * 5
    assert result.summary(table="windows")["stop"][0] == pytest.approx(
        result.subjects["env.safe_steps"].mean()
    )


def test_memory_does_not_grow_with_steps():
    def peak(steps):
        tracemalloc.start()
        motivlab.run(LINEAR, "q-learning", subjects=2, steps=steps, workers=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(2_000_000) < 1.5 * peak(20_000)


def test_results_say_when_the_drug_is_optimal():
    assert "drug is optimal" in repr(
        motivlab.run(LINEAR, "dual", env_kwargs={"n_aftereffect": 7}, subjects=2)
    )
    assert not motivlab.run(LINEAR, "dual", subjects=2).notes
    assert motivlab.run(LINEAR, "dual", protocol=[Change(9, agent={"discount": 0.3})], subjects=2).notes


def test_an_agents_error_names_its_subject_and_step():
    class Breaks(Agent):
        seen = 0

        def act(self, observation):
            return 0 // (12 - self.seen)

        def observe(self, transition):
            self.seen += 1

    with pytest.raises(ZeroDivisionError) as caught:
        motivlab.run(LINEAR, Breaks, subjects=2)
    assert caught.value.__notes__ == ["In subject 0, at step 12."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subjects": 0}, "subjects must be"),
        ({"subjects": 10**9}, "needs about .* GB"),
        ({"subjects": 10**6, "record": True}, "give out="),
        ({"protocol": [Change(5_000, agent={"epsilon": 0})]}, "never happen"),
        ({"protocol": [Change(5, agent={"epsilom": 0})]}, "Did you mean 'epsilon'"),
        ({"protocol": [Change(5, agent={"epsilon": 2})]}, "epsilon must be"),
        ({"record": ["prediction_eror"]}, "Did you mean 'prediction_error'"),
        ({"windows": {"late": (900, 2_000)}}, "window 'late'"),
        ({"agent_kwargs": {"mb_weight": Draw("normal", 0.5, 0.3)}}, "mb_weight must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    with pytest.raises(ValueError, match=message):
        motivlab.run(LINEAR, "dual", **options)


@pytest.mark.parametrize("agent", ["dual", "optimal"])
def test_listed_subjects_are_those_of_the_whole_population(agent):
    options = {"env_kwargs": {"drug_reward": motivlab.Draw("uniform", 5, 15)} if agent == "optimal" else {}}
    options |= {"steps": 200, "record": True}
    whole = motivlab.run("AddictionLinear-v0", agent, subjects=12, **options)
    some = motivlab.run("AddictionLinear-v0", agent, subjects=pd.Series([11, 3, 4, 7]), **options)
    for table in ("subjects", "steps"):
        expected = getattr(whole, table).query("subject in [3, 4, 7, 11]").reset_index(drop=True)
        pd.testing.assert_frame_equal(getattr(some, table), expected)


@pytest.mark.parametrize(
    ("subjects", "said"),
    [
        ([], "a number or more"),
        ([2, 2], "none twice"),
        ([True, False], "whole number"),
        ([-1], "whole number"),
    ],
)
def test_a_bad_list_of_subjects_is_refused(subjects, said):
    with pytest.raises(ValueError, match=said):
        motivlab.run("AddictionLinear-v0", "dual", subjects=subjects)


def test_listed_subjects_are_neither_saved_nor_scored(tmp_path):
    with pytest.raises(ValueError, match="subjects from 0 on"):
        motivlab.run("AddictionLinear-v0", "dual", subjects=[3], out=tmp_path)
    with pytest.raises(ValueError, match="subjects must be a whole number"):
        motivlab.compare("AddictionLinear-v0", ["dual"], subjects=[3])
