"""The search behind agents/sb3/presets.py: `python -m benchmarks.sb3_search [short] [chamber]`.

Each candidate is laid over its preset, and the highest mean wins. The seed is not the leaderboard's.
"""

import itertools
import statistics
import sys
from collections.abc import Iterator
from typing import Any

import motivlab
from gym_vigor import Chamber
from gym_vigor.exact import solve

QUIETLY = {"seed": 1000, "workers": 1, "progress": False}


def grid(**values: list[Any]) -> Iterator[dict[str, Any]]:
    return (dict(zip(values, each)) for each in itertools.product(*values.values()))


def short_life(agent: str, settings: dict[str, Any]) -> list[float]:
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


SEARCHES = {
    "short": (
        short_life,
        {
            "dqn": grid(learning_rate=[3e-4, 1e-3, 3e-3], target_update_interval=[5, 20]),
            "ppo": grid(learning_rate=[2e-3, 5e-3, 1e-2], n_epochs=[4, 10]),
            "a2c": grid(learning_rate=[2e-3, 5e-3, 1e-2], n_steps=[5, 16]),
        },
    ),
    "chamber": (
        chamber,
        {
            "dqn": grid(gamma=[0.9, 0.99]),
            "ppo": grid(gamma=[0.9, 0.99]),
            "a2c": grid(gamma=[0.9, 0.99]),
            "sac": grid(gamma=[0.9, 0.99]),
            "td3": grid(gamma=[0.9, 0.99]),
        },
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SEARCHES:
        score, candidates = SEARCHES[name]
        for agent, each in candidates.items():
            for settings in each:
                scores = score(agent, settings)
                figures = " ".join(f"{figure:.3f}" for figure in scores)
                print(f"{name} {agent} {settings}: {figures}, mean {statistics.mean(scores):.3f}", flush=True)
