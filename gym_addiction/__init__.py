"""The addiction worlds of Ognibene, Fiore & Gu (2019). Importing this package registers their ids."""

import gymnasium as gym

from gym_addiction.mazes.phases import Phase

__all__ = ["Phase"]

for _world in ("Linear", "YMaze"):
    # The envs check their own calls and own their horizon, so they need no wrappers.
    gym.register(
        f"Addiction{_world}-v0",
        entry_point=f"gym_addiction.mazes.env:Addiction{_world}Env",
        vector_entry_point=f"gym_addiction.mazes.vector:Addiction{_world}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
