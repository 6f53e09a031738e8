"""The kernels that step the box."""

from typing import Any

from gym_addiction.self_administration.days import DAY, HOUR
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.kernels import EnvKernels
from motivcore.operant import kinetics
from motivcore.operant.schedules import IN_PYTHON, Lever, probability_rule
from motivcore.streams import uniform

ACTIONS = ("rest", "drug lever", "inactive lever", "food lever")
REST, DRUG_LEVER, INACTIVE_LEVER, FOOD_LEVER = range(4)

FLAGS = ("press", "inactive", "dose", "cue", "food", "shock", "first_hour_dose", "progressive")
_PRESS, _INACTIVE, _DOSE, _CUE, _FOOD, _SHOCK, _FIRST_HOUR_DOSE, _PROGRESSIVE = range(len(FLAGS))
NUMBERS = ("amount", "drug_reward", "completed_ratio", "level", "away", "day", "day_seconds")
_AMOUNT, _DRUG_REWARD, _COMPLETED_RATIO, _LEVEL, _AWAY, _DAY, _DAY_SECONDS = range(len(NUMBERS))

_NO_DRUG = 1e-30  # mg/kg. Less counts as none, since arithmetic on the very smallest floats is slow

_SUBJECT: list[records.Field] = [
    *((name, "i8") for name in ("day", "day_step", "timeout")),  # `timeout` is the observation
    *((name, "f8") for name in ("level", "depot", "clock")),
    *((name, "i8") for name in ("presses", "pellets")),  # these four are the drug lever's `Lever`
    *((name, "f8") for name in ("since_press", "since_pellet")),
    ("told_probability", "f8"),  # from a schedule that is written in Python
    *records.info_fields(len(FLAGS), len(NUMBERS)),
]

_drug_step = rule(kinetics.drug_step)


def kernels(shared: Any) -> EnvKernels:
    return EnvKernels(records.subject(_SUBJECT), shared, reset, step)


@rule
def faded(level: float, depot: float, box: Any, steps: float) -> tuple[float, float]:
    """`kinetics.drug_step` many times over, as the sum of its geometric series."""
    stays, waits = 1 - box.elimination, 1 - box.absorption
    if abs(stays - waits) > 1e-9:
        arrives = (stays**steps - waits**steps) / (stays - waits)
    else:
        arrives = steps * stays ** max(steps - 1, 0.0)
    return level * stays**steps + box.absorption * depot * arrives, depot * waits**steps


@rule
def _start_day(env: Any) -> None:
    env.day_step, env.timeout = 0, 0
    env.presses, env.pellets, env.since_press, env.since_pellet = 0, 0, 0.0, 0.0


@rule
def _clear_info(env: Any) -> None:
    for flag in range(len(FLAGS)):
        env.info_flags[flag] = False
    for number in range(len(NUMBERS)):
        env.info_numbers[number] = 0.0


@rule
def _start_timeout(env: Any, box: Any) -> None:
    env.info_flags[_CUE], env.timeout = True, min(1, box.timeout_steps)


@rule
def _schedule_pays(env: Any, day: Any, stages: Any) -> bool:
    """Count a press on the live drug lever."""
    env.presses += 1
    value = stages[day.first_stage + min(env.pellets, day.stages - 1)]
    lever = Lever(env.presses, env.pellets, env.since_press, env.since_pellet)
    probability = env.told_probability if day.kind == IN_PYTHON else probability_rule(day.kind, value, lever)
    env.since_press = 0.0
    if uniform(env) >= probability:
        return False
    env.presses, env.pellets, env.since_pellet = 0, env.pellets + 1, 0.0
    env.info_numbers[_COMPLETED_RATIO] = value * day.is_progressive
    return True


@rule
def _infuse(env: Any, box: Any, day: Any) -> Any:
    """Give the dose, the cue and any shock. Return their reward."""
    env.depot += day.dose
    env.info_flags[_DOSE] = day.dose > 0
    env.info_flags[_FIRST_HOUR_DOSE] = day.dose > 0 and env.info_numbers[_DAY_SECONDS] < HOUR
    env.info_numbers[_AMOUNT], env.info_numbers[_DRUG_REWARD] = day.dose, day.drug_reward
    env.info_flags[_SHOCK] = is_shocked = day.shock > 0 and uniform(env) < day.shock_chance
    if day.cue:
        _start_timeout(env, box)
    return day.drug_reward - day.shock * is_shocked


@rule
def _respond(env: Any, box: Any, day: Any, stages: Any, action: int) -> Any:
    """Return the reward for an action."""
    env.info_flags[_PRESS], env.info_flags[_INACTIVE] = action == DRUG_LEVER, action == INACTIVE_LEVER
    reward = 0.0 if action == REST else -box.press_cost
    if env.timeout:
        env.timeout = env.timeout + 1 if env.timeout < box.timeout_steps else 0
    elif action == DRUG_LEVER and _schedule_pays(env, day, stages):
        reward += _infuse(env, box, day)
    elif action == FOOD_LEVER and day.food > 0:
        env.info_flags[_FOOD] = True
        _start_timeout(env, box)
        reward += day.food
    return reward


@rule
def _go_home(env: Any, box: Any) -> None:
    """Spend the rest of the 24 hours away from the box."""
    env.day += 1
    # From the summed steps, so that a run's own sum reaches the next day exactly, however 0.1 s rounds.
    away, env.clock = env.day * DAY - env.clock, env.day * DAY
    env.info_numbers[_AWAY] = away
    env.level, env.depot = faded(env.level, env.depot, box, max(away, 0.0) / box.step_seconds)
    _start_day(env)


@rule
def advance(env: Any, shared: Any, step: Any) -> None:
    boxes, days, stages = shared
    box, day = boxes[0], days[env.day]
    _clear_info(env)
    env.info_flags[_PROGRESSIVE] = day.is_progressive
    env.info_numbers[_DAY], env.info_numbers[_DAY_SECONDS] = env.day + 1, env.day_step * box.step_seconds
    if env.day_step == 0:
        env.depot += day.prime
    step.reward, step.duration = _respond(env, box, day, stages, step.action), box.step_seconds
    env.level, env.depot = _drug_step(env.level, env.depot, box.absorption, box.elimination)
    env.day_step += 1
    env.clock += box.step_seconds
    env.since_press += box.step_seconds
    env.since_pellet += box.step_seconds
    if env.day_step == day.steps or (day.is_progressive and env.since_pellet >= box.give_up_seconds):
        _go_home(env, box)
    env.level, env.depot = env.level * (env.level > _NO_DRUG), env.depot * (env.depot > _NO_DRUG)
    env.info_numbers[_LEVEL] = env.level
    step.next_state, step.truncated = env.timeout, env.day == len(days)


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        env.day, env.level, env.depot, env.clock, each.next_state = 0, 0.0, 0.0, 0.0, 0
        _start_day(env)
        _clear_info(env)
        env.info_numbers[_DAY] = 1


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        advance(env, shared, each)
