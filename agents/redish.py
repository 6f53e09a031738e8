"""Addiction as a prediction error that learning can't cancel (Redish 2004)."""

from typing import Any

from agents.base import parameter
from agents.tabular.base import TabularAgent, learn_from_experience, q_learning_error
from motivcore.jit import kernel, rule


@rule
def drugged_error(error: float, surge: float) -> float:
    """Redish's rule for a dose: max(delta + D, D)."""
    return max(error + surge, surge)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        error = q_learning_error(agent, step)
        if step.cues[0] and agent.dopamine_surge > 0:
            error = drugged_error(error, agent.dopamine_surge)
        learn_from_experience(agent, step, error)


class RedishAgent(TabularAgent):
    """Q-learning, except on steps with `info["dose"]`. With no surge, or no doses, it is Q-learning."""

    observe_kernel = observe
    cue = "dose"  # the flag of `info` that marks a dose

    dopamine_surge: float = parameter(
        default=1.0,
        low=0,
        fit=(0, 20),
        typical=(0.2, 3),
        free=True,
        reward_power=1,
        symbol="D",
        meaning="The least prediction error that a dose causes",
    )

    @property
    def cues(self) -> tuple[str, ...]:
        return (self.cue,)
