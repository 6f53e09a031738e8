"""The base of agents whose rules are kernels, and which can therefore run in the compiled loop."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from agents.base import Agent, Env
from motivcore import records, streams
from motivcore.checks import InputError
from motivcore.forms import AgentForm, Lone, form_is_faithful
from motivcore.jit import Kernel


class Setting:
    """A checked parameter that lives in the agent's record, so it can be changed at any time."""

    def __init__(self, check: Callable[..., float], *bounds: float, **open_bounds: float) -> None:
        self._check: Callable[[str, Any], float] = lambda name, value: check(
            name, value, *bounds, **open_bounds
        )

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: "KernelAgent | None", owner: type | None = None) -> Any:
        return self if agent is None else agent.memory[self._name].item()

    def __set__(self, agent: "KernelAgent", value: Any) -> None:
        agent.memory[self._name] = self._check(self._name, value)


class Internal(Setting):
    """A float64 field of the agent's record that users may read and record, but not set."""

    def __init__(self) -> None:
        pass

    def __set__(self, agent: "KernelAgent", value: Any) -> None:
        raise AttributeError(f"{self._name} is computed by the agent and can't be set")


class Table(Internal):
    """An array field of the agent's record without its padding: a live view, which can be assigned to.

    `sizes` name the agent's attributes that hold its true shape.
    """

    def __init__(self, *sizes: str) -> None:
        self._sizes = sizes

    def __get__(self, agent: "KernelAgent | None", owner: type | None = None) -> Any:
        if agent is None:
            return self
        return agent.memory[self._name][0][tuple(slice(getattr(agent, size)) for size in self._sizes)]

    def __set__(self, agent: "KernelAgent", value: Any) -> None:
        if not np.isfinite(value).all():
            raise InputError(f"{self._name} must hold finite numbers")
        self.__get__(agent)[...] = value


class KernelAgent(Agent):
    """Holds one subject's record and calls the class's kernels on it, as a batch of one.

    All that the agent learns is in `memory`, and each constructor parameter is an attribute of the same
    name. That is all that populations, protocols, `save` and fitting need. A subclass for a kind of world
    writes `act` and `observe`, which move values between Python and the step record, and `compiled`.
    """

    act_kernel: ClassVar[Kernel]
    observe_kernel: ClassVar[Kernel]
    likelihood_kernel: ClassVar[Kernel | None] = None

    def __init_subclass__(cls) -> None:
        for name, value in vars(cls).items():
            if isinstance(getattr(super(cls, cls), name, None), Setting) and not isinstance(value, Setting):
                raise InputError(
                    f"{cls.__name__}.{name} would hide the value that the agent really uses; pass {name} "
                    "to the constructor, or set it on self"
                )

    def __init__(
        self,
        env: Env,
        *,
        seed: int | None = None,
        fields: Sequence[records.Field] = (),
        shared: Any = records.NOTHING_SHARED,
    ) -> None:
        super().__init__(env, seed=seed)
        self.memory = records.subject(fields)
        first = np.random.SeedSequence().generate_state(1, np.uint64) if seed is None else self.seed
        self.memory["stream"] = streams.start(first or 0, streams.AGENT_ROLE)
        self._shared = shared

    def save(self, path: str | Path) -> None:
        """Write the agent to a file, from which `agents.load` continues it exactly."""
        from agents.storage import save

        save(self, path)

    def changeable(self) -> list[str]:
        # Kernels can't see plain attributes, but a subclass's own methods can.
        compiled = form_is_faithful(self, "act", "observe")
        others = [name for name in super().changeable() if not (compiled and name in vars(self))]
        return (
            self._class_attributes(lambda each: isinstance(each, Setting) and not isinstance(each, Internal))
            + others
        )

    def _form(self) -> AgentForm:
        kernels = self.act_kernel, self.observe_kernel, self.likelihood_kernel
        return AgentForm(self.memory, self._shared, *kernels)

    def _share(self, shared: Any) -> None:
        """Replace the shared tables."""
        self._shared = shared
        for name in self._BOUND:
            vars(self).pop(name, None)

    # Kernels are bound on first use: a population's prototype never needs them, and they don't pickle.
    _BOUND = ("_lone", "_act", "_observe", "_likelihood")

    @cached_property
    def _lone(self) -> Lone:
        return Lone(self.memory, self._shared)

    @cached_property
    def _act(self) -> Callable[[], None]:
        return self._lone.bind(self.act_kernel)

    @cached_property
    def _observe(self) -> Callable[[], None]:
        return self._lone.bind(self.observe_kernel)

    @cached_property
    def _likelihood(self) -> Callable[[], None]:
        if self.likelihood_kernel is None:
            raise NotImplementedError(f"{type(self).__name__} gives no action probabilities")
        return self._lone.bind(self.likelihood_kernel)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._BOUND}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, memory=state["memory"].copy())
