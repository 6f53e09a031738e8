"""The transition table of a world in one phase. All of the worlds' dynamics are in this file."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gym_addiction.mazes.phases import Terms
from gym_addiction.mazes.world import GOAL, World

OUTCOMES = 4  # the most that one action has: waiting at the way out
EVENTS = ("dose", "healthy_reward", "in_addictive_state", "in_healthy_goal", "entered_empty_goal")

Outcome = tuple[float, int, float]  # probability, next state, reward
GymTable = dict[int, dict[int, list[tuple[float, int, float, bool]]]]


class Table(NamedTuple):
    """Arrays indexed by state, action and outcome. Unused outcomes have probability 0."""

    probability: NDArray[np.float64]
    next_state: NDArray[np.int32]
    reward: NDArray[np.float64]
    events: NDArray[np.uint8]  # one bit for each of EVENTS

    def as_dict(self) -> GymTable:
        """Return FrozenLake's form: `P[state][action]` lists (probability, next state, reward, False)."""
        table: GymTable = {}
        for state, rows in enumerate(zip(*(array.tolist() for array in self[:3]))):
            table[state] = {}
            for action, row in enumerate(zip(*rows)):
                merged: dict[tuple[int, float], float] = {}
                for chance, after, reward in zip(*row):
                    merged[after, reward] = merged.get((after, reward), 0.0) + chance
                table[state][action] = [(chance, *key, False) for key, chance in merged.items() if chance]
        return table


@functools.lru_cache(maxsize=64)
def table(world: World, terms: Terms) -> Table:
    outcomes = np.zeros((world.n_states, world.n_actions, OUTCOMES, 3))
    outcomes[..., 1] = np.arange(world.n_states)[:, None, None]
    outcomes[:, :, 0, 0] = 1.0  # whatever isn't listed stays in place for nothing
    for (state, action), row in _corridor(world, terms).items():
        outcomes[state, action, : len(row)] = row
    _fill_ring(outcomes, world, terms)
    next_state = outcomes[..., 1].astype(np.int32)
    events = _events(world, terms, next_state)
    return Table(outcomes[..., 0].copy(), next_state, outcomes[..., 2].copy(), events)


def _corridor(world: World, terms: Terms) -> dict[tuple[int, int], list[Outcome]]:
    healthy, moves = world.healthy_goal(terms.swapped), world.moves
    neighbours = {frozenset(pair) for pair in world.paths}
    rows: dict[tuple[int, int], list[Outcome]] = {}
    for state in (moves.keys() | world.ends.keys()) - {healthy}:
        for target in moves.keys() - {state}:
            near = {state, target} in neighbours
            chance, reward = (world.move_chance, 0.0) if near else (world.jump_chance, world.jump_reward)
            rows[state, moves[target]] = [(chance, target, reward), (1 - chance, state, 0.0)]
    for end, beside in world.ends.items():
        rows[beside, GOAL] = [(1.0, end, 0.0)]
    rows[healthy, GOAL] = [(1.0, world.start, world.goal_reward)]
    rows[world.corridor[-1], world.drug] = [(1.0, world.ring[0], terms.entry_reward)]
    return rows


def _fill_ring(outcomes: NDArray[np.float64], world: World, terms: Terms) -> None:
    states = np.array(world.ring)
    ring = outcomes[world.ring.start : world.ring.stop]
    chance, after, reward = ring[..., 0], ring[..., 1], ring[..., 2]
    reward[:] = terms.step_reward
    for action, up in ((world.wait, world.wait_up_chance), (world.drug, world.drug_up_chance)):
        chance[:, action, :2] = up, 1 - up
        after[:, action, 0], after[:, action, 1] = np.roll(states, -1), np.roll(states, 1)
    at_exit = outcomes[world.way_out, world.wait]
    at_exit[:, 0] *= 1 - world.exit_chance
    at_exit[2] = world.exit_chance, world.start, terms.exit_reward
    chance *= 1 - terms.escape_chance
    ring[:, :, 3] = terms.escape_chance, world.start, world.escape_reward


def _events(world: World, terms: Terms, next_state: NDArray[np.int32]) -> NDArray[np.uint8]:
    state, action = np.arange(world.n_states)[:, None, None], np.arange(world.n_actions)[:, None]
    healthy = world.healthy_goal(terms.swapped)
    happened: dict[str, Any] = {
        "dose": (state == world.corridor[-1]) & (action == world.drug),
        "healthy_reward": (state == healthy) & (action == GOAL),
        "in_addictive_state": next_state == world.ring[0],
        "in_healthy_goal": next_state == healthy,
        "entered_empty_goal": np.isin(next_state, [*world.ends.keys() - {healthy}]) & (next_state != state),
    }
    bits = np.zeros(next_state.shape, np.uint8)
    for bit, name in enumerate(EVENTS):
        bits |= happened[name].astype(np.uint8) << bit
    return bits
