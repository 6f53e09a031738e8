"""The search behind agents/sb3/presets.py: `python -m benchmarks.sb3_search [short] [chamber]`.

Each candidate is laid over its preset, and the highest mean wins. The seed is not the leaderboard's.
"""

import itertools
import statistics
import sys
from collections.abc import Iterator
from typing import Any

import motivlab
from agents.sb3.presets import epsilon, noise
from gym_vigor import Chamber
from gym_vigor.exact import solve

QUIETLY = {"seed": 1000, "workers": 1, "progress": False}


def grid(**values: list[Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(values, each)) for each in itertools.product(*values.values()))


def short_run(agent: str, settings: dict[str, Any]) -> list[float]:
    """Healthy rewards in a life without the drug, so that the search selects neither for nor against it.

    The reward rate would not do: an agent that freezes earns 0, which beats most that are still learning.
    """
    world = {"safe_steps": 1050, "addictive_steps": 0}
    result = motivlab.run(
        "AddictionLinear-v0", agent, agent_kwargs=settings, env_kwargs=world, subjects=10, **QUIETLY
    )
    return [result.subjects["healthy_rewards"].mean()]


def chamber(agent: str, settings: dict[str, Any]) -> list[float]:
    """The share of R* in the last quarter of 30,000 steps, for one subject on each schedule."""
    shares = []
    for schedule in ("RR10", "RI30"):
        life = {"env_kwargs": {"schedule": schedule}, "steps": 30_000, "curve": 4}
        result = motivlab.run("FreeOperant-v0", agent, agent_kwargs=settings, subjects=1, **life, **QUIETLY)
        shares.append(result.curve["reward_rate"].iloc[-1] / solve(Chamber(schedule)).optimal_rate)
    return shares


def variants(first: dict[str, Any], *changes: dict[str, Any]) -> list[dict[str, Any]]:
    return [first, *(first | each for each in changes)]


def ppo_nets(log_std_init: float) -> dict[str, Any]:
    optimizer = {"fused": True, "eps": 1e-5}
    return {"net_arch": [64, 64], "optimizer_kwargs": optimizer, "log_std_init": log_std_init}


SHORT_RUN = {
    "dqn": grid(learning_rate=[3e-4, 1e-3, 3e-3], target_update_interval=[5, 20]),
    "ppo": grid(learning_rate=[2e-3, 5e-3, 1e-2], n_epochs=[4, 10]),
    "a2c": grid(learning_rate=[2e-3, 5e-3, 1e-2], n_steps=[5, 16]),
}

GREEDIER = {"gamma": 0.95, "learning_starts": 2000, "target_update_interval": 50, **epsilon(0.005)}
CHAMBER = {
    "dqn": variants(
        {
            "gamma": 0.9,
            "learning_starts": 500,
            "target_update_interval": 250,
            "reward_scale": 0.05,
            **epsilon(0.02),
        },
        {"gamma": 0.99},
        GREEDIER,
        GREEDIER | {"reward_scale": 0.01},
    ),
    "ppo": variants(
        {"gamma": 0.9, "gae_lambda": 0.95, "learning_rate": 1e-3, "policy_kwargs": ppo_nets(0)},
        {"gamma": 0.99},
        {"gae_lambda": 0.8, "learning_rate": 3e-3, "policy_kwargs": ppo_nets(-1)},
        {"gamma": 0.97, "gae_lambda": 0.6, "learning_rate": 3e-3, "policy_kwargs": ppo_nets(-1)},
    ),
    "a2c": variants(
        {"gamma": 0.9},
        {"gamma": 0.99},
        {"gae_lambda": 0.8, "learning_rate": 1e-3, "policy_kwargs": {"log_std_init": -1.5}},
    ),
    "sac": variants({"gamma": 0.9, "learning_rate": 3e-3, "ent_coef": "auto_0.1"}),
    "td3": variants(
        {
            "learning_rate": 3e-3,
            "learning_starts": 500,
            "train_freq": 8,
            "tau": 0.005,
            "policy_delay": 2,
            "action_noise": noise([0.2] * 4),
        },
        {"learning_rate": 5e-4, "learning_starts": 2000},
        {
            "learning_rate": 2e-3,
            "learning_starts": 2000,
            "train_freq": 4,
            "tau": 0.1,
            "policy_delay": 16,
            "action_noise": noise([0.6, 0.6, 0.6, 0.1]),
        },
    ),
}
SEARCHES = {"short": (short_run, SHORT_RUN), "chamber": (chamber, CHAMBER)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SEARCHES:
        score, candidates = SEARCHES[name]
        for agent, each in candidates.items():
            for settings in each:
                scores = score(agent, settings)
                figures = " ".join(f"{figure:.3f}" for figure in scores)
                print(f"{name} {agent} {settings}: {figures}, mean {statistics.mean(scores):.3f}", flush=True)
