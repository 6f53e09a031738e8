"""Whether an agent can be fitted, and which of its parameters are free by default."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from agents import registry
from agents.base import GivesProbabilities
from motivcore import checks
from motivcore.checks import InputError
from motivcore.forms import depth_in
from motivlab.fitting.models import Model
from motivlab.fitting.ranges import RANGES

CHOICE_RULES = {"inverse_temperature": "softmax", "epsilon": "epsilon-greedy"}


def check_probabilities(agent: Any) -> None:
    """Probabilities that were written for another `act` would give a plausible, wrong fit."""
    name, depth = type(agent).__name__, partial(depth_in, type(agent).__mro__)
    own = depth("action_probabilities")
    if not isinstance(agent, GivesProbabilities) or (
        own == depth("compiled") and getattr(agent, "likelihood_kernel", True) is None
    ):
        raise InputError(f"{name} can't be fitted to choices: it has no action_probabilities(observation)")
    if depth("act") < own or depth("act_kernel") < min(own, depth("likelihood_kernel")):
        raise InputError(
            f"{name} changes how actions are chosen but inherits their probabilities; "
            "give it its own action_probabilities, or likelihood_kernel"
        )


def _parameter_names(agent: Any) -> list[str] | None:
    """Return the agent's parameters, or None if it takes any keyword."""
    taken = list(checks.parameters(registry.resolve(agent)).values())[1:]
    if any(each.kind is each.VAR_KEYWORD for each in taken):
        return None
    return [each.name for each in taken if each.name != "seed"]


def free_options(model: Model) -> list[Any]:
    """Return the model's free parameters or, where the data are to settle the choice rule, two sets."""
    taken = _parameter_names(model.agent)
    if model.free is not None:
        if taken is not None and isinstance(model.free, str | list | tuple | Mapping):
            for name in [model.free] if isinstance(model.free, str) else model.free:
                checks.one_of("parameter", name, taken)
        return [model.free]
    if taken is None:
        raise InputError("State which parameters are free, as in free={'learning_rate': (0, 1)}")
    open_names = [name for name in taken if name not in model.fixed]
    if "mb_weight" in open_names:
        return [["mb_weight"]]
    if open_names and not set(taken) & RANGES.keys():
        raise InputError(
            f"State which of {', '.join(open_names)} are free, as in free={{{open_names[0]!r}: (0, 1)}}"
        )
    learning = [name for name in ("learning_rate", "dopamine_surge") if name in open_names]
    rules = [name for name in CHOICE_RULES if name in taken]
    if set(rules) & model.fixed.keys() or not rules:
        return [learning]
    return [[*learning, rule] for rule in rules]
