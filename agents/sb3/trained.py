"""A model that was trained elsewhere, as an agent that no longer learns."""

import copy
import pickle
from typing import Any

import gymnasium as gym
from gymnasium.spaces import Box, Dict, Discrete

from agents.base import Agent, Env, Transition
from agents.sb3 import algorithms, interface, private
from motivcore.checks import InputError


class Frozen:
    """An entrant for `run` or `compare`: a Stable-Baselines3 model's policy as it stands now."""

    def __init__(self, model: Any, *, deterministic: bool = True) -> None:
        if not isinstance(model, algorithms.library().common.base_class.BaseAlgorithm):
            raise InputError(f"Frozen needs a Stable-Baselines3 model, such as PPO.load(path); got {model!r}")
        from cloudpickle import dumps

        self.algorithm, normalizer = type(model).__name__, model.get_vec_normalize_env()
        if normalizer is None:
            _check_needs_no_normalizer(model)
        self.latency_range = _trained_latency_range(model)
        # Through pickle, since a policy that has just been trained holds tensors that deepcopy refuses.
        self.policy = pickle.loads(dumps(model.policy))
        self.pickled_normalizer = dumps(normalizer)  # once unpickled, it can't be pickled again for workers
        self.deterministic = deterministic
        self.__name__ = f"frozen {self.algorithm}"

    def __call__(self, env: Env, *, seed: int | None = None) -> Agent:
        return FrozenAgent(env, self, seed=seed)


class FrozenAgent(Agent):
    def __init__(self, env: Env, frozen: Frozen, *, seed: int | None = None) -> None:
        from agents.sb3.randomness import OwnGlobals

        super().__init__(env, seed=seed)
        self._policy, self._deterministic = copy.deepcopy(frozen.policy), frozen.deterministic
        self._normalizer = pickle.loads(frozen.pickled_normalizer)
        observations, actions = self._policy.observation_space, self._policy.action_space
        self._observations = interface.Observations(env.observation_space)
        shown = _as_policy_sees(self._observations.space, observations, self._normalizer)
        if shown != observations:
            raise InputError(
                f"The model was trained on observations {observations}; this env has {env.observation_space}"
            )
        self._actions = _trained_actions(env, frozen)
        if self._actions.space != actions:
            raise InputError(
                f"The model was trained on actions {actions}; this env has {self._actions.space}"
            )
        self._globals = OwnGlobals(int(self.rng.integers(2**31)))
        self._state: Any = None  # of a recurrent policy

    def act(self, observation: Any) -> Any:
        action, self._state = self.predict(observation, self._state, deterministic=self._deterministic)
        return action

    def observe(self, transition: Transition) -> None:
        # A recurrent policy remembers from one trial to the next, as it did in training.
        if transition.truncated or (transition.terminated and not transition.trial_ended):
            self._state = None

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, Any]:
        seen = self._observations.encode(observation)
        if self._normalizer is not None:
            seen = self._normalizer.normalize_obs(seen)
        with self._globals:
            action, state = self._policy.predict(seen, state, episode_start, deterministic)
        return interface.decode_each(self._actions, action), state


def _ask_for_training_env(algorithm: str, problem: str, env: str) -> InputError:
    return InputError(f"{problem}. Load it with the env it was trained on: {algorithm}.load(path, env={env})")


def _check_needs_no_normalizer(model: Any) -> None:
    was_normalized, normalized = private.was_normalized(model), "VecNormalize.load(statistics_path, envs)"
    if was_normalized:
        problem = "This model was trained under VecNormalize, whose statistics are not in its file"
        raise _ask_for_training_env(type(model).__name__, problem, normalized)
    if was_normalized is None and model.get_env() is None:
        problem = "This model's file doesn't show whether it was trained under VecNormalize"
        raise _ask_for_training_env(type(model).__name__, problem, f"gym.make(...) or {normalized}")


def _trained_latency_range(model: Any) -> tuple[float, float] | None:
    """The file's own word outranks an env that was only given to `load`, but not one trained on since."""
    saved, env = interface.latency_range(model.action_space), model.get_env()
    attached = None if env is None else interface.latency_range(env.action_space)
    return attached if saved is None or private.has_stepped_in_its_env(model) else saved


def _as_policy_sees(space: gym.Space[Any], trained: gym.Space[Any], normalizer: Any) -> gym.Space[Any]:
    """Training moves an image's channels first, as `predict` does again, and VecNormalize rescales it."""
    from stable_baselines3.common.preprocessing import is_image_space
    from stable_baselines3.common.vec_env import VecTransposeImage

    if isinstance(space, Dict) and isinstance(trained, Dict) and set(space) == set(trained):
        return Dict([(key, _as_policy_sees(space[key], trained[key], normalizer)) for key in trained])
    if not (isinstance(space, Box) and is_image_space(space)):
        return space
    if space.shape == trained.shape:
        return space if normalizer is None else trained
    return VecTransposeImage.transpose_space(space) if is_image_space(trained) else space


def _trained_actions(env: Env, frozen: Frozen) -> Any:
    """Return a decoder by which each action means the seconds that it meant in training."""
    trained, space = frozen.latency_range, frozen.policy.action_space
    here = interface.latency_range(env.action_space)
    if here is None and not interface.takes_latencies(env):
        return interface.Actions(env.action_space)
    if trained is None:
        problem = "This model doesn't say which latencies its actions stand for"
        raise _ask_for_training_env(frozen.algorithm, problem, "gym.make(..., min_latency=, max_latency=)")
    if here == trained:
        return interface.Actions(env.action_space)
    from gym_vigor.adapters import BoxCode, DiscreteCode

    chamber, (shortest, longest) = env.get_wrapper_attr("chamber"), trained
    if here is not None or shortest < chamber.min_latency or longest > chamber.max_latency:
        raise InputError(
            f"The model was trained on latencies from {shortest} to {longest} s, and this env has "
            f"{chamber.min_latency} to {chamber.max_latency} s. Give the env min_latency={shortest} and "
            f"max_latency={longest}, or use FreeOperant-v0 with a range that includes them"
        )
    chamber = chamber.changed(min_latency=shortest, max_latency=longest)
    if isinstance(space, Discrete):
        return DiscreteCode(chamber, max(2, int(space.n) // chamber.n_actions))
    return BoxCode(chamber)
