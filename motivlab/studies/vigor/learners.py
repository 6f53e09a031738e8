"""The online learners' curves against R*."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import agents
import motivlab
from agents.average_reward.learner import ChamberLearner
from gym_vigor import exact
from gym_vigor.env import FreeOperantEnv
from motivcore.output.plotting import band, panels
from motivlab.studies.base import Figures, StudyResult, StudySettings

LEARNERS = ("r-learning", "vigor-actor-critic")
BUDGETS = {"RR10": 2_500, "FR16": 5_000, "FR64": 50_000, "RI30": 250_000}  # decisions; this project's targets
GOAL = 0.95
_CHECKS = (250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000)
_MEASURES = {"share": "reward rate / R*", "latency": "press latency / the best policy's"}


def study(settings: StudySettings) -> StudyResult:
    seeds = np.random.SeedSequence(settings.seed).generate_state(settings.size(8, 2)).tolist()
    runs = pd.DataFrame(
        {"agent": name, "schedule": schedule, "subject": subject, **row}
        for name in LEARNERS
        for schedule in BUDGETS
        for subject, seed in enumerate(seeds)
        for row in curve(name, schedule, seed, _CHECKS)
    )
    groups = runs.groupby(["agent", "schedule", "decisions"], sort=False)
    table = groups[[*_MEASURES, "learned_rate"]].agg(["median", "min", "max"])
    table.columns = [f"{measure}_{statistic}" for measure, statistic in table.columns]
    due = runs[runs["decisions"] == runs["schedule"].map(BUDGETS)]
    passed = (due["share"] >= GOAL).groupby([due["agent"], due["schedule"]]).sum()
    remarks = [
        Figures(
            f"Of {len(seeds)} subjects, those at {GOAL:.0%} of R* or more",
            "schedule and decisions",
            [f"{each} after {budget:,}" for each, budget in BUDGETS.items()],
            {name: [str(passed[name, each]) for each in BUDGETS] for name in LEARNERS},
        )
    ]
    method = (
        f"Medians and ranges of {len(seeds)} subjects that learn from rewards and durations alone. At each "
        "point the policy is frozen, without its exploration, and scored exactly; the actor-critic keeps its "
        "softmax and its scatter of latencies. Dashes mark this project's target for r-learning: "
        f"{GOAL:.0%} of R* within so many decisions. These schedules helped to choose the defaults."
    )
    table = table.reset_index()
    return StudyResult(
        "Learning online", method, table, _draw(table), remarks=remarks, more_tables={"subjects": runs}
    )


def curve(name: str, schedule: str, seed: int, checks: tuple[int, ...]) -> Iterator[dict[str, Any]]:
    """Train one subject, and score it against the best policy after each count of decisions."""
    env = FreeOperantEnv(schedule=schedule)
    agent, solution = agents.make(name, env, seed=seed), exact.solve(env.chamber)
    assert isinstance(agent, ChamberLearner)
    best = solution.long_run(solution.greedy())
    for done, decisions in zip((0, *checks), checks):
        motivlab.train(env, agent, decisions - done, seed=None if done else seed)
        rates = solution.long_run(agent.frozen_policy)
        yield {
            "decisions": decisions,
            "share": rates["reward_rate"] / solution.optimal_rate,
            "latency": rates["press_latency"] / best["press_latency"],
            "learned_rate": agent.reward_rate / solution.optimal_rate,
        }


def _draw(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, len(BUDGETS), width=2.9, height=2.6, sharex=True, sharey="row")
    shares, latencies = grid = axes.reshape(2, -1)
    for (measure, label), row in zip(_MEASURES.items(), grid):
        row[0].set(ylabel=label, xscale="log")
        for schedule, each in zip(BUDGETS, row):
            for name, rows in table[table["schedule"] == schedule].groupby("agent", sort=False):
                lines = (rows[f"{measure}_{statistic}"] for statistic in ("median", "min", "max"))
                band(each, rows["decisions"], *lines, label=name)
            each.axhline(1, color="grey", linewidth=0.6)
    for (schedule, budget), share, latency in zip(BUDGETS.items(), shares, latencies):
        share.plot([budget, budget, _CHECKS[-1]], [0, GOAL, GOAL], "k--", linewidth=0.7)
        share.set(title=schedule, ylim=(0, 1.05))
        latency.set(xlabel="decisions", yscale="log", ylim=(0.2, 10))
        latency.set_yticks([0.25, 0.5, 1, 2, 4, 8], ["1/4", "1/2", "1", "2", "4", "8"])
        latency.minorticks_off()
    figure.legend(*shares[0].get_legend_handles_labels(), frameon=False, ncols=2, loc="outside lower center")
    return figure
