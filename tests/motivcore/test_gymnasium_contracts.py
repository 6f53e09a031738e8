"""Our envs take the seeds and limits that Gymnasium's own do."""

import gymnasium as gym
import numpy as np
import pytest

IDS = ["AddictionLinear-v0", "FreeOperant-v0"]


def walk(env):
    """Take actions whose outcomes are random."""
    actions = [4, 5, 6, 8, *[7] * 60] if env.spec.id == IDS[0] else [(0, 1.0), (1, 1.0)] * 100
    return [str(env.step(action)[:2]) for action in actions]


@pytest.mark.parametrize("name", IDS)
def test_setting_np_random_decides_what_follows(name):
    def after(first, then):
        env = gym.make(name)
        env.reset(seed=first)
        env.np_random = np.random.default_rng(then)
        return walk(env)

    assert after(0, 5) == after(1, 5) != after(0, 6)


@pytest.mark.parametrize("name", IDS)
def test_an_unseeded_episode_can_be_repeated(name):
    env = gym.make(name)
    env.reset()
    first = walk(env)
    env.reset(seed=env.np_random_seed)
    assert walk(env) == first


@pytest.mark.parametrize("name", IDS)
def test_vector_envs_take_some_seeds_and_a_limit_as_sync_ones_do(name):
    native, sync = (
        gym.make_vec(name, 2, mode, max_episode_steps=5) for mode in ("vector_entry_point", "sync")
    )
    native.action_space.seed(0)
    for seed in (3, [1, None]):
        np.testing.assert_equal(native.reset(seed=seed)[0], sync.reset(seed=seed)[0])
        endings = 0
        for _ in range(14):
            actions = native.action_space.sample()
            outcome = native.step(actions)[:4]
            np.testing.assert_equal(outcome, sync.step(actions)[:4])
            endings += outcome[3].sum()
        assert endings == 4
