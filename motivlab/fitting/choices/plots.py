"""Real choices, under those that the fitted agents make when left to themselves."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from motivcore import records
from motivcore.output.plotting import COLOURS, band, panels, plain
from motivlab.fitting import tables
from motivlab.fitting.choices.baselines import last_visits
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.predictions import Simulator
from motivlab.fitting.models import POOR, Outcome

MOST_SUBJECTS = 24
_REPEATS = 20  # of the whole group, for the band
_BINS = 15

Pairs = Sequence[tuple[History, Outcome]]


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


def _simulated(simulator: Simulator, history: History, outcome: Outcome, repeats: int, seed: int) -> Any:
    steps = simulator.steps(history, outcome, repeats, seed)
    first = 0 if simulator.env is None else getattr(simulator.likelihood.env.action_space, "start", 0)
    actions = steps["action"].to_numpy() - first
    runs = (np.reshape(each, (repeats, -1)) for each in (steps["state"], actions, steps["reward"]))
    return [
        _measures(state, action, reward, len(simulator.worlds.spaces.actions))
        for state, action, reward in zip(*runs)
    ]


def draw(name: str, pairs: Pairs, groups: pd.DataFrame, simulator: Simulator, seed: int) -> Figure:
    """Give each group a row of panels."""
    parted = tables.parted(pairs, groups)
    figure, axes = panels(len(parted), 3, width=3.6)
    for row, (label, own) in enumerate(parted.items()):
        sample = _draw_group(axes[3 * row : 3 * row + 3], own, simulator, seed)
        if label:
            axes[3 * row + 1].set_title(plain(f"{label}: {sample}"), fontsize=10)
    poor = sum(outcome.verdict == POOR for _, outcome in pairs)
    figure.suptitle(
        plain(
            f"{name}: a poor fit for {poor:,} of {len(pairs):,} fitted subjects" + f"; {sample}" * (not label)
        ),
        color=COLOURS[1] if 2 * poor >= len(pairs) else "black",
    )
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_group(axes: Any, pairs: Pairs, simulator: Simulator, seed: int) -> str:
    """Return which subjects were drawn, in words."""
    runs = [(part, outcome) for history, outcome in pairs for part in history.fresh_starts()]
    shown, labels = runs[:: math.ceil(len(runs) / MOST_SUBJECTS)], simulator.worlds.spaces.actions
    budget = simulator.budget
    longest = budget // (2 * len(shown))
    cut = f", first {longest:,} steps" * any(len(history.choices) > longest for history, _ in shown)
    shown = [(history.start(longest), outcome) for history, outcome in shown]
    repeats = int(np.clip(budget // sum(len(history.choices) for history, _ in shown), 2, _REPEATS))
    seeds = np.random.SeedSequence(seed).generate_state(len(shown)).tolist()
    simulated = [_simulated(simulator, *pair, repeats, each) for pair, each in zip(shown, seeds)]
    choices: list[records.Records] = [history.choices for history, _ in shown]
    real = [_measures(each["state"], each["action"], each["reward"], len(labels)) for each in choices]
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
    return f"means of {len(shown)}{' sessions' * (len(runs) > len(pairs))}{cut}"
