import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import CliffWalkingEnv
from scipy.special import softmax

import agents
import motivlab
from agents import Transition

LINEAR = "AddictionLinear-v0"
LEARNERS = ["dual", "q-learning", "sarsa", "dyna-q", "successor", "redish"]


def greedy_path(agent, env):
    path = [env.reset(seed=0)[0]]
    while path[-1] != 47 and len(path) < 40:
        path.append(env.step(agent.best_action(path[-1]))[0])
    return path


def test_q_learning_hugs_the_cliff_and_sarsa_keeps_away():
    env, paths = CliffWalkingEnv(), {}
    for name in ("q-learning", "sarsa"):
        agent = agents.make(name, env, learning_rate=0.1, discount=1, seed=0)
        motivlab.train(env, agent, 60_000, seed=0)
        paths[name] = greedy_path(agent, env)
    assert paths["q-learning"] == [36, *range(24, 36), 47]
    assert paths["sarsa"][-1] == 47
    assert len(paths["sarsa"]) > 14


@pytest.mark.parametrize("name", ["q-learning", "dyna-q", "successor", "redish"])
def test_values_converge_to_the_discounted_distance(name):
    env = gym.make("FrozenLake-v1", desc=["SFFFG"], is_slippery=False)
    agent = agents.make(name, env, epsilon=1, learning_rate=0.2, seed=0)
    motivlab.train(env, agent, 20_000, seed=0)
    np.testing.assert_allclose(agent.q[:4, 2], 0.9 ** np.arange(4)[::-1], atol=1e-3)


def test_dyna_q_carries_one_reward_back_along_the_whole_path():
    agent = agents.make("dyna-q", gym.make(LINEAR), planning_budget=500, learning_rate=1, seed=0)
    for state in range(4):
        agent.observe(Transition(state, 0, float(state == 3), state + 1))
    np.testing.assert_allclose(agent.q[:4, 0], [0.729, 0.81, 0.9, 1])


def test_the_successor_matrix_is_the_inverse_of_i_minus_gamma_p():
    agent = agents.make("successor", gym.make(LINEAR), learning_rate=0.5, seed=0)
    for step in range(3_000):
        agent.observe(Transition(step % 3, 0, 1.0, (step + 1) % 3))
    cycle = np.roll(np.eye(3), 1, axis=1)
    np.testing.assert_allclose(
        agent.occupancy[:3, 0, :3], np.linalg.inv(np.eye(3) - 0.9 * cycle) - np.eye(3), atol=1e-6
    )


def test_redish_never_stops_learning_from_a_dose():
    agent = agents.make("redish", gym.make(LINEAR), dopamine_surge=2, learning_rate=0.1)
    for _ in range(300):
        agent.observe(Transition(6, 8, -5.0, 7, info={"dose": True}))
        agent.observe(Transition(0, 0, 1.0, 3, info={"dose": False}))
    assert agent.q[6, 8] == pytest.approx(300 * 0.1 * 2)
    assert agent.q[0, 0] == pytest.approx(1)


def test_softmax_choice():
    agent = agents.make("q-learning", gym.make(LINEAR), inverse_temperature=2, seed=0)
    agent.q[3] = values = np.linspace(0, 1, 9)
    np.testing.assert_allclose(agent.action_probabilities(3), softmax(2 * values))
    chosen = np.bincount([agent.act(3) for _ in range(20_000)]) / 20_000
    np.testing.assert_allclose(chosen, softmax(2 * values), atol=0.012)


def test_optimal_earns_one_reward_in_four_steps_and_two_slips():
    rows = motivlab.run("AddictionYMaze-v0", "optimal", subjects=20).subjects
    assert rows["reward_rate"].mean() == pytest.approx(1 / (2 + 2 / 0.99), abs=5e-4)
    assert not rows["doses"].any()


@pytest.mark.parametrize("name", [*LEARNERS, "random", "optimal"])
def test_a_loaded_agent_continues_as_an_unbroken_one(name, tmp_path):
    env = gym.make(LINEAR)
    agent = agents.make(name, env, seed=1)
    motivlab.train(env, agent, 300, seed=1)
    agent.save(tmp_path / "agent.npz")
    loaded = agents.load(tmp_path / "agent.npz", env)
    for each in (agent, loaded):
        motivlab.train(env, each, 700, seed=2)
    for field in agent.memory.dtype.names:
        np.testing.assert_equal(loaded.memory[field], agent.memory[field])


def test_a_cut_off_file_or_another_world_is_refused(tmp_path):
    file = tmp_path / "agent.npz"
    agents.make("q-learning", gym.make(LINEAR)).save(file)
    with pytest.raises(ValueError, match="was saved for"):
        agents.load(file, gym.make("AddictionYMaze-v0"))
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(ValueError, match="cut off"):
        agents.load(file, gym.make(LINEAR))


def test_misspelt_names_point_to_the_right_one():
    with pytest.raises(ValueError, match="Did you mean 'q-learning'"):
        agents.make("qlearning", gym.make(LINEAR))
    with pytest.raises(TypeError, match="Did you mean 'mb_weight'"):
        agents.make("dual", gym.make(LINEAR), mb_wieght=1)
