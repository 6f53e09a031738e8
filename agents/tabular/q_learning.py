"""Tabular Q-learning (Watkins 1989)."""

from typing import Any

from agents.tabular.base import TabularAgent, learn_from_experience, q_learning_error
from motivcore.jit import kernel


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        learn_from_experience(agent, step, q_learning_error(agent, step))


class QLearningAgent(TabularAgent):
    """Learns the values of the greedy policy, whatever it does itself."""

    observe_kernel = observe
