"""The Box and Discrete ids: the chamber with an action adapter and a constant price on time built in."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from gym_vigor.adapters import DEFAULT_LATENCIES, BoxCode, DiscreteCode, checked_price
from gym_vigor.chamber import Chamber
from gym_vigor.env import FreeOperantEnv, Step
from gym_vigor.exact import UnsolvableError, solve
from motivcore.checks import InputError
from motivcore.jit import Function
from motivcore.options import with_options

# Below 0.95 the best per-step policy is too slow on two levers; at R* every good policy returns 0.
SHARE_OF_OPTIMAL_RATE = 0.95


def default_time_price(chamber: Chamber) -> float:
    """Return a price a little below R*."""
    rate = solve(chamber).optimal_rate
    return rate - (1 - SHARE_OF_OPTIMAL_RATE) * abs(rate)


def _with_chamber_options(initialiser: Function) -> Function:
    """Name what `**options` stands for, so that `help` lists it and a misspelt option is refused."""
    own = list(inspect.signature(initialiser).parameters.values())[:-1]
    inherited = list(inspect.signature(FreeOperantEnv.__init__).parameters.values())[1:]
    vars(initialiser)["__signature__"] = inspect.Signature([*own, *inherited])
    return initialiser


class PricedEnv(FreeOperantEnv):
    """Steps as `TimePrice` around an action adapter would. `info["net_reward"]` is free of the price."""

    def __init__(
        self, code: Callable[[Chamber], BoxCode | DiscreteCode], time_price: float | None, **options: Any
    ) -> None:
        super().__init__(**options)
        self.code = code(self.chamber)
        self.action_space = self.code.space
        self._price_is_given = time_price is not None
        try:
            self.time_price = (
                default_time_price(self.chamber) if time_price is None else checked_price(time_price)
            )
        except UnsolvableError:
            raise InputError(
                f"{self.chamber.label} has no known best reward rate to set the price of time by. Give "
                "time_price, a little below the reward a second that you expect of a good policy"
            ) from None

    def step(self, action: Any) -> Step:
        choice, latency = self.code.decode(action)
        return self._take(choice, latency, self.time_price)

    def configure(self, **changes: Any) -> None:
        """A default price follows the chamber, or stays as it was if the new one can't be solved."""
        if is_given := "time_price" in changes:
            price = checked_price(changes.pop("time_price"))
        super().configure(**changes)
        if is_given:
            self.time_price, self._price_is_given = price, True
        elif not self._price_is_given:
            with contextlib.suppress(UnsolvableError):
                self.time_price = default_time_price(self.chamber)


@with_options("time_price")
class FreeOperantBoxEnv(PricedEnv):
    """The chamber for PPO, A2C, SAC and TD3: a score for each action and the log latency, from -1 to 1."""

    @_with_chamber_options
    def __init__(self, *, time_price: float | None = None, **options: Any) -> None:
        super().__init__(BoxCode, time_price, **options)


@with_options("time_price")
class FreeOperantDiscreteEnv(PricedEnv):
    """The chamber for DQN: each action with each of `n_latencies` log-spaced latencies."""

    @_with_chamber_options
    def __init__(
        self, *, time_price: float | None = None, n_latencies: int = DEFAULT_LATENCIES, **options: Any
    ) -> None:
        super().__init__(lambda chamber: DiscreteCode(chamber, n_latencies), time_price, **options)
