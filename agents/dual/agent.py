"""Choice by a weighted sum of planned and habitual values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base import Env
from agents.compiled import Setting, Table
from agents.discrete import discrete_sizes
from agents.dual import model, planner
from agents.dual.model import update
from agents.dual.planner import plan
from agents.tabular.base import (
    TabularAgent,
    chance_of,
    choose,
    explores,
    learn_from_experience,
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
                step.probability += chance_of(me, step.action) / me.likelihood_samples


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

    mb_weight = Setting(checks.probability)
    planning_budget = Setting(checks.integer, 0, MAX_BUDGET)
    model_decay = Setting(checks.probability)
    planning_temperature = Setting(checks.number, 1e-9)
    likelihood_samples = Setting(checks.integer, 1, MAX_BUDGET)

    planned_values = Table("n_actions")  # the two parts of `action_values`
    habit_values = Table("n_actions")

    def __init__(
        self,
        env: Env,
        *,
        mb_weight: float = 0.6,
        planning_budget: int = 50,
        learning_rate: float = 0.05,
        discount: float = 0.9,
        epsilon: float | None = None,
        model_decay: float = 0.01,
        planning_temperature: float = 1.0,
        inverse_temperature: float | None = None,
        likelihood_samples: int = 20,
        max_successors: int = 32,
        seed: int | None = None,
    ) -> None:
        if type(self).plan is not DualAgent.plan and type(self).act is DualAgent.act:
            raise checks.InputError(
                f"{type(self).__name__} overrides plan, which act never calls; override act too"
            )
        checks.integer("DualAgent's number of states", discrete_sizes(env, self)[0], 1, MAX_STATES)
        self.max_successors = checks.integer("max_successors", max_successors, 1, MAX_STATES)
        super().__init__(
            env,
            learning_rate=learning_rate,
            discount=discount,
            epsilon=epsilon,
            inverse_temperature=inverse_temperature,
            seed=seed,
        )
        self.mb_weight, self.planning_budget = mb_weight, planning_budget
        self.model_decay, self.planning_temperature = model_decay, planning_temperature
        self.likelihood_samples = likelihood_samples
        model.set_prior(self.memory[0])

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        return [
            *model.fields(states, actions, min(states, records.padded(self.max_successors))),
            *planner.fields(states, actions),
            ("planned_values", "f8", (actions,)),
            ("habit_values", "f8", (actions,)),
            *((name, "f8") for name in ("mb_weight", "model_decay", "planning_temperature")),
            *((name, "i8") for name in ("planning_budget", "likelihood_samples")),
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
