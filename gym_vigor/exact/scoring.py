"""What a frozen policy earns and does in the long run, from its Markov chain and without simulating."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special
from scipy.sparse.linalg import splu

from gym_vigor import dynamics, totals
from gym_vigor.chamber import ACTIONS, PRESS2, START, Chamber, state_rule
from gym_vigor.equations import Floats
from gym_vigor.exact.lattice import Lattice, successors
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import kernel, rule

Policy = Callable[[NDArray[np.intp], Floats], tuple[ArrayLike, ArrayLike]]

# The chain starts again with this chance at each step. That gives every policy one long-run rate, even one
# with several recurrent classes (only Other, on a fixed ratio), and moves it by about a part in ten million.
RESTART = 1e-9
_NEGLIGIBLE = 1e-18
_CHUNK = 512  # points that a policy is asked about at once

# What one step from a point brings on average.
_STEP = records.layout(
    [
        *((name, "f8") for name in ("reward", "duration", "pellet", "pellet2")),
        ("taken", "f8", (4,)),
        ("waited", "f8", (4,)),
    ]
)


@rule
def _add(rows: Any, first: int, count: int, column: int, chance: float) -> int:
    """Add a chance to the row that fills places `first` to `count`, and return the new count."""
    _, columns, entries, places = rows
    if chance > 0:
        if not first <= places[column] < count or columns[places[column]] != column:
            places[column], columns[count], entries[count] = count, column, 0.0
            count += 1
        entries[places[column]] += chance
    return count


@kernel
def _fill(
    model: Any, states: Any, features: Any, chances: Any, latencies: Any, steps: Any, rows: Any
) -> None:
    terms, count = model[0], 0
    n_nodes = terms.nodes[0] * terms.nodes[1]
    for point in range(len(states)):
        previous, pellet, step, first = states[point] // 2, states[point] % 2, steps[point], count
        for action in range(chances.shape[1]):
            for k in range(chances.shape[2]):
                chance, latency = chances[point, action, k], latencies[point, action, k]
                if chance == 0:
                    continue
                reward, duration = dynamics.payoff(terms, previous, pellet, action, latency)
                pays, unpaid, (nodes, weights) = successors(
                    terms, pellet, features[point, 0], features[point, 1], action, latency
                )
                step.reward += chance * reward
                step.duration += chance * duration
                step.pellet += chance * pays
                step.pellet2 += chance * pays * (action == PRESS2)
                step.taken[action] += chance
                step.waited[action] += chance * latency
                for corner in range(4 if chance > _NEGLIGIBLE else 0):
                    for state, share in ((unpaid, 1 - pays), (state_rule(action, 1), pays)):
                        column = state * n_nodes + nodes[corner]
                        count = _add(rows, first, count, column, chance * share * weights[corner])
        rows[0][point + 1] = count


class Chain:
    """A policy's Markov chain on a lattice. `choices(points)` gives its chances and latencies at a slice."""

    def __init__(
        self, lattice: Lattice, choices: Callable[[slice], tuple[Floats, Floats]], chunk: int
    ) -> None:
        self.steps, self.start = np.zeros(lattice.size, _STEP), START * lattice.size // lattice.shape[0]
        blocks = []
        for first in range(0, lattice.size, chunk):
            points = slice(first, first + chunk)
            chances, latencies = choices(points)
            room = min(8 * int(np.count_nonzero(chances)), len(chances) * lattice.size)
            ends, columns = np.zeros(len(chances) + 1, np.int32), np.empty(room, np.int32)
            rows = ends, columns, np.empty(room), np.zeros(lattice.size, np.int32)
            where = lattice.states[points], lattice.features[points]
            _fill(lattice.terms, *where, chances, latencies, self.steps[points], rows)
            filled = rows[2][: ends[-1]].copy(), columns[: ends[-1]].copy(), ends
            blocks.append(sparse.csr_array(filled, shape=(len(chances), lattice.size)))
        moves = sparse.vstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
        self._order = lattice.order
        matrix = sparse.eye_array(lattice.size) - (1 - RESTART) * moves[self._order][:, self._order]
        self._factors = splu(matrix.tocsc(), "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=4)
        self._occupancy = np.maximum(self._solve(np.eye(1, lattice.size, self.start)[0], "T"), 0)
        self._occupancy /= self._occupancy.sum()

    def mean(self, per_step: Floats) -> Any:
        """Return the long-run mean of something that each point brings."""
        return np.einsum("i,i...", self._occupancy, per_step)

    def values(self, per_step: Floats) -> Floats:
        """Return how much more of something with mean zero lies ahead of each point than of the start."""
        ahead = self._solve(per_step, "N")
        ahead -= ahead[self.start]
        return ahead

    def _solve(self, right: Floats, transpose: str) -> Floats:
        answer = np.empty(len(right))
        answer[self._order] = self._factors.solve(right[self._order], transpose)
        return answer


def long_run(chamber: Chamber, policy: Policy) -> dict[str, float]:
    """Return a frozen policy's long-run `reward_rate` and the other rates that `motivlab.run` reports.

    `policy(states, features)` is asked about n situations at a time, described as kernels see them: `states`
    holds twice the previous action plus the pellet flag, and `features` (n by 2) each lever's memory.
    It returns `(chances, latencies)`, which broadcast to (n, actions, m): in situation i it takes action a
    after `latencies[i, a, j]` seconds with chance `chances[i, a, j]`. A greedy policy has m = 1, and
    `latency_quadrature` serves one with a density.
    """
    lattice = Lattice(chamber)

    def choices(points: slice) -> tuple[Floats, Floats]:
        states = lattice.states[points]
        return _checked(chamber, len(states), *policy(states.copy(), lattice.features[points].copy()))

    chain = Chain(lattice, choices, _CHUNK)
    means = {name: chain.mean(chain.steps[name]) for name in _STEP.names or ()}
    for action, name in enumerate(ACTIONS):
        means[name], means[f"{name}_latency"] = means["taken"][action], means["waited"][action]
    columns = totals.rates(means | {"steps": np.float64(1)}, len(chamber.levers))
    return {
        name: float(x) for name, x in {"reward_rate": means["reward"] / means["duration"], **columns}.items()
    }


def latency_quadrature(chamber: Chamber, count: int = 128) -> tuple[Floats, Floats]:
    """Return latencies across the range, and the seconds that each stands for.

    The chance of a latency is its density times its width. Leaving the widths out favours short latencies.
    """
    points, weights = special.roots_legendre(count)
    half = np.log(chamber.max_latency / chamber.min_latency) / 2
    latencies = chamber.min_latency * np.exp(half * (points + 1))
    return latencies, half * weights * latencies


def _checked(chamber: Chamber, count: int, *answer: ArrayLike) -> tuple[Floats, Floats]:
    chances, latencies = (np.asarray(each, float) for each in answer)
    try:
        shape = np.broadcast_shapes(chances.shape, latencies.shape, (count, chamber.n_actions, 1))
    except ValueError:
        shape = ()
    if len(shape) != 3 or chances.ndim != 3:
        raise InputError(
            f"A policy's chances and latencies must broadcast to ({count}, {chamber.n_actions}, m), and the "
            f"chances need all three axes; got {chances.shape} and {latencies.shape}"
        )
    chances, latencies = (np.broadcast_to(each, shape).copy() for each in (chances, latencies))
    sums = chances.sum(axis=(1, 2), keepdims=True)
    if not (chances.min() >= 0 and np.abs(sums - 1).max() < 1e-4):
        raise InputError(
            f"A policy's chances must be at least 0 and sum to 1 in each situation; got a least chance of "
            f"{chances.min():g} and sums from {sums.min():g} to {sums.max():g}"
        )
    used, slack = latencies[chances > 0], 1 + 1e-6
    if not chamber.min_latency / slack <= used.min() <= used.max() <= chamber.max_latency * slack:
        raise InputError(
            f"A policy's latencies must be from {chamber.min_latency:g} to {chamber.max_latency:g} s; "
            f"got {used.min():g} to {used.max():g}"
        )
    return chances / sums, latencies
