"""Native vector envs: one kernel call steps every copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_vigor.adapters import latency_at_rule
from gym_vigor.chamber import ACTIONS, START, blank_observations
from gym_vigor.dynamics import FLAGS, advance, restart
from gym_vigor.env import FreeOperantEnv, complaint
from gym_vigor.priced import FreeOperantBoxEnv, FreeOperantDiscreteEnv
from motivcore.checks import InputError
from motivcore.jit import kernel
from motivcore.vector import KernelVectorEnv, Outcome

Choices = tuple[NDArray[np.int64], NDArray[np.float64]]

_N_FLAGS, _MOST_ACTIONS = len(FLAGS), len(ACTIONS)
_NUMBERS = ("duration", "net_reward", "completed_ratio")
_MASKS = tuple(f"_{key}" for key in ("action", "latency", *_NUMBERS, *FLAGS))


@kernel
def _step_all(subjects: Any, shared: Any, steps: Any, ended: Any, given: Any, out: Any) -> int:
    """Step every copy. Return -1, or the first copy whose action is invalid, in which case none moves."""
    (actions, latencies, time_price), (observations, numbers, flags) = given, out
    rules = shared[0]
    n_actions = rules.n_levers + 2
    for i in range(len(actions)):
        if not (0 <= actions[i] < n_actions and rules.shortest <= latencies[i] <= rules.longest):
            return i
    for i in range(len(actions)):
        env, step = subjects[i], steps[i]
        if ended[i]:
            restart(env, rules, step)
            actions[i], latencies[i] = 0, 0.0
        else:
            step.action, step.latency = actions[i], latencies[i]
            advance(env, rules, step)
        observations[i, env.previous], observations[i, n_actions] = 1.0, env.pellet
        for lever in range(rules.n_levers):
            observations[i, n_actions + 1 + lever] = step.next_features[lever]
        numbers[0, i], numbers[1, i], numbers[2, i] = step.duration, step.reward, env.info_numbers[0]
        numbers[3, i], ended[i] = step.reward - time_price * step.duration, step.truncated
        for flag in range(_N_FLAGS):
            flags[flag, i] = env.info_flags[flag]
    return -1


@kernel
def _decode_boxes(subjects: Any, shared: Any, steps: Any, boxes: Any, choices: Any) -> int:
    """Return -1, or the first copy with a number outside the box."""
    (actions, latencies), shortest, longest = choices, shared[0].shortest, shared[0].longest
    for i in range(len(boxes)):
        best, top, is_inside = 0, -2.0, abs(boxes[i, -1]) <= 1
        for k in range(_MOST_ACTIONS):  # a loop of fixed length unrolls into code without branches
            score = boxes[i, min(k, boxes.shape[1] - 2)]
            best += (score > top) * (k - best)
            top = max(top, score)
            is_inside &= abs(score) <= 1
        if not is_inside:
            return i
        actions[i] = best
    for i in range(len(boxes)):
        latencies[i] = latency_at_rule(boxes[i, -1], shortest, longest)
    return -1


class ChamberVectorEnv(KernelVectorEnv):
    """A copy that restarts has no `info` in that step, as its masks say."""

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(num_envs, **options)
        single = self.single
        self._start = blank_observations(len(single.chamber.levers))[START]
        self._time_price = getattr(single, "time_price", 0.0)

    def _step(self, actions: Any) -> Outcome:
        count, (choices, latencies) = self.num_envs, self._decode(actions)
        masks = np.empty((len(_MASKS), count), bool)
        masks[:] = ~self._ended
        observations, numbers, flags = out = (
            np.zeros((count, len(self._start)), np.float32),
            np.empty((len(_NUMBERS) + 1, count)),
            np.empty((_N_FLAGS, count), bool),
        )
        invalid = self._call(_step_all, self._ended, (choices, latencies, self._time_price), out)
        if invalid >= 0:
            choice, latency = choices[invalid].item(), latencies[invalid].item()
            raise InputError(f"In copy {invalid}, {complaint(self.single.chamber, choice, latency)}")
        info = {"action": choices, "latency": latencies}
        info.update(zip(_NUMBERS, numbers))
        info.update(zip(FLAGS, flags))
        info.update(zip(_MASKS, masks))
        return observations, numbers[-1], np.zeros(count, bool), self._ended.copy(), info

    def _first(self) -> tuple[Any, dict[str, Any]]:
        levers = len(self.single.chamber.levers)
        observations = blank_observations(levers)[self._steps["next_state"]]
        observations[:, -levers:] = self._steps["next_features"][:, :levers]
        return observations, {}

    def _decode(self, actions: Any) -> Choices:
        """Return fresh arrays of each copy's action and latency."""
        raise NotImplementedError

    def _array(self, name: str, given: Any, whole: bool, *shape: int) -> Any:
        """Always a writable copy of one type, so that the kernels' types never vary."""
        given, shape = np.asarray(given), (self.num_envs, *shape)
        if given.shape != shape or given.dtype.kind not in ("iu" if whole else "iuf"):
            raise InputError(
                f"{name} must be {'whole ' * whole}numbers of shape {shape}; "
                f"got {given.dtype} of shape {given.shape}"
            )
        return given.astype(np.int64 if whole else np.float64, order="C")


class FreeOperantVectorEnv(ChamberVectorEnv):
    single_class = FreeOperantEnv

    def _decode(self, actions: Any) -> Choices:
        if not (isinstance(actions, tuple | list) and len(actions) == 2):
            raise InputError(f"actions must be a pair of arrays, (actions, latencies); got {actions!r:.80}")
        return self._array("actions", actions[0], True), self._array("latencies", actions[1], False)


class FreeOperantBoxVectorEnv(ChamberVectorEnv):
    single_class = FreeOperantBoxEnv

    def _decode(self, actions: Any) -> Choices:
        boxes = self._array("actions", actions, False, *self.single.action_space.shape)
        choices = np.empty(self.num_envs, np.int64), np.empty(self.num_envs)
        if (invalid := self._call(_decode_boxes, boxes, choices)) >= 0:
            raise InputError(f"In copy {invalid}: {self.single.code.complaint(boxes[invalid])}")
        return choices


class FreeOperantDiscreteVectorEnv(ChamberVectorEnv):
    single_class = FreeOperantDiscreteEnv

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(num_envs, **options)
        self._choices, self._latencies = map(np.array, zip(*self.single.code.pairs))

    def _decode(self, actions: Any) -> Choices:
        numbers = self._array("actions", actions, True)
        if numbers.view(np.uint64).max() >= len(self._choices):  # unsigned, a negative number is huge
            invalid = numbers.view(np.uint64).argmax()
            raise InputError(f"In copy {invalid}, {self.single.code.complaint(numbers[invalid].item())}")
        return self._choices.take(numbers), self._latencies.take(numbers)
