"""The env in which each subject chose. Every action on offer counts in the likelihood, taken or not."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import pandas as pd

from agents.base import Env
from motivcore.checks import InputError, parameters
from motivlab.experiments.engine import envs
from motivlab.fitting.choices.histories import History
from motivlab.fitting.choices.spaces import Labels, Spaces, describe, spaces_in, spaces_of
from motivlab.fitting.recorded import Recorded

_APART = "fit each condition's rows of result.steps by themselves, with their own env or actions"


class Worlds:
    """Agents are built for `first`, which without an env is only the table's `spaces`.

    In a recorded run, a subject's env may have options of its own, and so other states and actions.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        run: Recorded | None,
        env: envs.EnvLike | None,
        env_kwargs: Mapping[str, Any] | None,
        states: Labels,
        actions: Labels,
    ) -> None:
        self.env, self.options, self._own = env, dict(env_kwargs or {}), dict[Any, dict[str, Any]]()
        self._stated = states, actions
        # Making an env again doesn't repeat what a protocol did to it.
        self.can_be_simulated = env is not None or bool(run and not run.may_have_changed_env)
        if run and (remade := run.remade_env(env, self.options)):
            self.env, self.options, self._own = remade
        elif env is None:
            if env_kwargs:
                raise InputError("env_kwargs needs env")
            self.can_be_simulated = False
            if run:
                states = run.space("states") if states is None else states
                actions = run.space("actions") if actions is None else actions
        if run and not self._own and run.space("actions") is None:
            _require_stated_actions(run, is_stated=self.env is not None or actions is not None)
        self.knows_states = self.env is not None or states is not None
        self.first: Env = spaces_in(table, states, actions) if self.env is None else self.make(None)
        self._spaces = self._each_subjects_spaces()
        first = self.first if isinstance(self.first, Spaces) else spaces_of(self.first, states, actions)
        self.spaces = _widest([first, *self._spaces.values()])
        if run and (offered := run.space("actions")) and len(offered) != len(self.spaces.actions):
            raise InputError(
                f"The run had {len(offered)} actions, but the env or the actions that were stated have "
                f"{len(self.spaces.actions)}"
            )

    def options_of(self, subject: Any) -> dict[str, Any]:
        return self.options | self._own.get(subject, {})

    def has_own(self, subject: Any) -> bool:
        return self.options_of(subject) != self.options

    def make(self, subject: Any) -> Env:
        assert self.env is not None
        return envs.make(envs.resolve(self.env), self.options_of(subject))

    def shown_options(self, subject: Any) -> dict[str, Any]:
        """Return the numbers among its options that a subject's env has as attributes, if there is an env."""
        if self.env is None:
            return {}
        env = self.make(subject).unwrapped
        shown = {name: getattr(env, name, None) for name in parameters(type(env))}
        return {name: value for name, value in shown.items() if isinstance(value, Real)}

    def spaces_of(self, subject: Any) -> Spaces:
        return self._spaces.get(subject, self.spaces)

    def check(self, subjects: Sequence[History]) -> None:
        """Kernels check no bounds, so nobody may step outside a world that is smaller than the others."""
        for each in subjects if self._own else ():
            own, choices = self.spaces_of(each.subject), each.choices
            furthest = max(choices["state"].max(), choices["next_state"].max())
            if furthest >= len(own.states) or choices["action"].max() >= len(own.actions):
                raise InputError(
                    f"The steps of subject {each.subject} aren't within its env's states, "
                    f"{describe(own.states)}, and actions, {describe(own.actions)}"
                )

    def _each_subjects_spaces(self) -> dict[Any, Spaces]:
        someone = {tuple(own.values()): subject for subject, own in self._own.items()}
        found = {values: spaces_of(self.make(subject), *self._stated) for values, subject in someone.items()}
        return {subject: found[tuple(own.values())] for subject, own in self._own.items()}


def _require_stated_actions(run: Recorded, *, is_stated: bool) -> None:
    if run.has_unlike_actions:
        raise InputError(f"The run's conditions don't share one set of actions; {_APART}")
    if not is_stated:
        raise InputError(
            "The run doesn't say which actions each subject had, and those that nobody took count too. "
            f"If all had the same, state the env or the actions (--in or --actions). If not, {_APART}"
        )


def _widest(every: Sequence[Spaces]) -> Spaces:
    if len({(each.states[0], each.actions[0]) for each in every}) > 1:
        raise InputError(f"The run's envs count their states or actions from different numbers; {_APART}")
    return Spaces(
        max((each.states for each in every), key=len), max((each.actions for each in every), key=len)
    )
