from collections import Counter
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from gym_addiction import Phase
from motivcore.mdp.solver import optimal_q

LINEAR, MAZE = "AddictionLinear-v0", "AddictionYMaze-v0"


def table_of(env_id, phase, **options):
    return gym.make(env_id, phases=[(phase, 1)], **options).unwrapped.P


@pytest.mark.parametrize("phase", ["safe", "addictive", "therapy"])
def test_the_table_is_the_authors(reference, phase):
    rows = reference("linear_transitions").query("phase == @phase and probability > 0")
    expected = rows.groupby(["state", "action", "next_state", "reward"])["probability"].sum().to_dict()
    ours = {
        (state, action, after, reward): chance
        for state, actions in table_of(LINEAR, phase).items()
        for action, outcomes in actions.items()
        for chance, after, reward, _ in outcomes
    }
    assert ours == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("phase", ["safe", "addictive"])
def test_optimal_values_are_the_authors(reference, phase):
    ((_, table),) = gym.make(LINEAR, phases=[(phase, 1)]).unwrapped.phase_tables()
    q = optimal_q(table, 0.9)
    np.testing.assert_allclose(q.ravel(), reference("linear_optimal_q")[phase], atol=1e-9)


def test_steps_follow_the_table(reference):
    env = gym.make(LINEAR, phases=[("therapy", 150_000)])
    state, _ = env.reset(seed=0)
    seen = Counter()
    for action in np.random.default_rng(0).choice([4, 5, 6, 7, 8], 150_000):
        after, reward, *_ = env.step(action)
        seen[state, action, after, reward] += 1
        state = after
    rows = reference("linear_transitions").query(
        "phase == 'therapy' and state in (4, 6, 7, 8) and action >= 4"
    )
    for (state, action), outcomes in rows.groupby(["state", "action"]):
        tries = sum(count for key, count in seen.items() if key[:2] == (state, action))
        for row in outcomes.itertuples():
            count = seen[state, action, row.next_state, row.reward]
            assert binomtest(count, tries, row.probability).pvalue > 1e-4


def test_the_maze_adds_an_arm_whose_end_takes_over():
    before, after = table_of(MAZE, "addictive"), table_of(MAZE, "swapped")
    assert (len(before), len(before[0])) == (25, 11)
    assert before[3][9][0][:2] == (0.99, 22)
    assert before[23][0] == [(1.0, 24, 0.0, False)]
    assert before[0][0] == after[24][0] == [(1.0, 3, 1.0, False)]
    assert after[0][0] == [(1.0, 0, 0.0, False)]
    assert after[0][1][0][:2] == (0.99, 1)
    assert all(before[state] == after[state] for state in range(1, 24))


@pytest.mark.parametrize(
    ("ring", "discount", "expected"), [(15, 0.9, False), (7, 0.9, True), (7, 0.999, False)]
)
def test_a_world_in_which_the_drug_is_optimal_is_flagged(ring, discount, expected):
    assert gym.make(LINEAR, n_aftereffect=ring).unwrapped.facts(SimpleNamespace(discount=discount)) == {
        "drug_optimal": expected
    }


chances = st.floats(0, 1)


@given(st.sampled_from([LINEAR, MAZE]), st.integers(3, 12), st.integers(1, 30), st.tuples(*[chances] * 6))
def test_every_row_is_a_distribution(env_id, n_neutral, n_aftereffect, values):
    names = ["move_chance", "jump_chance", "wait_up_chance", "drug_up_chance", "exit_chance"]
    phases = [Phase("addictive", 1, escape_chance=values[-1])]
    sizes = {"n_neutral": n_neutral, "n_aftereffect": n_aftereffect}
    env = gym.make(env_id, phases=phases, **sizes, **dict(zip(names, values)))
    for actions in env.unwrapped.P.values():
        for outcomes in actions.values():
            assert sum(chance for chance, *_ in outcomes) == pytest.approx(1)
            assert all(chance > 0 and after in env.observation_space for chance, after, *_ in outcomes)
