"""Choice by a weighted sum of planned and habitual values."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base import parameter
from agents.dual import kernels, migration, model, planner
from agents.kernel_agent import Internal
from agents.tabular.base import TabularAgent
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import Kernel
from motivcore.kernels import batched, is_batched

Values = NDArray[np.float64]

MAX_BUDGET = 10**6
MAX_SUCCESSORS = 4_096


class DualAgent(TabularAgent):
    """Mixes Q-learning with a planner that starts afresh at each decision and is cut short.

    The defaults are those of Table 3 of Ognibene, Fiore & Gu (2019). For a variant, override `plan` or
    `weigh`: choices, records, `action_probabilities` and fits all follow.
    """

    act_kernel, observe_kernel, likelihood_kernel = kernels.act, kernels.observe, kernels.likelihood
    kernel_methods = (*TabularAgent.kernel_methods, "plan", "weigh")
    held_by_default = ("learning_rate",)
    _BOUND = (*TabularAgent._BOUND, "_pieces")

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
        high=MAX_SUCCESSORS,
        whole=True,
        changeable=False,
        meaning="The model's room for transitions, per state",
    )

    planned_values = Internal("n_actions", each_step=True)  # the two parts of `action_values`
    habit_values = Internal("n_actions", each_step=True)

    @batched
    def plan(self) -> Values:
        """Make a fresh plan, and return its values as Q[state, action]. An exploring step makes none."""
        self._run(kernels.plan_table)
        return np.array(self.memory["planned"][0, : self.n_states, : self.n_actions])

    @batched
    def weigh(self, state: int, planned: Values, habit: Values) -> Values:
        """Return the values on which to choose in `state`, given the plan's and the habit's."""
        values: Values = kernels.weighted_value(self.mb_weight, planned, habit)
        return values

    def learned_model(self) -> tuple[Values, Values]:
        """Return P[state, action, next state] and the mean reward of each state and action.

        The probability that an action ends the episode is what its row lacks of 1.
        """
        return model.as_tables(self.memory[0])

    @property
    def q_model_free(self) -> Values:
        values: Values = self.q
        return values

    @batched
    def act(self, observation: Any) -> int:
        if is_batched(self.plan, self.weigh):
            return super().act(observation)
        state = self._state(observation)
        self._run(kernels.begin_choice)
        self._evaluate(state, is_exploring=self.memory["is_exploring"].item())
        self._run(kernels.end_choice)
        return int(self._lone.step["action"][0]) + self._first_action

    @batched
    def action_probabilities(self, observation: Any) -> Values:
        """Return each action's probability, averaged over plans. The random stream stays where it was."""
        if is_batched(self.plan, self.weigh):
            return super().action_probabilities(observation)
        state, stream = self._state(observation), self.memory["stream"].copy()
        self.memory["summed_probabilities"] = 0
        for _ in range(self.likelihood_samples):
            self._run(kernels.begin_sample)
            self._evaluate(state, is_exploring=False)
            self._run(kernels.end_sample)
        self.memory["stream"] = stream
        summed: Values = self.memory["summed_probabilities"][0, : self.n_actions]
        return summed / self.likelihood_samples

    def _evaluate(self, state: int, is_exploring: bool) -> None:
        """Work out the values of a state's actions through `plan` and `weigh`."""
        self.habit_values = habit = self.q[state].copy()
        self.planned_values = self.action_values = np.nan
        if is_batched(self.weigh) and self.mb_weight == 0:
            self.action_values = habit
        elif not is_exploring:
            self.planned_values = planned = self._checked("plan", self.plan(), self.q.shape, state)
            self.action_values = self._checked("weigh", self.weigh(state, planned, habit), habit.shape)

    def _checked(self, method: str, result: Any, shape: tuple[int, ...], row: Any = ...) -> Values:
        what = "each state and action" if len(shape) == 2 else "each action"
        wanted = f"{type(self).__name__}.{method} must return a finite value for {what}"
        if np.shape(result) != shape:
            got = "None" if result is None else f"shape {np.shape(result)}"
            raise InputError(f"{wanted}, in an array of shape {shape}; got {got}")
        values = np.array(np.asarray(result)[row], float)
        if not np.isfinite(values).all():
            raise InputError(f"{wanted}; got {values}")
        return values

    def _run(self, piece: Kernel) -> None:
        if piece not in self._pieces:
            self._pieces[piece] = self._bind(piece)
        self._pieces[piece]()

    @cached_property
    def _pieces(self) -> dict[Kernel, Callable[[], None]]:
        return {}

    def _fields(self) -> Sequence[records.Field]:
        return [
            *model.fields(self.n_states, self.n_actions, self.max_successors),
            *planner.fields(self.n_states, self.n_actions),
            *kernels.fields(self.n_actions),
            *super()._fields(),
        ]

    def migrate(self, arrays: dict[str, Any], version: int) -> dict[str, Any]:
        return migration.from_format_1(self, arrays) if version == 1 else arrays
