"""Real choices, under those that the fitted agents make when left to themselves."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from motivcore import records
from motivcore.plotting import COLOURS, band, panels, plain
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.choices.baselines import last_visits
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.likelihood import Likelihood
from motivlab.fitting.choices.spaces import Spaces
from motivlab.fitting.models import POOR, Outcome

MOST_SUBJECTS = 24
_REPEATS = 20  # of the whole group, for the band
_MOST_STEPS = 2_000_000  # simulated in all
_BINS = 15


class ObservedWorld(Spaces):
    """Answers each choice with what the same choice brought the real subject, nearest in time.

    A choice that the subject never made leads nowhere and pays nothing.
    """

    def __init__(self, spaces: Spaces, history: History) -> None:
        super().__init__(spaces.states, spaces.actions)
        self._history, self._now, self._state = history, 0, int(history.choices["state"][0])
        times = defaultdict(list)
        for now, pair in enumerate(
            zip(history.choices["state"].tolist(), history.choices["action"].tolist())
        ):
            times[pair].append(now)
        self._times = {pair: np.array(each) for pair, each in times.items()}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, Any]:
        super().reset(seed=seed)
        return self._state, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        choices, times = self._history.choices, self._times.get((self._state, action))
        self._now += 1
        if times is None:
            return self._state, 0.0, False, False, {}
        near = int(np.searchsorted(times, self._now))
        then = times[self.np_random.integers(max(near - 2, 0), min(near + 2, len(times)))]
        reward, _, _, _, after, terminated, truncated, _ = choices[then].item()
        self._state = int(choices["state"][(then + 1) % len(choices)]) if terminated or truncated else after
        info = {name: values[then] for name, values in self._history.info.items()}
        return after, reward, terminated, truncated, info


def _measures(state: Any, action: Any, reward: Any, n_actions: int) -> list[Any]:
    before = last_visits(state)
    repeats = (before >= 0) & (action[before] == action)
    # A run with fewer steps than bins lends a step to several of them.
    steps = np.arange(count := max(len(state), _BINS)) * len(state) // count
    bins = np.arange(count) * _BINS // count
    return [
        *(np.bincount(bins, each[steps]) / np.bincount(bins) for each in (reward, repeats)),
        np.bincount(action, minlength=n_actions) / len(action),
    ]


class Simulator(NamedTuple):
    """Lets fitted agents choose for themselves, in the env or, without one, in each subject's own world."""

    likelihood: Likelihood
    spaces: Spaces
    env: envs.EnvLike | None
    env_kwargs: dict[str, Any]

    def measures(self, history: History, outcome: Outcome, repeats: int, seed: int) -> Any:
        count = len(history.choices)
        steps = run(
            partial(ObservedWorld, self.spaces, history) if self.env is None else self.env,
            self.likelihood.maker,
            agent_kwargs=outcome.parameters,
            env_kwargs=self.env_kwargs,
            subjects=repeats,
            steps=count,
            seed=seed,
            record=True,
            workers=1,
            progress=False,
        ).steps
        actions = steps["action"].to_numpy() - getattr(self.likelihood.env.action_space, "start", 0)
        runs = (np.reshape(each, (repeats, count)) for each in (steps["state"], actions, steps["reward"]))
        return [
            _measures(state, action, reward, len(self.spaces.actions)) for state, action, reward in zip(*runs)
        ]


def draw(name: str, pairs: Sequence[tuple[History, Outcome]], simulator: Simulator, seed: int) -> Figure:
    runs = [(part, outcome) for history, outcome in pairs for part in history.fresh_starts()]
    shown, labels = runs[:: math.ceil(len(runs) / MOST_SUBJECTS)], simulator.spaces.actions
    is_fast = simulator.env is not None and simulator.likelihood.kernels is not None
    budget = _MOST_STEPS if is_fast else _MOST_STEPS // 5
    longest = budget // (2 * len(shown))
    cut = f", first {longest:,} steps" * any(len(history.choices) > longest for history, _ in shown)
    shown = [(history.start(longest), outcome) for history, outcome in shown]
    repeats = int(np.clip(budget // sum(len(history.choices) for history, _ in shown), 2, _REPEATS))
    seeds = np.random.SeedSequence(seed).generate_state(len(shown)).tolist()
    simulated = [simulator.measures(*pair, repeats, each) for pair, each in zip(shown, seeds)]
    choices: list[records.Records] = [history.choices for history, _ in shown]
    real = [_measures(each["state"], each["action"], each["reward"], len(labels)) for each in choices]
    figure, axes = panels(1, 3, width=3.6)
    titles = "reward a step", "share of choices that repeat\nthe last one in that state", "share of choices"
    for index, (panel, title) in enumerate(zip(axes, titles)):
        groups = np.mean([[each[index] for each in subject] for subject in simulated], axis=0)
        x = np.arange(len(labels)) if index == 2 else (np.arange(_BINS) + 0.5) / _BINS
        panel.plot(
            x, np.mean([each[index] for each in real], axis=0), "ko", markersize=4, label="real", zorder=3
        )
        label = f"simulated: the mean and range of {repeats} groups"
        band(panel, x, groups.mean(axis=0), groups.min(axis=0), groups.max(axis=0), label=label)
        panel.set(ylabel=title, xlabel="action" if index == 2 else "share of the run")
    axes[2].set_ylim(bottom=0)
    axes[2].xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[2].xaxis.set_major_formatter(
        lambda at, _: plain(labels[int(at)])[:12] if 0 <= at < len(labels) else ""
    )
    poor = sum(outcome.verdict == POOR for _, outcome in pairs)
    sample = f"means of {len(shown)}{' sessions' * (len(runs) > len(pairs))}{cut}"
    figure.suptitle(
        plain(f"{name}: a poor fit for {poor:,} of {len(pairs):,} fitted subjects; {sample}"),
        color=COLOURS[1] if 2 * poor >= len(pairs) else "black",
    )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure
