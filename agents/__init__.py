"""The agent API and the zoo. `agents.make(name, env, **params)` builds any agent in it."""

from typing import TYPE_CHECKING

from agents.base import Agent, GivesProbabilities, Transition
from agents.registry import ZOO, make
from motivcore.lazy import exports

if TYPE_CHECKING:
    from agents.checking import check_agent
    from agents.compiled import Internal, KernelAgent, Setting
    from agents.discrete import DiscreteAgent
    from agents.dual import DualAgent
    from agents.sb3 import Frozen, SB3Agent
    from agents.storage import load
    from agents.vigor import VigorAgent

__all__ = [
    "ZOO",
    "Agent",
    "DiscreteAgent",
    "DualAgent",
    "Frozen",
    "GivesProbabilities",
    "Internal",
    "KernelAgent",
    "SB3Agent",
    "Setting",
    "Transition",
    "VigorAgent",
    "check_agent",
    "load",
    "make",
]

__getattr__ = exports(
    __name__,
    {
        "DiscreteAgent": "discrete",
        "DualAgent": "dual",
        "Frozen": "sb3",
        "Internal": "compiled",
        "KernelAgent": "compiled",
        "SB3Agent": "sb3",
        "Setting": "compiled",
        "VigorAgent": "vigor",
        "check_agent": "checking",
        "load": "storage",
    },
)
