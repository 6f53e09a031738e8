"""Whether an agent can be fitted, and which of its parameters are free by default."""

from functools import partial
from typing import Any

from agents import registry
from agents.base import GivesProbabilities
from motivcore import checks
from motivcore.checks import InputError
from motivlab.fitting.models import Model
from motivlab.fitting.ranges import RANGES, stated_ranges

CHOICE_RULES = {"inverse_temperature": "softmax", "epsilon": "epsilon-greedy"}


def depth_in(lineage: Any, name: str) -> int:
    return next((i for i, owner in enumerate(lineage) if name in vars(owner)), len(lineage))


def check_probabilities(agent: Any) -> None:
    """Probabilities that were written for another `act` would give a plausible, wrong fit."""
    name, depth = type(agent).__name__, partial(depth_in, type(agent).__mro__)
    own = depth("action_probabilities")
    if not isinstance(agent, GivesProbabilities) or (
        own == depth("_state") and getattr(agent, "likelihood_kernel", True) is None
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


def free_parameters(model: Model) -> tuple[dict[str, Any], list[str]]:
    """Return the free parameters with any ranges stated, and the noises of which one must be free too.

    A choice rule's noise that is held at a default would bias the rest, so only the user may fix it.
    """
    taken = _parameter_names(model.agent)
    open_names = [name for name in taken or () if name not in model.fixed]
    if model.free is not None:
        free = stated_ranges(model.free)
        for name in free if taken is not None else ():
            checks.one_of("parameter", name, taken or ())
    elif taken is None:
        raise InputError("State which parameters are free, as in free={'learning_rate': (0, 1)}")
    elif open_names and not set(taken) & RANGES.keys():
        raise InputError(
            f"State which of {', '.join(open_names)} are free, as in free={{{open_names[0]!r}: (0, 1)}}"
        )
    else:
        usual = ["mb_weight"] if "mb_weight" in open_names else ["learning_rate", "dopamine_surge"]
        free = {name: None for name in usual if name in open_names}
    if any(name in free or model.fixed.get(name) is not None for name in CHOICE_RULES):
        return free, []
    return free, [name for name in CHOICE_RULES if name in open_names]
