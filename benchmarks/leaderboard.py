"""The tables and figure of docs/leaderboard.md: `python -m benchmarks.leaderboard [BOARD...]`."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import motivlab
from gym_vigor import Chamber
from gym_vigor.exact import solve
from motivcore.output.plotting import COLOURS, panels
from motivlab.analysis import summaries, tables

TABULAR = ["dual", "q-learning", "sarsa", "dyna-q", "successor", "redish", "r-learning"]
AVERAGE_REWARD = ["vigor", "r-learning", "vigor-actor-critic"]
DEEP = ["dqn", "ppo", "a2c"]
COMPILED_SUBJECTS = 1_000


class Board(NamedTuple):
    options: dict[str, Any]
    compiled: list[str]
    deep: list[str]
    deep_subjects: int


def _chamber(schedule: str) -> Board:
    options = {"env": "FreeOperant-v0", "env_kwargs": {"schedule": schedule}, "steps": 12_000}
    return Board(options, AVERAGE_REWARD, [*DEEP, "sac", "td3"], 10)


BOARDS = {
    "linear": Board({"env": "AddictionLinear-v0"}, TABULAR, DEEP, 30),
    "y-maze": Board({"env": "AddictionYMaze-v0"}, TABULAR, DEEP, 30),
    "RR10": _chamber("RR10"),
    "RI30": _chamber("RI30"),
}


def summary(result: motivlab.Result, board: Board) -> pd.DataFrame:
    """In the chamber, add the share of R* that was earned in the run's last quarter."""
    if "env_kwargs" not in board.options:
        return result.summary("score", "addicted", "addicted_by_doses")
    late = result.curve.groupby(["agent", "subject"], sort=False).tail(1)["reward_rate"].to_numpy()
    best = solve(Chamber(**board.options["env_kwargs"])).optimal_rate
    return motivlab.summarise(
        result.subjects.assign(late_share=late / best), "agent", ["score", "late_share"]
    )


def ranking(name: str, kinds: list[str], out: Path, workers: int | None) -> pd.DataFrame:
    board, parts = BOARDS[name], []
    for kind in kinds:
        subjects = board.deep_subjects if kind == "deep" else COMPILED_SUBJECTS
        options = board.options | {"subjects": subjects, "curve": 4, "workers": workers}
        parts.append(
            summary(motivlab.compare(agents=getattr(board, kind), out=out / name / kind, **options), board)
        )
    return pd.concat(parts).sort_values("score", ascending=False)


def draw(rankings: dict[str, pd.DataFrame], file: Path) -> None:
    figure, axes = panels(1, len(rankings), width=3.3, height=3.4, sharex=True)
    for (name, rows), each in zip(rankings.items(), axes):
        for place, row in enumerate(rows.itertuples()):
            colour = COLOURS[row.subjects < COMPILED_SUBJECTS]
            each.plot([row.score_low, row.score_high], [place, place], color=colour)
            each.plot(row.score, place, "o", color=colour, markersize=4)
        for bound in (0, 1):
            each.axvline(bound, color="grey", linestyle=":", linewidth=1)
        each.set_yticks(range(len(rows)), rows["agent"])
        each.set(title=name, xlabel="score: 0 random, 1 optimal", ylim=(len(rows) - 0.5, -0.5))
    figure.savefig(file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", help=f"any of {', '.join(BOARDS)}; all by default")
    parser.add_argument("--only", choices=["compiled", "deep"])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, default="runs/leaderboard", help="the same command resumes here")
    given = parser.parse_args()
    kinds, rankings = [given.only] if given.only else ["compiled", "deep"], {}
    for name in given.boards or BOARDS:
        rankings[name] = ranking(name, kinds, given.out, given.workers)
        print(f"\n{name}\n\n{tables.as_markdown(summaries.readable(rankings[name]))}", flush=True)
    draw(rankings, given.out / "leaderboard.png")
