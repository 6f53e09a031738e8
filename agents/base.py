"""The agent API: two methods to write, and small optional protocols beside them."""

import inspect
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import InitVar, field
from functools import cached_property
from numbers import Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, dataclass_transform, runtime_checkable

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from motivcore import checks, parameters
from motivcore.kernels import AgentKernels, batched, is_batched
from motivcore.output import display
from motivcore.parameters import Parameter
from motivcore.parameters import parameter as parameter
from motivcore.tasks import TRIAL_ENDED

Env = gym.Env[Any, Any]

_FIXED = ("observation_space", "action_space", "seed", "rng", "memory", "copies_exactly")


class Transition(NamedTuple):
    """One step of experience."""

    observation: Any
    action: Any
    reward: float
    next_observation: Any
    terminated: bool = False
    truncated: bool = False
    info: Mapping[str, Any] = MappingProxyType({})

    @property
    def duration(self) -> float:
        """How long the step took: `info["duration"]`, or 1 in a world without a clock."""
        return float(self.info.get("duration", 1.0))

    @property
    def trial_ended(self) -> bool:
        """Whether no value should look past this step. motivlab's runs and fits then set `terminated` too."""
        return bool(self.info.get(TRIAL_ENDED, False))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(parameter, field))
class _Declaring(ABC):  # noqa: B024
    """Tells editors and type checkers that a subclass's constructor takes what its body declares."""


class Agent(_Declaring):
    """Write `act` and `observe`. Draw random numbers from `self.rng`, never from a global state.

    Declare each parameter with `parameter`, or write a constructor that passes `seed` on.
    """

    if TYPE_CHECKING:
        env: InitVar[Env] = field(kw_only=False)
        seed: int | None = None

    held_by_default: ClassVar[tuple[str, ...]] = ()  # inherited parameters that are no longer `free`

    _probabilities_match_act: ClassVar[bool] = True
    copies_exactly: ClassVar[bool] = True  # a pickle made in mid-run goes on as the agent itself would

    _parameters: ClassVar[dict[str, Parameter]] = {}
    _computed: ClassVar[tuple[str, ...]] = ()  # parameters that a subclass overrides with a property
    _FOR_SUBCLASSES: ClassVar[tuple[str, ...]] = ()  # arguments of `__init__` that are no parameters

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._parameters, cls._computed = parameters.declared_in(cls, Parameter), ()
        for name, declared in cls._parameters.items():
            override = inspect.getattr_static(cls, name)
            if not hasattr(override, "__get__"):  # a plain value is the subclass's own default
                cls._parameters[name] = declared.with_default(override)
                setattr(cls, name, cls._parameters[name])
            elif not isinstance(override, Parameter):
                cls._computed += (name,)
        # As Python drops `__hash__` after a new `__eq__`, a new way of choosing needs its own probabilities.
        if vars(cls).keys() & {"action_probabilities", "likelihood_kernel"}:
            cls._probabilities_match_act = True
        elif vars(cls).keys() & {"act", "act_kernel"}:
            cls._probabilities_match_act = False
        found = None
        if is_batched(cls.__init__):
            found = parameters.signature(cls.__init__, cls.declared_parameters())
            taken = [each for each in found.parameters.values() if each.name not in cls._FOR_SUBCLASSES]
            found = found.replace(parameters=taken)
        cls.__signature__ = found  # type: ignore[attr-defined]
        if lines := [f"    {name}: {each}" for name, each in cls.declared_parameters().items()]:
            cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Args:", *lines]).strip()

    @batched
    def __init__(self, env: Env, *, seed: int | None = None, **parameters: Any) -> None:
        self.observation_space = env.observation_space
        self.action_space = env.action_space
        self.seed = None if seed is None else checks.seed(seed)
        declared = self.declared_parameters()
        for name in parameters:
            checks.option(f"{type(self).__name__} parameter", name, declared)
        values = {name: parameters.get(name, each.default) for name, each in declared.items()}
        for name in [name for name, each in declared.items() if not each.changeable]:
            setattr(self, name, values.pop(name))
        self._allocate()
        for name, value in values.items():
            setattr(self, name, value)
        self._set_up(env)

    @classmethod
    def declared_parameters(cls) -> dict[str, Parameter]:
        """Return the parameters that the class declares, less any that a read-only property computes."""
        fixed = [name for name in cls._computed if not getattr(getattr(cls, name), "fset", None)]
        return {name: each for name, each in cls._parameters.items() if name not in fixed}

    def _allocate(self) -> None:
        """Make room for what is learned. Only the parameters that can't be changed are set by now."""

    @batched
    def _set_up(self, env: Env) -> None:
        """Finish the constructor's work, once every parameter is set."""

    def _read(self, declared: Parameter) -> Any:
        return vars(self).get(declared.name, declared.default)

    def _write(self, declared: Parameter, value: float) -> None:
        vars(self)[declared.name] = value

    @cached_property
    def rng(self) -> np.random.Generator:
        # The spawn key parts this stream from that of an env reset with the same seed.
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(1,)))

    def reseed(self, seed: int) -> None:
        """Start the agent's random numbers anew."""
        self.seed = checks.seed(seed)
        vars(self).pop("rng", None)

    @abstractmethod
    def act(self, observation: Any) -> Any:
        """Return an action."""

    @abstractmethod
    def observe(self, transition: Transition) -> None:
        """Learn from a step."""

    @batched
    def begin(self, steps: int | None) -> None:
        """Hear how many steps this run will have, or None where that is not known ahead."""

    @batched
    def env_changed(self, env: Env) -> None:
        """Hear that a protocol has changed the env's options. Only agents that are told the world care."""

    def check_parameters(self) -> None:
        """Refuse parameters that contradict one another. `make` asks, and so does each `Change`."""

    def check_env(self, env: Env) -> None:
        """Refuse an env that this agent can't run in. The runner asks before each run."""

    def check_probabilities(self) -> None:
        """Refuse to be fitted without probabilities, or with those that were written for another `act`."""
        name, own = type(self).__name__, getattr(self, "action_probabilities", None)
        if own is None or (is_batched(own) and getattr(self, "likelihood_kernel", None) is None):
            raise checks.InputError(
                f"{name} can't be fitted to choices: it has no action_probabilities(observation)"
            )
        if not self._probabilities_match_act or (is_batched(own) and not is_batched(self.act)):
            raise checks.InputError(
                f"{name} changes how actions are chosen but inherits their probabilities; "
                "give it its own action_probabilities, or likelihood_kernel"
            )

    def kernels(self) -> AgentKernels | None:
        """Return what the compiled loop runs in place of this agent's methods, if there is such a thing."""
        return None

    def changeable(self) -> list[str]:
        """Return the attributes that a protocol may set in mid-run."""

        def can_be_set(name: str) -> bool:
            found = inspect.getattr_static(self, name)
            if isinstance(found, Parameter):
                return found.changeable
            if isinstance(found, property):
                return found.fset is not None
            return name in vars(self) or isinstance(found, Real | str)

        return [name for name in self._public_names() if can_be_set(name)]

    def internals(self) -> list[str]:
        """Return the attributes that `record` can add to each step: numbers, and arrays of fixed shape."""
        kinds = Real | np.bool_ | np.ndarray
        return [name for name in self._public_names() if isinstance(getattr(self, name, None), kinds)]

    def forget_step(self, names: Iterable[str]) -> None:
        """Before each recorded step, turn to NaN those of these internals that only described the last."""

    def _public_names(self) -> list[str]:
        return [name for name in dir(self) if name not in _FIXED and not name.startswith("_")]

    @batched
    def summary(self) -> dict[str, float]:
        """Return figures to add to this subject's row of the results."""
        return {}

    @batched
    def close(self) -> None:
        """Release whatever the agent holds. The runner calls it when a run ends, even by an error."""

    def best_action(self, observation: Any) -> Any:
        """Return an action without exploring. Agents that can't tell the difference just act."""
        return self.act(observation)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, None]:
        """Act on one observation or a batch, without learning, as Stable-Baselines3's models do."""
        choose = self.best_action if deterministic else self.act
        if np.ndim(observation) == len(self.observation_space.shape or ()):
            return choose(observation), None
        actions = [choose(each) for each in observation]
        return (actions if isinstance(self.action_space, gym.spaces.Tuple) else np.array(actions)), None

    def _arguments(self) -> dict[str, Any]:
        """Return the present value of each argument of the constructor that is kept under its own name."""
        names = list(checks.parameters(type(self)))[1:]
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in self._arguments().items())
        return f"{type(self).__name__}({arguments})"

    def _repr_html_(self) -> str:
        rows = self._arguments().items()
        described = [(name, reprlib.repr(value), self._parameters.get(name, "")) for name, value in rows]
        return display.html_list(type(self).__name__, described)


@runtime_checkable
class GivesProbabilities(Protocol):
    """An agent that can be fitted to choices."""

    def action_probabilities(self, observation: Any) -> NDArray[np.float64]:
        """Return the probability of each action that `act` would take now."""
