"""Drug taking as the regulation of an internal level."""

from agents.homeostatic.agent import HomeostaticAgent
from agents.homeostatic.dual import HomeostaticDualAgent

__all__ = ["HomeostaticAgent", "HomeostaticDualAgent"]
