import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gym_vigor import BoxActions, Chamber, DiscreteActions, TimePrice
from gym_vigor.exact import best_policy_under, long_run, solve
from gym_vigor.priced import default_time_price
from motivcore.checks import InputError

IDS = ["FreeOperant-v0", "FreeOperantBox-v0", "FreeOperantDiscrete-v0"]
LEVERS = st.sampled_from(["RR3", "FR2", "RI5", "FI8", "PR", "EXT"])


def test_actions_are_decoded_on_a_log_scale():
    box, discrete = gym.make(IDS[1], time_price=2), gym.make(IDS[2], n_latencies=3, time_price=2)
    middle = (0.05 * 60) ** 0.5
    for env, action, choice, latency in [
        (box, [0.2, -1, 0.3, 0], 2, middle),
        (box, np.float32([1, 0, 0, -1]), 0, 0.05),
        (box, [0, 1, 0, 1], 1, 60),
        (discrete, np.array(7), 2, middle),
        (discrete, 5, 1, 60),
    ]:
        env.reset(seed=0)
        _, reward, _, _, info = env.step(action)
        assert (info["action"], info["latency"]) == (choice, pytest.approx(latency))
        assert reward == pytest.approx(info["net_reward"] - 2 * latency)


@pytest.mark.parametrize(("env_id", "adapter"), [(IDS[1], BoxActions), (IDS[2], DiscreteActions)])
def test_the_public_wrappers_make_the_registered_ids(env_id, adapter):
    ready = gym.make(env_id, schedule="FR2")
    wrapped = gym.make(TimePrice(adapter(gym.make(IDS[0], schedule="FR2")), ready.time_price).spec)
    ready.reset(seed=1), wrapped.reset(seed=1), ready.action_space.seed(0)
    for action in (ready.action_space.sample() for _ in range(100)):
        np.testing.assert_equal(ready.step(action), wrapped.step(action))
    with pytest.raises(InputError, match="FreeOperant-v0"):
        adapter(ready)


@pytest.mark.parametrize(
    "schedule", ["FR1", "RR10", "FR64", "RR150", "RI10", "RI30", "RI60", "RI240", "RI40/RI120"]
)
def test_the_best_policy_under_the_default_price_is_nearly_optimal(schedule):
    chamber = Chamber(schedule)
    earned = long_run(chamber, best_policy_under(chamber, default_time_price(chamber)))["reward_rate"]
    assert 0.97 <= earned / solve(chamber).optimal_rate <= 1.00001


def test_without_a_price_the_best_policy_waits_as_long_as_it_can():
    assert long_run(Chamber(), best_policy_under(Chamber(), 0))["press_latency"] == pytest.approx(60)


def test_a_default_price_follows_the_chamber_and_a_stated_one_stays():
    default, stated = gym.make(IDS[1], schedule="RR10"), gym.make(IDS[1], schedule="FI30", time_price=2)
    for env in (default, stated):
        env.configure(schedule="RI30")
    assert (default.time_price, stated.time_price) == (gym.make(IDS[1], schedule="RI30").time_price, 2)
    with pytest.raises(InputError, match="time_price"):
        gym.make(IDS[2], schedule="PR")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.sampled_from(IDS),
    st.lists(LEVERS, min_size=1, max_size=2),
    st.floats(-10, 1000),
    st.floats(0, 10),
    st.floats(0, 5),
    st.integers(0, 1000),
)
def test_vector_equals_scalar_and_time_only_advances(env_id, levers, food, eating, cost, seed):
    options = {"schedule": levers, "food_utility": food, "eating_time": eating, "switch_vigor_cost": cost}
    options |= {"session_seconds": 40, "max_latency": 10} | ({} if env_id == IDS[0] else {"time_price": 1.5})
    native, looped = (gym.make_vec(env_id, 3, mode, **options) for mode in ("vector_entry_point", "sync"))
    np.testing.assert_equal(native.reset(seed=seed), looped.reset(seed=seed))
    native.action_space.seed(seed)
    endings = 0
    for turn in range(60):
        actions = native.action_space.sample()
        (*ours, info), (*theirs, their_info) = native.step(actions), looped.step(actions)
        np.testing.assert_equal(ours, theirs)
        np.testing.assert_equal({key: info[key] for key in their_info}, their_info)
        assert native.observation_space.contains(ours[0])
        assert np.isfinite(ours[1]).all()
        assert (info["duration"][info["_duration"]] > 0).all()
        endings += ours[3].sum()
        if turn == 30:
            twin = pickle.loads(pickle.dumps(native))
            twin.action_space, native = native.action_space, twin
    assert endings


@pytest.mark.parametrize(
    ("env_id", "actions"),
    [
        (IDS[0], [([0, 3], [1, 1]), ([0, 0], [1, np.nan]), ([0.0, 0.0], [1, 1]), [0, 1], 1]),
        (IDS[1], [[[0] * 4, [0, 0, 0, 2]], [[0] * 4, [np.nan] * 4], np.zeros((2, 3))]),
        (IDS[2], [[0, -1], [0, 48], [0.0, 1.0]]),
    ],
)
def test_one_bad_action_moves_no_copy(env_id, actions):
    envs, twins = gym.make_vec(env_id, 2, schedule="RI5"), gym.make_vec(env_id, 2, schedule="RI5")
    envs.reset(seed=0), twins.reset(seed=0)
    for action in actions:
        with pytest.raises(InputError):
            envs.step(action)
    action = envs.action_space.sample()
    np.testing.assert_equal(envs.step(action), twins.step(action))
