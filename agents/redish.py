"""Addiction as a prediction error that learning can't cancel (Redish 2004)."""

from collections.abc import Sequence
from typing import Any

from agents.base import Env
from agents.compiled import Setting
from agents.tabular.base import TabularAgent, learn_from_experience, q_learning_error
from motivcore import checks, records
from motivcore.jit import kernel, rule


@rule
def drugged_error(error: float, surge: float) -> float:
    """Redish's rule for a dose: max(delta + D, D)."""
    return max(error + surge, surge)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        error = q_learning_error(me, step)
        if step.events & 1 and me.dopamine_surge > 0:
            error = drugged_error(error, me.dopamine_surge)
        learn_from_experience(me, step, error)


class RedishAgent(TabularAgent):
    """Q-learning, except on steps with `info["dose"]`. With no surge, or no doses, it is Q-learning."""

    observe_kernel = observe
    cue = "dose"

    dopamine_surge = Setting(checks.number, 0)

    def __init__(
        self,
        env: Env,
        *,
        dopamine_surge: float = 1.0,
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
        self.dopamine_surge = dopamine_surge

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        return [("dopamine_surge", "f8")]
