"""The price of time, which every average-reward learner shares."""

from typing import Any

from agents.compiled import Internal, Setting
from motivcore import checks
from motivcore.jit import rule


@rule
def differential_error(me: Any, step: Any, value: float, next_value: float) -> Any:
    """The semi-Markov prediction error: reward, less the reward forgone, plus the change in value."""
    return step.reward - me.reward_rate * step.duration + next_value - value


@rule
def surcharge(me: Any) -> Any:
    """What tonic dopamine k adds to the price of a second: (k - 1) R, as in Niv et al.'s depletion.

    A negative rate forgoes nothing, and scaling it would turn dopamine's effect around.
    """
    return (me.tonic_dopamine - 1) * max(me.reward_rate, 0.0)


class PricesTime:
    """The attributes of an agent that learns a reward rate and acts on a multiple of it."""

    FIELDS = (("tonic_dopamine", "f8"), ("reward_rate", "f8"))

    tonic_dopamine = Setting(checks.number, 0, 1000)
    reward_rate = Internal()  # learned; `tonic_dopamine` doesn't scale it
