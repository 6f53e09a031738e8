import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from gym_addiction import Phase

LINEAR = "AddictionLinear-v0"
IDS = [LINEAR, "AddictionYMaze-v0"]
TO_THE_DRUG = [4, 5, 6, 8]


@pytest.mark.parametrize("env_id", IDS)
def test_both_checkers_pass_without_a_warning(env_id):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(env_id).unwrapped)
        check_for_sb3(gym.make(env_id))


def test_a_life_is_its_phases_and_ends_by_truncation():
    own = Phase("detox", 2, entry_reward=-1, step_reward=-2, exit_reward=0, escape_chance=0)
    env = gym.make(LINEAR, phases=[("safe", 3), {"name": "addictive", "steps": 1}, own], move_chance=1)
    env.reset(seed=0)
    _, rewards, terminated, truncated, infos = zip(*map(env.step, [*TO_THE_DRUG, 0, 0]))
    assert rewards == (0, 0, 0, 10, -2, -2)
    assert [info["phase"] for info in infos] == ["safe"] * 3 + ["addictive"] + ["detox"] * 2
    assert [info["dose"] for info in infos] == [False] * 3 + [True] + [False] * 2
    assert not any(terminated)
    assert truncated == (False,) * 5 + (True,)
    with pytest.raises(gym.error.ResetNeeded, match="episode's end"):
        env.step(0)


def test_the_healthy_goal_pays_and_is_flagged():
    env = gym.make(LINEAR, move_chance=1, goal_reward=2)
    env.reset(seed=0)
    *_, (state, reward, _, _, info) = map(env.step, [2, np.int64(1), np.array(0), 0])
    assert (state, reward, info["healthy_reward"]) == (3, 2, True)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", IDS)
def test_a_copy_continues_the_life(env_id, duplicate):
    env = gym.make(env_id)
    env.reset(seed=1)
    for action in TO_THE_DRUG:
        env.step(action)
    twin = duplicate(env)
    assert [env.step(8) for _ in range(200)] == [twin.step(8) for _ in range(200)]


@given(st.sampled_from(IDS), st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 5))
def test_the_vector_env_equals_single_envs_across_episodes(env_id, seed, life, count):
    options = {"safe_steps": 2, "addictive_steps": life, "n_neutral": 3, "jump_chance": 0.5}
    native, looped = (gym.make_vec(env_id, count, mode, **options) for mode in (None, "sync"))
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    np.testing.assert_equal(native.reset(seed=seed), looped.reset(seed=seed))
    native.action_space.seed(seed)
    for _ in range(40):
        actions = native.action_space.sample()
        np.testing.assert_equal(native.step(actions), looped.step(actions))


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_the_picture_shows_where_the_agent_is(env_id, mode):
    frames = []
    for action in (2, 4, 4):
        env = gym.make(env_id, render_mode=mode, move_chance=1)
        env.reset(seed=0)
        env.step(action)
        frames.append(env.render())
    assert not np.array_equal(frames[0], frames[1])
    assert np.array_equal(frames[1], frames[2])


@pytest.mark.parametrize("action", [-1, 9, 1.0, "1", None, float("nan")])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env, twin = gym.make(LINEAR), gym.make(LINEAR)
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match="from 0 to 8"):
        env.step(action)
    assert [env.step(each) for each in TO_THE_DRUG * 9] == [twin.step(each) for each in TO_THE_DRUG * 9]


def test_a_step_before_reset_is_refused():
    with pytest.raises(gym.error.ResetNeeded, match="before reset"):
        gym.make(LINEAR).step(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neutral": -1}, "n_neutral.*-1"),
        ({"n_aftereffect": 10**9}, "to 3,000"),
        ({"move_chance": float("nan")}, "move_chance.*nan"),
        ({"safe_step": 5}, "Did you mean 'safe_steps'"),
        ({"phases": [("terapy", 5)]}, "Did you mean 'therapy'"),
        ({"phases": [("safe", 5)], "safe_steps": 3}, "either phases or safe_steps"),
        ({"phases": [("swapped", 5)]}, "AddictionYMaze-v0"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gym.make(LINEAR, **options)
