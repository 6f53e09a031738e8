"""Native vector envs: one kernel call steps every copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_vigor.adapters import latency_at_rule
from gym_vigor.chamber import START, blank_observations
from gym_vigor.dynamics import FLAGS, bait, respond, restart, wait
from gym_vigor.env import FreeOperantEnv, complaint
from gym_vigor.priced import FreeOperantBoxEnv, FreeOperantDiscreteEnv
from motivcore.checks import InputError
from motivcore.jit import kernel, rule
from motivcore.vector import KernelVectorEnv, Outcome

Choices = tuple[NDArray[np.int64], NDArray[np.float64]]

_NUMBERS = ("duration", "net_reward", "completed_ratio")
_MASKS = tuple(f"_{key}" for key in ("action", "latency", *_NUMBERS, *FLAGS))


@rule
def _is_valid(rules: Any, action: int, latency: float) -> Any:
    is_action = (action >= 0) & (action < rules.n_levers + 2)
    return is_action & (latency >= rules.shortest) & (latency <= rules.longest)


@kernel
def _step_all(subjects: Any, shared: Any, steps: Any, ended: Any, given: Any, out: Any) -> int:
    """Step every copy. Return -1, or the first copy whose action is invalid, in which case none moves."""
    (actions, latencies, time_price), (observations, rewards, numbers, flags) = given, out
    rules, invalid = shared[0], len(actions)
    for i in range(len(actions)):  # with no early way out, the CPU checks several at once
        invalid = min(invalid, len(actions) if _is_valid(rules, actions[i], latencies[i]) else i)
    if invalid < len(actions):
        return invalid
    for i in range(len(actions)):
        steps[i].action, steps[i].latency = actions[i], latencies[i]
        wait(subjects[i], rules, steps[i])
    bait(subjects, rules)
    pellet_place = np.uint32(rules.n_levers + 2)
    for i in range(len(actions)):
        env, step, seen = subjects[i], steps[i], observations[i]
        if ended[i]:
            restart(env, rules, step)
            actions[i], latencies[i] = 0, 0.0
        else:
            respond(env, rules, step)
        seen[np.uint32(env.previous)], seen[pellet_place] = 1.0, env.pellet
        seen[-1] = step.next_features[1]  # with one lever, the first one's memory then takes this place
        seen[pellet_place + np.uint32(1)] = step.next_features[0]
        numbers[i, 0], numbers[i, 1], numbers[i, 2] = step.duration, step.reward, env.info_numbers[0]
        rewards[i], ended[i] = step.reward - time_price * step.duration, step.truncated
        flags[i] = env.info_flags.view(np.uint64)[0]  # all eight bytes at once
    return -1


@kernel
def _decode_boxes(subjects: Any, shared: Any, steps: Any, boxes: Any, choices: Any) -> bool:
    """Write each copy's action and latency. Return whether every number is inside the box."""
    (actions, latencies), shortest, longest = choices, shared[0].shortest, shared[0].longest
    last, is_inside = np.uint32(boxes.shape[1] - 2), True  # with one lever, the third score is read twice
    for each in boxes.flat:
        is_inside &= abs(each) <= 1
    for i in range(len(boxes)):
        press, poke, other, press2 = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, last]
        is_later = max(other, press2) > max(press, poke)  # no branch: the winner is hard to predict
        actions[i] = 2 * is_later + ((is_later & (press2 > other)) | (~is_later & (poke > press)))
        latencies[i] = latency_at_rule(boxes[i, -1], shortest, longest)
    return is_inside


class ChamberVectorEnv(KernelVectorEnv):
    """A copy that restarts has no `info` in that step, as its masks say. They are all one array."""

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        super().__init__(num_envs, **options)
        single = self.single
        self._start = blank_observations(len(single.chamber.levers))[START]
        self._time_price = getattr(single, "time_price", 0.0)

    def _step(self, actions: Any) -> Outcome:
        count, (choices, latencies) = self.num_envs, self._decode(actions)
        info = dict.fromkeys(_MASKS, ~self._ended)
        observations, rewards, numbers, flags = out = (
            np.zeros((count, len(self._start)), np.float32),
            np.empty(count),
            np.empty((count, len(_NUMBERS))),
            np.empty(count, np.uint64),
        )
        invalid = self._call(_step_all, self._ended, (choices, latencies, self._time_price), out)
        if invalid >= 0:
            choice, latency = choices[invalid].item(), latencies[invalid].item()
            raise InputError(f"In copy {invalid}, {complaint(self.single.chamber, choice, latency)}")
        info["action"], info["latency"] = choices, latencies
        info.update(zip(_NUMBERS, numbers.T))
        info.update(zip(FLAGS, flags.view(bool).reshape(count, -1).T))
        return observations, rewards, np.zeros(count, bool), self._ended.copy(), info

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
        if not self._call(_decode_boxes, boxes, choices):
            invalid = (np.abs(boxes) <= 1).all(axis=1).argmin()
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
