"""Dyna-Q (Sutton 1990): Q-learning that also replays remembered steps."""

from collections.abc import Sequence
from typing import Any

from agents.base import parameter
from agents.tabular.base import KEPT_STEP, TabularAgent, learn, learn_from_experience, q_learning_error
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import below


@rule
def _remember(agent: Any, step: Any) -> None:
    if agent.place[step.state, step.action] == 0:  # places count from 1, so that 0 means untried
        agent.n_remembered += 1
        agent.place[step.state, step.action] = agent.n_remembered
    kept = agent.remembered[agent.place[step.state, step.action] - 1]
    kept.state, kept.action, kept.reward = step.state, step.action, step.reward
    kept.next_state, kept.terminated = step.next_state, step.terminated


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        learn_from_experience(agent, step, q_learning_error(agent, step))
        _remember(agent, step)
        for _ in range(agent.planning_budget):
            replayed = agent.remembered[below(agent, agent.n_remembered)]
            learn(agent, replayed, q_learning_error(agent, replayed))


class DynaQAgent(TabularAgent):
    """After each step, replays the latest outcome of `planning_budget` tried actions, drawn evenly."""

    observe_kernel = observe

    planning_budget: int = parameter(
        default=10,
        low=0,
        high=10**6,
        whole=True,
        fit=(1, 200),
        meaning="Remembered steps replayed after each",
    )

    def _fields(self) -> Sequence[records.Field]:
        states, actions = self._padded_shape
        return [
            *super()._fields(),
            ("remembered", KEPT_STEP, (states * actions,)),
            ("place", "i4", (states, actions)),
            ("n_remembered", "i8"),
        ]
