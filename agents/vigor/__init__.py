"""The average-reward model of response vigor (Niv, Daw, Joel & Dayan 2007), solved exactly."""

from agents.vigor.agent import OptimalChamberAgent, VigorAgent

__all__ = ["OptimalChamberAgent", "VigorAgent"]
