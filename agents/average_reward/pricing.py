"""The price of time, which every average-reward learner shares."""

from typing import Any

from agents.base import parameter
from agents.kernel_agent import Internal, KernelAgent
from motivcore.jit import rule


@rule
def td_error(agent: Any, step: Any, value: float, next_value: float) -> Any:
    """delta = r - R tau + V(S') - V(S): Niv et al.'s Eq. 2 as one step sampled it, less what was expected."""
    return step.reward - agent.reward_rate * step.duration + next_value - value


@rule
def surcharge(agent: Any) -> Any:
    """What tonic dopamine k adds to the price of a second: (k - 1) R, as in Niv et al.'s depletion.

    A negative rate forgoes nothing, and scaling it would turn dopamine's effect around.
    """
    return (agent.tonic_dopamine - 1) * max(agent.reward_rate, 0.0)


class PricesTime(KernelAgent):
    """An agent that learns a reward rate and acts on a multiple of it."""

    tonic_dopamine: float = parameter(
        default=1.0, low=0, high=1000, symbol="k", meaning="Multiplies the price of time that it acts on"
    )
    reward_rate = Internal()  # learned; `tonic_dopamine` doesn't scale it
