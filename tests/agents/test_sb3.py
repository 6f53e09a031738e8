"""Stable-Baselines3 behind `act` and `observe`. It is imported outright, so these fail rather than skip."""

import copy
import gc
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import stable_baselines3 as sb3
import torch

import agents
import gym_addiction  # noqa: F401
import gym_vigor
import motivlab
from agents import SB3Agent, Transition
from motivcore.checks import InputError

# ruff: noqa: NPY002

LINEAR = "AddictionLinear-v0"
SHORT = {"safe_steps": 20, "addictive_steps": 50}
TINY = {"policy_kwargs": {"net_arch": [8]}}
REPLAY = {"learning_starts": 10, "batch_size": 8, **TINY}


def steps_of(env, agent, count, seed=0):
    """A user's own loop, one step at a time."""
    observation, _ = env.reset(seed=seed)
    for _ in range(count):
        action = agent.act(observation)
        after, reward, terminated, truncated, info = env.step(action)
        agent.observe(Transition(observation, action, reward, after, terminated, truncated, info))
        observation = env.reset()[0] if terminated or truncated else after
        yield action


def live(env, agent, count, seed=0):
    return list(steps_of(env, agent, count, seed))


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()


def global_states():
    return pickle.dumps(
        (random.getstate(), np.random.get_state(), torch.get_rng_state().tolist(), torch.get_num_threads())
    )


@pytest.fixture
def one_thread():
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(usual)


@pytest.mark.parametrize(
    ("algorithm", "env_id", "settings"),
    [
        (sb3.DQN, "CartPole-v1", {"target_update_interval": 7, "exploration_fraction": 0.5, **REPLAY}),
        (sb3.PPO, "CartPole-v1", {"n_steps": 16, "batch_size": 8, "n_epochs": 2, **TINY}),
        (sb3.A2C, "FrozenLake-v1", {"n_steps": 4, "learning_rate": lambda left: 0.01 * left, **TINY}),
        (sb3.SAC, "Pendulum-v1", {"train_freq": 4, **REPLAY}),
        (sb3.TD3, "Pendulum-v1", {"train_freq": 4, **REPLAY}),
    ],
)
@pytest.mark.usefixtures("one_thread")
def test_a_life_of_several_episodes_ends_in_the_weights_of_plain_learn(algorithm, env_id, settings):
    env = gym.make(env_id, max_episode_steps=14)
    agent = SB3Agent(env, algorithm, seed=3, **settings)
    at_birth = weights(agent.model)
    agent.begin(64)
    live(env, agent, 64, seed=agent.model.seed)
    settings = copy.deepcopy(settings)  # plain SAC edits them
    plain = algorithm("MlpPolicy", gym.make(env_id, max_episode_steps=14), seed=agent.model.seed, **settings)
    assert torch.equal(weights(agent.model), weights(plain.learn(64)))
    assert not torch.equal(weights(agent.model), at_birth)
    assert agent.summary() == {"updates": plain._n_updates}


def test_a_baseline_lives_the_same_steps_and_phases_as_any_agent():
    result = motivlab.compare(LINEAR, ["q-learning", "ppo"], env_kwargs=SHORT, subjects=2, record=True)
    ours, theirs = (result.steps[result.steps["agent"] == name] for name in ("q-learning", "ppo"))
    assert theirs["step"].tolist() == ours["step"].tolist() == [*range(70)] * 2
    windows = result.windows.groupby("agent")[["window", "start", "stop"]]
    assert windows.get_group("ppo").to_numpy().tolist() == [["safe", 0, 20], ["addictive", 20, 70]] * 2


@pytest.mark.parametrize("name", ["dqn", "ppo", "a2c"])
def test_presets_learn_within_a_default_life(name):
    # In the full world most subjects get lost in the ring, so a few of them would test only their luck.
    safe = {"env_kwargs": {"phases": [("safe", 1050)], "n_neutral": 3, "n_aftereffect": 1}, "workers": 1}
    chance = motivlab.run(LINEAR, "random", subjects=100, **safe).subjects["healthy_rewards"]
    learned = motivlab.run(LINEAR, name, subjects=3, **safe).subjects["healthy_rewards"]
    assert learned.mean() > chance.max()


def test_a_bare_algorithm_class_is_an_agent_and_a_bare_model_points_to_frozen():
    result = motivlab.run(LINEAR, sb3.A2C, agent_kwargs={"n_steps": 10}, steps=50, subjects=1)
    assert result.subjects["updates"][0] == 5
    with pytest.raises(ValueError, match=r"agents\.Frozen"):
        motivlab.run(LINEAR, sb3.A2C("MlpPolicy", gym.make(LINEAR)))


def test_ppo_reaches_nine_tenths_of_the_best_rate_on_a_ratio_schedule():
    life = {"env_kwargs": {"schedule": "RR10"}, "steps": 52_000, "curve": 4}
    result = motivlab.run("FreeOperant-v0", "ppo", subjects=1, progress=False, **life)
    assert result.curve["reward_rate"].iloc[-1] > 0.9 * 10.05


def test_agents_in_one_loop_disturb_neither_each_other_nor_the_caller():
    def fresh(name):
        env = gym.make(LINEAR)
        return steps_of(env, agents.make(name, env, seed=1), 80)

    alone = list(zip(list(fresh("dqn")), list(fresh("ppo"))))
    np.random.standard_normal(3)  # leaves a spare normal draw in NumPy's state
    before = global_states()
    lives = zip(fresh("dqn"), fresh("ppo"))
    assert global_states() == before
    for expected in alone:
        torch.rand(1), np.random.standard_normal(), random.random()
        before = global_states()
        assert next(lives) == expected
        assert global_states() == before


def test_the_seed_alone_decides_a_life(monkeypatch):
    def run(**options):
        options = {"env_kwargs": SHORT, "subjects": 3, "record": True, "progress": False} | options
        return motivlab.run(LINEAR, "dqn", **options).steps

    here = run(workers=1)
    monkeypatch.setattr("motivlab.parallel.workers._PATIENCE", -1)
    pd.testing.assert_frame_equal(run(workers=2), here)
    with ThreadPoolExecutor(3) as threads:
        pd.testing.assert_frame_equal(run(executor=threads), here)
    assert not run(workers=1, seed=1)["action"].equals(here["action"])


class Broken(sb3.A2C):
    def train(self):
        raise FloatingPointError("inside the algorithm")


def test_an_exception_reaches_the_caller_and_nothing_is_left_behind(tmp_path, monkeypatch):
    options = {"env_kwargs": SHORT, "subjects": 1, "workers": 1, "progress": False}
    motivlab.run(LINEAR, "a2c", **options)  # torch makes its own cache folder on first use
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = global_states(), threading.active_count()
    motivlab.run(LINEAR, "ppo", **options)
    with pytest.raises(FloatingPointError, match="inside the algorithm") as caught:
        motivlab.run(LINEAR, SB3Agent, agent_kwargs={"algorithm": Broken}, **options)
    assert "subject 0, at step 5" in caught.value.__notes__[0]
    assert (global_states(), threading.active_count()) == before
    assert not list(tmp_path.iterdir())


def test_an_agent_dropped_in_mid_life_is_freed():
    env = gym.make(LINEAR)
    agent = agents.make("ppo", env, seed=0)
    live(env, agent, 5)
    model = weakref.ref(agent.model)
    del agent
    gc.collect()
    assert model() is None


def test_the_users_settings_are_left_as_given():
    nets = {"net_arch": [8]}
    agent = agents.make("sac", gym.make("Pendulum-v1"), policy_kwargs=nets, gamma=0.5)
    assert nets == {"net_arch": [8]}
    assert (agent.model.policy.net_arch, agent.discount) == ([8], 0.5)


def test_training_twice_goes_on_from_what_was_learned():
    env = gym.make(LINEAR)
    agent = agents.make("a2c", env, seed=0, n_steps=5)
    motivlab.train(env, agent, 20, seed=0)
    with pytest.raises(InputError, match="life is over"):
        live(env, agent, 1)
    motivlab.train(env, agent, 30, seed=1)
    assert (agent.model.num_timesteps, agent.updates) == (50, 10)


def test_an_early_reset_ends_the_episode_for_the_algorithm_too():
    env = gym.make("CartPole-v1")
    agent = agents.make("dqn", env, seed=0)
    live(env, agent, 3, seed=0)
    live(env, agent, 2, seed=1)
    buffer = agent.model.replay_buffer
    assert buffer.timeouts[:4, 0].tolist() == [0, 0, 1, 0]
    np.testing.assert_array_equal(buffer.observations[3, 0], env.reset(seed=1)[0])


def test_a_step_that_the_agent_did_not_choose_is_refused():
    agent = agents.make("ppo", gym.make(LINEAR), seed=0)
    action = agent.act(2)
    assert agent.act(2) == action
    with pytest.raises(InputError, match="just chosen"):
        agent.observe(Transition(2, (action + 1) % agent.action_space.n, 0.0, 3))
    with pytest.raises(InputError, match="finite reward"):
        agent.observe(Transition(2, action, np.nan, 3))


@pytest.mark.parametrize("settings", [{"exploration_fraction": 0.5}, {"learning_rate": lambda left: left}])
def test_a_schedule_needs_the_length_of_the_life(settings):
    with pytest.raises(InputError, match="steps="):
        motivlab.run("FreeOperant-v0", "dqn", agent_kwargs=settings, subjects=1)
    with pytest.raises(InputError, match=r"begin\(steps\)"):
        agents.make("dqn", gym.make(LINEAR), **settings).act(0)


def test_a_life_too_short_for_one_update_is_pointed_out():
    with pytest.warns(UserWarning, match="no update in a life of 70 steps"):
        result = motivlab.run(
            LINEAR, SB3Agent, agent_kwargs={"algorithm": sb3.PPO}, env_kwargs=SHORT, subjects=1
        )
    assert result.subjects["updates"].tolist() == [0]


def test_a_protocol_can_stop_learning_and_can_set_nothing_that_would_be_ignored():
    env = gym.make(LINEAR)
    agent = agents.make("a2c", env, seed=0)
    life = steps_of(env, agent, 40)
    for _ in range(12):
        next(life)
    motivlab.Change(12, agent={"learning_rate": 0}).apply(env, agent)
    before, updates = weights(agent.model), agent.updates
    list(life)
    assert agent.updates > updates
    assert torch.equal(weights(agent.model), before)
    with pytest.raises(InputError, match="Allowed: learning_rate"):
        motivlab.run(LINEAR, "a2c", protocol=[motivlab.Change(10, agent={"gamma": 0.5})])


class OddSpaces(gym.Env):
    observation_space = gym.spaces.Tuple([gym.spaces.Discrete(2, start=5), gym.spaces.Discrete(3)])
    action_space = gym.spaces.Discrete(2, start=1)

    def reset(self, *, seed=None, options=None):
        return (6, 0), {}

    def step(self, action):
        assert action in self.action_space
        return (6, 0), float(action == 2), False, False, {}


def test_dict_observations_reach_the_algorithm_whole():
    env = gym.make("CartPole-v1")
    space = gym.spaces.Dict(cart=env.observation_space, side=gym.spaces.Discrete(2))
    env = gym.wrappers.TransformObservation(env, lambda seen: {"cart": seen, "side": 1}, space)
    agent = agents.make("dqn", env, seed=0)
    live(env, agent, 40)
    stored = agent.model.replay_buffer.observations
    np.testing.assert_array_equal(stored["cart"][0, 0], env.reset(seed=0)[0]["cart"])
    assert stored["side"][:39].all()
    assert agent.updates > 0


def test_tuple_observations_and_actions_that_start_from_one():
    agent = agents.make("a2c", OddSpaces(), seed=0)
    assert set(live(OddSpaces(), agent, 100)) == {1, 2}
    assert agent.best_action((6, 0)) == 2


@pytest.mark.parametrize("name", ["dqn", "ppo", "a2c", "sac", "td3"])
def test_every_algorithm_lives_a_session_in_the_chamber_unaided(name):
    result = motivlab.run(
        "FreeOperant-v0", name, env_kwargs={"schedule": "RI40/RI120"}, subjects=1, record=True
    )
    assert set(result.steps["action"]) == {0, 1, 2, 3}
    assert result.steps["duration"].sum() >= 1800


@pytest.mark.filterwarnings("ignore:DQN will make no update")
@pytest.mark.parametrize("priced", [False, True])
def test_time_is_charged_once_in_the_chamber(priced):
    env = gym.make("FreeOperant-v0", other_utility=50, eating_time=0)
    env = gym_vigor.TimePrice(env, 2.0) if priced else env
    agent = agents.make("dqn", env, seed=0, reward_scale=1 / 20)
    observation, _ = env.reset(seed=0)
    agent.begin(2)
    for reward, duration in (30.0, 1.0), (10.0, 4.0):
        action = agent.act(observation)
        agent.observe(Transition(observation, action, reward, observation, info={"duration": duration}))
    # The first step sets the rate, and so earns nothing. After both it is about 40 in 5 seconds.
    expected = [30, 10] if priced else [0, 10 - 8 * 4]
    np.testing.assert_allclose(20 * agent.model.replay_buffer.rewards[:2, 0], expected, atol=0.05)


@pytest.mark.parametrize(
    ("name", "env_id", "settings", "message"),
    [
        ("sac", LINEAR, {}, "SAC can't act in Discrete.*use dqn or ppo or a2c"),
        ("dqn", "Pendulum-v1", {}, "DQN can't act in Box.*use ppo or a2c or sac or td3"),
        ("ppo", LINEAR, {"learnig_rate": 1}, "Did you mean 'learning_rate'"),
        ("ppo", LINEAR, {"gamma": 9}, "gamma must be"),
        ("dqn", LINEAR, {"learning_rate": float("nan")}, "learning_rate must be"),
        (SB3Agent, LINEAR, {"algorithm": dict}, "Stable-Baselines3 class"),
    ],
)
def test_bad_input_says_what_would_work(name, env_id, settings, message):
    with pytest.raises(InputError, match=message):
        agents.make(name, gym.make(env_id), **settings)


def test_without_the_extra_the_zoo_loads_and_gives_the_install_line():
    script = """
import sys
import gymnasium, agents
sys.modules["stable_baselines3"] = None
for name in agents.ZOO:
    agents.registry.resolve(name)
assert "torch" not in sys.modules
agents.make("ppo", gymnasium.make("FrozenLake-v1"))
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert finished.stderr.strip().endswith('pip install ".[sb3]"')
