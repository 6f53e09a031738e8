"""Stable-Baselines3 used directly on our envs, and the models that come of it."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import agents
import gym_vigor
import motivlab
from agents.sb3 import private
from motivcore.checks import InputError
from motivlab.experiments.storage.fingerprints import Fingerprint

LINEAR, MAZE = "AddictionLinear-v0", "AddictionYMaze-v0"
BOX, DISCRETE = "FreeOperantBox-v0", "FreeOperantDiscrete-v0"
REPLAY = {"learning_starts": 16, "batch_size": 8, "train_freq": 4, "buffer_size": 100}
SETTINGS = {sb3.PPO: {"n_steps": 16, "batch_size": 16, "n_epochs": 1}, sb3.A2C: {}}


def trained(algorithm, env, policy="MlpPolicy"):
    settings = SETTINGS.get(algorithm, REPLAY)
    model = algorithm(policy, env, seed=0, policy_kwargs={"net_arch": [8]}, **settings)
    model.set_logger(Logger(None, []))
    return model.learn(32)


def mean_return(policy, env, episodes=3):
    env.reset(seed=0)
    return evaluate_policy(policy, Monitor(env), episodes)[0]


@pytest.mark.parametrize("env_id", [LINEAR, MAZE, BOX, DISCRETE])
@pytest.mark.filterwarnings("error")
def test_the_checker_has_no_complaint(env_id):
    check_env(gym.make(env_id))


@pytest.mark.parametrize(
    ("algorithm", "env_id"),
    [(sb3.PPO, LINEAR), (sb3.DQN, MAZE), (sb3.DQN, DISCRETE), (sb3.A2C, BOX), (sb3.SAC, BOX), (sb3.TD3, BOX)],
)
def test_learn_save_and_load(algorithm, env_id, tmp_path):
    env = gym.make(env_id)
    model = trained(algorithm, env)
    assert private.updates(model) > 0
    model.save(tmp_path / "model")
    loaded = algorithm.load(tmp_path / "model", env)
    observation, _ = env.reset(seed=0)
    for _ in range(10):
        action, _ = loaded.predict(observation, deterministic=True)
        np.testing.assert_array_equal(action, model.predict(observation, deterministic=True)[0])
        observation, *_ = env.step(action)


def test_subprocesses_see_what_one_process_sees():
    def last_observations(**how):
        envs = make_vec_env(f"gym_vigor:{BOX}", 2, seed=0, env_kwargs={"schedule": "RI30"}, **how)
        try:
            return trained(sb3.PPO, envs).rollout_buffer.observations
        finally:
            envs.close()

    np.testing.assert_array_equal(last_observations(vec_env_cls=SubprocVecEnv), last_observations())


class Presser:
    """Presses at a fixed latency, and collects each pellet."""

    def __init__(self, latency):
        self.position = 2 * np.log(latency / 0.05) / np.log(60 / 0.05) - 1

    def predict(self, observations, **_):
        return np.array([[1 - pellet, pellet, 0, self.position] for pellet in observations[:, 3]]), None


@pytest.mark.parametrize(("schedule", "latencies"), [("RR10", [0.2, 1, 5, 50]), ("RI30", [2, 15, 50, 0.06])])
def test_evaluate_policy_ranks_chamber_policies_from_good_to_bad(schedule, latencies):
    returns = [mean_return(Presser(each), gym.make(BOX, schedule=schedule), 1) for each in latencies]
    assert returns == sorted(returns, reverse=True)


def test_evaluate_policy_takes_our_agents_and_ranks_them():
    env = gym.make(LINEAR)
    optimal, at_random = (mean_return(agents.make(name, env, seed=0), env) for name in ("optimal", "random"))
    assert optimal == pytest.approx(1050 / 4, rel=0.03)  # one reward in every four steps
    assert at_random < 0


@pytest.mark.parametrize(("name", "env_id"), [("dqn", LINEAR), ("sac", BOX), ("dual", LINEAR)])
def test_evaluate_policy_takes_a_learner_on_several_envs_and_teaches_it_nothing(name, env_id):
    agent = agents.make(name, gym.make(env_id), seed=0)
    short = {"addictive_steps": 10} if env_id == LINEAR else {"session_seconds": 30}
    returns, _ = evaluate_policy(
        agent, make_vec_env(env_id, 2, env_kwargs=short), 4, return_episode_rewards=True
    )
    assert len(returns) == 4
    assert not (agent.q_model_free.any() if name == "dual" else agent.model.num_timesteps)


def test_a_frozen_model_enters_a_comparison_as_it_stood():
    model = trained(sb3.PPO, gym.make(LINEAR))
    choices = model.predict(np.arange(model.observation_space.n), deterministic=True)[0]
    entrant = agents.Frozen(model)
    model.policy.action_net.weight.data.neg_()
    result = motivlab.compare(LINEAR, ["q-learning", entrant], subjects=2, steps=100, record=True)
    steps = result.steps[result.steps["agent"] == "frozen PPO"]
    assert steps["action"].tolist() == choices[steps["state"]].tolist()
    assert "no update" not in str(result)


@pytest.mark.parametrize(
    ("algorithm", "adapt"),
    [(sb3.SAC, gym_vigor.BoxActions), (sb3.DQN, lambda env: gym_vigor.DiscreteActions(env, n_latencies=5))],
)
def test_a_frozen_model_gets_the_adapter_that_it_was_trained_with(algorithm, adapt):
    adapted = adapt(gym.make("FreeOperant-v0"))
    model = trained(algorithm, adapted)
    agent = agents.make(agents.Frozen(model), gym.make("FreeOperant-v0"))
    observation, _ = adapted.reset(seed=0)
    assert agent.act(observation) == adapted.action(model.predict(observation, deterministic=True)[0])


def reloaded(model, folder, **options):
    model.save(folder / "model")
    return type(model).load(folder / "model", **options)


def first_action(model, env):
    return agents.make(pickle.loads(pickle.dumps(agents.Frozen(model))), env).act(env.reset(seed=0)[0])


@pytest.mark.parametrize(("algorithm", "env_id"), [(sb3.DQN, DISCRETE), (sb3.PPO, BOX), (sb3.SAC, BOX)])
def test_a_frozen_models_latencies_mean_what_they_did_in_training(algorithm, env_id, tmp_path):
    env = gym.make(env_id, max_latency=10)
    model = trained(algorithm, env)
    info = env.step(model.predict(env.reset(seed=0)[0], deterministic=True)[0])[-1]
    assert info["latency"] > 0.05  # which both ranges share
    for each in model, reloaded(model, tmp_path), reloaded(model, tmp_path, env=gym.make(env_id)):
        assert first_action(each, gym.make("FreeOperant-v0")) == (info["action"], info["latency"])
    for other in gym.make(env_id), gym.make("FreeOperant-v0", max_latency=5):
        with pytest.raises(InputError, match=r"min_latency=0.05 and max_latency=10"):
            first_action(model, other)
    assert first_action(model, env) in env.action_space


def test_a_model_that_does_not_know_its_latencies_asks_for_its_env(tmp_path):
    env = gym.make(BOX, max_latency=10)
    model = trained(sb3.A2C, env)
    expected = first_action(model, gym.make("FreeOperant-v0"))
    model.action_space = gym.spaces.Box(-1, 1, (4,))  # as in a model trained with release 0.1.0
    with pytest.raises(InputError, match=r"A2C\.load\(path, env="):
        first_action(reloaded(model, tmp_path), gym.make("FreeOperant-v0"))
    assert first_action(reloaded(model, tmp_path, env=env), gym.make("FreeOperant-v0")) == expected


def test_our_own_agents_model_can_be_frozen_and_further_training_changes_its_range(tmp_path):
    env = gym.make("FreeOperant-v0", max_latency=10)
    agent = agents.make("a2c", env, seed=0)
    motivlab.train(env, agent, 20)
    expected = agent.best_action(env.reset(seed=0)[0])
    for model in agent.model, reloaded(agent.model, tmp_path):
        assert first_action(model, gym.make("FreeOperant-v0")) == expected
    model = reloaded(agent.model, tmp_path, env=gym.make(BOX, max_latency=20))
    model.set_logger(Logger(None, []))
    assert agents.Frozen(model.learn(16)).latency_range == (0.05, 20)


@pytest.mark.parametrize(
    ("algorithm", "env_id"), [(sb3.PPO, BOX), (sb3.SAC, BOX), (sb3.DQN, DISCRETE), (sb3.TD3, "Pendulum-v1")]
)
def test_a_frozen_model_keeps_its_normalization_or_asks_for_it(algorithm, env_id, tmp_path):
    envs = VecNormalize(make_vec_env(env_id, seed=0))
    model, env = trained(algorithm, envs), gym.make(env_id)
    expected, _ = model.predict(envs.normalize_obs(env.reset(seed=0)[0]), deterministic=True)
    np.testing.assert_array_equal(first_action(model, env), expected)
    with pytest.raises(InputError, match=r"VecNormalize\.load"):
        agents.Frozen(reloaded(model, tmp_path))
    envs.save(tmp_path / "statistics")
    again = VecNormalize.load(tmp_path / "statistics", make_vec_env(env_id))
    np.testing.assert_array_equal(first_action(reloaded(model, tmp_path, env=again), env), expected)


def test_a_file_that_cannot_show_its_normalization_is_taken_with_its_env(tmp_path):
    env = gym.make("Pendulum-v1")
    model = trained(sb3.TD3, env)
    with pytest.raises(InputError, match="doesn't show"):
        agents.Frozen(reloaded(model, tmp_path))
    assert first_action(reloaded(model, tmp_path, env=env), env) == first_action(model, env)


@pytest.mark.parametrize("kind", ["plain", "in a dict", "normalized"])
def test_an_image_model_can_be_frozen(kind, tmp_path):
    def pictures():
        env, space = gym.make(LINEAR), gym.spaces.Box(0, 255, (36, 40, 3), np.uint8)
        space = gym.spaces.Dict(view=space) if kind == "in a dict" else space
        return gym.wrappers.TransformObservation(env, lambda state: (space.seed(0), space.sample())[1], space)

    seen, _ = pictures().reset(seed=0)
    if kind == "normalized":
        envs = VecNormalize(make_vec_env(pictures))
        model, seen = trained(sb3.A2C, envs), envs.normalize_obs(seen)
    else:
        policy = "CnnPolicy" if kind == "plain" else "MultiInputPolicy"
        model = reloaded(trained(sb3.DQN, pictures(), policy), tmp_path)
    assert first_action(model, pictures()) == model.predict(seen, deterministic=True)[0]


def test_a_saved_run_tells_frozen_models_apart_by_their_weights(tmp_path):
    trained(sb3.PPO, gym.make(LINEAR)).save(tmp_path / "model")
    first, second = (sb3.PPO.load(tmp_path / "model") for _ in range(2))
    assert Fingerprint(agents.Frozen(first)).digest == Fingerprint(agents.Frozen(second)).digest
    second.policy.action_net.bias.data += 1
    assert Fingerprint(agents.Frozen(first)).digest != Fingerprint(agents.Frozen(second)).digest


def test_a_model_of_another_world_is_refused():
    with pytest.raises(InputError, match="was trained on"):
        motivlab.run(MAZE, agents.Frozen(trained(sb3.A2C, gym.make(LINEAR))))
    with pytest.raises(InputError, match=r"PPO\.load"):
        agents.Frozen("model.zip")
