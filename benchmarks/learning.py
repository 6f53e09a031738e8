"""How well the chamber's learners do: `python -m benchmarks.learning` prints docs/learners.md's table."""

import numpy as np

import motivlab
from agents.average_reward.actor_critic import ActorCriticAgent
from agents.average_reward.r_learning import RLearningAgent
from benchmarks.ablations import frozen, share

SEEDS = range(5_000, 5_064)
DECISIONS = {
    "RR10": 25_000,
    **dict.fromkeys(["FR64", "RI30", "RI60", "RI120", "RI40/RI120", "FR100", "RR60"], 250_000),
    # These played no part in choosing the defaults.
    **dict.fromkeys(["FR1", "RR25", "RR8/RR30"], 25_000),
    **dict.fromkeys(["FR50", "RI15", "RI45", "RI90", "RI180", "RI60/RI60", "RI20/RI80", "FR200"], 250_000),
}


def behaving(schedule: str, decisions: int) -> float:
    """Return r-learning's median share of R* in the last fifth of its decisions, exploring and all."""
    options = {"subjects": len(SEEDS), "seed": SEEDS.start, "workers": 1, "progress": False}
    result = motivlab.run(
        "FreeOperant-v0", "r-learning", env_kwargs={"schedule": schedule}, steps=decisions, curve=5, **options
    )
    return float(share(result.curve.groupby("subject")["reward_rate"].last().median(), schedule))


if __name__ == "__main__":
    for schedule, decisions in DECISIONS.items():
        cells = [schedule, f"{decisions:,}", f"{behaving(schedule, decisions):.2f}"]
        for learner, seeds in (RLearningAgent, SEEDS), (ActorCriticAgent, SEEDS[:16]):
            shares = np.array([frozen(learner, schedule, decisions, seed) for seed in seeds])
            cells += [
                f"{np.median(shares):.3f}",
                f"{np.mean(shares >= 0.95):.0%}",
                f"{np.mean(shares < 0.7):.0%}",
            ]
        print("|", " | ".join(cells), "|", flush=True)
