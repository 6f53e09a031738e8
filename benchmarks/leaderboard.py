"""The tables of docs/leaderboard.md: `python -m benchmarks.leaderboard [BOARD...] [--times N]`."""

import argparse
from typing import Any

import pandas as pd

import motivlab
from gym_vigor import Chamber
from gym_vigor.exact import solve
from motivlab.analysis import summaries

LINEAR, MAZE, CHAMBER = "AddictionLinear-v0", "AddictionYMaze-v0", "FreeOperant-v0"
DEEP = ["dqn", "ppo", "a2c"]
IN_THE_MAZES = ["optimal", "dual", "q-learning", "sarsa", "dyna-q", "successor", "redish", *DEEP, "random"]
IN_THE_CHAMBER = ["optimal", "vigor", "r-learning", "vigor-actor-critic", *DEEP, "sac", "td3", "random"]
FAR_SIGHTED = {f"{name}, gamma 0.99": (name, {"gamma": 0.99}) for name in DEEP}

BOARDS: dict[str, dict[str, Any]] = {
    "linear": {"env": LINEAR, "agents": {name: name for name in IN_THE_MAZES} | FAR_SIGHTED, "subjects": 40},
    "y-maze": {"env": MAZE, "agents": IN_THE_MAZES, "subjects": 8},
}
for schedule in ("RR10", "RI30"):
    life = {"env": CHAMBER, "env_kwargs": {"schedule": schedule}, "subjects": 3}
    BOARDS[schedule] = life | {"agents": IN_THE_CHAMBER, "steps": 12_000}
    BOARDS[f"{schedule}-long"] = life | {"agents": ["ppo"], "steps": 52_000}


def table(result: motivlab.Result, board: dict[str, Any]) -> pd.DataFrame:
    """Add to the whole life's measures those of its last quarter."""
    late = result.curve.groupby(["agent", "subject"], sort=False).tail(1)
    if board["env"] == CHAMBER:
        best = solve(Chamber(**board["env_kwargs"])).optimal_rate
        late = late.assign(share_of_best_rate=late["reward_rate"] / best)
        measures, late_measures = ["reward_rate", "score"], ["share_of_best_rate", "presses_per_minute"]
    else:
        measures = ["reward_rate", "score", "addicted", "addicted_by_doses", "doses", "healthy_rewards"]
        late_measures = ["addicted_by_doses"]
    whole = summaries.readable(result.summary(*measures)).set_index(["agent", "subjects"])
    ending = summaries.readable(summaries.summarise(late, ["agent"], late_measures))
    return whole.join(ending.set_index(["agent", "subjects"]).add_prefix("late ")).reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", help=f"any of {', '.join(BOARDS)}; all by default")
    parser.add_argument("--times", type=int, default=1, help="multiplies the number of subjects")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", default="runs/leaderboard", help="the same command resumes from here")
    given = parser.parse_args()
    for name in given.boards or BOARDS:
        board = BOARDS[name] | {"subjects": BOARDS[name]["subjects"] * given.times}
        result = motivlab.compare(**board, seed=0, curve=4, workers=given.workers, out=f"{given.out}/{name}")
        rows = table(result, board)
        lines = [rows.columns, ["---"] * rows.shape[1], *rows.astype(str).to_numpy()]
        print(
            f"\n{name}\n", *(f"| {' | '.join(line)} |" for line in lines), *result.notes, sep="\n", flush=True
        )
