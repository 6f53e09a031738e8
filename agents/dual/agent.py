"""Choice by a weighted sum of planned and habitual values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base import parameter
from agents.dual import model, planner
from agents.dual.model import update
from agents.dual.planner import plan
from agents.kernel_agent import Internal
from agents.tabular.base import (
    TabularAgent,
    choose,
    explores,
    learn_from_experience,
    probability_of,
    q_learning_error,
)
from motivcore import checks, records
from motivcore.jit import kernel, rule

MAX_STATES = 4_096  # the planner keeps a table of states by states
MAX_BUDGET = 10**6


@rule
def _mix(me: Any, state: int) -> None:
    """Weigh the plan against the habit. Where no plan was needed, its values are recorded as NaN."""
    for action in range(me.n_actions):
        habit, planned = me.q[state, action], me.planned[state, action] if me.backups else 0.0
        me.action_values[action] = me.mb_weight * planned + (1 - me.mb_weight) * habit
        me.habit_values[action], me.planned_values[action] = habit, planned
        if me.plan_skipped:
            me.planned_values[action] = np.nan
            if me.mb_weight > 0:
                me.action_values[action] = np.nan


@rule
def _prepare(me: Any, exploring: bool) -> None:
    me.exploring, me.plan_skipped = exploring, exploring or me.mb_weight == 0
    me.backups = 0 if me.plan_skipped else me.planning_budget


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for me in subjects:
        _prepare(me, explores(me))
    plan(subjects, steps)
    for me, step in zip(subjects, steps):
        _mix(me, step.state)
        step.action = choose(me, me.exploring)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        learn_from_experience(me, step, q_learning_error(me, step))
        update(me, step)


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    """The planner is random, so the chance of an action is averaged over `likelihood_samples` plans."""
    most = 0
    for me, step in zip(subjects, steps):
        _prepare(me, False)
        step.probability, most = 0.0, max(most, me.likelihood_samples)
    for sample in range(most):
        plan(subjects, steps)
        for me, step in zip(subjects, steps):
            if sample < me.likelihood_samples:
                _mix(me, step.state)
                step.probability += probability_of(me, step.action) / me.likelihood_samples


@kernel
def plan_once(subjects: Any, shared: Any, steps: Any) -> None:
    for me in subjects:
        me.backups = me.planning_budget
        me.planned[:] = 0
    plan(subjects, steps)


class DualAgent(TabularAgent):
    """Mixes Q-learning with a planner that starts afresh at each decision and is cut short.

    The defaults are those of the paper's Table 3. `mb_weight` is its beta, and `planning_budget` its MBUS.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood
    held_by_default = ("learning_rate",)

    mb_weight: float = parameter(
        default=0.6, low=0, high=1, free=True, symbol="β", meaning="Weight of the plan against the habit"
    )
    planning_budget: int = parameter(
        default=50,
        low=0,
        high=MAX_BUDGET,
        whole=True,
        fit=(1, 200),
        symbol="MBUS",
        meaning="Backups in a plan",
    )
    model_decay: float = parameter(
        default=0.01, low=0, high=1, typical=(0, 0.1), meaning="Share of each count that fades in a step"
    )
    planning_temperature: float = parameter(
        default=1.0,
        low=1e-9,
        fit=(0.01, 100),
        reward_power=1,
        meaning="How evenly the planner spreads its backups",
    )
    likelihood_samples: int = parameter(
        default=20, low=1, high=MAX_BUDGET, whole=True, meaning="Plans over which a fit averages"
    )
    max_successors: int = parameter(
        default=32,
        low=1,
        high=MAX_STATES,
        whole=True,
        changeable=False,
        meaning="Most states that follow one",
    )

    planned_values = Internal("n_actions", each_step=True)  # the two parts of `action_values`
    habit_values = Internal("n_actions", each_step=True)

    def _allocate(self) -> None:
        checks.integer("DualAgent's number of states", self.n_states, 1, MAX_STATES)
        super()._allocate()
        model.set_prior(self.memory[0])

    def _fields(self) -> Sequence[records.Field]:
        states, actions = self._padded_shape
        return [
            *model.fields(states, actions, min(states, records.padded(self.max_successors))),
            *planner.fields(states, actions),
            *super()._fields(),
            *((name, "?") for name in ("exploring", "plan_skipped")),
        ]

    @property
    def q_model_free(self) -> NDArray[np.float64]:
        values: NDArray[np.float64] = self.q
        return values

    def plan(self) -> NDArray[np.float64]:
        """Return one fresh bounded Q table. It is for looking at: `act` plans in its own kernel."""
        self._lone.bind(plan_once)()
        return np.array(self.memory["planned"][0, : self.n_states, : self.n_actions], float)

    def learned_model(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return P[state, action, next state] and the mean reward of each state and action.

        The chance that an action ends the episode is what its row lacks of 1.
        """
        me, states, actions = self.memory[0], self.n_states, self.n_actions
        total = me.total_count[:states, :actions]
        divisor = np.where(total > 0, total, 1)
        chances = np.zeros((states, actions, states))
        for state, count in enumerate(me.n_successors[:states]):
            counts = me.counts[state, :actions, :count] / divisor[state, :, None]
            chances[state][:, me.successor[:count, state]] = counts
            chances[state, total[state] == 0, state] = 1
        return chances, me.total_reward[:states, :actions] / divisor
