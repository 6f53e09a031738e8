"""Drug taking as the regulation of an internal level."""

from agents.homeostatic.agent import HomeostaticAgent

__all__ = ["HomeostaticAgent"]
