"""Which of an agent's parameters are free, and where each is searched, as the agent declares them."""

import contextlib
from functools import partial
from typing import Any

from agents import registry
from agents.base import Agent, Env
from motivcore import checks
from motivcore.checks import InputError
from motivcore.parameters import Parameter
from motivlab.fitting.models import Model
from motivlab.fitting.ranges import Range, checked_range, stated_ranges


class FreeParameters:
    """`stated` maps each free parameter to the user's range, or None. One of `noises` must be free too.

    A choice rule's noise that is held at a default would bias the rest, so only the user may fix it.
    """

    def __init__(self, model: Model, env: Env) -> None:
        maker = registry.resolve(model.agent)
        kind = _class_of(maker, env, model)
        arguments = list(checks.parameters(maker).values())[1:]
        takes_any = any(each.kind is each.VAR_KEYWORD for each in arguments)
        named = [each.name for each in arguments if each.kind is not each.VAR_KEYWORD and each.name != "seed"]
        self.declared: dict[str, Parameter] = {
            name: each for name, each in kind.declared_parameters().items() if takes_any or name in named
        }
        self.fixed = fixed = {**(maker.keywords if isinstance(maker, partial) else {}), **model.fixed}
        own = {each.name: each.default for each in arguments if each.default is not each.empty}
        self.defaults: dict[str, Any] = {
            name: own.get(name, each.default) for name, each in self.declared.items()
        }
        if model.free is None:
            self.stated = self._by_default(kind, [*named, *self.declared], fixed)
        else:
            self.stated = stated_ranges(model.free)
            for name in () if takes_any else self.stated:
                checks.one_of("parameter", name, named)
        noises = [name for name, each in self.declared.items() if each.noise]
        is_settled = any(name in self.stated or fixed.get(name) is not None for name in noises)
        self.noises = [] if is_settled else [name for name in noises if name not in fixed]

    def ranges(self, *noise: str) -> dict[str, Range]:
        free = self.stated | dict.fromkeys(noise)
        return {name: checked_range(name, bounds, self.declared.get(name)) for name, bounds in free.items()}

    def _by_default(self, kind: type[Agent], names: list[str], fixed: dict[str, Any]) -> dict[str, Any]:
        left = [name for name in dict.fromkeys(names) if name not in fixed]
        if left and not any(each.free or each.noise for each in self.declared.values()):
            raise InputError(f"State which of {', '.join(left)} are free, as in free={{{left[0]!r}: (0, 1)}}")
        usual = [
            name for name, each in self.declared.items() if each.free and name not in kind.held_by_default
        ]
        return {name: None for name in usual if name in left}


def _class_of(maker: Any, env: Env, model: Model) -> type[Agent]:
    """A factory's class shows only in what it makes."""
    kind = maker.func if isinstance(maker, partial) else maker
    if isinstance(kind, type) and issubclass(kind, Agent):
        return kind
    arguments = list(checks.parameters(maker).values())[1:]
    needed = {
        each.name for each in arguments if each.default is each.empty and each.kind is not each.VAR_KEYWORD
    }
    if needed - {"seed", *model.fixed}:
        return Agent
    with contextlib.closing(registry.make_seeded(maker, env, 0, model.fixed)) as agent:
        return type(agent)
