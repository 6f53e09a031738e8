"""Changing a stock maze: by phase, by `configure`, and by editing `P`."""

import copy
import pickle
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import agents
import motivlab
from gym_addiction import Phase
from gym_addiction.mazes.env import AddictionLinearEnv
from motivcore.tasks import Task
from motivlab import Change

LINEAR, MAZE = "AddictionLinear-v0", "AddictionYMaze-v0"
TO_THE_DRUG = [4, 5, 6, 8]
OPTIONS = {"goal_reward": 3, "move_chance": 0.5, "jump_chance": 0.2, "jump_reward": -2, "wait_up_chance": 0.1}
OPTIONS |= {"drug_up_chance": 0.9, "exit_chance": 0.3, "escape_reward": -9}
FREE_DRUG = [(1.0, 3, 50.0, False)]


def maze(kind=AddictionLinearEnv):
    return kind(safe_steps=2, addictive_steps=98, move_chance=1)


def dose(env):
    """Take the drug in the second phase."""
    env.reset(seed=0)
    *_, (state, reward, _, _, info) = map(env.step, TO_THE_DRUG)
    return state, reward, info["dose"]


@pytest.mark.parametrize("name", OPTIONS)
def test_a_phase_or_a_change_does_what_the_option_does(name):
    change = {name: OPTIONS[name]}
    expected, changed = AddictionLinearEnv(**change).P, AddictionLinearEnv()
    before = copy.deepcopy(changed.P)
    changed.configure(**change)
    assert AddictionLinearEnv(phases=[Phase("safe", 1, **change)]).P == changed.P == expected != before
    changed.configure(**{name: None})
    assert before == changed.P


def test_the_drugs_reward_changes_only_where_the_drug_pays():
    env = maze()
    env.configure(drug_reward=4)
    assert (env.P[6][8][0][2], dose(env)[1]) == (0, 4)


def test_a_shorter_ring_keeps_the_numbers_and_lets_everyone_out():
    short, whole = AddictionLinearEnv(n_aftereffect=5).P, gym.make(MAZE).unwrapped.P
    linear, arms = (
        gym.make(each, phases=[Phase("safe", 9, n_aftereffect=5)]).unwrapped.P for each in (LINEAR, MAZE)
    )
    assert all(linear[state] == short[state] for state in range(12))
    assert all(row == [(1, 3, -0.3, False)] for state in range(12, 22) for row in linear[state].values())
    assert all(arms[state] == whole[state] for state in (22, 23, 24))


def test_a_protocol_shortens_and_restores_the_ring_alike_on_both_loops():
    protocol = [Change(300, env={"n_aftereffect": 5}), Change(600, env={"n_aftereffect": 15})]
    assert Task(gym.make(LINEAR)).kernels(configured=True)
    compiled, plain = (
        motivlab.run(env, "random", protocol=protocol, subjects=10, record=True, workers=1)
        for env in (LINEAR, gym.Wrapper(gym.make(LINEAR)))
    )
    pd.testing.assert_frame_equal(compiled.steps, plain.steps)
    highest = compiled.steps.groupby(compiled.steps["step"] // 300)["next_state"].max()
    assert highest.tolist()[:3] == [21, 11, 21]
    assert compiled.subjects["drug_optimal"].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n_aftereffect": 16}, "Make the env with n_aftereffect=16"),
        ({"goal_rewad": 1}, "Did you mean 'goal_reward'"),
        ({"goal_reward": 2, "exit_chance": 2}, "exit_chance"),
        ({"drug_reward": 2, "entry_reward": 2}, "change entry_reward instead"),
    ],
)
def test_a_bad_change_is_named_and_changes_nothing(change, message):
    env = maze()
    with pytest.raises(ValueError, match=message):
        env.configure(**change)
    env.configure()
    assert env.P == maze().P


def in_a_row(env):
    env.P[6][8][0] = FREE_DRUG[0]


def in_a_state(env):
    env.P[6][8] = list(FREE_DRUG)


def in_the_table(env):
    env.P[6] = env.P[6] | {8: FREE_DRUG}


def in_an_outcome(env):
    env.P[6][8] = [outcome := [1.0, 3, 0.0, False]]
    dose(env)
    outcome[2] = 50.0


def by_assignment(env):
    env.P = copy.deepcopy(env.P) | {6: env.P[6] | {8: FREE_DRUG}}


def by_rebuilding(env):
    env.P = {
        s: {
            a: [(*each,) for each in map(list, FREE_DRUG if (s, a) == (6, 8) else row)]
            for a, row in rows.items()
        }
        for s, rows in env.P.items()
    }


class FreeDrug(AddictionLinearEnv):
    @property
    def P(self):
        table = super().P
        return table | {6: table[6] | {8: FREE_DRUG}}


@pytest.mark.parametrize(
    "edit", [in_a_row, in_a_state, in_the_table, in_an_outcome, by_assignment, by_rebuilding, None]
)
def test_an_edit_to_P_holds_everywhere(edit):
    env = maze() if edit else maze(FreeDrug)
    if edit:
        edit(env)
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        assert dose(each) == (3, 50, True)
        assert each.P[6][8][0][2] == 50
        assert each.P[7][0][0][2] == -1.2  # the other rows still follow the phases
    for each in (env, gym.Wrapper(env)):
        rows = motivlab.run(each, "optimal", subjects=2, workers=1).subjects
        assert rows[["reward_rate", "doses", "drug_optimal"]].to_numpy().tolist() == [[12.5, 25, True]] * 2
    assert dose(maze()) == (7, 10, True)


def test_an_edit_in_mid_episode_reaches_the_next_step_and_optimal():
    env = maze()
    table, agent = env.P, agents.make("optimal", env)
    env.reset(seed=0)
    for action in TO_THE_DRUG[:-1]:
        env.step(action)
    assert agent.act(6) != 8
    table[6][8] = FREE_DRUG  # the table of a phase that is over
    assert copy.deepcopy(env).step(8)[:2] == (3, 50)
    assert agent.act(6) == 8


def test_a_row_written_with_its_present_values_holds_until_it_is_put_back():
    env = maze()
    table = env.P
    first, table[6][8] = table[6][8], [(1.0, 7, 0.0, False)]
    assert dose(env) == (7, 0, True)
    table[6][8] = first
    assert dose(env) == (7, 10, True)


def test_a_drug_that_does_nothing_is_no_dose():
    env = maze()
    env.P[6][8] = [(1.0, 6, 0.0, False)]
    assert dose(env) == (6, 0, False)


@pytest.mark.parametrize(
    "row",
    [
        [(0.5, 3, 0, False)],
        [(1, 22, 0, False)],
        [(1, 3, np.nan, False)],
        [(1, 3, 0)],
        (1, 3, 0, False),
        [],
        None,
    ],
)
def test_a_bad_row_is_named_until_it_is_mended(row):
    env = maze()
    env.reset(seed=0)
    env.P[9][2] = row
    for use in (lambda: env.step(0), env.reset, lambda: motivlab.run(env, "random", subjects=1)):
        with pytest.raises(ValueError, match=r"P\[9\]\[2\]"):
            use()
    env.P[9][2] = FREE_DRUG
    assert dose(env) == (7, 10, True)


def test_a_change_keeps_edits_and_is_refused_where_they_would_hide_it():
    env = maze()
    in_a_state(env)
    env.configure(n_aftereffect=5)
    assert dose(env) == (3, 50, True)
    with pytest.raises(ValueError, match=r"P\[6\]\[8\], which has been edited"):
        env.configure(entry_reward=1)


@pytest.mark.parametrize("ring", [7, 15])
def test_each_subjects_discount_gets_the_answer_of_value_iteration(ring):
    env = AddictionLinearEnv(phases=[("addictive", 1)], n_aftereffect=ring)
    discounts = np.random.default_rng(0).uniform(0.05, 0.97, 400)
    moves, rewards = np.zeros((7 + ring, 9, 7 + ring)), np.zeros((7 + ring, 9))
    for state, action in np.ndindex(rewards.shape):
        for probability, after, reward, _ in env.P[state][action]:
            moves[state, action, after] += probability
            rewards[state, action] += probability * reward
    q = np.zeros((*rewards.shape, len(discounts)))
    for _ in range(600):
        q = rewards[..., None] + discounts * (moves @ q.max(axis=1))
    policy = q.argmax(axis=1)
    expected = (policy[3] >= 4) & (policy[3] <= 6) & (policy[6] == 8)
    assert 0 < expected.sum() < len(expected)
    assert [env.facts(SimpleNamespace(discount=each))["drug_optimal"] for each in discounts] == list(expected)


def test_hooked_agents_under_stress_are_stuck_and_not_cured():
    rows = motivlab.run(
        LINEAR,
        "dual",
        agent_kwargs={"mb_weight": 1},
        env_kwargs={"addictive_steps": 2_450},
        protocol=[Change(1_500, agent={"planning_budget": 5})],
        windows={"before": (1_000, 1_500), "after": (2_000, 2_500)},
        subjects=60,
        workers=1,
    ).windows
    assert rows[["healthy", "addicted_by_doses", "stuck"]].sum(axis=1).eq(1).all()
    lost = rows[(rows["reward_rate"] < -1.1) & (rows["doses"] == 0)]
    assert len(lost)
    assert lost["stuck"].all()
    assert rows.loc[rows["healthy"], "reward_rate"].min() > -0.7
