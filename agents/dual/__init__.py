"""The dual model-based and model-free agent of Ognibene, Fiore & Gu (2019)."""

from agents.dual.agent import DualAgent

__all__ = ["DualAgent"]
