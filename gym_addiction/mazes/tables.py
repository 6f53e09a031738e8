"""The transition table of a stock maze in one phase. All of their dynamics are in this file."""

import functools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gym_addiction.mazes.core.rules import DOSE, EMPTY_GOAL, HEALTHY_REWARD, Rules
from gym_addiction.mazes.phases import Terms
from gym_addiction.mazes.world import GOAL, World
from motivcore.mdp.table import Table

_OUTCOMES = 4  # the most that one action has: waiting at the way out

Outcome = tuple[float, int, float]  # probability, next state, reward


@functools.lru_cache(maxsize=64)
def rules(world: World, terms: Terms) -> Rules:
    world = replace(world, n_aftereffect=terms.n_aftereffect)
    outcomes = np.zeros((world.n_states, world.n_actions, _OUTCOMES, 3))
    outcomes[..., 1] = np.arange(world.n_states)[:, None, None]
    outcomes[:, :, 0, 0] = 1.0  # whatever isn't listed stays in place for nothing
    for (state, action), row in _corridor(world, terms).items():
        outcomes[state, action, : len(row)] = row
    _fill_ring(outcomes, world, terms)
    # Whoever is in a state that a shorter ring has lost leaves as if by the way out.
    outcomes[world.unused.start : world.unused.stop, :, 0] = 1.0, world.start, terms.exit_reward
    addictive, goals, aftereffects = np.zeros((3, world.n_states), bool)
    addictive[world.ring[0]] = goals[world.healthy_goal(terms.swapped)] = True
    aftereffects[world.ring.start : world.ring.stop] = True
    return Rules(_table(outcomes, world, terms), addictive, goals, aftereffects)


def _corridor(world: World, terms: Terms) -> dict[tuple[int, int], list[Outcome]]:
    healthy, moves = world.healthy_goal(terms.swapped), world.moves
    neighbours = {frozenset(pair) for pair in world.paths}
    rows: dict[tuple[int, int], list[Outcome]] = {}
    for state in (moves.keys() | world.ends.keys()) - {healthy}:
        for target in moves.keys() - {state}:
            near = {state, target} in neighbours
            probability, reward = (terms.move_chance, 0.0) if near else (terms.jump_chance, terms.jump_reward)
            rows[state, moves[target]] = [(probability, target, reward), (1 - probability, state, 0.0)]
    for end, beside in world.ends.items():
        rows[beside, GOAL] = [(1.0, end, 0.0)]
    rows[healthy, GOAL] = [(1.0, world.start, terms.goal_reward)]
    rows[world.corridor[-1], world.drug] = [(1.0, world.ring[0], terms.entry_reward)]
    return rows


def _fill_ring(outcomes: NDArray[np.float64], world: World, terms: Terms) -> None:
    states = np.array(world.ring)
    ring = outcomes[world.ring.start : world.ring.stop]
    probability, after, reward = ring[..., 0], ring[..., 1], ring[..., 2]
    reward[:] = terms.step_reward
    for action, up in ((world.wait, terms.wait_up_chance), (world.drug, terms.drug_up_chance)):
        probability[:, action, :2] = up, 1 - up
        after[:, action, 0], after[:, action, 1] = np.roll(states, -1), np.roll(states, 1)
    at_exit = outcomes[world.way_out, world.wait]
    at_exit[:, 0] *= 1 - terms.exit_chance
    at_exit[2] = terms.exit_chance, world.start, terms.exit_reward
    probability *= 1 - terms.escape_chance
    ring[:, :, 3] = terms.escape_chance, world.start, terms.escape_reward


def _table(outcomes: NDArray[np.float64], world: World, terms: Terms) -> Table:
    possible = np.flatnonzero(outcomes[..., 0])
    probability, after, reward = outcomes.reshape(-1, 3).take(possible, axis=0).T.copy()
    rows, after, healthy = possible // _OUTCOMES, after.astype(int), world.healthy_goal(terms.swapped)
    events = {
        DOSE: rows == world.corridor[-1] * world.n_actions + world.drug,
        HEALTHY_REWARD: rows == healthy * world.n_actions + GOAL,
    }
    for empty in world.ends.keys() - {healthy}:
        events[EMPTY_GOAL] = (after == empty) & (rows // world.n_actions != empty)
    return Table(world.n_states, world.n_actions, rows, probability, after, reward, rows < 0, events)
