"""What each aid of the chamber's learners is worth: `python -m benchmarks.ablations [AID ...]`.

Each aid in `agents.average_reward.aids` is swapped in turn for its plain form. Every score is a share of R*,
counted as 0 if below, and averaged over subjects. It takes a few minutes on one core.
"""

import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

import motivlab
from agents.average_reward import aids
from agents.average_reward.actor_critic import ActorCriticAgent
from agents.average_reward.r_learning import RLearningAgent
from gym_vigor import Chamber, exact
from gym_vigor.env import FreeOperantEnv
from motivcore.jit import kernel, rule

SEEDS = range(7_000, 7_024)

# The plain forms. A constant step size is one from the middle of the range that the aid passes through.
PLAIN: dict[str, Callable[..., Any]] = {
    "naivety": lambda agent, steps: 0.0,
    "bout_goes_on": lambda agent, step: False,
    "narrowing": lambda agent, curve, latency: 1.0,
    "value_step": lambda agent: 0.2,
    "rate_step": lambda agent: 0.01,
    "slope_step": lambda agent, step, lever, size: step.features[lever] - agent.feature_means[lever],
    "pellet_slope_step": lambda step: 0.0,
    "forgetting": lambda tries: 0.0,
    "errors_have_drifted": lambda agent: False,
    "error_is_unheard_of": lambda agent, error: False,
    "sign_of_effort": lambda step, error: error,
    "cost_of_scatter": lambda aimed, taken: 0.0,
}
PLAIN_FOR_ACTOR: dict[str, Callable[..., Any]] = {"latency_step": lambda tries: 0.2}
LEARNERS: dict[Any, Any] = {RLearningAgent: PLAIN, ActorCriticAgent: PLAIN_FOR_ACTOR}

FROZEN = {"RR10": 2_500, "FR64": 50_000, "RI30": 100_000, "RI60": 250_000, "RI40/RI120": 250_000}  # decisions
CHANGES = [("EXT", "RR10"), ("RR10", "EXT"), ("RI60", "EXT"), ("RR5/RR20", "RR20/RR5"), ("RR10", "RI60")]


def frozen(learner: Any, schedule: str, decisions: int, seed: int) -> float:
    env = FreeOperantEnv(schedule=schedule)
    agent = learner(env, seed=seed)
    motivlab.train(env, agent, decisions, seed=seed)
    return share(exact.long_run(env.chamber, agent.frozen_policy)["reward_rate"], schedule)


def behaving(learner: Any, first: str, then: str, seeds: range) -> Any:
    """Score the 10,000 s that follow 30,000 s on one schedule and 5,000 s on another, exploring and all."""
    result = motivlab.run(
        "FreeOperant-v0",
        learner,
        env_kwargs={"schedule": first, "session_seconds": 45_000},
        protocol=[motivlab.Change(30_000, env={"schedule": then})],
        windows={"scored": (35_000, 45_000)},
        subjects=len(seeds),
        seed=seeds.start,
        workers=1,
        progress=False,
    )
    return share(result.windows["reward_rate"].to_numpy(), then)


def share(reward_rate: Any, schedule: str) -> Any:
    return reward_rate / exact.solve(Chamber(schedule)).optimal_rate


def recompiled(learner: Any) -> Any:
    """Return the learner with kernels that are never cached, since ours on disk have every aid."""
    act, observe = rule(learner.act_kernel.function), rule(learner.observe_kernel.function)

    class Ablated(learner):
        act_kernel = kernel(lambda subjects, shared, steps: act(subjects, shared, steps))
        observe_kernel = kernel(lambda subjects, shared, steps: observe(subjects, shared, steps))

    return Ablated


def scores(learner: Any, without: str | None) -> pd.DataFrame:
    """Return a row for each subject. It alters `aids`, so it needs a process of its own."""
    if without:
        setattr(aids, without, rule(LEARNERS[learner][without]))
        learner = recompiled(learner)
    columns = {
        f"frozen on {schedule}": [frozen(learner, schedule, decisions, seed) for seed in SEEDS]
        for schedule, decisions in FROZEN.items()
    }
    columns["behaving on FR64"] = behaving(learner, "FR64", "FR64", SEEDS)
    columns |= {f"{first} to {then}": behaving(learner, first, then, SEEDS) for first, then in CHANGES}
    return pd.DataFrame(columns).clip(lower=0)


def compare(learner: Any, taken: list[str]) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        whole = fresh.submit(scores, learner, None).result()
        print(f"\n| {learner.__name__} without |", " | ".join(whole), "| Mean loss (standard error) |")
        print("|---" * (len(whole.columns) + 2) + "|")
        for aid in [None, *taken]:
            table = fresh.submit(scores, learner, aid).result() if aid else whole
            losses = np.mean(whole - table, axis=1)
            means = " | ".join(f"{each:.2f}" for each in table.mean())
            print(f"| {aid or 'nothing'} | {means} | {losses.mean():.3f} ({losses.sem():.3f}) |", flush=True)


if __name__ == "__main__":
    for learner, plain in LEARNERS.items():
        if taken := [aid for aid in plain if aid in (sys.argv[1:] or plain)]:
            compare(learner, taken)
