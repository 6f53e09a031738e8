import copy
import math
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gym_vigor
from gym_vigor import schedules
from motivcore.checks import InputError

PRESS, POKE, OTHER, PRESS2 = range(4)
IDS = ["FreeOperant-v0", "FreeOperantBox-v0", "FreeOperantDiscrete-v0"]


def chamber(schedule, env_id="FreeOperant-v0", **options):
    env = gym.make(env_id, schedule=schedule, **{"session_seconds": 1e9} | options)
    env.reset(seed=0)
    return env


def presses_to_pellet(env, latency=1.0, lever=PRESS):
    count = 1
    while not env.step((lever, latency))[4]["pellet"]:
        count += 1
    env.step((POKE, 1.0))
    return count


class LowRate(gym_vigor.Schedule):
    def chance(self, lever):
        return lever.since_press >= 10

    def memory(self, lever):
        return min(lever.since_press / 10, 1)


def test_rewards_durations_and_observations_follow_the_rules():
    env = chamber("FR2")
    expected = [
        ((PRESS, 0.5), -0.1 - 1 / 0.5, 0.5, [1, 0, 0, 0, 0.5]),
        ((POKE, 1), -0.5 - 1, 1, [0, 1, 0, 0, 0.5]),
        ((PRESS, 2), -0.1 - 1 / 2, 2, [1, 0, 0, 1, 0]),
        ((PRESS, 0.1), -0.1 - 0.2 / 0.1, 0.1, [1, 0, 0, 1, 0]),  # not counted: a pellet waits
        ((OTHER, 4), 0.6 - 1 / 4, 4, [0, 0, 1, 1, 0]),
        ((POKE, 0.25), 100 - 0.5 - 1 / 0.25, 6.25, [0, 1, 0, 0, 0]),
    ]
    for action, reward, duration, observation in expected:
        seen, paid, terminated, truncated, info = env.step(action)
        assert (paid, info["net_reward"], info["duration"]) == pytest.approx((reward, reward, duration))
        assert (seen.tolist(), terminated, truncated) == (observation, False, False)
    assert info["eat"]


def test_two_levers_have_their_own_clocks_which_run_through_eating():
    env = chamber("FR1/RI50")
    env.step((PRESS, 2))
    assert env.step((POKE, 1))[0][-1] == pytest.approx(1 - math.exp(-9 / 50))
    env.step((PRESS, 1))
    seen, reward, *_ = env.step((PRESS2, 2))
    assert (seen[-1], reward) == pytest.approx((0, -0.1 - 3 / 2))


def test_cost_tables_are_by_action_and_then_previous_action():
    env = chamber("EXT", unit_costs=np.arange(9).reshape(3, 3), vigor_costs=10 * np.arange(9).reshape(3, 3))
    assert env.step((PRESS, 2))[1] == -1 - 10 / 2
    assert env.step((OTHER, 2))[1] == pytest.approx(0.6 - 6 - 60 / 2)


@pytest.mark.parametrize(
    ("schedule", "counts"),
    [
        ("fr 3", [3, 3, 3]),
        ("CRF", [1, 1]),
        ("PR", [1, 2, 4, 6, 9, 12, 15, 20, 25, 32]),
        ("PR5", [5, 10, 15]),
        ("PR 3, 1, 7", [3, 1, 7, 7]),
        ("FI30", [30, 23, 23]),  # poking and eating take 7 s of each later interval
        (schedules.ProgressiveRatio([2, 8]), [2, 8, 8]),
    ],
)
def test_counted_and_timed_schedules(schedule, counts):
    env = chamber(schedule)
    assert [presses_to_pellet(env) for _ in counts] == counts
    assert schedules.parse(env.unwrapped.chamber.label)[0].value_after(2) == env.unwrapped.chamber.levers[
        0
    ].value_after(2)


@pytest.mark.parametrize(
    ("schedule", "chance"), [("RR4", 0.25), ("ri 30", 1 - math.exp(-12 / 30)), ("EXT", 0)]
)
def test_chance_of_a_pellet(schedule, chance):
    envs = gym.make_vec("FreeOperant-v0", 40_000, schedule=schedule)
    envs.reset(seed=0)
    envs.step((np.full(40_000, OTHER), np.full(40_000, 9.5)))
    info = envs.step((np.full(40_000, PRESS), np.full(40_000, 2.5)))[4]
    assert info["pellet"].mean() == pytest.approx(chance, abs=0.008)


def test_a_schedule_written_in_python():
    env = chamber([LowRate(), "FR2"])
    assert env.step((OTHER, 5))[0][-2] == 0.5
    assert [env.step((PRESS, wait))[4]["pellet"] for wait in (4, 9, 10)] == [False, False, True]
    env.step((POKE, 1))
    assert presses_to_pellet(env, lever=PRESS2) == 2
    assert env.unwrapped.kernels() is None
    with pytest.raises(InputError, match="sync"):
        gym.make_vec("FreeOperant-v0", 2, schedule=LowRate())


def test_an_overridden_method_is_not_skipped_and_its_answer_is_checked():
    class Generous(schedules.FixedRatio):
        def chance(self, lever):
            return lever.pellets + 1

    env = chamber(Generous(50))
    assert presses_to_pellet(env) == 1
    with pytest.raises(InputError, match=r"Generous\.chance.*got 2"):
        env.step((PRESS, 1))


def test_configure_keeps_progress_unless_that_lever_s_schedule_changes():
    env = chamber("FR10/FR10")
    for lever in [PRESS, PRESS2] * 7:
        env.step((lever, 1))
    env.unwrapped.configure(food_utility=5)
    env.unwrapped.configure(schedule="FR10/FR4")
    assert (presses_to_pellet(env), presses_to_pellet(env, lever=PRESS2)) == (3, 4)
    for change in ({"schedule": "FR1"}, {"max_latency": 5}, {"schedule": "FR1/FR1", "press_cost": -1}):
        with pytest.raises(InputError):
            env.unwrapped.configure(**change)
    assert env.unwrapped.chamber == gym_vigor.Chamber("FR10/FR4", food_utility=5)


def test_a_session_ends_by_truncation():
    env = chamber("RR10", session_seconds=10)
    assert [env.step((OTHER, 4))[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]
    with pytest.raises(gym.error.ResetNeeded):
        env.step((OTHER, 4))


@pytest.mark.parametrize(
    ("env_id", "actions"),
    [
        (
            IDS[0],
            [
                (0, 0),
                (0, -1),
                (0, math.nan),
                (0, 61),
                (3, 1),
                (-1, 1),
                (0.5, 1),
                (0, "1"),
                0,
                None,
                (0, 1, 2),
            ],
        ),
        (IDS[1], [[0, 0, 0, 1.5], [math.nan, 0, 0, 0], np.zeros(5), np.zeros((1, 4)), 1, []]),
        (IDS[2], [-1, 48, 1.0, (0, 1.5)]),
    ],
)
def test_bad_actions_leave_the_env_untouched(env_id, actions):
    env = chamber("RI5", env_id)
    twin = copy.deepcopy(env)
    for action in actions:
        with pytest.raises(InputError):
            env.step(action)
    for action in (env.action_space.sample() for _ in range(50)):
        np.testing.assert_equal(env.step(action), twin.step(action))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"schedule": "RR0"}, "at least 1"),
        ({"schedule": "RI-5"}, "above 0"),
        ({"schedule": "FR2.5"}, "whole"),
        ({"schedule": "VI30"}, "RI, the random interval"),
        ({"schedule": "FR"}, "Unknown schedule"),
        ({"schedule": 10}, "Unknown schedule"),
        ({"schedule": "FR1/FR2/FR3"}, "one or two levers"),
        ({"press_cost": -1}, "press_cost"),
        ({"vigor_costs": -np.ones((3, 3))}, "vigor_costs"),
        ({"unit_costs": [1, 2, 3]}, "3 by 3"),
        ({"unit_costs": np.ones((3, 3)), "poke_cost": 2}, "either"),
        ({"min_latency": 70}, "max_latency"),
        ({"session_seconds": 0}, "session_seconds"),
        ({"food_utilty": 1}, "food_utility"),
    ],
)
@pytest.mark.parametrize("env_id", IDS[:2])
def test_bad_options(env_id, options, words):
    with pytest.raises(InputError, match=words):
        gym.make(env_id, **options)


@pytest.mark.parametrize("schedule", ["RR10", "FR3/RI30"])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_s_checker_has_no_complaint(env_id, schedule):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id, schedule=schedule, render_mode="rgb_array"))


@pytest.mark.parametrize("env_id", IDS[1:])
def test_stable_baselines_checker_has_no_complaint(env_id):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        checker.check_env(gym.make(env_id))


@pytest.mark.parametrize("env_id", IDS)
def test_a_pickled_env_continues(env_id):
    env = chamber("RI5", env_id)
    actions = [env.action_space.sample() for _ in range(60)]
    for action in actions:
        env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    for action in actions:
        np.testing.assert_equal(env.step(action), twin.step(action))


def test_pictures_show_a_waiting_pellet():
    text, pixels = chamber("FR1", render_mode="ansi"), chamber("FR1", render_mode="rgb_array")
    before = pixels.render()
    for env in (text, pixels):
        env.step((PRESS, 1.5))
    assert text.render().startswith("1.5 s, a pellet waits\n[press] poke other")
    assert before.shape == pixels.render().shape
    assert (before != pixels.render()).any()


def test_importing_is_light():
    code = "import sys, gym_vigor; print({'numba', 'pandas', 'matplotlib', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("interval", [0.5, 30, 1e6])
def test_a_random_interval_is_baited_exponentially_to_fourteen_digits(interval):
    schedule = schedules.RandomInterval(interval)
    for seconds in [0.0, *np.geomspace(1e-6, 1e9, 300)]:
        found = schedule.chance(schedules.Lever(since_press=seconds))
        assert found == pytest.approx(-math.expm1(-seconds / interval), rel=1e-14, abs=0)
        assert 0 <= found <= 1
