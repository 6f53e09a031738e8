"""Fitting agents to choices."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from motivcore.checks import InputError
from motivcore.tasks import TRIAL_ENDED
from motivlab.experiments.engine import envs
from motivlab.fitting import tables
from motivlab.fitting.choices import order, pooling, spaces, trials
from motivlab.fitting.choices.histories import COLUMNS, History, histories
from motivlab.fitting.choices.subject import fit_subject
from motivlab.fitting.choices.variants import Variant, variants
from motivlab.fitting.choices.worlds import Worlds
from motivlab.fitting.groups.scales import GroupModel
from motivlab.fitting.models import Model, Outcome, require_someone
from motivlab.fitting.parallel import Parallel, Pulse
from motivlab.fitting.recorded import Recorded
from motivlab.readers.missed import Codes, missed_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PILOT, _COSTLY_PILOT = (12, 5_000), (3, 500)  # subjects and steps
_CLEAR_LEAD = 2.0  # in log-likelihood, for one subject
_KERNEL_BOUND = 20_000  # steps from which a fit's time goes to kernels, which threads can share


class ChoiceFitter:
    data_name = "choices"

    def __init__(
        self,
        data: pd.DataFrame | Recorded,
        models: Mapping[str, Model],
        seed: int,
        *,
        sessions: str | None = None,
        env: envs.EnvLike | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        states: spaces.Labels = None,
        actions: spaces.Labels = None,
        missed: Codes = None,
    ) -> None:
        run = data if isinstance(data, Recorded) else None
        table = data.named(data.result.steps) if isinstance(data, Recorded) else data
        states, actions = spaces.as_labels(states), spaces.as_labels(actions)
        if "task" in table.attrs:  # read_trials has put the table into the env's own numbers
            if not (missed is None and states is None and actions is None):
                raise InputError("read_trials has recoded this table; give missed and your own codes to it")
            if (env := table.attrs["task"] if env is None else env) is None:
                raise InputError(
                    "read_trials was given no id, so the table can't name its task; state the env"
                )
        tables.require(table, COLUMNS, "Fitting an agent to choices")
        self.table, self.seed = table, seed
        self.notes, self.held = list[str](table.attrs.get("notes", ())), dict[str, dict[str, Any]]()
        listed = actions if isinstance(actions, list | tuple) else ()
        is_missed = missed_trials(table["action"], tables.numbers(table["reward"]), missed, but=listed)
        answered = table[~is_missed] if is_missed.any() else table
        if is_missed.all():
            raise InputError("Every trial is missed: the action column holds no choice")
        if is_missed.any():
            self.notes.append(
                f"{is_missed.sum():,} of {len(table):,} trials were missed. They add nothing to the "
                "likelihood and teach nothing (column missed)."
            )
        self.worlds = worlds = Worlds(answered, run, env, env_kwargs, states, actions)
        if worlds.env is None:
            self.notes.append(
                f"No env was given, so the states are {spaces.describe(worlds.spaces.states)} "
                f"and the actions {spaces.describe(worlds.spaces.actions)}."
            )
        self.subjects = histories(table, worlds.spaces, is_missed, sessions)
        require_someone(self.subjects)
        self._usable = [each for each in self.subjects if not each.problem]
        worlds.check(self._usable)
        self._variants = {
            name: variants(name, model, worlds, self._usable, seed, run) for name, model in models.items()
        }
        for name, (variant, *_) in self._variants.items():
            if not worlds.knows_states and variant.depends_on_unseen_states(self._usable[0]):
                raise InputError(
                    f"{name} depends on how many states there are, and choices show only those that were "
                    "visited. State the env or the states (--in or --states on the command line)"
                )
        if env is None and actions is None and run is None:
            spaces.refuse_doubtful_actions(
                answered, worlds.spaces, ["subject", "state", *order.session_columns(table)]
            )

    def variant(self, name: str, parallel: Parallel) -> Variant:
        """Return a model's likelihood. Where its choice rule is open, a few subjects settle it first."""
        options = self._variants[name]
        if len(options) > 1:
            subjects, steps = _COSTLY_PILOT if options[0].likelihood.is_simulated else _PILOT
            pilot = [each.start(steps) for each in self._usable[:: math.ceil(len(self._usable) / subjects)]]
            scores = [
                sum(
                    each.log_likelihood
                    for each in self._map(parallel, name, option, pilot, with_intervals=False)
                )
                for option in options
            ]
            # Epsilon-greedy's steps can fit luck, so a later rule needs a clear lead over the first.
            best = int(np.argmax([scores[0] + _CLEAR_LEAD * math.sqrt(len(pilot)), *scores[1:]]))
            tried = " and ".join(f"{score:,.1f} with {each.noise}" for each, score in zip(options, scores))
            self.notes.append(
                f"{name}'s choices are noisy by {options[best].noise}: on a sample of the data, the "
                f"log-likelihood was {tried}. Name one in free to choose."
            )
            self._variants[name] = [options[best]]
        return self._variants[name][0]

    def fit(self, name: str, parallel: Parallel) -> list[Outcome]:
        return self._map(parallel, name, self._noted(name, parallel), self.subjects, with_intervals=True)

    def group_model(self, name: str, parallel: Parallel) -> GroupModel:
        return pooling.group_model(self._noted(name, parallel), self._usable)

    def trials(self, name: str, pairs: Sequence[tuple[History, Outcome]]) -> pd.DataFrame:
        return trials.regressors(self.table, self._variants[name][0], pairs)

    def _noted(self, name: str, parallel: Parallel) -> Variant:
        """Return a model's likelihood, and note what users must know of it."""
        variant = self.variant(name, parallel)
        self.held[name] = variant.held()
        if variant.likelihood.paths > 1:
            self.notes.append(
                f"{name} learns at random, and the fit averages over what it might have learnt. That can "
                "bias its estimates, so they have no intervals; motivlab.recover shows by how much."
            )
        elif variant.likelihood.is_simulated:
            self.notes.append(f"The likelihood of {name} is simulated, so it varies a little with the seed.")
        return variant

    def plot(self, name: str, pairs: Sequence[tuple[History, Outcome]], groups: pd.DataFrame) -> "Figure":
        from motivlab.fitting.choices import plots, predictions

        simulator = predictions.Simulator(self._variants[name][0].likelihood, self.worlds)
        if simulator.design and {"trial", TRIAL_ENDED} <= set(self.table):
            return predictions.standard_figure(name, self.table, pairs, groups, simulator, self.seed)
        return plots.draw(name, pairs, groups, simulator, self.seed)

    def _map(
        self,
        parallel: Parallel,
        name: str,
        variant: Variant,
        subjects: list[History],
        *,
        with_intervals: bool,
    ) -> list[Outcome]:
        likelihood = variant.likelihood
        is_heavy = (
            likelihood.is_simulated or np.mean([len(each.choices) for each in subjects]) > _KERNEL_BOUND
        )
        work = partial(_fit_one, variant, with_intervals)
        return parallel.map(name, work, subjects, in_threads=bool(likelihood.kernels and is_heavy))


def _fit_one(variant: Variant, with_intervals: bool, history: History, pulse: Pulse) -> Outcome:
    outcome = fit_subject(variant.likelihood_for(history), history, pulse, with_intervals=with_intervals)
    outcome.figures |= variant.held_columns(history)
    return outcome
