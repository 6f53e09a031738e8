"""A recorded subject is fitted in the env that it had, or not at all."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import motivlab
from gym_addiction.human.iowa import IowaGamblingEnv
from motivcore.checks import InputError

RECORDED = {"subjects": 2, "record": True, "workers": 1}
BRIEF = RECORDED | {"steps": 12}  # too few to take each of 30 actions
PAY = motivlab.Draw("uniform", 0, 1)
HYBRID = {"learning_rate": 0.5, "inverse_temperature": 5, "mb_weight": 1, "trace": 0.5, "perseveration": 0}


class Arms(gym.Env):
    def __init__(self, arms=3, pay=1.0):
        self.observation_space, self.action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(arms)
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.pay, False, False, {}


@pytest.fixture
def arms():
    gym.register("Arms-v0", Arms)
    yield "Arms-v0"
    del gym.registry["Arms-v0"]


def on_offer(result, **options):
    """A random chooser among n actions has a likelihood of 1 / n a choice."""
    rows = motivlab.fit(result, "random", workers=1, **options).subjects
    assert rows["pseudo_r2"].tolist() == pytest.approx([0] * len(rows))
    return pytest.approx(np.exp(-rows["log_likelihood"] / rows["observations"]).tolist())


def test_drawn_options_keep_the_actions_that_nobody_took(arms):
    result = motivlab.run(arms, "random", env_kwargs={"arms": 30, "pay": PAY}, **BRIEF)
    assert on_offer(result) == [30, 30]
    result = motivlab.run(arms, "random", env_kwargs={"arms": motivlab.Draw("integers", 20, 90)}, **BRIEF)
    assert result.subjects["env.arms"].nunique() == 2
    assert on_offer(result) == result.subjects["env.arms"].tolist()


def test_each_condition_has_its_own_actions(arms, tmp_path):
    result = motivlab.sweep(arms, "random", grid={"env.arms": [2, 30]}, **BRIEF)
    assert on_offer(result) == [2, 2, 30, 30]
    assert motivlab.fit(result, "random", workers=1).plot().axes
    for count in (30, 2):
        motivlab.sweep(arms, "random", grid={"env.arms": [count]}, out=tmp_path, **BRIEF)
    assert on_offer(motivlab.load(tmp_path)) == [30, 30, 2, 2]
    result.steps.loc[0, "action"] = 29
    with pytest.raises(InputError, match="subject 2, 0 aren't within"):
        on_offer(result)


@pytest.mark.parametrize("is_registered", [True, False])
def test_what_is_stated_adds_to_what_the_run_knows(arms, is_registered):
    env = arms if is_registered else Arms
    result = motivlab.run(env, "random", env_kwargs={"arms": 30}, **BRIEF)
    for stated in ({"states": 1}, {"env": env}, {"actions": 30}):
        assert on_offer(result, **stated) == [30, 30]
    for stated in ({"actions": 40}, {"env": Arms(40)}):
        with pytest.raises(InputError, match="30 actions, but"):
            on_offer(result, **stated)


def test_an_env_that_cant_be_made_again_must_be_stated():
    drawn = motivlab.run(Arms, "random", env_kwargs={"arms": 30, "pay": PAY}, **BRIEF)
    with pytest.raises(InputError, match="doesn't say which actions"):
        on_offer(drawn)
    assert on_offer(drawn, actions=30) == [30, 30]
    swept = motivlab.sweep(Arms, "random", grid={"env.arms": [2, 30]}, **BRIEF)
    for stated in ({}, {"actions": 30}):
        with pytest.raises(InputError, match="don't share one set of actions"):
            on_offer(swept, **stated)
    assert on_offer(swept, env=Arms) == [2, 2, 30, 30]


def test_an_agent_is_told_what_its_own_env_told_it():
    def log_likelihoods(data, **options):
        found = motivlab.fit(data, "hybrid", fixed=HYBRID, workers=1, **options)
        assert found.plot().axes
        return found.subjects["log_likelihood"].tolist()

    def told(steps, probability):
        return log_likelihoods(steps, env="TwoStep-v0", env_kwargs={"common_probability": probability})

    options = {"agent_kwargs": HYBRID, **RECORDED}
    swept = motivlab.sweep("TwoStep-v0", "hybrid", grid={"env.common_probability": [0.6, 0.9]}, **options)
    (_, rare), (_, usual) = swept.steps.groupby("env.common_probability")
    assert log_likelihoods(swept) == [*told(rare, 0.6), *told(usual, 0.9)]
    options |= {"env_kwargs": {"common_probability": 0.9}}
    changed = motivlab.run(
        "TwoStep-v0", "hybrid", protocol=[motivlab.Change(50, env={"drift": 0})], **options
    )
    assert log_likelihoods(changed) == told(changed.steps, 0.9) != told(changed.steps, 0.7)


def test_trials_of_a_task_without_an_id_need_the_env():
    table = pd.DataFrame({"subject": 1, "deck": [1, 2] * 6, "gain": 100, "loss": 0})
    trials = motivlab.read_trials(table, IowaGamblingEnv)
    with pytest.raises(InputError, match="state the env"):
        on_offer(trials)
    assert on_offer(trials, env=IowaGamblingEnv) == [4]


def test_a_varied_range_of_latencies_must_be_stated():
    options = {"env_kwargs": {"schedule": "FR16", "session_seconds": 300}, **RECORDED}
    result = motivlab.sweep("FreeOperant-v0", "vigor", grid={"env.min_latency": [0.3, 0.5]}, **options)
    with pytest.raises(InputError, match="varied min_latency"):
        motivlab.fit(result, "vigor")


def test_hybrid_is_not_fitted_with_a_guessed_transition_probability():
    options = {"common_probability": 0.9}
    steps = motivlab.run("TwoStep-v0", "hybrid", env_kwargs=options, **RECORDED).steps
    with pytest.raises(InputError, match="common transition"):
        motivlab.fit(steps, "hybrid", workers=1)
    assert len(motivlab.fit(steps, "hybrid", env="TwoStep-v0", env_kwargs=options, workers=1).subjects) == 2


def test_a_folder_that_gains_a_larger_world_states_no_common_size(tmp_path):
    for ring in (15, 25):
        options = {"grid": {"env.n_aftereffect": [ring]}, "out": tmp_path}
        motivlab.sweep("AddictionLinear-v0", "random", **options, **BRIEF)
    task = motivlab.load(tmp_path).settings["task"]
    assert (task["states"], task["actions"]) == (None, [0, 9])
