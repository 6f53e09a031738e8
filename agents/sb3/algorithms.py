"""Finding an algorithm, and checking what it is given before it can fail obscurely."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from agents.sb3.presets import ACTION_SPACES
from motivcore import checks

_OURS_TO_SET = ("self", "env", "seed", "_init_setup_model")
_FRACTIONS = ("gamma", "gae_lambda", "tau", "exploration_initial_eps", "exploration_final_eps")
_COUNTS = {"n_steps": 1, "batch_size": 1, "n_epochs": 1, "buffer_size": 1, "learning_starts": 0}


def library() -> Any:
    try:
        found = importlib.import_module("stable_baselines3")
        importlib.import_module("greenlet")
        return found
    except ModuleNotFoundError as error:
        raise checks.InputError(
            f'The deep agents need {error.name}, which is not installed. Run: pip install ".[sb3]"'
        ) from error


def find(algorithm: str | type) -> type:
    sb3 = library()
    if isinstance(algorithm, str):
        algorithm = getattr(sb3, checks.one_of("algorithm", algorithm, ACTION_SPACES).upper())
    if not (isinstance(algorithm, type) and issubclass(algorithm, sb3.common.base_class.BaseAlgorithm)):
        raise checks.InputError(
            f"algorithm must be one of {', '.join(ACTION_SPACES)} or a Stable-Baselines3 class; got "
            f"{algorithm!r}. For a trained model, use agents.Frozen(model)"
        )
    return algorithm


def action_spaces(algorithm: type) -> tuple[type, ...]:
    """Return the kinds of space that an algorithm acts in. An unfamiliar one is left to speak for itself."""
    for name, kinds in ACTION_SPACES.items():
        if issubclass(algorithm, find(name)):
            return kinds
    return ACTION_SPACES["ppo"]


def needs_discrete(algorithm: type) -> bool:
    return gym.spaces.Box not in action_spaces(algorithm)


def check_actions(algorithm: type, space: gym.Space[Any]) -> None:
    if isinstance(space, gym.spaces.Box) and not space.is_bounded():
        raise checks.InputError(f"{algorithm.__name__} can't act in {space}; give the Box finite bounds")
    if not isinstance(space, action_spaces(algorithm)):
        able = [name for name, kinds in ACTION_SPACES.items() if isinstance(space, kinds)]
        advice = "wrap the env to give it Discrete or Box actions"
        raise checks.InputError(
            f"{algorithm.__name__} can't act in {space}; {'use ' + ' or '.join(able) if able else advice}. "
            "On FreeOperant-v0 every algorithm works"
        )


def checked_settings(algorithm: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse misspelt names, and numbers that Stable-Baselines3 would take without a word."""
    allowed: dict[str, None] = {}
    for ancestor in algorithm.__mro__:  # a subclass may pass **kwargs on
        taken = checks.parameters(ancestor).values()
        allowed |= {each.name: None for each in taken if each.kind is not inspect.Parameter.VAR_KEYWORD}
        if all(each.kind is not inspect.Parameter.VAR_KEYWORD for each in taken):
            break
    checked = dict(settings)
    for name, value in settings.items():
        checks.one_of(f"{algorithm.__name__} setting", name, (n for n in allowed if n not in _OURS_TO_SET))
        if name in _FRACTIONS:
            checked[name] = checks.probability(name, value)
        elif name in _COUNTS:
            checked[name] = checks.integer(name, value, _COUNTS[name])
        elif name == "learning_rate" and not callable(value):
            checked[name] = checks.number(name, value, 0)
    return checked


def schedules(model: Any, settings: Mapping[str, Any]) -> list[str]:
    """Return the settings that move with the share of the run that has passed."""
    names = [
        name for name in ("learning_rate", "clip_range", "clip_range_vf") if callable(settings.get(name))
    ]
    if getattr(model, "exploration_initial_eps", None) != getattr(model, "exploration_final_eps", None):
        names.append("exploration_fraction")
    return names


def steps_before_learning(model: Any) -> int:
    """Return the step after which the first update comes, at the earliest."""
    if hasattr(model, "learning_starts"):
        return int(model.learning_starts) + 1
    return int(getattr(model, "n_steps", 1))
