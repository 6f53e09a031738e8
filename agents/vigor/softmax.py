"""Drawing an action and a continuous latency from Eq. 3, by rejection.

The latencies are cut into bins. In one, `bellman.gain` is a straight line (on ratio schedules, exactly)
and `latency_cost` is exact, so Q has one peak, which Eq. 4 finds. Those peaks make an envelope, and a draw
from it is kept with chance exp(beta (Q - peak)). Shared tables hold nothing of beta or tonic dopamine, so
every subject can have its own.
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
from motivcore import lanes, records
from motivcore.jit import kernel, rule
from motivcore.lanes import WIDTH
from motivcore.streams import uniform

BINS = 3 * WIDTH
_ROW = BINS + WIDTH  # room for the bins' edges
_MAX_ATTEMPTS = 1000  # by then the density is a spike at its bin's peak

_SETUP = records.layout(
    [
        ("rate", "f8"),
        ("stamp", "f8"),  # tells one solution from another
        ("edges", "f8", (BINS + 1,)),
        *((name, "f4", (BINS,)) for name in ("lows", "highs", "widths", "inverse_widths")),
    ]
)
# A subject keeps the last envelope of each discrete state, since most steps can use it again.
FIELDS: list[records.Field] = [
    ("envelope_keys", "f8", (8, 5)),
    ("envelope_tops", "f8", (8, 4)),  # by state and action: the highest Q
    ("envelope_sums", "f4", (8, 4 * BINS)),  # running sums over an action's bins, relative to its top
    # Room to work in.
    ("blended_gains", "f4", (4 * _ROW,)),
    ("peaks", "f4", (4, BINS)),
    ("action_sums", "f8", (4,)),
]


@functools.lru_cache(maxsize=32)
def tables(solution: Solution) -> tuple[Any, ...]:
    """Return the model, the bins, and each action's gain at their edges, by pellet, node and action."""
    chamber, lattice, (terms, values) = solution.chamber, solution.lattice, solution.model
    edges, setup = np.geomspace(chamber.min_latency, chamber.max_latency, BINS + 1), np.zeros(1, _SETUP)
    stamp = 1 + zlib.crc32(terms.tobytes())
    setup[0] = solution.optimal_rate, stamp, edges, edges[:-1], edges[1:], np.diff(edges), 1 / np.diff(edges)
    # Without a clock, gain is the same at every latency: the table is one node of zeros.
    n_nodes = values.shape[1] if terms["is_timed"] else 1
    gains = np.zeros((2, n_nodes, lattice.n_actions, _ROW), np.float32)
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
def _rows(terms: Any, step: Any) -> Any:
    """Return where the rows of gains of the four nearest nodes start, and their weights."""
    if not terms.is_timed:
        return (0, 0, 0, 0), (1.0, 0.0, 0.0, 0.0)
    (a, b, c, d), weights = corners(terms, np.float64(step.features[0]), np.float64(step.features[1]))
    first, size = step.state % 2 * terms.nodes[0] * terms.nodes[1], (terms.n_levers + 2) * _ROW
    return ((first + a) * size, (first + b) * size, (first + c) * size, (first + d) * size), weights


@rule
def _peak(slope: Any, low: Any, high: Any, vigor_cost: Any, price: Any) -> Any:
    """Return the highest Q in a bin, but for the unit cost and the gain at `low`, and its latency."""
    latency = best_latency_rule(vigor_cost, price - slope, low, high)
    return slope * (latency - low) - latency_cost_rule(latency, vigor_cost, price), latency


@rule
def _find_peaks(me: Any, terms: Any, setup: Any, gains: Any, rows: Any, previous: int) -> None:
    (starts, weights), blended, peaks = rows, me.blended_gains, me.peaks
    for k in range(0, me.n_actions * _ROW, WIDTH):
        blend = lanes.filled(0.0)
        for corner in range(4):
            blend = blend + lanes.load(gains, starts[corner] + k) * weights[corner]
        lanes.store(blended, k, blend)
    price = np.float32(me.tonic_dopamine * setup.rate)
    for action in range(me.n_actions):
        vigor_cost, row, out = (
            np.float32(terms.vigor_cost[action, previous]),
            blended[action * _ROW :],
            peaks[action],
        )
        for k in range(BINS):
            slope = (row[k + 1] - row[k]) * setup.inverse_widths[k]
            out[k] = row[k] + _peak(slope, setup.lows[k], setup.highs[k], vigor_cost, price)[0]


@rule
def _sum_envelope(me: Any, terms: Any, setup: Any, state: int) -> None:
    sums, sharpness = me.envelope_sums[state], me.inverse_temperature / math.log(2)
    for action in range(me.n_actions):
        peaks = me.peaks[action]
        highest = lanes.load(peaks, 0)
        for k in range(WIDTH, BINS, WIDTH):
            highest = lanes.maximum(highest, lanes.load(peaks, k))
        top, total = lanes.largest(highest), np.float32(0)
        for k in range(0, BINS, WIDTH):
            heights = lanes.exp2((lanes.load(peaks, k) - top) * sharpness)
            running = lanes.running_sum(heights * lanes.load(setup.widths, k)) + total
            lanes.store(sums, action * BINS + k, running)
            total = lanes.last(running)
        me.envelope_tops[state, action] = top - terms.unit_cost[action, state // 2]


@rule
def _is_stale(me: Any, terms: Any, setup: Any, step: Any) -> bool:
    """Note what this state's envelope must be for, and return whether it was for something else."""
    first, second = (
        np.float64(step.features[0] * terms.is_timed),
        np.float64(step.features[1] * terms.is_timed),
    )
    stale, kept = False, me.envelope_keys[step.state]
    for i, part in enumerate((first, second, me.tonic_dopamine, me.inverse_temperature, setup.stamp)):
        stale |= kept[i] != part
        kept[i] = part
    return stale


@rule
def _weigh_actions(me: Any, view: Any, step: Any) -> Any:
    """Put the running sum of the envelope's mass by action in `action_sums`, and return its total."""
    terms, memories, state = view[0], (np.float64(step.features[0]), np.float64(step.features[1])), step.state
    tops, best = me.action_sums, -math.inf
    for action in range(me.n_actions):
        untabled = 0.0 if terms.is_timed else bellman.gain(view, state % 2, memories, action, terms.shortest)
        tops[action] = me.envelope_tops[state, action] + untabled
        best = max(best, tops[action])
    total = 0.0
    for action in range(me.n_actions):
        height = math.exp(me.inverse_temperature * (tops[action] - best))
        tops[action] = total = total + height * me.envelope_sums[state, (action + 1) * BINS - 1]
    return total


@rule
def _draw(me: Any, terms: Any, setup: Any, gains: Any, rows: Any, total: float, step: Any) -> None:
    (starts, weights), sums, price = rows, me.envelope_sums[step.state], me.tonic_dopamine * setup.rate
    for _ in range(_MAX_ATTEMPTS):
        action, target = 0, uniform(me) * total
        for each in range(me.n_actions - 1):
            action += target >= me.action_sums[each]
        chosen, target = 0, (1 - uniform(me)) * sums[(action + 1) * BINS - 1]
        for k in range(0, BINS, WIDTH):
            chosen += lanes.count_below(lanes.load(sums, action * BINS + k), target)
        chosen, rise = min(chosen, BINS - 1), 0.0
        for corner in range(4 * terms.is_timed):
            at = starts[corner] + action * _ROW + chosen
            rise += weights[corner] * (gains[at + 1] - gains[at])
        low, high, vigor_cost = (
            setup.edges[chosen],
            setup.edges[chosen + 1],
            terms.vigor_cost[action, step.state // 2],
        )
        peak, step.latency = _peak(rise / (high - low), low, high, vigor_cost, price)
        step.action, share = action, uniform(me)
        latency = min(low + share * (high - low), high)
        shortfall = me.inverse_temperature * (
            peak - share * rise + latency_cost_rule(latency, vigor_cost, price)
        )
        draw = uniform(me)
        if draw < 1 - shortfall or draw < math.exp(-shortfall):  # the first test spares most calls of exp
            step.latency = latency
            return


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    terms, values, setup, gains = shared[0][0], shared[1], shared[2][0], shared[3]
    for me, step in zip(subjects, steps):
        rows = _rows(terms, step)
        if _is_stale(me, terms, setup, step):
            _find_peaks(me, terms, setup, gains, rows, step.state // 2)
            _sum_envelope(me, terms, setup, step.state)
        total = _weigh_actions(me, (terms, values, setup.rate, 0.0), step)
        _draw(me, terms, setup, gains, rows, total, step)
