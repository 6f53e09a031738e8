"""Stable-Baselines3 behind `act` and `observe`. Torch is imported only when an agent is built."""

from agents.sb3.agent import SB3Agent, a2c, dqn, ppo, sac, td3
from agents.sb3.trained import Frozen

__all__ = ["Frozen", "SB3Agent", "a2c", "dqn", "ppo", "sac", "td3"]
