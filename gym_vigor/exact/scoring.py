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

# The chain starts again with this probability at each step. That gives every policy one long-run rate, even
# one with several recurrent classes (only Other, on a fixed ratio), and moves it by a part in ten million.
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
def _add(rows: Any, first: int, count: int, column: int, probability: float) -> int:
    """Add a probability to the row that fills places `first` to `count`, and return the new count."""
    _, columns, entries, places = rows
    if probability > 0:
        if not first <= places[column] < count or columns[places[column]] != column:
            places[column], columns[count], entries[count] = count, column, 0.0
            count += 1
        entries[places[column]] += probability
    return count


@kernel
def _fill(
    model: Any, states: Any, features: Any, probabilities: Any, latencies: Any, steps: Any, rows: Any
) -> None:
    terms, count = model[0], 0
    n_nodes = terms.nodes[0] * terms.nodes[1]
    for point in range(len(states)):
        previous, pellet, step, first = states[point] // 2, states[point] % 2, steps[point], count
        for action in range(probabilities.shape[1]):
            for k in range(probabilities.shape[2]):
                probability, latency = probabilities[point, action, k], latencies[point, action, k]
                if probability == 0:
                    continue
                reward, duration = dynamics.payoff(terms, previous, pellet, action, latency)
                pays, unpaid, (nodes, weights) = successors(
                    terms, pellet, features[point, 0], features[point, 1], action, latency
                )
                step.reward += probability * reward
                step.duration += probability * duration
                step.pellet += probability * pays
                step.pellet2 += probability * pays * (action == PRESS2)
                step.taken[action] += probability
                step.waited[action] += probability * latency
                for corner in range(4 if probability > _NEGLIGIBLE else 0):
                    for state, share in ((unpaid, 1 - pays), (state_rule(action, 1), pays)):
                        column = state * n_nodes + nodes[corner]
                        count = _add(rows, first, count, column, probability * share * weights[corner])
        rows[0][point + 1] = count


class Chain:
    """A policy's Markov chain on a lattice. `choices(points)` gives its probabilities and latencies."""

    def __init__(
        self, lattice: Lattice, choices: Callable[[slice], tuple[Floats, Floats]], chunk: int
    ) -> None:
        self.steps, self.start = np.zeros(lattice.size, _STEP), START * lattice.size // lattice.shape[0]
        blocks = []
        for first in range(0, lattice.size, chunk):
            points = slice(first, first + chunk)
            probabilities, latencies = choices(points)
            room = min(8 * int(np.count_nonzero(probabilities)), len(probabilities) * lattice.size)
            ends, columns = np.zeros(len(probabilities) + 1, np.int32), np.empty(room, np.int32)
            rows = ends, columns, np.empty(room), np.zeros(lattice.size, np.int32)
            where = lattice.states[points], lattice.features[points]
            _fill(lattice.terms, *where, probabilities, latencies, self.steps[points], rows)
            filled = rows[2][: ends[-1]].copy(), columns[: ends[-1]].copy(), ends
            blocks.append(sparse.csr_array(filled, shape=(len(probabilities), lattice.size)))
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
    It returns `(probabilities, latencies)`, which broadcast to (n, actions, m): in situation i it takes
    action a after `latencies[i, a, j]` seconds with `probabilities[i, a, j]`. A greedy policy has m = 1, and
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

    A latency's probability is its density times its width. Leaving the widths out favours short ones.
    """
    points, weights = special.roots_legendre(count)
    half = np.log(chamber.max_latency / chamber.min_latency) / 2
    latencies = chamber.min_latency * np.exp(half * (points + 1))
    return latencies, half * weights * latencies


def _checked(chamber: Chamber, count: int, *answer: ArrayLike) -> tuple[Floats, Floats]:
    probabilities, latencies = (np.asarray(each, float) for each in answer)
    try:
        shape = np.broadcast_shapes(probabilities.shape, latencies.shape, (count, chamber.n_actions, 1))
    except ValueError:
        shape = ()
    if len(shape) != 3 or probabilities.ndim != 3:
        raise InputError(
            f"A policy's probabilities and latencies must broadcast to ({count}, {chamber.n_actions}, m), "
            f"and the probabilities need all three axes; got {probabilities.shape} and {latencies.shape}"
        )
    probabilities, latencies = (np.broadcast_to(each, shape).copy() for each in (probabilities, latencies))
    sums = probabilities.sum(axis=(1, 2), keepdims=True)
    if not (probabilities.min() >= 0 and np.abs(sums - 1).max() < 1e-4):
        raise InputError(
            f"A policy's probabilities must be at least 0 and sum to 1 in each situation; got a least of "
            f"{probabilities.min():g} and sums from {sums.min():g} to {sums.max():g}"
        )
    used, slack = latencies[probabilities > 0], 1 + 1e-6
    if not chamber.min_latency / slack <= used.min() <= used.max() <= chamber.max_latency * slack:
        raise InputError(
            f"A policy's latencies must be from {chamber.min_latency:g} to {chamber.max_latency:g} s; "
            f"got {used.min():g} to {used.max():g}"
        )
    return probabilities / sums, latencies
