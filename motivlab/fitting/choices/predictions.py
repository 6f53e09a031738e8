"""Letting fitted agents choose for themselves, and a task's standard figure of them beside real people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from motivcore import checks
from motivcore.output.plotting import plain
from motivcore.tasks import TRIAL_ENDED, Task
from motivcore.trials import TrialDesign
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.likelihood import Likelihood
from motivlab.fitting.choices.spaces import Spaces
from motivlab.fitting.choices.worlds import Worlds
from motivlab.fitting.models import Outcome
from motivlab.trials.measures import REPLICATE
from motivlab.trials.plots import plot_trials

_MOST_STEPS = 2_000_000  # simulated in all
_REPLICATES = 40


class ObservedWorld(Spaces):
    """Answers each choice with what the same choice brought the real subject, nearest in time.

    A choice that the subject never made leads nowhere and pays nothing.
    """

    def __init__(self, spaces: Spaces, history: History, told: Mapping[str, Any]) -> None:
        super().__init__(spaces.states, spaces.actions)
        vars(self).update(told)  # what an agent may read off the real env as it is made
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


class Simulator(NamedTuple):
    """Lets fitted agents choose for themselves, in the env or, without one, in each subject's own world."""

    likelihood: Likelihood
    worlds: Worlds

    @property
    def env(self) -> envs.EnvLike | None:
        return self.worlds.env if self.worlds.can_be_simulated else None

    @property
    def budget(self) -> int:
        is_fast = self.env is not None and self.likelihood.kernels is not None
        return _MOST_STEPS if is_fast else _MOST_STEPS // 5

    @property
    def design(self) -> TrialDesign | None:
        design: TrialDesign | None = Task(self.likelihood.env).hook("trial_design")
        return None if self.env is None else design

    def steps(self, history: History, outcome: Outcome, repeats: int, seed: int) -> pd.DataFrame:
        env, options = self.env, self._options(history) | self.worlds.options_of(history.subject)
        if env is None:
            spaces, told = self.worlds.spaces_of(history.subject), self.worlds.shown_options(history.subject)
            env, options = partial(ObservedWorld, spaces, history, told), {}
        return run(
            env,
            self.likelihood.maker,
            agent_kwargs=outcome.parameters,
            env_kwargs=options,
            subjects=repeats,
            steps=len(history.choices),
            seed=seed,
            record=True,
            workers=1,
            progress=False,
        ).steps

    def _options(self, history: History) -> dict[str, Any]:
        """A task of trials is made as long as the subject's was, and pays what that paid."""
        if self.design is None or isinstance(self.env, type(self.likelihood.env)):
            return {}
        ends = history.choices[TRIAL_ENDED]
        options = self.design.options({"reward": history.choices["reward"], TRIAL_ENDED: ends})
        taken = checks.parameters(type(self.likelihood.env.unwrapped))
        return options | ({"trials": int(ends.sum()) + 1} if "trials" in taken and ends.any() else {})


def standard_figure(
    name: str,
    table: pd.DataFrame,
    pairs: Sequence[tuple[History, Outcome]],
    groups: pd.DataFrame,
    simulator: Simulator,
    seed: int,
) -> Figure:
    """Each replicate is the whole study again, with every subject played by its own fitted agent."""
    runs = [(unit, part) for unit, (history, _) in enumerate(pairs) for part in history.fresh_starts()]
    repeats = int(np.clip(simulator.budget // sum(len(part.choices) for _, part in runs), 2, _REPLICATES))
    seeds, parts = np.random.SeedSequence(seed).generate_state(len(runs)).tolist(), []
    for session, ((unit, part), own_seed) in enumerate(zip(runs, seeds)):
        steps = simulator.steps(part, pairs[unit][1], repeats, own_seed).rename(
            columns={"subject": REPLICATE}
        )
        parts.append(steps.assign(subject=part.subject, session=session, **groups.iloc[unit].to_dict()))
    rows = np.concatenate([history.rows for history, _ in pairs])
    units = np.repeat(np.arange(len(pairs)), [len(history.rows) for history, _ in pairs])
    real = table.iloc[rows].assign(**{column: groups[column].array[units] for column in groups})
    figure = plot_trials(real, simulator.likelihood.env, by=list(groups), simulated=pd.concat(parts))
    figure.suptitle(plain(f"{name}: {repeats} simulated studies"), fontsize=11)
    return figure
