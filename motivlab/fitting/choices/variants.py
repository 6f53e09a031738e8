"""A model made definite: which parameters are free, and the value of every other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents import registry
from agents.base import Env
from motivcore.checks import InputError
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.likelihood import PROBE_STEPS, Likelihood, RewardUnit
from motivlab.fitting.choices.parameters import FreeParameters
from motivlab.fitting.choices.spaces import Spaces
from motivlab.fitting.choices.worlds import Worlds
from motivlab.fitting.models import Model
from motivlab.fitting.recorded import Recorded, Unknown

_UNSEEN_STATES = 32


@dataclass
class Variant:
    likelihood: Likelihood
    noise: str  # the choice rule's parameter, if it is free without the user's saying so
    own: dict[Any, dict[str, Any]]  # by subject, the held values in which a recorded run's subjects differ
    worlds: Worlds

    def likelihood_for(self, history: History) -> Likelihood:
        own, has_own_env = self.own.get(history.subject, {}), self.worlds.has_own(history.subject)
        if history.problem or not (own or has_own_env):
            return self.likelihood
        env = self.worlds.make(history.subject) if has_own_env else self.likelihood.env
        return self._rebuilt(env, own, history)

    def held(self) -> dict[str, Any]:
        return self.likelihood.held | {
            name: "each subject's own" for each in self.own.values() for name in each
        }

    def held_columns(self, history: History) -> dict[str, Any]:
        return {f"{name}_held": each for name, each in self.own.get(history.subject, {}).items()}

    def depends_on_unseen_states(self, sample: History) -> bool:
        """Whether the likelihood changes if the world has more states, as a bounded planner's does."""
        spaces = self.worlds.spaces
        larger = self._rebuilt(Spaces(range(len(spaces.states) + _UNSEEN_STATES), spaces.actions), {}, sample)
        # Made-up rewards, since a real run may open without any, and so with nothing to plan for.
        probe = sample.start(PROBE_STEPS)
        probe.choices = probe.choices.copy()
        probe.choices["reward"] = np.random.default_rng(0).normal(0, larger.unit.size, len(probe.choices))
        ours, theirs = (each.scorer(probe).probabilities(each.middle) for each in (self.likelihood, larger))
        return larger.paths == 1 and not np.allclose(ours, theirs)

    def _rebuilt(self, env: Env, fixed: Mapping[str, Any], sample: History) -> Likelihood:
        old = self.likelihood
        return Likelihood(old.maker, env, old.ranges, {**old.fixed, **fixed}, old.seed, sample, old.unit)


def variants(
    name: str, model: Model, worlds: Worlds, subjects: Sequence[History], seed: int, run: Recorded | None
) -> list[Variant]:
    """Return one variant or, where the data are to settle the choice rule, one for each rule."""
    played = run.agent_values(registry.resolve(model.agent)) if run else {}
    free = FreeParameters(model, worlds.first)
    noises = free.noises
    if len(noises) > 1 and all(each.subject in played for each in subjects):
        rules = {_rule_in(values, noises) for values in played.values()}
        noises = list(rules) if len(rules) == 1 else noises
    found = []
    for noise in noises or [""]:
        ranges = free.ranges(noise) if noise else free.ranges()
        stated = {*ranges, *model.fixed, *noises}
        held = {
            each.subject: {
                key: value for key, value in played.get(each.subject, {}).items() if key not in stated
            }
            for each in subjects
        }
        shared, own = _shared_and_own(name, held)
        fixed, unit = {**shared, **model.fixed}, None
        if worlds.env is None and run is None:
            unit, amounts = _in_tables_unit(free, {*ranges, *fixed, *free.fixed}, subjects)
            fixed |= amounts
        likelihood = Likelihood(model.agent, worlds.first, ranges, fixed, seed, subjects[0], unit)
        defaults = {key: likelihood.held.get(key) for each in own.values() for key in each}
        own = {subject: defaults | each for subject, each in own.items() if defaults}
        found.append(Variant(likelihood, noise, own, worlds))
    return found


def _in_tables_unit(
    free: FreeParameters, stated: set[str], subjects: Sequence[History]
) -> tuple[RewardUnit | None, dict[str, float]]:
    """A default that is an amount of reward is meant for rewards of about 1, and a table may have any unit.

    Return the power of ten that is nearest to its rewards, and those defaults as amounts of them.
    """
    powers = {name: each.reward_power for name, each in free.declared.items() if each.reward_power}
    defaults = {name: free.defaults[name] for name in powers if name not in stated and free.defaults[name]}
    if not defaults:
        return None, {}
    size = 10.0 ** round(math.log10(np.median([each.reward_size for each in subjects])))
    return RewardUnit(size, powers), {name: each * size ** powers[name] for name, each in defaults.items()}


def _rule_in(values: Mapping[str, Any], noises: Sequence[str]) -> str:
    """A run chose by the first rule whose noise it set, and otherwise by the last."""
    return next((name for name in noises if values.get(name) not in (None, math.inf)), noises[-1])


def _shared_and_own(
    name: str, held: Mapping[Any, Mapping[str, Any]]
) -> tuple[dict[str, Any], dict[Any, dict[str, Any]]]:
    if unknown := {key for each in held.values() for key, value in each.items() if value is Unknown}:
        raise InputError(
            f"The run changed {min(unknown)} midway, or didn't keep its value, so {name} can't be held at "
            "it. Name it in free, or give its value in fixed"
        )
    first = next(iter(held.values()))
    shared = {
        key: value for key, value in first.items() if all(each.get(key) == value for each in held.values())
    }
    return shared, {
        subject: {key: value for key, value in each.items() if key not in shared}
        for subject, each in held.items()
    }
