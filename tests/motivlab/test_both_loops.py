"""Where the compiled loop takes a short cut, it must give what the plain one does."""

import gymnasium as gym
import numpy as np
import pandas as pd

import agents
import motivlab
from agents import QLearningAgent, parameter
from gym_addiction.human.reversal import ReversalBanditEnv
from gym_vigor import Schedule
from motivlab import Change, Draw

QUICK = {"subjects": 4, "workers": 1}


class Never(Schedule):
    def chance(self, lever):
        return 0


def test_cells_that_a_change_sends_to_the_plain_loop_each_get_their_own_run():
    options = {"steps": 20, "protocol": [Change(5, env={"schedule": Never()})], **QUICK}
    levels = np.linspace(0.2, 3, 16).tolist()
    grid = {"agent.tonic_dopamine": levels}
    swept = motivlab.sweep("FreeOperant-v0", "vigor-actor-critic", grid=grid, **options).subjects
    given = {"tonic_dopamine": levels[-1]}
    alone = motivlab.run("FreeOperant-v0", "vigor-actor-critic", agent_kwargs=given, **options).subjects
    assert len(swept) == 64
    assert swept.reward_rate.tail(4).tolist() == alone.reward_rate.tolist()


def test_a_drawn_env_may_have_kernels_for_only_some_subjects():
    for choices in (("FR1", Never()), (Never(), "FR1")):
        given = {"schedule": Draw("choice", *choices)}
        rows = motivlab.run("FreeOperant-v0", "random", env_kwargs=given, steps=50, subjects=8).subjects
        assert rows["env.schedule"].nunique() == 2
        assert (rows.pellets > 0).equals(rows["env.schedule"] == "FR1")


def test_a_default_that_follows_another_parameter_follows_each_subjects_own():
    class Follower(QLearningAgent):
        loss_learning_rate: float = parameter(default=None, none=lambda agent: agent.learning_rate / 2)

    options = {"record": ["learning_rate", "loss_learning_rate"], "steps": 1, **QUICK}
    given = {"learning_rate": Draw("uniform", 0, 1)}
    steps = motivlab.run("ReversalBandit-v0", Follower, agent_kwargs=given, **options).steps
    assert steps.learning_rate.nunique() == 4
    assert steps.loss_learning_rate.tolist() == (steps.learning_rate / 2).tolist()


def test_train_draws_a_random_start_once_in_either_loop():
    learned = []
    for wrap in (lambda env: env, gym.Wrapper):
        env = wrap(gym.make("TwoStep-v0"))
        agent = agents.make("hybrid", env, seed=0)
        for seed in (3, None):
            motivlab.train(env, agent, 100, seed=seed)
        learned.append(agent.q.tolist())
    assert learned[0] == learned[1]


def test_a_key_of_info_never_adds_to_a_total_of_the_same_name():
    class Clashing(ReversalBanditEnv):
        def __init__(self, **options):
            super().__init__(**options)
            self.info_numbers = ("reward",)  # the trial's number

    compiled, plain = (
        motivlab.run(env, "q-learning", record=True, **QUICK)
        for env in (Clashing, lambda: gym.Wrapper(Clashing()))
    )
    assert compiled.subjects.total_reward.max() <= 120
    pd.testing.assert_frame_equal(compiled.steps, plain.steps)


def test_the_days_of_a_later_episode_are_further_sessions():
    given = {"days": [{"hours": 0.01, "repeat": 2}]}  # of 9 steps
    result = motivlab.run("SelfAdministration-v0", "random", env_kwargs=given, steps=30, record=True, **QUICK)
    assert result.events.groupby("subject").session.unique().map(list).tolist() == [[1, 2, 3, 4]] * 4
