"""Tabular Q-learning (Watkins 1989)."""

from typing import Any

from agents.tabular.base import TabularAgent, learn_from_experience, q_learning_error
from motivcore.jit import kernel


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        learn_from_experience(me, step, q_learning_error(me, step))


class QLearningAgent(TabularAgent):
    """Learns the values of the greedy policy, whatever it does itself."""

    observe_kernel = observe
