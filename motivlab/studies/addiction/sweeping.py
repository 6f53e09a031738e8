"""Table 1: what it costs to plan to the end."""

import numpy as np
import pandas as pd

from gym_addiction.mazes.env import AddictionLinearEnv
from motivcore.mdp.table import Table
from motivcore.output.plotting import panels
from motivlab.studies.base import Claim, StudyResult, StudySettings, verdict

PAPER_UPDATES = {"safe": 4_712, "addictive": 5_005}
TOLERANCE = 0.05  # sweeping ends when no value changes at all, so the count depends on rounding
_DISCOUNT, _BUDGET = 0.9, 50


def greedy_sweep(world: Table, discount: float) -> list[float]:
    """Back up the state of highest priority until none has any. Return the priority of each update.

    The agent's own planner can't stand in: it draws its states.
    """
    n_states = world.n_states
    probability = np.zeros((n_states, world.n_actions, n_states))
    np.add.at(probability, (*np.divmod(world.row, world.n_actions), world.next_state), world.probability)
    reward, inflow = world.expected_reward, probability.max(axis=1)
    values, priorities, history = np.zeros(n_states), np.ones(n_states), []
    while priorities.any():
        state = priorities.argmax()
        history.append(float(priorities[state]))
        value = (reward[state] + discount * (probability[state] * values).sum(axis=-1)).max()
        change, values[state], priorities[state] = abs(value - values[state]), value, 0
        np.maximum(priorities, change * inflow[:, state], out=priorities)
    return history


def study(settings: StudySettings) -> StudyResult:
    tables = AddictionLinearEnv(phases=[(phase, 1) for phase in PAPER_UPDATES]).phase_tables()
    sweeps = {phase: greedy_sweep(table, _DISCOUNT) for phase, (_, table) in zip(PAPER_UPDATES, tables)}
    rows = pd.DataFrame(
        [(phase, len(sweeps[phase]), paper) for phase, paper in PAPER_UPDATES.items()],
        columns=["phase", "updates", "paper_updates"],
    )
    figure, (axes,) = panels(width=6.5, height=3.6)
    for phase, history in sweeps.items():
        (line,) = axes.semilogy(
            np.arange(1, len(history) + 1), history, linewidth=0.8, label=f"{phase} phase"
        )
        axes.axvline(
            PAPER_UPDATES[phase], color=line.get_color(), linestyle="--", label=f"{phase}: the paper's end"
        )
    axes.axvline(_BUDGET, color="black", linestyle=":", label="the agent's budget")
    axes.set(xlabel="updates", ylabel="highest priority left")
    axes.legend(frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0.07, 0))
    claim = Claim(
        "Planning to the end takes about a hundred times the agent's budget",
        "{:,} updates in the safe phase and {:,} in the addictive one".format(*PAPER_UPDATES.values()),
        "{:,} and {:,}. Criterion: each within {:.0%}".format(*rows["updates"], TOLERANCE),
        verdict((rows["updates"] / rows["paper_updates"] - 1).abs() <= TOLERANCE),
    )
    method = (
        "Greedy prioritized sweeping on the true model, until every priority is exactly 0. Nothing is random."
    )
    return StudyResult("Table 1: the cost of a full plan", method, rows, figure, [claim])
