import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import agents
import motivlab
from gym_addiction.mazes.env import AddictionLinearEnv
from motivcore.mdp.solver import best_rate_policy
from motivcore.mdp.table import Table

TAXI = max(name for name in gym.registry if name.startswith("Taxi"))


class Levers(gym.Env):
    """The better lever changes at step 50, or when the experimenter says."""

    observation_space, action_space = gym.spaces.Discrete(1, start=5), gym.spaces.Discrete(2, start=1)
    episode_steps, bonus = 100, 0

    @property
    def P(self):
        pays = {1: 1 + self.bonus, 2: 0 if self.age < 50 else 2}
        return {5: {action: [(1.0, 5, reward, False)] for action, reward in pays.items()}}

    def configure(self, bonus):
        self.bonus = bonus

    def reset(self, *, seed=None, options=None):
        self.age = 0
        return 5, {}

    def step(self, action):
        ((_, state, reward, _),) = self.P[5][action]
        self.age += 1
        return state, reward, False, self.age == 100, {}


def compare(env, **options):
    return motivlab.compare(env, ["random", "optimal"], subjects=3, workers=1, **options)


@pytest.mark.parametrize("seed", range(8))
def test_no_policy_has_a_better_rate_over_episodes(seed):
    rng = np.random.default_rng(seed)
    moves, rewards = rng.dirichlet(np.ones(4) / 2, (4, 3)), rng.normal(size=(4, 3, 4))
    ends, starts = rng.random((4, 3, 4)) < 0.3, rng.dirichlet(np.ones(4))
    rows = {row: list(zip(moves[row], range(4), rewards[row], ends[row])) for row in np.ndindex(4, 3)}
    chains = moves * ~ends + (moves * ends).sum(axis=-1, keepdims=True) * starts

    def rate(policy):
        shares = np.linalg.matrix_power(chains[range(4), policy], 4096)[0]
        return shares @ (moves * rewards).sum(axis=-1)[range(4), policy]

    best = max(map(rate, itertools.product(range(3), repeat=4)))
    assert rate(best_rate_policy(Table.from_rows(4, 3, rows), starts)) == pytest.approx(best)


def test_the_ceiling_on_firm_ice_is_the_shortest_path():
    result = compare("FrozenLake-v1", env_kwargs={"is_slippery": False}, steps=600)
    assert result.subjects["optimal_rate"].eq(1 / 6).all()


@pytest.mark.parametrize(("env", "low", "high"), [("FrozenLake-v1", 0.01, 0.03), (TAXI, 0.5, 0.7)])
def test_gymnasiums_tables_get_a_score(env, low, high):
    result = compare(env, steps=1_500)
    assert result.summary()["score"].tolist() == pytest.approx([0, 1])
    assert low < result.subjects["optimal_rate"].mean() < high
    assert not result.notes


@pytest.mark.parametrize(("protocol", "rate"), [([], 1.5), ([motivlab.Change(80, env={"bonus": 4})], 2.1)])
def test_optimal_follows_a_P_that_changes(protocol, rate):
    assert compare(Levers, protocol=protocol).subjects["optimal_rate"].eq(rate).all()


class TiringLevers(Levers):
    def step(self, action):
        state, reward, *rest = super().step(action)
        return state, reward - (self.age > 70), *rest


class RichDrug(AddictionLinearEnv):
    def step(self, action):
        state, reward, *rest, info = super().step(action)
        return state, reward + 500 * info["dose"], *rest, info


class FirmIce(FrozenLakeEnv):
    def step(self, action):
        _, self.s, reward, terminated = self.P[self.s][action][1]
        return self.s, reward, terminated, False, {}


@pytest.mark.parametrize(
    ("env", "cause"),
    [(TiringLevers, "at step 70"), (RichDrug, "P[6][8] doesn't list"), (FirmIce, "in other proportions")],
)
def test_steps_that_contradict_P_leave_no_score(env, cause):
    result = compare(env, steps=1_000)
    assert "score" not in result.subjects
    assert any("no score" in note and cause in note for note in result.notes)


def test_a_run_of_optimal_notes_a_contradiction():
    assert "contradict its P" in motivlab.run(TiringLevers, "optimal", subjects=1, workers=1).notes[0]


def test_a_subclass_that_only_watches_keeps_the_ceiling():
    class Watched(AddictionLinearEnv):
        def step(self, action):
            return super().step(action)

    rates = (compare(env).subjects[["score", "optimal_rate"]] for env in (Watched, AddictionLinearEnv))
    np.testing.assert_allclose(*rates)


def test_an_agent_saved_by_the_first_release_keeps_its_place_in_the_phases():
    # Saved after 30 steps in this env. The goal has moved by then, and is now reached through state 22.
    env = gym.make("AddictionYMaze-v0", swap_step=20)
    saved = agents.load(Path(__file__).parents[1] / "stored/format-1/ymaze/optimal.npz", env)
    assert (agents.make("optimal", env).act(3), saved.act(3)) == (2, 9)
