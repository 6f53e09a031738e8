"""Every use of Stable-Baselines3's private attributes, for which it has no public counterpart.

Tested with 2.6.0 and 2.9.2, by tests/agents/test_sb3_private.py. pyproject.toml allows 2.6 up to 3.
"""

import functools
from typing import Any

import gymnasium as gym
import numpy as np


def updates(model: Any) -> int:
    return int(model._n_updates)


def learning_rate(model: Any) -> float:
    return float(model.lr_schedule(model._current_progress_remaining))


def set_learning_rate(model: Any, value: float) -> None:
    model.learning_rate = value
    model._setup_lr_schedule()


def start_episode(model: Any) -> None:
    """Make the model's next action answer the observation that its env is reset to."""
    model._last_obs = model.get_env().reset()


def has_stepped_in_its_env(model: Any) -> bool:
    """`load(path, env=...)` and `set_env` both forget the last observation."""
    return model.get_env() is not None and model._last_obs is not None


def was_normalized(model: Any) -> bool | None:
    """Tell from a model alone whether it was trained under VecNormalize, or None if it doesn't show."""
    if hasattr(model, "rollout_buffer"):  # on-policy models keep a raw observation only under VecNormalize
        return model._last_original_obs is not None
    space, seen = model.observation_space, model._last_obs
    parts = space.items() if isinstance(space, gym.spaces.Dict) else [(None, space)]
    for key, part in parts:
        if not isinstance(part, gym.spaces.Box):  # VecNormalize scales nothing else
            continue
        if seen is None or not _is_raw(part, (seen if key is None else seen[key])[0]):
            return None
    return False


def _is_raw(space: gym.spaces.Box, observation: Any) -> bool:
    """Z-scores are floats, and none is exactly 1, as a flag or a one-hot code is."""
    return observation in space and (observation.dtype.kind != "f" or bool(np.any(observation == 1)))


@functools.cache
def pausable(algorithm: type) -> type:
    """Return the algorithm with hooks by which one `learn` call serves several stretches of training.

    After a stretch's last step it makes any update that is due, and waits before it chooses an action. It
    must not wait under `torch.no_grad`, which would hold for the caller too. The hooks ask the greenlet
    that runs them, a `learn_adapter.LearnCall`.
    """
    from greenlet import getcurrent

    def wait_for_observation(model: Any) -> None:
        if getcurrent().is_between_stretches and vars(model)["_last_obs"] is None:
            getcurrent().parent.switch(None)

    class Pausable(algorithm):  # type: ignore[misc]
        def collect_rollouts(self, *arguments: Any, **keywords: Any) -> Any:
            wait_for_observation(self)  # between two rollouts
            return super().collect_rollouts(*arguments, **keywords)

        @property
        def _last_obs(self) -> Any:
            wait_for_observation(self)  # within an off-policy rollout
            return vars(self)["_last_obs"]

        @_last_obs.setter
        def _last_obs(self, observation: Any) -> None:
            self.__dict__["_last_obs"] = None if getcurrent().is_between_stretches else observation
            if hasattr(self, "rollout_buffer") and not self.rollout_buffer.full:
                wait_for_observation(self)  # within an on-policy rollout

        def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
            self._total_timesteps = getcurrent().planned_steps
            super()._update_current_progress_remaining(num_timesteps, self._total_timesteps)

    Pausable.__name__ = algorithm.__name__
    return Pausable
