"""An envelope over Eq. 3's density, from which `softmax` draws.

The latencies are cut into bins. In one, `bellman.gain` is a straight line (on ratio schedules, exactly)
and `latency_cost` is exact, so Q has one peak, which Eq. 4 finds. Those peaks make the envelope. Shared
tables hold nothing of beta or tonic dopamine, so every subject can have its own.
"""

import functools
import math
import zlib
from typing import Any

import numpy as np

from gym_vigor.chamber import POKE, state_of
from gym_vigor.equations import best_latency_rule, latency_cost_rule
from gym_vigor.exact import Solution, bellman
from gym_vigor.exact.lattice import corners
from motivcore import records
from motivcore.jit import kernel, rule

BINS = 48
ROW = BINS + 4  # room for the bins' edges
_FULL_MASS = np.float32(2**24)  # masses are whole numbers, which add up quickly and alike on every CPU
_SERIES = tuple(np.float32((-1 / 64) ** power / math.factorial(power)) for power in (3, 2, 1, 0))

_SETUP = records.layout(
    [
        ("rate", "f8"),
        ("stamp", "f8"),  # tells one solution from another
        ("edges", "f8", (BINS + 1,)),
        *((name, "f4", (BINS,)) for name in ("lows", "highs", "log_widths", "inverse_widths")),
    ]
)
# A subject keeps the last envelope of each discrete state, since most steps can use it again.
FIELDS: list[records.Field] = [
    ("envelope_keys", "f8", (8, 5)),
    ("envelope_tops", "f8", (8, 4)),  # by state and action: the log of the greatest mass in a bin
    ("envelope_totals", "f8", (8, 4)),
    ("envelope_masses", "i4", (8, 4, BINS)),  # relative to that top
    # Room to work in.
    ("blended_gains", "f4", (4 * ROW,)),
    ("log_masses", "f4", (4, BINS)),
    ("action_sums", "f8", (4,)),
]


@functools.lru_cache(maxsize=32)
def tables(solution: Solution) -> tuple[Any, ...]:
    """Return the model, the bins, and each action's gain at their edges, by pellet, node and action."""
    chamber, lattice, (terms, values) = solution.chamber, solution.lattice, solution.model
    edges, setup = np.geomspace(chamber.min_latency, chamber.max_latency, BINS + 1), np.zeros(1, _SETUP)
    stamp = 1 + zlib.crc32(terms.tobytes())
    widths = np.diff(edges)
    setup[0] = solution.optimal_rate, stamp, edges, edges[:-1], edges[1:], np.log(widths), 1 / widths
    # Without a clock, gain is the same at every latency: the table is one node of zeros.
    n_nodes = values.shape[1] if terms["is_timed"] else 1
    gains = np.zeros((2, n_nodes, lattice.n_actions, ROW), np.float32)
    if terms["is_timed"]:
        # Only differences matter, and float32 keeps them best near zero.
        _tabulate(
            solution.model, setup, lattice.features, values[[state_of(POKE, 0), state_of(POKE, 1)]], gains
        )
    return terms, values, setup, gains.ravel()


@kernel
def _tabulate(model: Any, setup: Any, features: Any, offsets: Any, gains: Any) -> None:
    view = model[0][0], model[1], setup[0].rate, 0.0
    for pellet, node, action in np.ndindex(gains.shape[:3]):
        for k in range(BINS + 1):
            gain = bellman.gain(
                view, pellet, (features[node, 0], features[node, 1]), action, setup[0].edges[k]
            )
            gains[pellet, node, action, k] = gain - offsets[pellet, node]


@rule
def nearest_rows(terms: Any, step: Any) -> Any:
    """Return where the rows of gains of the four nearest nodes start, and their weights."""
    if not terms.is_timed:
        return (0, 0, 0, 0), (1.0, 0.0, 0.0, 0.0)
    (a, b, c, d), weights = corners(terms, np.float64(step.features[0]), np.float64(step.features[1]))
    first, size = step.state % 2 * terms.nodes[0] * terms.nodes[1], (terms.n_levers + 2) * ROW
    return ((first + a) * size, (first + b) * size, (first + c) * size, (first + d) * size), weights


@rule
def peak_of_bin(slope: Any, low: Any, high: Any, vigor_cost: Any, price: Any) -> Any:
    """Return the highest Q in a bin, but for the unit cost and the gain at `low`, and its latency."""
    latency = best_latency_rule(vigor_cost, price - slope, low, high)
    return slope * (latency - low) - latency_cost_rule(latency, vigor_cost, price), latency


@rule
def _find_peaks(agent: Any, terms: Any, setup: Any, gains: Any, rows: Any, previous: int) -> None:
    """Write the log of the envelope's mass in each bin: beta times its highest Q, and its log width."""
    (a, b, c, d), weights = rows
    wa, wb, wc, wd = (
        np.float32(weights[0]),
        np.float32(weights[1]),
        np.float32(weights[2]),
        np.float32(weights[3]),
    )
    ga, gb, gc, gd, blended = gains[a:], gains[b:], gains[c:], gains[d:], agent.blended_gains
    for k in range(agent.n_actions * ROW):
        blended[k] = wa * ga[k] + wb * gb[k] + wc * gc[k] + wd * gd[k]
    price, beta = np.float32(agent.tonic_dopamine * setup.rate), np.float32(agent.inverse_temperature)
    for action in range(agent.n_actions):
        vigor_cost = np.float32(terms.vigor_cost[action, previous])
        row, log_masses = blended[action * ROW :], agent.log_masses[action]
        for k in range(BINS):
            slope = (row[k + 1] - row[k]) * setup.inverse_widths[k]
            peak = row[k] + peak_of_bin(slope, setup.lows[k], setup.highs[k], vigor_cost, price)[0]
            log_masses[k] = beta * peak + setup.log_widths[k]


@rule
def _decay(x: Any) -> Any:
    """exp(-x) to within 1e-5, as exp(-x / 64) ** 64. Unlike `math.exp`, it vectorises."""
    x, result = min(x, np.float32(20)), _SERIES[0]
    for coefficient in _SERIES[1:]:
        result = result * x + coefficient
    for _ in range(6):
        result *= result
    return result


@rule
def _sortable(bits: Any) -> Any:
    """Turn a float's bits into an integer that sorts as the float does, or back."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@rule
def _largest(row: Any) -> Any:
    """A maximum of integers vectorises, and one of floats doesn't."""
    top = np.int32(-(2**31))
    for k in range(BINS):
        top = max(top, _sortable(np.float32(row[k]).view(np.int32)))
    return np.int32(_sortable(top)).view(np.float32)


@rule
def _sum_envelope(agent: Any, state: int) -> None:
    """One loop a job, so that the processor can work on several actions at once."""
    tops, masses = agent.envelope_tops[state], agent.envelope_masses[state]
    for action in range(agent.n_actions):
        tops[action] = _largest(agent.log_masses[action])
    for action in range(agent.n_actions):
        top = np.float32(tops[action])
        for k in range(BINS):
            masses[action, k] = np.int32(_FULL_MASS * _decay(top - agent.log_masses[action, k]))
    for action in range(agent.n_actions):
        total = np.int32(0)
        for k in range(BINS):
            total = np.int32(total + masses[action, k])
        agent.envelope_totals[state, action] = total


@rule
def _is_stale(agent: Any, terms: Any, setup: Any, step: Any) -> bool:
    """Note what this state's envelope must be for, and return whether it was for something else."""
    first, second = (
        np.float64(step.features[0] * terms.is_timed),
        np.float64(step.features[1] * terms.is_timed),
    )
    stale, kept = False, agent.envelope_keys[step.state]
    for i, part in enumerate((first, second, agent.tonic_dopamine, agent.inverse_temperature, setup.stamp)):
        stale |= kept[i] != part
        kept[i] = part
    return stale


@rule
def update(agent: Any, terms: Any, setup: Any, gains: Any, rows: Any, step: Any) -> None:
    if _is_stale(agent, terms, setup, step):
        _find_peaks(agent, terms, setup, gains, rows, step.state // 2)
        _sum_envelope(agent, step.state)
