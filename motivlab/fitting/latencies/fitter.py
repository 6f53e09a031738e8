"""Fitting the vigor model, or a rival, to the times between presses on a ratio schedule."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gym_vigor import events, schedules
from gym_vigor.chamber import Chamber
from motivcore import checks
from motivcore.checks import InputError
from motivcore.operant.schedules import BuiltIn
from motivlab.fitting import intervals, optimiser, tables
from motivlab.fitting.groups.scales import GroupModel
from motivlab.fitting.latencies import pooling, presses
from motivlab.fitting.latencies.coordinates import POSITIVE, WITHOUT_BETA, Plane
from motivlab.fitting.latencies.diagnostics import BINNED, diagnose, looks_binned
from motivlab.fitting.latencies.distributions import PAUSE_LIMITS
from motivlab.fitting.latencies.presses import Presses
from motivlab.fitting.latencies.rounded_times import RoundedTimes
from motivlab.fitting.models import Model, Outcome, require_someone, title
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Parallel, Pulse
from motivlab.fitting.ranges import Estimate
from motivlab.fitting.recorded import Recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Where the search for pauses starts, as places within their limits, and distributions beside the plain fit.
_RARE = optimiser.spread(3)[:12] * [0.5, 1, 1] + [0.5, 0, 0]
_SHORT = np.array([[0.87, 0.04, 0.05], [0.92, 0.1, 0.3]])
_BROAD = np.array([[0.93, 0.3, 0.7]])
_NEARBY = np.array([(0, -0.07), (-0.015, -0.07), (0, 0.04), (0, 0.09), (-0.015, 0.09), (0, -0.015)])
_LEFT_OUT = {
    "after_reward": "follow a reward",
    "interrupted": "hold another event",
    "too_short": "are under {0:g} s",
    "too_long": "are over {1:g} s",
}


def ratio_schedule(schedule: Any) -> BuiltIn:
    if schedule is None:
        raise InputError("Fitting response times needs the schedule, such as FR5 or RR10")
    levers = schedules.parse(schedule)
    if len(levers) > 1 or type(levers[0]) not in (schedules.FixedRatio, schedules.RandomRatio):
        raise InputError(
            f"The vigor model has no likelihood for {'/'.join(map(str, levers))}: its distribution "
            "of latencies holds only where a press's worth doesn't depend on when it comes. Allowed: FR and "
            "RR, on one lever"
        )
    assert isinstance(levers[0], BuiltIn)
    return levers[0]


class LatencyFitter:
    data_name = "response times"

    def __init__(
        self,
        data: pd.DataFrame | Recorded,
        models: Mapping[str, Model],
        seed: int,
        *,
        sessions: str = "separate",
        schedule: Any = None,
        resolution: float | None = None,
        latency_range: Sequence[float] | None = None,
    ) -> None:
        table = data.named(data.result.events) if isinstance(data, Recorded) else data
        if isinstance(data, Recorded):
            schedule = schedule or (None if data.has_unknown_changes else data.env_option("schedule"))
            latency_range = _range_of(data) if latency_range is None else latency_range
        tables.require(table, events.COLUMNS, "Fitting response times")
        is_pooled = checks.one_of("value of sessions", sessions, ("separate", "pooled")) == "pooled"
        self.table, self.schedule, self.seed = table, ratio_schedule(schedule), seed
        span = (Chamber.min_latency, Chamber.max_latency) if latency_range is None else latency_range
        if not isinstance(span, list | tuple) or len(span) != 2:
            raise InputError(f"latency_range must be (shortest, longest) in seconds; got {span!r}")
        shortest = checks.number("The shortest latency", span[0], 1e-4)
        self.span = shortest, checks.number("The longest latency", span[1], 2 * shortest, 1e6)
        if resolution is not None:
            resolution = checks.number("resolution", resolution, presses.FINEST_CLOCK, below=self.span[1])
        self.planes = {name: Plane(model, self.span) for name, model in models.items()}
        self.subjects = presses.by_subject(table, resolution, self.span, is_pooled=is_pooled)
        self.held = {name: {**model.fixed, "latency_range": self.span} for name, model in models.items()}
        require_someone(self.subjects)
        self._has_rewards = any(each.rewards for each in self.subjects)
        counts = {name: sum(each.left_out.get(name, 0) for each in self.subjects) for name in _LEFT_OUT}
        reasons = [
            f"{count:,} {_LEFT_OUT[name].format(*self.span)}" for name, count in counts.items() if count
        ]
        self.notes = list[str](table.attrs.get("notes", ()))
        self.notes.append(f"Intervals between presses that were left out: {', '.join(reasons) or 'none'}.")
        if not self._has_rewards:
            self.notes.append(
                "There are no rewards, so the schedule is unchecked and eating counts as a pause."
            )

    def fit(self, name: str, parallel: Parallel) -> list[Outcome]:
        work = partial(_fit_one, self.planes[name], self.span, self.schedule if self._has_rewards else None)
        return parallel.map(name, work, self.subjects, in_threads=False)

    def group_model(self, name: str, parallel: Parallel) -> GroupModel:
        pairs = [pair for pair in zip(self.subjects, self.fit(name, parallel)) if not pair[0].problem]
        if binned := next((data for data, _ in pairs if looks_binned(data)), None):
            raise InputError(f"Subject {title(binned)} can't be fitted: {BINNED.format(binned.resolution)}")
        times = [RoundedTimes(data, self.span) for data, _ in pairs]
        return pooling.group_model(self.planes[name], times, [outcome for _, outcome in pairs])

    def trials(self, name: str, pairs: Sequence[tuple[Presses, Outcome]]) -> pd.DataFrame:
        raise InputError("Only a fit to choices has trials: a distribution of response times learns nothing")

    def plot(self, name: str, pairs: Sequence[tuple[Presses, Outcome]], groups: pd.DataFrame) -> "Figure":
        from motivlab.fitting.latencies import plots

        model = self.planes[name].distribution, self.span, self.seed
        if len(groups.columns):
            return plots.draw_groups(f"{name} on {self.schedule}", tables.parted(pairs, groups), *model)
        return plots.draw(f"{name} on {self.schedule}", pairs, *model)


def _range_of(run: Recorded) -> list[float] | None:
    names = "min_latency", "max_latency"
    if not all(map(run.has_env_option, names)):
        return None
    if None in (span := list(map(run.env_option, names))):
        raise InputError(
            f"The run varied {names[span.index(None)]}, which bounds the distribution. Fit each condition's "
            "rows of result.events by themselves, or state a latency_range that lies within everyone's"
        )
    return span


def _fit_one(
    plane: Plane,
    span: tuple[float, float],
    schedule: BuiltIn | None,
    data: Presses,
    pulse: Pulse,
) -> Outcome:
    pulse()
    figures = {"presses": data.presses, **data.left_out, "resolution": data.resolution}
    if data.problem:
        return Outcome(len(data.intervals), figures=figures, problems=[data.problem])
    rounded = RoundedTimes(data, span)
    surface = _best_surface(plane, rounded)
    names = plane.free
    directions = np.zeros((len(names), surface.size))
    for direction, name in zip(directions, names):
        direction[: plane.size] = plane.axes @ plane.distribution.powers[name]
    ends = intervals.extremes(surface, directions)
    peak, level = surface.best()
    logs = plane.logs(peak[None])[0]
    outcome = Outcome(len(data.intervals), level, surface.size, parameters=logs)
    for name, direction, pair in zip(names, directions, ends):
        powers = plane.distribution.powers[name]
        best, low, high = np.exp(plane.logs(np.array([peak, *pair]))[:, : len(powers)] @ powers).tolist()
        is_open = intervals.open_sides(surface, pair, direction, [(True, True)] * plane.size)
        outcome.estimates[name] = Estimate.judged(best, low, high, is_open, POSITIVE)
    for name in [name for name in names if plane.beta and name in WITHOUT_BETA]:
        *values, is_identified = outcome.estimates[name]
        best, low, high = (each / (plane.beta or 1) for each in values)
        outcome.estimates[WITHOUT_BETA[name]] = Estimate(best, low, high, is_identified)
    pause_share = math.exp(logs[-3]) if surface.size > plane.size else 0.0
    misfit = rounded.misfit(plane.distribution, logs)
    outcome.figures = {"pause_share": pause_share, "misfit": misfit} | figures
    outcome.problems = diagnose(data, schedule, pause_share, misfit)
    if looks_binned(data):
        outcome.problems.insert(0, BINNED.format(data.resolution))
        outcome.estimates = {
            name: Estimate(each.best, 0, math.inf, False) for name, each in outcome.estimates.items()
        }
    return outcome


def _best_surface(plane: Plane, rounded: RoundedTimes) -> optimiser.Surface:
    """Fit with and without pauses, and keep them only if AIC favours them."""
    runs, mixed = (
        optimiser.Surface(lambda points: rounded.log_likelihood(plane.distribution, plane.logs(points)), size)
        for size in (plane.size, plane.size + len(PAUSE_LIMITS))
    )
    grid = optimiser.spread(plane.size) if plane.size else np.zeros((1, 0))
    runs(np.vstack([grid, plane.near(np.median(rounded.intervals) or rounded.tick)]))
    if plane.size:
        optimiser.climb(runs, runs.best()[0])
    (peak, level), count = runs.best(), len(rounded.intervals)
    # Rare pauses show as a gain beside the plain fit. Others pull it away, a little if short and far if long.
    nearby = peak + (_NEARBY if plane.size == 2 else _NEARBY[:, 2 - plane.size :])
    starts = [_crossed(peak[None], _RARE), _crossed(nearby, _SHORT)]
    heights = list(map(mixed, starts))
    misfit = rounded.misfit(plane.distribution, plane.logs(peak[None])[0])
    if mixed.best()[1] < level + 0.5 and misfit < 1 / math.sqrt(count):
        return runs
    starts.append(_crossed(grid, _BROAD))
    for points, values in zip(starts, [*heights, mixed(starts[-1])]):
        optimiser.climb(mixed, np.clip(points[values.argmax()], 0, 1))
    return mixed if mixed.best()[1] - level > len(PAUSE_LIMITS) else runs


def _crossed(distributions: Floats, pauses: Floats) -> Floats:
    return np.hstack([distributions.repeat(len(pauses), axis=0), np.tile(pauses, (len(distributions), 1))])
