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

import cloudpickle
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


def train(env, agent, count, seed=0):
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
def test_a_run_of_several_episodes_ends_in_the_weights_of_plain_learn(algorithm, env_id, settings):
    env = gym.make(env_id, max_episode_steps=14)
    agent = SB3Agent(env, algorithm, seed=3, **settings)
    at_birth = weights(agent.model)
    agent.begin(64)
    train(env, agent, 64, seed=agent.model.seed)
    settings = copy.deepcopy(settings)  # plain SAC edits them
    plain = algorithm("MlpPolicy", gym.make(env_id, max_episode_steps=14), seed=agent.model.seed, **settings)
    assert torch.equal(weights(agent.model), weights(plain.learn(64)))
    assert not torch.equal(weights(agent.model), at_birth)
    assert agent.summary() == {"updates": plain._n_updates}


def test_a_baseline_gets_the_same_steps_and_phases_as_any_agent():
    result = motivlab.compare(LINEAR, ["q-learning", "ppo"], env_kwargs=SHORT, subjects=2, record=True)
    ours, theirs = (result.steps[result.steps["agent"] == name] for name in ("q-learning", "ppo"))
    assert theirs["step"].tolist() == ours["step"].tolist() == [*range(70)] * 2
    windows = result.windows.groupby("agent")[["window", "start", "stop"]]
    assert windows.get_group("ppo").to_numpy().tolist() == [["safe", 0, 20], ["addictive", 20, 70]] * 2


@pytest.mark.parametrize("name", ["dqn", "ppo", "a2c"])
def test_presets_learn_within_a_default_run(name):
    # In the full world most subjects get lost in the ring, so a few of them would test only their luck.
    safe = {"env_kwargs": {"phases": [("safe", 1050)], "n_neutral": 3, "n_aftereffect": 1}, "workers": 1}
    at_random = motivlab.run(LINEAR, "random", subjects=100, **safe).subjects["healthy_rewards"]
    learned = motivlab.run(LINEAR, name, subjects=3, **safe).subjects["healthy_rewards"]
    assert learned.mean() > at_random.max()


def test_a_bare_algorithm_class_is_an_agent_and_a_bare_model_points_to_frozen():
    result = motivlab.run(LINEAR, sb3.A2C, agent_kwargs={"n_steps": 10}, steps=50, subjects=1)
    assert result.subjects["updates"][0] == 5
    with pytest.raises(ValueError, match=r"agents\.Frozen"):
        motivlab.run(LINEAR, sb3.A2C("MlpPolicy", gym.make(LINEAR)))


def test_ppo_reaches_nine_tenths_of_the_best_rate_on_a_ratio_schedule():
    run = {"env_kwargs": {"schedule": "RR10"}, "steps": 52_000, "curve": 4}
    result = motivlab.run("FreeOperant-v0", "ppo", subjects=1, progress=False, **run)
    assert result.curve["reward_rate"].iloc[-1] > 0.9 * 10.05


def test_agents_in_one_loop_disturb_neither_each_other_nor_the_caller():
    def fresh(name):
        env = gym.make(LINEAR)
        return steps_of(env, agents.make(name, env, seed=1), 80)

    alone = list(zip(list(fresh("dqn")), list(fresh("ppo"))))
    np.random.standard_normal(3)  # leaves a spare normal draw in NumPy's state
    before = global_states()
    runs = zip(fresh("dqn"), fresh("ppo"))
    assert global_states() == before
    for expected in alone:
        torch.rand(1), np.random.standard_normal(), random.random()
        before = global_states()
        assert next(runs) == expected
        assert global_states() == before


def test_the_seed_alone_decides_a_run(monkeypatch):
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


def test_an_agent_dropped_in_mid_run_is_freed():
    env = gym.make(LINEAR)
    agent = agents.make("ppo", env, seed=0)
    train(env, agent, 5)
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
    with pytest.raises(InputError, match="steps are used up"):
        train(env, agent, 1)
    motivlab.train(env, agent, 30, seed=1)
    assert (agent.model.num_timesteps, agent.updates) == (50, 10)


ROLLOUTS = [
    (sb3.PPO, "CartPole-v1", {"n_steps": 32, "batch_size": 32, "n_epochs": 4, **TINY}, 28),
    (sb3.PPO, "Pendulum-v1", {"n_steps": 20, "batch_size": 20, "n_epochs": 1, **TINY}, 12),
    (sb3.A2C, "FrozenLake-v1", {"n_steps": 48, "learning_rate": lambda left: 0.01 * left, **TINY}, 5),
    (sb3.DQN, "CartPole-v1", {**REPLAY, "train_freq": 16, "learning_starts": 70}, 11),
    (sb3.SAC, "Pendulum-v1", {"train_freq": 40, **REPLAY}, 6),
    (sb3.TD3, "Pendulum-v1", {"train_freq": (2, "episode"), **REPLAY}, 4),
]


@pytest.mark.parametrize(("algorithm", "env_id", "settings", "updates"), ROLLOUTS)
def test_eight_calls_of_train_learn_as_one_does(algorithm, env_id, settings, updates):
    class Restarts(gym.Wrapper):
        """Starts each 30 steps from a seed of their own, as the eight calls do."""

        count = 0

        def reset(self, *, seed=None, options=None):
            return self.env.reset(seed=self.count // 30 if self.count % 30 == 0 else None)

        def step(self, action):
            after, reward, terminated, truncated, info = self.env.step(action)
            self.count += 1
            return after, reward, terminated, truncated or self.count % 30 == 0, info

    env = gym.make(env_id)
    whole, in_parts = (SB3Agent(env, algorithm, seed=0, **settings) for _ in range(2))
    motivlab.train(Restarts(env), whole, 240)
    in_parts.begin(240)  # for the schedules of A2C and DQN here
    for call in range(8):
        motivlab.train(env, in_parts, 30, seed=call)
        assert torch.is_grad_enabled()
    assert in_parts.updates == whole.updates == updates
    assert torch.equal(weights(in_parts.model), weights(whole.model))


@pytest.mark.filterwarnings("ignore:.* will make no update")
@pytest.mark.parametrize(("name", "updates"), [("ppo", 28), ("a2c", 48), ("dqn", 104)])
def test_the_presets_need_no_word_of_the_total(name, updates):
    env = gym.make(LINEAR)
    agent = agents.make(name, env, seed=0)
    for _ in range(16):
        motivlab.train(env, agent, 15)
    assert agent.updates == updates


def test_a_schedule_is_stretched_over_further_steps_and_never_runs_past_its_end():
    env = gym.make(LINEAR)
    agent = agents.make("a2c", env, seed=0, n_steps=20, learning_rate=lambda left: 0.01 * left)
    for _ in range(2):
        motivlab.train(env, agent, 25)
    assert (agent.updates, agent.learning_rate) == (2, pytest.approx(0.01 * (1 - 40 / 50)))


def test_between_calls_an_agent_can_be_saved_copied_and_moved_to_another_thread(tmp_path):
    env = gym.make(LINEAR)
    agent = agents.make("a2c", env, seed=0)
    motivlab.train(env, agent, 12)
    assert type(agent.model) is sb3.A2C
    agent.model.save(tmp_path / "model")
    assert torch.equal(weights(sb3.A2C.load(tmp_path / "model")), weights(agent.model))
    twin = pickle.loads(cloudpickle.dumps(agent))  # SB3 2.6's models hold lambdas
    motivlab.train(env, twin, 10)
    assert (agent.updates, twin.updates) == (2, 4)
    with ThreadPoolExecutor(1) as thread:
        with pytest.raises(InputError, match=r"agent\.close"):
            thread.submit(motivlab.train, env, agent, 10).result()
        agent.close()
        thread.submit(motivlab.train, env, agent, 10).result()
    assert agent.updates == 4


def test_an_early_reset_ends_the_episode_for_the_algorithm_too():
    env = gym.make("CartPole-v1")
    agent = agents.make("dqn", env, seed=0)
    train(env, agent, 3, seed=0)
    train(env, agent, 2, seed=1)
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
def test_a_schedule_needs_the_length_of_the_run(settings):
    with pytest.raises(InputError, match="steps="):
        motivlab.run("FreeOperant-v0", "dqn", agent_kwargs=settings, subjects=1)
    with pytest.raises(InputError, match=r"begin\(steps\)"):
        agents.make("dqn", gym.make(LINEAR), **settings).act(0)


def test_a_run_too_short_for_one_update_is_pointed_out():
    with pytest.warns(UserWarning, match="no update in its first 70 steps"):
        result = motivlab.run(
            LINEAR, SB3Agent, agent_kwargs={"algorithm": sb3.PPO}, env_kwargs=SHORT, subjects=1
        )
    assert result.subjects["updates"].tolist() == [0]


def test_a_protocol_can_stop_learning_and_can_set_nothing_that_would_be_ignored():
    env = gym.make(LINEAR)
    agent = agents.make("a2c", env, seed=0)
    run = steps_of(env, agent, 40)
    for _ in range(12):
        next(run)
    motivlab.Change(12, agent={"learning_rate": 0}).apply(env, agent)
    before, updates = weights(agent.model), agent.updates
    list(run)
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
    train(env, agent, 40)
    stored = agent.model.replay_buffer.observations
    np.testing.assert_array_equal(stored["cart"][0, 0], env.reset(seed=0)[0]["cart"])
    assert stored["side"][:39].all()
    assert agent.updates > 0


def test_tuple_observations_and_actions_that_start_from_one():
    agent = agents.make("a2c", OddSpaces(), seed=0)
    assert set(train(OddSpaces(), agent, 100)) == {1, 2}
    assert agent.best_action((6, 0)) == 2


@pytest.mark.parametrize("name", ["dqn", "ppo", "a2c", "sac", "td3"])
def test_every_algorithm_runs_a_session_in_the_chamber_unaided(name):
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
