import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax

import agents
import motivlab
from agents import Transition
from motivcore.checks import InputError

LINEAR = "AddictionLinear-v0"


class QuickOrSlow(gym.Env):
    """Action 0 pays 3 in 1 s, and action 1 pays 10 in 5 s: more a step, and less a second."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, (3.0, 10.0)[action], False, False, {"duration": (1.0, 5.0)[action]}


def test_one_update_by_hand():
    agent = agents.make("r-learning", gym.make(LINEAR), learning_rate=0.5, rate_learning_rate=0.1)
    step = Transition(0, 2, 4.0, 1, info={"duration": 2.0})
    agent.observe(step)
    assert (agent.q[0, 2], agent.reward_rate) == (2, 0)  # a first try says nothing of the policy's rate
    agent.observe(step)
    assert (agent.q[0, 2], agent.reward_rate) == pytest.approx((3, 0.1))
    agent.observe(step)
    assert agent.prediction_error == pytest.approx(4 - 0.1 * 2 - 3)


@pytest.mark.parametrize(("dopamine", "choice"), [(1, 0), (0.7, 0), (0.5, 1)])
def test_dopamine_reprices_time_and_leaves_the_rate(dopamine, choice):
    # The two actions tie where 3 - price = 10 - 5 price, at 1.75 / 3 of the rate.
    agent = agents.make("r-learning", QuickOrSlow(), tonic_dopamine=dopamine, epsilon=0.5, seed=0)
    motivlab.train(QuickOrSlow(), agent, 20_000)
    assert agent.reward_rate == pytest.approx(3, rel=0.01)
    assert agent.best_action(0) == choice


def test_the_rate_spans_episodes():
    env = gym.make("FrozenLake-v1", desc=["SFFFG"], is_slippery=False)
    agent = agents.make("r-learning", env, epsilon=0.5, rate_learning_rate=0.02, seed=0)
    motivlab.train(env, agent, 20_000, seed=0)
    assert agent.reward_rate == pytest.approx(1 / 4, rel=0.01)
    assert [agent.best_action(state) for state in range(4)] == [2] * 4


def test_it_learns_the_safe_worlds_one_reward_in_four_steps():
    env = gym.make(LINEAR, safe_steps=200_000, addictive_steps=1)
    agent = agents.make("r-learning", env, seed=0)
    motivlab.train(env, agent, 200_000, seed=0)
    assert agent.reward_rate == pytest.approx(1 / 4, rel=0.03)


def test_dopamine_changes_nothing_where_all_steps_last_the_same(assert_same):
    assert_same(
        *(
            motivlab.run(LINEAR, "r-learning", agent_kwargs={"tonic_dopamine": k}, subjects=4, workers=1)
            for k in (1, 0.4)
        )
    )


def test_compiled_and_plain_lives_are_the_same(assert_same):
    options = {"record": ["reward_rate"], "subjects": 2, "workers": 1}
    plain = motivlab.run(lambda: gym.Wrapper(gym.make(LINEAR)), "r-learning", **options)
    assert_same(motivlab.run(LINEAR, "r-learning", **options), plain)


def test_probabilities_and_saving(tmp_path):
    env = gym.make(LINEAR)
    agent = agents.make("r-learning", env, inverse_temperature=2, seed=0)
    motivlab.train(env, agent, 500, seed=0)
    np.testing.assert_allclose(agent.action_probabilities(3), softmax(2 * agent.q[3]))
    agent.save(tmp_path / "agent.npz")
    loaded = agents.load(tmp_path / "agent.npz", env)
    for each in (agent, loaded):
        motivlab.train(env, each, 500, seed=1)
    assert loaded.reward_rate == agent.reward_rate
    np.testing.assert_array_equal(loaded.q, agent.q)


def test_it_takes_no_discount():
    with pytest.raises(InputError, match="discount"):
        agents.make("r-learning", gym.make(LINEAR), discount=0.9)
