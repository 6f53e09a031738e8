"""Agents that are told a world's table, and follow the policy with the best long-run reward rate."""

import contextlib
import functools
import math
from collections import Counter
from typing import Any

import numpy as np

from agents.base import Agent, Env, Transition
from agents.discrete import DiscreteAgent, discrete_sizes
from agents.optimal.audit import Audit
from motivcore.checks import InputError
from motivcore.jit import kernel
from motivcore.kernels import AgentKernels, batched
from motivcore.mdp.solver import Policy, best_rate_policy
from motivcore.mdp.table import Table, checked_row, row_of, staying
from motivcore.tasks import Measure, Task

_ROWS_A_STEP = 256  # a larger P is compared whole only every few steps


@kernel
def follow_policy(subjects: Any, shared: Any, steps: Any) -> None:
    policies, _ = shared
    for agent, step in zip(subjects, steps):
        step.action = policies[agent.phase, step.state]


@kernel
def keep_time(subjects: Any, shared: Any, steps: Any) -> None:
    _, ends = shared
    for agent, step in zip(subjects, steps):
        agent.age += 1
        if step.truncated or step.terminated:
            agent.age = agent.phase = 0
        elif agent.age == ends[agent.phase] and agent.phase + 1 < len(ends):
            agent.phase += 1


@functools.lru_cache(maxsize=256)
def _policy(table: Table, starts: tuple[tuple[int, float], ...]) -> Policy:
    states, weights = zip(*starts)
    return best_rate_policy(table, np.bincount(states, weights, table.n_states).astype(float))


class OptimalPhasedAgent(DiscreteAgent):
    """Knows each phase's table ahead, from the env's `phase_tables()` and `start`, and so can be compiled."""

    act_kernel, observe_kernel = follow_policy, keep_time

    _REBUILT = (*DiscreteAgent._REBUILT, "_env", "_tables")

    def _fields(self) -> list[Any]:
        return [("age", "i8"), ("phase", "i8")]

    @batched
    def _set_up(self, env: Env) -> None:
        if not hasattr(env.unwrapped, "phase_tables"):
            raise InputError(f"{type(self).__name__} needs an env with phase_tables(); got {env}")
        self._tables: list[tuple[int, Table]] = []
        self.env_changed(env)

    @batched
    def env_changed(self, env: Env) -> None:
        self._env: Any = env.unwrapped
        self._solve()

    def check_env(self, env: Env) -> None:
        super().check_env(env)
        self._set_up(env)

    def kernels(self) -> AgentKernels | None:
        self._solve()
        return super().kernels()

    @batched
    def act(self, observation: Any) -> int:
        self._solve()  # the user may have edited the table
        return super().act(observation)

    def _solve(self) -> None:
        if (tables := self._env.phase_tables()) is not self._tables:
            self._tables, starts = tables, ((self._env.start, 1.0),)
            policies = np.array([_policy(table, starts) for _, table in tables])
            self.memory["phase"] = np.minimum(self.memory["phase"], len(tables) - 1)
            self._share((policies, np.cumsum([steps for steps, _ in tables])))


@functools.lru_cache(maxsize=16)
def _table(rows: tuple[Any, ...], states: range, actions: range) -> Table:
    P = {state: dict(zip(actions, own)) for state, own in zip(states, rows)}
    found = {(s - states[0], a - actions[0]): checked_row(P, s, a, states) for s in states for a in actions}
    return staying(len(states), len(actions)).replaced(Table.from_rows(len(states), len(actions), found))


class OptimalTableAgent(Agent):
    """Reads `P` as it goes, solves it again when it changes, and checks each step against it.

    An episode's end leads to the env's `initial_state_distrib` or, without one, to the starts seen so far.
    """

    measure_descriptions = {  # noqa: RUF012
        "contradicts_P": Measure(note="the env's steps contradict its P, so 'optimal' is no ceiling")
    }

    def __init__(self, env: Env, *, seed: int | None = None) -> None:
        super().__init__(env, seed=seed)
        self.env_changed(env)
        spaces: Any = env.observation_space, env.action_space
        self._states, self._actions = (
            range(int(space.start), int(space.start) + count)
            for space, count in zip(spaces, discrete_sizes(env, self))
        )
        self._every = math.ceil(len(self._states) * len(self._actions) / _ROWS_A_STEP)
        self.contradiction = ""  # the first that was seen
        self._P: dict[int, dict[int, list[Any]]] = {}
        self._audit, self._firsts, self._age, self._is_new = Audit(), Counter[int](), 0, True
        self._starts: tuple[tuple[int, float], ...] = ()

    def env_changed(self, env: Env) -> None:
        self._owner, self._task, self._is_due = owner_of_P(env), Task(env), True
        self._phase_starts = {start for start, _ in self._task.phase_windows().values()}

    def check_env(self, env: Env) -> None:
        self.env_changed(env)

    def act(self, observation: Any) -> int:
        self.read(observation)
        policy = _policy(self._table, self._starts if self._can_end else ((0, 1.0),))
        return self._actions[int(policy[self._states.index(int(observation))])]

    def read(self, observation: Any) -> None:
        """Bring the agent's table up to date, before a step from this state."""
        P, state = self._owner.P, int(observation)
        if self._is_new:
            self._note_start(state)
        is_due = self._is_due or self._age % self._every == 0 or self._age in self._phase_starts
        if (is_due and not _equal(P, self._P)) or not _equal(P[state], self._P[state]):
            rows = tuple(tuple(_frozen(row_of(P, s, a)) for a in self._actions) for s in self._states)
            self._table = _table(rows, self._states, self._actions)
            self._P = {s: dict(zip(self._actions, map(list, own))) for s, own in zip(self._states, rows)}
            self._can_end = bool(self._table.terminated.any())
        self._is_due = self._is_new = False

    def observe(self, transition: Transition) -> None:
        state, action = int(transition.observation), int(transition.action)
        rows = self._P[state][action], list(_frozen(row_of(self._owner.P, state, action)))
        if not self.contradiction and (cause := self._audit.check(transition, *rows)):
            self.contradiction = f"at step {self._age} of an episode, {cause}"
        has_ended = transition.terminated and not transition.trial_ended
        self._age = 0 if has_ended or transition.truncated else self._age + 1
        self._is_new = self._age == 0

    def summary(self) -> dict[str, float]:
        return {"contradicts_P": bool(self.contradiction)}

    def _note_start(self, state: int) -> None:
        first, stated = self._states.index(state), self._task.hook("initial_state_distrib")
        self._firsts[first] += 1
        if stated is not None and len(stated) == len(self._states) and stated[first] > 0:
            self._starts = self._starts or tuple((s, float(each)) for s, each in enumerate(stated) if each)
        elif self._firsts.total().bit_count() == 1:  # each new estimate costs a solution
            self._starts = tuple(
                (s, count / self._firsts.total()) for s, count in sorted(self._firsts.items())
            )


def owner_of_P(env: Env) -> Any:
    """Return the outermost of the env and its wrappers that has `P`, if only after a reset."""
    layer: Any = env
    while not (hasattr(type(layer), "P") or hasattr(layer, "P")):
        if layer is env.unwrapped:
            raise InputError(
                f"'optimal' can't solve {env}: it has no P, where P[state][action] lists (probability, next "
                "state, reward, terminated)"
            )
        layer = layer.env
    if (layer.observation_space, layer.action_space) != (env.observation_space, env.action_space):
        raise InputError(f"'optimal' can't solve {env}: its P is for other spaces than those of its wrappers")
    return layer


def _equal(theirs: Any, ours: Any) -> bool:
    with contextlib.suppress(ValueError):  # arrays
        return (theirs == ours) is True
    return False


def _frozen(row: list[Any]) -> tuple[Any, ...]:
    return tuple(tuple(each) if isinstance(each, list | np.ndarray) else each for each in row)
