"""Reading labs' files, and fitting.

The peer of `fit` is what labs write today: a likelihood in plain Python under `scipy.optimize.minimize`, from
one start and without intervals.
"""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, stats

import motivlab
from benchmarks.timing import Ratio, seconds
from motivlab.experiments.engine import envs
from motivlab.fitting.choices import histories, spaces
from motivlab.fitting.choices.likelihood import Likelihood
from motivlab.fitting.ranges import Range

ENV = "AddictionLinear-v0"
ONE_CORE: dict[str, Any] = {"workers": 1, "progress": False}
SOFTMAX = {"learning_rate": motivlab.Draw("uniform", 0.1, 0.6), "inverse_temperature": 4}
ARRAYS = {"Y": "press", "V": "reward"}


def medpc_text(subjects: int) -> str:
    """Sessions of 400 presses on a 1 s clock, in arrays padded to 2,000 values."""
    rng, parts = np.random.default_rng(0), []
    for subject in range(subjects):
        presses = np.cumsum(rng.gamma(4, 0.5, 400) + (rng.random(400) < 0.1) * rng.exponential(20, 400)) // 1
        parts.append(f"Start Date: 01/02/26\nSubject: R{subject}\nBox: 1\nMSN: FR5\n")
        for letter, times in {"U": [], "V": presses[4::5], "Y": presses}.items():
            rows = np.pad(times, (0, 2000 - len(times))).reshape(-1, 5)
            lines = (f"{5 * i:6}:" + "".join(f"{each:13.3f}" for each in row) for i, row in enumerate(rows))
            parts.append("\n".join([f"{letter}:", *lines, ""]))
    return "".join(parts)


def pass_over_simulation(agent: str, fixed: dict[str, Any], steps: int, count: int) -> float:
    """Compare `count` candidates on one life with `count` lives."""

    def simulate(subjects: int = count, record: bool = False) -> Any:
        return motivlab.run(
            ENV, agent, agent_kwargs=fixed, subjects=subjects, steps=steps, record=record, **ONE_CORE
        )

    env = envs.make(envs.resolve(ENV), {})
    (history,) = histories.histories(
        simulate(1, True).steps, spaces.spaces_of(env), np.zeros(steps, bool), None
    )
    score = Likelihood(agent, env, {"discount": Range(0, 1)}, fixed, 0, history).scorer(history)
    points = np.linspace(0.8, 0.95, count)[:, None]
    return seconds(lambda: score.log_likelihoods(points), 7) / seconds(simulate, 7)


def fit_choices_by_hand(steps: pd.DataFrame) -> None:
    rows = list(zip(*(steps[name].tolist() for name in ("state", "action", "reward", "next_state"))))

    def cost(parameters: Any) -> float:
        rate, beta = parameters.tolist()
        q, total = [[0.0] * 9 for _ in range(22)], 0.0
        for state, action, reward, after in rows:
            values = q[state]
            top = max(values)
            total += math.log(sum([math.exp(beta * (v - top)) for v in values])) - beta * (
                values[action] - top
            )
            values[action] += rate * (reward + 0.9 * max(q[after]) - values[action])
        return total

    optimize.minimize(cost, [0.5, 1], bounds=[(0.001, 1), (0.01, 1000)])


def reading(folder: Path) -> Iterator[Ratio]:
    small, large, log = folder / "small.txt", folder / "large.txt", folder / "log.csv"
    small.write_text(medpc_text(12))
    large.write_text(medpc_text(120))

    def read_and_fit() -> None:
        motivlab.fit(motivlab.read_medpc(small, arrays=ARRAYS), "vigor", schedule="FR5", **ONE_CORE)

    yield Ratio("CPU seconds to read and fit 12 subjects from Med-PC", seconds(read_and_fit, 1), 5, True)
    times = [seconds(lambda path=path: motivlab.read_medpc(path, arrays=ARRAYS)) for path in (small, large)]
    yield Ratio("read_medpc: ten times the file / the file", times[1] / times[0], 12, True)
    times, one = [], medpc_text(1)
    for count in (100, 1_000):
        (lab := folder / str(count)).mkdir()
        for subject in range(count):
            (lab / f"{subject}.txt").write_text(one.replace("R0", f"R{subject}"))
        times.append(seconds(lambda lab=lab: motivlab.read_medpc(lab, arrays=ARRAYS), 2))
    yield Ratio("read_medpc: 1,000 one-session files / 100", times[1] / times[0], 12, True)
    yield Ratio("CPU seconds to read 1,000 one-session Med-PC files", times[1])
    times = []
    for count in (50_000, 500_000):
        places = np.arange(count)
        table = {
            "subject": places // 5_000,
            "time": places * 0.37,
            "event": np.where(places % 9, "press", "reward"),
        }
        pd.DataFrame(table).round(2).to_csv(log, index=False)
        times.append(seconds(lambda: motivlab.read_events(log)))
    yield Ratio("read_events: ten times the file / the file", times[1] / times[0], 12, True)
    yield Ratio(
        "read_events / pandas.read_csv, which checks nothing", times[1] / seconds(lambda: pd.read_csv(log))
    )


def fitting_choices() -> Iterator[Ratio]:
    ratio = pass_over_simulation("q-learning", {"inverse_temperature": 4}, 50_000, 16)
    yield Ratio("q-learning: a likelihood pass / simulating the same steps", ratio, 1, True)
    ratio = pass_over_simulation("dual", {"likelihood_samples": 20}, 1_050, 16) / 20
    yield Ratio("dual: a likelihood pass / simulating the same steps once a planner sample", ratio, 1, True)
    for subjects, steps, compared in ((1, 1_050, 1), (200, 1_050, 10), (1, 100_000, 1)):
        table = motivlab.run(
            ENV, "q-learning", agent_kwargs=SOFTMAX, subjects=subjects, steps=steps, record=True
        ).steps
        ours = seconds(
            lambda t=table: motivlab.fit(t, "q-learning", free=list(SOFTMAX), env=ENV, **ONE_CORE), 1
        )
        lives = [table[table["subject"] == subject] for subject in range(compared)]
        theirs = seconds(lambda lives=lives: list(map(fit_choices_by_hand, lives)), 1) / compared * subjects
        yield Ratio(f"q-learning, {subjects} x {steps:,} choices: a fit by hand / fit", theirs / ours, 2)


def fitting_latencies() -> Iterator[Ratio]:
    for subjects, presses in ((1, 200), (50, 200), (1, 1_000_000)):
        gaps = stats.geninvgauss.rvs(1, 8, scale=0.5, size=(subjects, presses), random_state=0)
        events = pd.DataFrame(
            {"subject": np.arange(subjects).repeat(presses), "time": gaps.cumsum(1).ravel()}
        )
        events["event"] = "press"
        ours = seconds(lambda events=events: motivlab.fit(events, "vigor", schedule="RR10", **ONE_CORE), 1)
        theirs = seconds(lambda gaps=gaps: [stats.geninvgauss.fit(each, fp=1, floc=0) for each in gaps], 1)
        yield Ratio(
            f"vigor, {subjects} x {presses:,} presses: scipy's geninvgauss.fit / fit", theirs / ours, 2
        )


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder))
    yield from fitting_choices()
    yield from fitting_latencies()
