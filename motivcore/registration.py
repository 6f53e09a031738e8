"""Registering envs with Gymnasium."""

import gymnasium as gym

IDS: list[str] = []  # for `motivlab list`


def register(name: str, module: str, vector_module: str | None = None) -> None:
    """Register `<name>-v0` for the classes `<name>Env` and `<name>VectorEnv`."""
    IDS.append(f"{name}-v0")
    # The envs check their own calls and own their horizon, so they need no wrappers.
    gym.register(
        IDS[-1],
        entry_point=f"{module}:{name}Env",
        vector_entry_point=f"{vector_module or module}:{name}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
