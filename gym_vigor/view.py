"""What `motivlab.watch` shows of the chamber."""

import numpy as np

from motivcore.views import Floats, Panel, Plot, Recording, Series, View

_RECENT = 120.0  # seconds over which the earned rate is taken
_LEVERS = {"press": "presses", "press2": "second lever"}
_ACTIONS = {"press": "press", "press2": "second lever", "poke": "nose poke", "other": "other"}


def view(n_levers: int) -> View:
    def panels(run: Recording) -> list[Panel]:
        # An action happens when its latency has passed, and any eating follows.
        times = run.starts + run.steps["latency"].to_numpy()
        return [_cumulative_record(run, times, n_levers), _latencies(run, times, n_levers), _reward_rate(run)]

    return View(panels, internals=("reward_rate", "optimal_rate", "tonic_dopamine"))


def _cumulative_record(run: Recording, times: Floats, n_levers: int) -> Plot:
    series, heights = [], np.zeros(len(times))
    for flag in list(_LEVERS)[:n_levers]:
        pressed = run.steps[flag].to_numpy()
        counts = np.cumsum(pressed)
        heights[pressed] = counts[pressed]
        corners = [0, *times[pressed], run.ends[-1]], [0, *counts[pressed], counts[-1]]
        series.append(Series(_LEVERS[flag], *corners, "steps"))
    paid = run.steps["pellet"].to_numpy()
    return Plot("Cumulative record", [*series, Series("rewards", times[paid], heights[paid], "ticks")])


def _latencies(run: Recording, times: Floats, n_levers: int) -> Plot:
    latencies = run.steps["latency"].to_numpy()
    taken = {name: run.steps[flag].to_numpy() for flag, name in _ACTIONS.items()}
    if n_levers == 1:
        del taken["second lever"]
    series = [Series(name, times[each], latencies[each], "dots") for name, each in taken.items()]
    return Plot("Latencies, in seconds", series, log=True)


def _reward_rate(run: Recording) -> Plot:
    """Tonic dopamine k reports k times the rate (Niv et al. 2007). A rate below 0 is not repriced."""
    edges, totals = np.r_[0, run.ends], np.r_[0, run.steps["reward"].cumsum()]
    late = run.ends >= min(_RECENT, run.ends[-1])  # a few seconds' rate is only noise
    ends = run.ends[late]
    earned = (totals[1:][late] - np.interp(ends - _RECENT, edges, totals)) / np.minimum(ends, _RECENT)
    series = [Series("earned in the last 2 minutes", ends, earned)]
    title = "Reward rate, per second"
    name, own = ("learned", "reward_rate") if "reward_rate" in run.agent else ("optimal, R*", "optimal_rate")
    if (rate := run.agent.get(own)) is None:
        return Plot(title, series, note="This agent keeps no reward rate for tonic dopamine to report.")
    k = run.agent.get("tonic_dopamine")
    if k is None or (k != 1).any():
        series.append(Series(name, run.ends, rate))
    if k is not None:
        series.append(Series("as tonic dopamine reports it", run.ends, np.where(rate > 0, k * rate, rate)))
    return Plot(title, series)
