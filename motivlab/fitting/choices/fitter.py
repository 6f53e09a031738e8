"""Fitting agents to choices."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from agents.base import Env
from motivcore.checks import InputError
from motivlab.experiments.engine import envs
from motivlab.fitting import intervals, optimiser, tables
from motivlab.fitting.choices import baselines, histories, replay
from motivlab.fitting.choices.candidates import Candidates
from motivlab.fitting.choices.fittable import CHOICE_RULES, free_options
from motivlab.fitting.choices.histories import History
from motivlab.fitting.models import Model, Outcome, require_someone
from motivlab.fitting.parallel import Parallel
from motivlab.fitting.ranges import Estimate, checked_ranges

_PILOT_SUBJECTS, _PILOT_STEPS = 12, 5_000
_KERNEL_BOUND = 20_000  # steps from which a fit's time goes to kernels, which threads can share


class ChoiceFitter:
    def __init__(
        self,
        table: pd.DataFrame,
        models: Mapping[str, Model],
        env: envs.EnvLike | None,
        env_kwargs: Mapping[str, Any] | None,
        states: histories.Labels,
        actions: histories.Labels,
        seed: int,
    ) -> None:
        tables.require(table, histories.COLUMNS, "Fitting an agent to choices")
        if (env is None and env_kwargs) or (env is not None and (states, actions) != (None, None)):
            raise InputError("env_kwargs needs env, and states and actions are for data without an env")
        self.env, self.env_kwargs, self.seed, self.notes = env, dict(env_kwargs or {}), seed, list[str]()
        if env is None:
            self.spaces = histories.spaces_in(table, states, actions)
            world: Env = self.spaces
            self.notes.append(
                f"No env was given, so the states are {histories.describe(self.spaces.states)} "
                f"and the actions {histories.describe(self.spaces.actions)}."
            )
        else:
            world = envs.make(envs.resolve(env), self.env_kwargs)
            self.spaces = histories.spaces_of(world)
        self.subjects = histories.histories(table, self.spaces, is_inferred=env is None and actions is None)
        self._usable = [each for each in self.subjects if not each.problem]
        require_someone(self.subjects)
        self._options = {
            name: [
                Candidates(model.agent, world, checked_ranges(free), model.fixed, seed, self._usable[0])
                for free in free_options(model)
            ]
            for name, model in models.items()
        }
        for name, (candidates, *_) in self._options.items() if env is None and states is None else ():
            if candidates.minds_unseen_states(self._usable[0]):
                raise InputError(
                    f"{name} depends on how many states there are, and choices show only those that were "
                    "visited. State the env or the states (--in or --states on the command line)"
                )
        self.candidates: dict[str, Candidates] = {}

    def fit(self, name: str, parallel: Parallel) -> list[Outcome]:
        options = self._options[name]
        self.candidates[name] = chosen = options[0] if len(options) == 1 else self._pilot(name, parallel)
        if held := chosen.held():
            self.notes.append(
                f"{name} was fitted with {', '.join(f'{key}={each}' for key, each in held.items())}."
            )
        if chosen.paths > 1:
            self.notes.append(
                f"{name} learns at random, and the fit averages over what it might have learnt. That can "
                "bias its estimates, so they have no intervals; motivlab.recover shows by how much."
            )
        elif chosen.is_simulated:
            self.notes.append(f"The likelihood of {name} is simulated, so it varies a little with the seed.")
        return self._share(parallel, name, chosen, self.subjects, with_intervals=True)

    def _pilot(self, name: str, parallel: Parallel) -> Candidates:
        """Choose between softmax and epsilon-greedy on a few subjects."""
        pilot = [
            each.start(_PILOT_STEPS)
            for each in self._usable[:: math.ceil(len(self._usable) / _PILOT_SUBJECTS)]
        ]
        scores = [
            sum(
                each.log_likelihood
                for each in self._share(parallel, name, option, pilot, with_intervals=False)
            )
            for option in self._options[name]
        ]
        best = int(np.argmax(scores))
        rules, lead = list(CHOICE_RULES.values()), abs(scores[0] - scores[1])
        self.notes.append(
            f"{name} was fitted with {rules[best]} choice, whose log-likelihood on a sample "
            f"of the data was {lead:,.1f} above that of {rules[1 - best]}. State free to choose."
        )
        return self._options[name][best]

    def _share(
        self,
        parallel: Parallel,
        name: str,
        candidates: Candidates,
        subjects: list[History],
        *,
        with_intervals: bool,
    ) -> list[Outcome]:
        is_heavy = (
            candidates.is_simulated or np.mean([len(each.choices) for each in subjects]) > _KERNEL_BOUND
        )
        work = partial(_fit_one, candidates, len(self.spaces.actions), with_intervals)
        return parallel.map(name, work, subjects, in_threads=bool(candidates.form and is_heavy))


def _fit_one(
    candidates: Candidates, n_actions: int, with_intervals: bool, history: History, pulse: Callable[[], None]
) -> Outcome:
    count, ranges = len(history.choices), candidates.ranges
    if history.problem:
        return Outcome(count, problems=[history.problem])
    score = candidates.scorer(history, pulse)
    surface = optimiser.Surface(score.log_likelihoods, len(ranges))
    may_be_smooth = not any(each.is_whole for each in ranges.values())
    is_cheap = candidates.form is not None and not candidates.is_simulated
    optimiser.maximise(surface, may_be_smooth=may_be_smooth, is_cheap=is_cheap)
    if not with_intervals:
        return Outcome(count, surface.best()[1])
    if ranges and candidates.is_simulated and candidates.paths == 1:
        intervals.allow_for_noise(surface, candidates.reseeded().scorer(history, pulse).log_likelihoods)
    axes = np.eye(len(ranges))
    ends = intervals.extremes(surface, axes)
    peak, level = surface.best()
    probabilities = score.probabilities(peak)
    if impossible := (probabilities <= replay.FLOOR).sum():
        cause = f"the agent gives no chance to {impossible:,} of the choices; free epsilon, or fix it above 0"
        return Outcome(count, problems=[cause])
    outcome = Outcome(
        count, level, len(ranges), remarks=list(history.remarks), parameters=candidates.values(peak)
    )
    faces = [each.open_ends for each in ranges.values()]
    for index, (name, scale) in enumerate(ranges.items()):
        best, low, high = (float(scale.at(point[index])) for point in (peak, *ends[index]))
        outcome.estimates[name] = Estimate.judged(
            best, low, high, intervals.open_sides(surface, ends[index], axes[index], faces), scale
        )
    if candidates.paths > 1:  # intervals from this likelihood cover the truth far too seldom
        outcome.is_approximate = True
        for name, each in outcome.estimates.items():
            outcome.estimates[name] = each._replace(low=math.nan, high=math.nan)
    by_chance = -count * math.log(n_actions)
    outcome.figures["pseudo_r2"] = 1 - level / by_chance
    if ranges and level - len(ranges) <= by_chance:
        outcome.problems.append("it predicts no better than chance")
    outcome.problems += baselines.diagnose(history.choices, n_actions, probabilities)
    return outcome
