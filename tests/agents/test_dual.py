import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motivlab
from agents import DualAgent, Transition

LINEAR = "AddictionLinear-v0"


@pytest.fixture
def replayed(reference):
    agent = DualAgent(gym.make(LINEAR), seed=0)
    for row in reference("replay_steps").itertuples():
        agent.observe(Transition(row.state, row.action, row.reward, row.next_state))
    return agent


def test_model_free_values_are_the_authors(replayed, reference):
    np.testing.assert_allclose(
        replayed.q_model_free.ravel(), reference("replay_values")["q_model_free"], atol=1e-9
    )


def test_the_learned_model_is_the_authors(replayed, reference):
    rows = reference("replay_model")
    chances, rewards = np.zeros((22, 9, 22)), np.zeros((22, 9))
    np.add.at(chances, (rows["state"], rows["action"], rows["next_state"]), rows["probability"])
    np.add.at(rewards, (rows["state"], rows["action"]), rows["probability"] * rows["reward"])
    for ours, theirs in zip(replayed.learned_model(), (chances, rewards)):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_plans_are_distributed_as_the_authors(replayed, reference):
    values, plans = reference("replay_values"), np.array([replayed.plan().ravel() for _ in range(4_000)])
    error = np.sqrt((values["q_planned_sd"] ** 2 + plans.var(axis=0)) / 4_000)
    assert (np.abs(plans.mean(axis=0) - values["q_planned_mean"]) <= 4.5 * error + 1e-6).all()
    spread = values["q_planned_sd"] > 0.3
    np.testing.assert_allclose(plans.std(axis=0)[spread], values["q_planned_sd"][spread], rtol=0.2)


def test_a_long_plan_solves_the_learned_model(replayed):
    chances, rewards = replayed.learned_model()
    q = np.zeros_like(rewards)
    for _ in range(400):
        q = rewards + 0.9 * chances @ q.max(axis=1)
    replayed.planning_budget = 100_000
    np.testing.assert_allclose(replayed.plan(), q, atol=1e-3)


def test_huge_rewards_make_the_planner_greedy_and_overflow_nothing():
    agent = DualAgent(gym.make(LINEAR), planning_budget=400, seed=0)
    for state in range(5):
        agent.observe(Transition(state + 1, 0, 1e8 * (state == 0), state))
    np.testing.assert_allclose(agent.plan()[1:6, 0], 1e8 * 0.9 ** np.arange(5), rtol=1e-5)


def test_a_reward_that_has_long_stopped_is_forgotten():
    agent = DualAgent(gym.make(LINEAR), seed=0)
    agent.observe(Transition(0, 0, 1.0, 3))
    for _ in range(2_000):
        agent.observe(Transition(0, 0, 0.0, 0))
    assert not agent.plan().any()


def test_action_probabilities_match_what_it_does(replayed):
    replayed.likelihood_samples = 3_000
    chances = replayed.action_probabilities(6)
    assert chances.sum() == pytest.approx(1)
    np.testing.assert_allclose(
        np.bincount([replayed.act(6) for _ in range(3_000)]) / 3_000, chances, atol=0.05
    )


# Shares from an independent implementation, with the number of subjects behind each.
@pytest.mark.parametrize(
    ("agent", "env", "addicted", "by_doses"),
    [
        ({"mb_weight": 0}, {}, 0.53, 0.40),
        ({"mb_weight": 0.6}, {}, 0.33, 0.30),
        ({"mb_weight": 1}, {}, 0.52, 0.34),
        ({"mb_weight": 0}, {"phases": [("safe", 1_050)]}, 0.30, 0.14),
    ],
)
def test_population_rates_match_independent_figures(agent, env, addicted, by_doses):
    rows = motivlab.run(LINEAR, "dual", agent_kwargs=agent, env_kwargs=env, subjects=2_000).subjects
    three_errors = 3 * np.sqrt(0.25 / 2_000 + 0.25 / 5_000)
    assert rows["addicted"].mean() == pytest.approx(addicted, abs=three_errors)
    assert rows["addicted_by_doses"].mean() == pytest.approx(by_doses, abs=three_errors)


def test_it_learns_an_episodic_env():
    env = gym.make("FrozenLake-v1", is_slippery=False)
    agent = DualAgent(env, planning_budget=300, seed=0)
    motivlab.train(env, agent, 10_000, seed=0)
    state, path = env.reset()[0], []
    while len(path) < 6:
        state, reward, *_ = env.step(agent.best_action(state))
        path.append(reward)
    assert path == [0, 0, 0, 0, 0, 1]
    assert agent.plan().max() == pytest.approx(1)  # nothing is added past the end


@given(st.tuples(*[st.floats(0, 1)] * 5), st.integers(0, 60), st.floats(1e-6, 1e6), st.floats(-1e9, 1e9))
def test_no_value_turns_nan(shares, budget, temperature, drug_reward):
    env = gym.make(LINEAR, drug_reward=drug_reward, safe_steps=0)
    names = ["mb_weight", "learning_rate", "discount", "epsilon", "model_decay"]
    agent = DualAgent(
        env, **dict(zip(names, shares)), planning_budget=budget, planning_temperature=temperature, seed=0
    )
    motivlab.train(env, agent, 500, seed=0)
    assert np.isfinite([agent.plan(), agent.q_model_free]).all()
    np.testing.assert_allclose(agent.learned_model()[0].sum(axis=-1), 1, atol=1e-6)


@pytest.mark.parametrize("weight", [-0.1, 1.5, float("nan"), "0.5"])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match=r"mb_weight.*at least 0 and at most 1"):
        DualAgent(gym.make(LINEAR), mb_weight=weight)


def test_other_spaces_are_refused():
    with pytest.raises(ValueError, match="needs Discrete observations"):
        DualAgent(gym.make("CartPole-v1"))
