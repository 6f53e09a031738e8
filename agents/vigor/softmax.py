"""Drawing an action and a continuous latency from Eq. 3, by rejection.

A draw from the `envelope` is kept with probability exp(beta (Q - peak)), which leaves Eq. 3's density.
"""

import math
from typing import Any

import numpy as np

from agents.vigor import envelope
from agents.vigor.envelope import BINS, ROW, nearest_rows, peak_of_bin
from gym_vigor.equations import latency_cost_rule
from gym_vigor.exact import bellman
from motivcore.jit import kernel, rule
from motivcore.streams import uniform

_MAX_ATTEMPTS = 1000  # by then the density is a spike at its bin's peak


@rule
def _weigh_actions(agent: Any, view: Any, step: Any) -> Any:
    """Put the running sum of the envelope's mass by action in `action_sums`, and return its total."""
    terms, memories, state = view[0], (np.float64(step.features[0]), np.float64(step.features[1])), step.state
    tops, best = agent.action_sums, -math.inf
    for action in range(agent.n_actions):
        untabled = 0.0 if terms.is_timed else bellman.gain(view, state % 2, memories, action, terms.shortest)
        untabled -= terms.unit_cost[action, state // 2]
        tops[action] = agent.envelope_tops[state, action] + agent.inverse_temperature * untabled
        best = max(best, tops[action])
    total = 0.0
    for action in range(agent.n_actions):
        total += math.exp(tops[action] - best) * agent.envelope_totals[state, action]
        tops[action] = total
    return total


@rule
def _draw_bin(agent: Any, state: int, action: int) -> int:
    sums, total = agent.envelope_masses[state, action], agent.envelope_totals[state, action]
    if sums[BINS - 1] < total:  # masses become running sums on first use, since most never are
        running = 0
        for k in range(BINS):
            running += sums[k]
            sums[k] = running
    chosen, target = 0, np.int32(uniform(agent) * total)
    for k in range(BINS):
        chosen += sums[k] <= target
    return chosen


@rule
def _draw(agent: Any, terms: Any, setup: Any, gains: Any, rows: Any, total: float, step: Any) -> None:
    (starts, weights), price = rows, agent.tonic_dopamine * setup.rate
    for _ in range(_MAX_ATTEMPTS):
        action, target = 0, uniform(agent) * total
        for each in range(agent.n_actions - 1):
            action += target >= agent.action_sums[each]
        chosen, rise = _draw_bin(agent, step.state, action), 0.0
        for corner in range(4 * terms.is_timed):
            at = starts[corner] + action * ROW + chosen
            rise += weights[corner] * (gains[at + 1] - gains[at])
        low, high, vigor_cost = (
            setup.edges[chosen],
            setup.edges[chosen + 1],
            terms.vigor_cost[action, step.state // 2],
        )
        peak, step.latency = peak_of_bin(rise / (high - low), low, high, vigor_cost, price)
        step.action, share = action, uniform(agent)
        latency = min(low + share * (high - low), high)
        shortfall = agent.inverse_temperature * (
            peak - share * rise + latency_cost_rule(latency, vigor_cost, price)
        )
        draw = uniform(agent)
        if draw < 1 - shortfall or draw < math.exp(-shortfall):  # the first test spares most calls of exp
            step.latency = latency
            return


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    terms, values, setup, gains = shared[0][0], shared[1], shared[2][0], shared[3]
    for agent, step in zip(subjects, steps):
        rows = nearest_rows(terms, step)
        envelope.update(agent, terms, setup, gains, rows, step)
        total = _weigh_actions(agent, (terms, values, setup.rate, 0.0), step)
        _draw(agent, terms, setup, gains, rows, total, step)
