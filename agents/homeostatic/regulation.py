"""The drive and the set point of Keramati, Durand, Girardeau, Gutkin & Ahmed (2017).

Amounts of drug are counted in unit doses, of 0.75 mg/kg by default.
"""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import Env, parameter
from agents.discrete import DiscreteAgent
from agents.kernel_agent import Internal
from motivcore import checks, records
from motivcore.jit import rule
from motivcore.operant.kinetics import STEP_SECONDS
from motivcore.tasks import Task

CUES = ("level", "amount", "drug_reward", "away")
_LEVEL, _AMOUNT, _DRUG_REWARD, _AWAY = range(len(CUES))
OFF, ON = range(2)  # what is learned off the drug, and on it
_NEGLIGIBLE = 1e-30  # an estimate that fades below this is 0, since the smallest floats are very slow


@rule
def drive(agent: Any, level: float) -> Any:
    """D = |set point - level|^(4/3)."""
    return abs(agent.set_point - level) ** agent.drive_exponent


@rule
def worth_of_dose(agent: Any, dose: float) -> Any:
    """The fall in drive from level to level + dose, scaled so that a naive animal's first dose is worth 1."""
    if dose == 0:
        return 0.0
    return (drive(agent, agent.level) - drive(agent, agent.level + dose)) / (2**agent.drive_exponent - 1)


@rule
def shifted_set_point(agent: Any, dose: float, seconds: float) -> Any:
    """Each dose raises the set point, and time lowers it, within its limits."""
    shift = agent.set_point_rise * dose - agent.set_point_recovery * seconds / STEP_SECONDS
    return min(max(agent.set_point + shift, agent.lowest_set_point), agent.highest_set_point)


@rule
def on_drug(agent: Any) -> Any:
    """u = min(level / set point, 1): how far the animal is under the drug."""
    return min(agent.level / agent.set_point, 1.0)


@rule
def mixed(off: float, on: float, u: float) -> float:
    """What the animal expects: 1 - u of its model off the drug, and u of its model on it."""
    return (1 - u) * off + u * on


@rule
def delta_rule(estimate: float, outcome: float, rate: float) -> float:
    estimate += rate * (outcome - estimate)
    return estimate if abs(estimate) > _NEGLIGIBLE else 0.0


@rule
def dose_taken(agent: Any, step: Any) -> Any:
    return step.cues[_AMOUNT] / agent.unit_dose


@rule
def expected_dose(agent: Any, state: int, action: int, u: float) -> float:
    return mixed(agent.doses[OFF, state, action], agent.doses[ON, state, action], u)


@rule
def learn_dose(agent: Any, step: Any, u: float) -> None:
    """The two models share the learning as 1 - u and u."""
    for model, share in ((OFF, 1 - u), (ON, u)):
        place = model, step.state, step.action
        agent.doses[place] = delta_rule(
            agent.doses[place], dose_taken(agent, step), agent.learning_rate * share
        )


@rule
def other_reward(step: Any) -> Any:
    """The env's reward, less what it pays for the drug."""
    return step.reward - step.cues[_DRUG_REWARD]


@rule
def regulate(agent: Any, step: Any) -> None:
    """Bring the body up to date with a step, and with any time away that follows it."""
    agent.set_point = shifted_set_point(agent, dose_taken(agent, step), step.duration + step.cues[_AWAY])
    agent.level = step.cues[_LEVEL] / agent.unit_dose
    agent.drive = drive(agent, agent.level)


class RegulatingAgent(DiscreteAgent):
    """An agent that senses its drug level and has a set point. Its `observe_kernel` must `regulate`."""

    unit_dose: float = parameter(default=0.75, above=0, meaning="The mg/kg in which amounts are counted")
    drive_exponent: float = parameter(
        default=4 / 3, low=0.1, high=10, fit=(1, 5), meaning="How steeply drive grows away from the set point"
    )
    lowest_set_point: float = parameter(
        default=2.0, above=0, high=1e6, fit=(0.5, 4), typical=(1.5, 3), meaning="Where the set point starts"
    )
    highest_set_point: float = parameter(
        default=4.0, above=0, high=1e6, fit=(4, 40), meaning="The set point's upper limit"
    )
    set_point_rise: float = parameter(
        default=0.0018, low=0, fit=(1e-5, 0.1), typical=(0.001, 0.004), meaning="Its rise for a unit dose"
    )
    set_point_recovery: float = parameter(
        default=3.2e-6, low=0, fit=(1e-8, 1e-3), meaning="Its fall in 4 s, out of the box too"
    )

    n_models = 2
    doses = Internal("n_models", "n_states", "n_actions")  # expected off the drug, then on it
    level = Internal()
    set_point = Internal()
    drive = Internal()

    @property
    def cues(self) -> tuple[str, ...]:
        return CUES

    def _fields(self) -> Sequence[records.Field]:
        return [("doses", "f8", (self.n_models, self.n_states, self.n_actions)), *super()._fields()]

    def _set_up(self, env: Env) -> None:
        self.check_env(env)
        RegulatingAgent.check_parameters(self)
        self.set_point = self.lowest_set_point
        self.drive = math.pow(self.set_point, self.drive_exponent)

    def check_parameters(self) -> None:
        checks.number("highest_set_point", self.highest_set_point, self.lowest_set_point)

    def check_env(self, env: Env) -> None:
        super().check_env(env)
        task = Task(env)
        if not task.hook("is_stand_in") and (missing := [each for each in CUES if each not in task.numbers]):
            raise checks.InputError(
                f"{type(self).__name__} needs a world with a drug level, such as SelfAdministration-v0; "
                f"{env.unwrapped} reports no {missing[0]!r}. An env of your own must give {', '.join(CUES)} "
                "in its info, and list them in info_numbers"
            )
