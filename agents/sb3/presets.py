"""The settings behind the zoo's names. `python -m benchmarks.sb3_search` is the search that chose them."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space
from numpy.typing import ArrayLike

_ANY = (Box, Discrete, MultiBinary, MultiDiscrete)
ACTION_SPACES: dict[str, tuple[type, ...]] = {
    "dqn": (Discrete,),
    "ppo": _ANY,
    "a2c": _ANY,
    "sac": (Box,),
    "td3": (Box,),
}

_NOISE = 0.1
_SCORE_NOISE = 0.6  # enough to upset the order of the chamber's action scores

# With nets this small, an optimizer that loops over the layers costs more than the gradients do.
_NETS = {"net_arch": [64, 64], "optimizer_kwargs": {"fused": True}}
_PPO_NETS = _NETS | {"optimizer_kwargs": {"fused": True, "eps": 1e-5}}


def epsilon(probability: float) -> dict[str, float]:
    """Constant exploration. No preset has a schedule, so none needs to know the run's length."""
    return {"exploration_initial_eps": probability, "exploration_final_eps": probability}


# For runs of about a thousand steps, at the discount of the tabular agents.
_SHORT_RUN: dict[str, dict[str, Any]] = {
    "dqn": {
        "gamma": 0.9,
        "learning_rate": 1e-3,
        "learning_starts": 32,
        "train_freq": 2,
        "target_update_interval": 5,
        "policy_kwargs": _NETS,
        **epsilon(0.1),
    },
    "ppo": {
        "gamma": 0.9,
        "learning_rate": 5e-3,
        "n_steps": 32,
        "batch_size": 32,
        "n_epochs": 4,
        "policy_kwargs": _PPO_NETS,
    },
    "a2c": {"gamma": 0.9, "learning_rate": 2e-3, "n_steps": 5},
    "sac": {"learning_rate": 1e-3, "batch_size": 64, "policy_kwargs": _NETS},
    "td3": {"learning_rate": 1e-3, "batch_size": 64, "policy_kwargs": _NETS},
}

# For tens of thousands of steps. A pellet is worth 100, which is more than the optimizers are made for.
CHAMBER_REWARD_SCALE = 1 / 20
_REPLAY = {"gamma": 0.9, "batch_size": 128, "policy_kwargs": _NETS}
_CHAMBER: dict[str, dict[str, Any]] = {
    "dqn": {
        **_REPLAY,
        "gamma": 0.95,
        "learning_rate": 1e-3,
        "learning_starts": 2000,
        "train_freq": 4,
        "target_update_interval": 50,
        "reward_scale": 0.01,  # its Huber loss underrates a rare reward above 1
        **epsilon(0.005),
    },
    "ppo": {
        "gamma": 0.97,
        "gae_lambda": 0.6,
        "learning_rate": 3e-3,
        "n_steps": 512,
        "batch_size": 128,
        "n_epochs": 6,
        "policy_kwargs": _PPO_NETS | {"log_std_init": -1},
    },
    "a2c": {"gamma": 0.9, "learning_rate": 7e-4, "n_steps": 16},
    "sac": {
        **_REPLAY,
        "learning_rate": 3e-3,
        "learning_starts": 500,
        "train_freq": 8,
        "ent_coef": "auto_0.1",
    },
    "td3": {
        **_REPLAY,
        "learning_rate": 2e-3,
        "learning_starts": 2000,
        "train_freq": 4,
        "tau": 0.1,
        "policy_delay": 16,  # a quicker actor sticks at the longest latency before the critic knows of food
    },
}


def noise(deviations: ArrayLike) -> Any:
    from stable_baselines3.common.noise import NormalActionNoise

    return NormalActionNoise(np.zeros(np.shape(deviations)), np.array(deviations))


def preset(name: str, actions: Space[Any], *, in_chamber: bool, given: Collection[str]) -> dict[str, Any]:
    """Return the settings that go under those `given` by the user."""
    settings = dict((_CHAMBER if in_chamber else _SHORT_RUN)[name])
    if any(each.startswith("exploration_") for each in given):  # half a schedule would be neither's
        settings = {key: value for key, value in settings.items() if not key.startswith("exploration_")}
    if name == "td3":  # it never explores otherwise
        deviations = np.full(actions.shape or (), _NOISE)
        if in_chamber:
            deviations[:-1] = _SCORE_NOISE
        settings["action_noise"] = noise(deviations)
    return settings
