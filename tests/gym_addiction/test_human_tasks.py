"""The human tasks: their contingencies, options and Gymnasium's contract."""

import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

import motivlab
from motivcore.checks import InputError

TASKS = {"TwoStep-v0": 400, "ReversalBandit-v0": 120, "IowaGambling-v0": 100}


def sessions(task, count=2_000, **options):
    """Random choices in many sessions. Each array has a row a step."""
    envs, rng = gym.make_vec(task, count, **options), np.random.default_rng(0)
    states, rows = envs.reset(seed=0)[0], []
    for _ in range(envs.single.episode_steps):
        actions = rng.integers(envs.single_action_space.n, size=count)
        after, rewards, *_ = envs.step(actions)
        rows.append((states, actions, rewards, after))
        states = after
    return map(np.array, zip(*rows))


@pytest.mark.parametrize("task", TASKS)
def test_the_checkers_are_clean(task):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(task))
        checker.check_env(gym.make(task))


@pytest.mark.parametrize(("task", "length"), TASKS.items())
def test_single_vector_and_unpickled_envs_agree_for_one_session(task, length):
    env, envs = gym.make(task), gym.make_vec(task, 3)
    env.reset(seed=7), envs.reset(seed=5)
    for step, action in enumerate(np.random.default_rng(0).integers(env.action_space.n, size=length)):
        if step == 11:
            env, envs = pickle.loads(pickle.dumps((env, envs)))
        *own, info = env.step(action)
        *many, infos = envs.step(np.full(3, action))
        assert own == [each[2] for each in many]
        assert info == {key: infos[key][2] for key in info}
        assert own[2:] == [False, step == length - 1]
    assert info["trial"] == env.trials


def test_two_step_transitions_and_walk():
    states, actions, rewards, after = sessions("TwoStep-v0")
    assert not states[::2].any()
    assert not rewards[::2].any()
    assert (after[::2] == 1 + actions[::2]).mean() == pytest.approx(0.7, abs=0.003)
    env, walk, paid = gym.make("TwoStep-v0", trials=20_000), [], []
    env.reset(seed=0)
    for _ in range(20_000):
        walk.append(env.win_probabilities)
        state = env.step(0)[0]
        paid.append((walk[-1][state - 1, 1], env.step(1)[1]))
    walk = np.reshape(walk, (-1, 4))
    moves = np.diff(walk, axis=0)
    assert 0.25 < walk.min() < 0.251
    assert 0.749 < walk.max() < 0.75  # reflected, and not held at the bound
    for own, is_clear in zip(moves.T, abs(walk[:-1].T - 0.5) < 0.15):
        assert stats.kstest(own[is_clear], "norm", (0, 0.025)).pvalue > 0.001
    assert np.corrcoef(moves.T**2) == pytest.approx(np.eye(4), abs=0.03)
    assert np.corrcoef(moves.T) == pytest.approx(np.eye(4), abs=0.03)
    assert np.polyfit(*np.transpose(paid), 1) == pytest.approx([1, 0], abs=0.06)


def test_the_arms_swap_every_30_trials():
    _, actions, rewards, _ = sessions("ReversalBandit-v0")
    first_arm = (rewards * (actions == 0)).sum(axis=1) / (actions == 0).sum(axis=1)
    second_arm = (rewards * actions).sum(axis=1) / actions.sum(axis=1)
    assert first_arm == pytest.approx(np.repeat([0.8, 0.2, 0.8, 0.2], 30), abs=0.05)
    assert second_arm == pytest.approx(np.repeat([0.2, 0.8, 0.2, 0.8], 30), abs=0.05)


def test_the_decks_pay_as_stated():
    _, actions, rewards, _ = sessions("IowaGambling-v0")
    for deck, (gain, loss, probability) in enumerate(
        [(100, 250, 0.5), (100, 1250, 0.1), (50, 50, 0.5), (50, 250, 0.1)]
    ):
        own = rewards[actions == deck]
        assert set(own) == {gain, gain - loss}
        assert (own < gain).mean() == pytest.approx(probability, abs=0.01)


@pytest.mark.parametrize("task", TASKS)
def test_optimal_agrees_with_a_solver_of_P_and_the_steps_with_P(task):
    told, solved = (
        motivlab.run(task, agent, subjects=3, record=True, workers=1)
        for agent in ("optimal", "agents.optimal:OptimalTableAgent")
    )
    assert not solved.subjects["contradicts_P"].any()
    if task == "IowaGambling-v0":  # where two decks tie
        assert told.subjects["advantageous"].tolist() == solved.subjects["advantageous"].tolist() == [1] * 3
    else:
        assert told.steps["action"].equals(solved.steps["action"])


def test_a_protocol_changes_options_in_mid_run():
    change = motivlab.Change(50, env={"probabilities": (1, 1), "win": 5})
    steps = motivlab.run(
        "ReversalBandit-v0", "q-learning", protocol=[change], subjects=3, record=True, workers=1
    ).steps
    assert set(steps.query("step < 50")["reward"]) == {0, 1}
    assert set(steps.query("step >= 50")["reward"]) == {5}


@pytest.mark.parametrize(
    ("task", "options", "named"),
    [
        ("TwoStep-v0", {"trials": 0}, "trials"),
        ("TwoStep-v0", {"bounds": (0.8, 0.2)}, "bounds"),
        ("TwoStep-v0", {"drift": float("nan")}, "drift"),
        ("TwoStep-v0", {"comon_probability": 1}, "Did you mean 'common_probability'"),
        ("ReversalBandit-v0", {"probabilities": 0.8}, "probabilities must list 2"),
        ("ReversalBandit-v0", {"win": 0}, "win must be more than loss"),
        ("IowaGambling-v0", {"losses": [-250, 0, 0, 0]}, r"losses\[0\]"),
    ],
)
def test_bad_options_are_refused_by_name(task, options, named):
    with pytest.raises((InputError, TypeError), match=named):
        gym.make(task, **options)
    env = gym.make(task)
    before = dict(env.options)
    with pytest.raises(InputError, match=named):
        env.configure(**options)
    assert env.options == before


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_picture_follows_the_session(task, mode):
    env = gym.make(task, render_mode=mode)
    env.reset(seed=0)
    first = env.render()
    env.step(0)
    assert not np.array_equal(first, env.render())


def test_a_change_does_not_bring_in_later_edits_to_the_callers_list():
    probabilities = [0.75, 0.25]
    env = gym.make("ReversalBandit-v0", probabilities=probabilities).unwrapped
    probabilities[0] = 0
    env.configure(win=2)
    assert env.P[0][0] == [(0.75, 0, 2, False), (0.25, 0, 0, False)]
