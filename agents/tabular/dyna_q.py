"""Dyna-Q (Sutton 1990): Q-learning that also replays remembered steps."""

from collections.abc import Sequence
from typing import Any

from agents.base import Env
from agents.compiled import Setting
from agents.tabular.base import TabularAgent, learn, learn_from_experience, q_learning_error
from motivcore import checks, records
from motivcore.jit import kernel, rule
from motivcore.streams import below

_REMEMBERED = records.layout(
    [("reward", "f8"), ("state", "i4"), ("action", "i4"), ("next_state", "i4"), ("terminated", "?")]
)


@rule
def _remember(me: Any, step: Any) -> None:
    if me.place[step.state, step.action] == 0:  # places count from 1, so that 0 means untried
        me.n_remembered += 1
        me.place[step.state, step.action] = me.n_remembered
    kept = me.remembered[me.place[step.state, step.action] - 1]
    kept.state, kept.action, kept.reward = step.state, step.action, step.reward
    kept.next_state, kept.terminated = step.next_state, step.terminated


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        learn_from_experience(me, step, q_learning_error(me, step))
        _remember(me, step)
        for _ in range(me.planning_budget):
            replayed = me.remembered[below(me, me.n_remembered)]
            learn(me, replayed, q_learning_error(me, replayed))


class DynaQAgent(TabularAgent):
    """After each step, replays the latest outcome of `planning_budget` tried actions, drawn evenly."""

    observe_kernel = observe

    planning_budget = Setting(checks.integer, 0, 10**6)

    def __init__(
        self,
        env: Env,
        *,
        planning_budget: int = 10,
        learning_rate: float = 0.05,
        discount: float = 0.9,
        epsilon: float | None = None,
        inverse_temperature: float | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(
            env,
            learning_rate=learning_rate,
            discount=discount,
            epsilon=epsilon,
            inverse_temperature=inverse_temperature,
            seed=seed,
        )
        self.planning_budget = planning_budget

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        return [
            ("remembered", _REMEMBERED, (states * actions,)),
            ("place", "i4", (states, actions)),
            ("n_remembered", "i8"),
            ("planning_budget", "i8"),
        ]
