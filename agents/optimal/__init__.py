"""The ceiling in any discrete world whose table is known."""

from agents.optimal.agent import OptimalPhasedAgent, OptimalTableAgent

__all__ = ["OptimalPhasedAgent", "OptimalTableAgent"]
