"""The base of agents whose rules are kernels, and which can therefore run in the compiled loop."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from agents import storage
from agents.base import Agent, Env
from motivcore import checks, records, streams
from motivcore.checks import InputError
from motivcore.jit import Kernel, kernel
from motivcore.kernels import AgentKernels, Lone, batched, is_batched
from motivcore.parameters import Parameter, declared_in


class Internal:
    """A number or table that the agent computes, kept in its record for users to read, `record` and set.

    `sizes` name the attributes that hold a table's shape; it is read as a live view. A value that is worked
    out anew `each_step` is NaN wherever an override kept the kernels from working it out.
    """

    def __init__(self, *sizes: str, each_step: bool = False) -> None:
        self.sizes, self.each_step = sizes, each_step

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: "KernelAgent | None", owner: type | None = None) -> Any:
        if agent is None:
            return self
        return self._view(agent) if self.sizes else agent.memory[self.name].item()

    def __set__(self, agent: "KernelAgent", value: Any) -> None:
        if not (self.each_step or np.isfinite(value).all()):
            raise InputError(f"{self.name} must hold finite numbers")
        self._view(agent)[...] = value

    def _view(self, agent: "KernelAgent") -> Any:
        place: Any = 0, *(slice(getattr(agent, size)) for size in self.sizes), ...
        return agent.memory[self.name][place]


@kernel
def learn_nothing(subjects: Any, shared: Any, steps: Any) -> None:
    pass


class KernelAgent(Agent):
    """Holds one subject's record and calls the class's kernels on it, as a batch of one.

    All that the agent learns is in `memory`, which has a field for each parameter and `Internal`. That is
    all that populations, protocols, `save` and fitting need. A subclass for a kind of world writes `act` and
    `observe`, which move values between Python and the step record.
    """

    act_kernel: ClassVar[Kernel]
    observe_kernel: ClassVar[Kernel]
    likelihood_kernel: ClassVar[Kernel | None] = None

    # The kernels stand for these methods. Overriding one of them leads to the plain loop.
    kernel_methods: ClassVar[tuple[str, ...]] = ("act", "observe", "begin", "summary", "close")

    _internals: ClassVar[dict[str, Internal]] = {}
    _held: ClassVar[tuple[str, ...]] = ()
    _FOR_SUBCLASSES = ("fields", "shared")
    # Kernels are bound on first use: a population's prototype never needs them, and they don't pickle.
    _BOUND: ClassVar[tuple[str, ...]] = ("_lone", "_act", "_observe", "_likelihood")
    # Attributes that the constructor makes from the env alone, and so need no saving.
    _REBUILT: ClassVar[tuple[str, ...]] = ("observation_space", "action_space", "memory", "_shared")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._internals = declared_in(cls, Internal)
        for name, each in cls._internals.items():
            if not (each.each_step or inspect.getattr_static(cls, name) is each):
                raise InputError(f"{cls.__name__}.{name} would hide what the agent learns; set it on self")

    @batched
    def __init__(
        self,
        env: Env,
        *,
        seed: int | None = None,
        fields: Sequence[records.Field] = (),
        shared: Any = records.NOTHING_SHARED,
        **parameters: Any,
    ) -> None:
        self._given_fields, self._shared = fields, shared
        super().__init__(env, seed=seed, **parameters)

    def _fields(self) -> Sequence[records.Field]:
        """Return the record's fields beyond the parameters and internals."""
        return []

    def _allocate(self) -> None:
        fields: list[records.Field] = [*vars(self).pop("_given_fields"), *self._fields()]
        for name, each in self._internals.items():
            fields.append((name, "f8", tuple(records.padded(getattr(self, size)) for size in each.sizes)))
        fields += [(name, "i8" if each.whole else "f8") for name, each in self._parameters.items()]
        first: dict[str, records.Field] = {}  # so that a subclass can give a field another shape
        self.memory = records.subject(
            [first.setdefault(each[0], each) for each in fields if each[0] not in first]
        )
        seed = np.random.SeedSequence().generate_state(1, np.uint64) if self.seed is None else self.seed
        self.memory["stream"] = streams.start(seed or 0, streams.AGENT_ROLE)
        self.forget_step(self._internals)
        for name in self._parameters.keys() & vars(self).keys():
            self.memory[name] = vars(self)[name]

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self.memory["stream"] = streams.start(seed, streams.AGENT_ROLE)

    def _read(self, declared: Parameter) -> Any:
        value = self.memory[declared.name].item() if declared.changeable else super()._read(declared)
        return None if value is not None and math.isnan(value) else value  # NaN is how a record holds None

    def _write(self, declared: Parameter, value: float) -> None:
        if declared.changeable:
            self.memory[declared.name] = value
        else:
            super()._write(declared, value)

    @property
    def cues(self) -> tuple[str, ...]:
        """The keys of `info` that the kernels read as `step.cues`. One that `info` lacks is 0."""
        return ()

    def kernels(self) -> AgentKernels | None:
        """Return what the compiled loop runs, or None if that would skip something that a subclass wrote."""
        if self._computed or not is_batched(*(getattr(self, name) for name in self.kernel_methods)):
            return None
        checks.integer("The number of cues", len(self.cues), 0, records.MAX_CUES)
        kernels = self.act_kernel, self.observe_kernel, self.likelihood_kernel
        return AgentKernels(self.memory, self._shared, *kernels)

    def is_in_record(self, name: str) -> bool:
        """Whether this attribute is nothing but the field of the same name in `memory`."""
        return isinstance(inspect.getattr_static(type(self), name, None), Parameter | Internal)

    def check_env(self, env: Env) -> None:
        if (self.observation_space, self.action_space) != (env.observation_space, env.action_space):
            raise InputError(
                f"This {type(self).__name__} was made for other spaces than those of {env}: "
                f"{self.observation_space} and {self.action_space}, not {env.observation_space} and "
                f"{env.action_space}"
            )

    def forget_step(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self._internals and self._internals[name].each_step:
                self.memory[name] = np.nan

    def changeable(self) -> list[str]:
        return [name for name in super().changeable() if name not in self._REBUILT]

    def save(self, path: str | Path) -> None:
        """Write the agent to a file, from which `agents.load` continues it exactly."""
        storage.save(self, path, [name for name in self.__getstate__() if name not in self._REBUILT])

    def migrate(self, arrays: dict[str, Any], version: int) -> dict[str, Any]:
        """Turn the fields that an older format saved into today's. The parameters are already set."""
        return arrays

    def _share(self, shared: Any) -> None:
        """Replace the shared tables."""
        self._shared = shared
        for name in self._BOUND:
            vars(self).pop(name, None)

    def _bind(self, chosen: Kernel) -> Callable[[], None]:
        """Return a call of the kernel on this subject. It sees each parameter that a property computes."""
        call = self._lone.bind(chosen)

        def with_computed_parameters() -> None:
            for name in self._computed:
                if name not in self._held:
                    self.memory[name] = self._parameters[name].checked(getattr(self, name), self)
            call()

        return with_computed_parameters if self._computed else call

    @contextlib.contextmanager
    def _holding(self, **values: float) -> Iterator[None]:
        """Have the kernels use these values of parameters for a while."""
        usual, vars(self)["_held"] = {name: self.memory[name].item() for name in values}, tuple(values)
        try:
            for name, value in values.items():
                self.memory[name] = value
            yield
        finally:
            del vars(self)["_held"]
            for name, value in usual.items():
                self.memory[name] = value

    @cached_property
    def _lone(self) -> Lone:
        return Lone(self.memory, self._shared)

    @cached_property
    def _act(self) -> Callable[[], None]:
        return self._bind(self.act_kernel)

    @cached_property
    def _observe(self) -> Callable[[], None]:
        return self._bind(self.observe_kernel)

    @cached_property
    def _likelihood(self) -> Callable[[], None]:
        if self.likelihood_kernel is None:
            raise NotImplementedError(f"{type(self).__name__} gives no action probabilities")
        return self._bind(self.likelihood_kernel)

    def _write_cues(self, info: Any) -> None:
        for place, name in enumerate(self.cues):
            records.write_cue[place](self._lone.buffer, info.get(name, 0.0))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._BOUND}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, memory=records.join([state["memory"]]))
