"""Eq. 1 solved by semi-Markov policy iteration, and the behaviour that follows by Eq. 3."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_vigor.chamber import OTHER, POKE, PRESS, Chamber
from gym_vigor.equations import Floats, choice_probabilities
from gym_vigor.exact import bellman
from gym_vigor.exact.lattice import Lattice, UnsolvableError, require_solvable
from gym_vigor.exact.scoring import Chain, Policy, latency_quadrature, long_run
from motivcore import checks

MAX_INVERSE_TEMPERATURE = 1000.0
MAX_DOPAMINE = 1000.0
_MAX_ROUNDS = 200
_MAX_LATENCIES = 4000
_TOLERANCE = 1e-8  # of the food's utility, or of 1
_ROUNDING = 1e-13  # of the largest value


class Solution:
    """R*, V and Q of one chamber. Situations are given as `long_run` gives them to a policy."""

    def __init__(self, chamber: Chamber, lattice: Lattice, rate: float, values: Floats) -> None:
        self.chamber, self.lattice, self.optimal_rate = chamber, lattice, rate
        self.model = lattice.terms, values  # for kernels; V is 0 where a session starts

    def q(
        self, states: ArrayLike, features: ArrayLike, latencies: ArrayLike, tonic_dopamine: float = 1.0
    ) -> Floats:
        """Return Eq. 2 by situation, action and latency."""
        where, latencies = self._situations(states, features), np.array(latencies, float, ndmin=1).ravel()
        for each in (latencies.min(), latencies.max()):
            checks.number("latency", float(each), self.chamber.min_latency, self.chamber.max_latency)
        qs = np.empty((len(where[0]), self.lattice.n_actions, len(latencies)))
        bellman.q_table(self.model, self._prices(tonic_dopamine), where, latencies, qs)
        return qs

    def best(
        self, states: ArrayLike, features: ArrayLike, tonic_dopamine: float = 1.0
    ) -> tuple[Floats, Floats]:
        """Return each action's highest Q, and the latency that gives it, by situation and action."""
        where, space = self._situations(states, features), bellman.search_space(self.chamber)
        qs, latencies = np.empty((2, len(where[0]), self.lattice.n_actions))
        bellman.best_of_each_action(self.model, self._prices(tonic_dopamine), space, where, qs, latencies)
        return qs, latencies

    def greedy(self, tonic_dopamine: float = 1.0) -> Policy:
        """Return the policy that always takes the highest Q."""

        def policy(states: NDArray[np.intp], features: Floats) -> tuple[Floats, Floats]:
            qs, latencies = self.best(states, features, tonic_dopamine)
            return np.eye(qs.shape[1])[qs.argmax(axis=1), :, None], latencies[..., None]

        return policy

    def softmax(self, inverse_temperature: float, tonic_dopamine: float = 1.0) -> Policy:
        """Return Eq. 3."""
        beta = checks.number("inverse_temperature", inverse_temperature, 0, MAX_INVERSE_TEMPERATURE)
        # Enough points to have one in each standard deviation of the sharpest peak, in log latency.
        chamber, price = self.chamber, max(map(abs, self._prices(tonic_dopamine)))
        sharpness = math.sqrt(2 * beta * max(3.0, math.sqrt(chamber.vigor_cost_table().max() * price)))
        count = math.pi / 2 * math.log(chamber.max_latency / chamber.min_latency) * sharpness
        latencies, widths = latency_quadrature(chamber, min(max(int(count), 64), _MAX_LATENCIES))

        def policy(states: NDArray[np.intp], features: Floats) -> tuple[Floats, Floats]:
            qs = self.q(states, features, latencies, tonic_dopamine)
            return choice_probabilities(qs, widths, beta), latencies

        return policy

    def long_run(self, policy: Policy) -> dict[str, float]:
        return long_run(self.chamber, policy)

    def _prices(self, tonic_dopamine: float) -> tuple[float, float]:
        return self.optimal_rate, self.optimal_rate * checks.number(
            "tonic_dopamine", tonic_dopamine, 0, MAX_DOPAMINE
        )

    def _situations(self, states: Any, features: Any) -> tuple[NDArray[np.intp], Floats]:
        states, features = np.array(states, np.intp, ndmin=1), np.array(features, float, ndmin=2, order="C")
        fits = states.ndim == 1 and features.shape == (len(states), 2)
        if not (
            fits
            and ((states >= 0) & (states < self.lattice.shape[0])).all()
            and (abs(features - 0.5) <= 0.5).all()
        ):
            raise checks.InputError(
                f"Situations are n states from 0 to {self.lattice.shape[0] - 1} and n pairs of memories "
                f"from 0 to 1; got {states} and {features}"
            )
        return states, features


def solve(chamber: Chamber) -> Solution:
    """Return the chamber's solution, which is kept for later calls, or raise `UnsolvableError`."""
    require_solvable(chamber)  # a user's schedule may not be hashable
    return _solved(chamber)


@functools.lru_cache(maxsize=256)
def _solved(chamber: Chamber) -> Solution:
    return _iterate(chamber, None)


def best_policy_under(chamber: Chamber, time_price: float) -> Policy:
    """Return the policy with the most reward per step, not per second, when a second costs `time_price`.

    It is what a learner that knows nothing of durations is asked to find.
    """
    return _iterate(chamber, checks.number("time_price", time_price)).greedy()


def _iterate(chamber: Chamber, time_price: float | None) -> Solution:
    lattice, space = Lattice(chamber), bellman.search_space(chamber)
    by_state = lattice.shape[0], -1
    actions = np.where(lattice.states % 2, POKE, PRESS if lattice.terms["is_timed"] else OTHER)
    latencies = np.full(lattice.size, math.sqrt(chamber.min_latency * chamber.max_latency))

    def choices(points: slice) -> tuple[Floats, Floats]:
        return np.eye(lattice.n_actions)[actions, :, None], latencies.repeat(lattice.n_actions).reshape(
            -1, lattice.n_actions, 1
        )

    for _ in range(_MAX_ROUNDS):
        chain = Chain(lattice, choices, lattice.size)
        rewards, durations = chain.steps["reward"], chain.steps["duration"]
        rate = float(chain.mean(rewards) / chain.mean(durations)) if time_price is None else time_price
        per_step = 0.0 if time_price is None else float(chain.mean(rewards - rate * durations))
        values = chain.values(rewards - rate * durations - per_step).reshape(by_state)
        policy = actions.reshape(by_state), latencies.reshape(by_state)
        rise = bellman.improve(
            (lattice.terms, values.copy()), (rate, per_step), space, lattice.features, *policy
        )
        if rise <= _TOLERANCE * max(1.0, abs(chamber.food_utility)) + _ROUNDING * np.abs(values).max():
            return Solution(chamber, lattice, rate, values)
    raise UnsolvableError(f"The solver did not settle in {_MAX_ROUNDS} rounds for {chamber}")
