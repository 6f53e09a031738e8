"""The compiled loop's kernel. In each round, every subject of a batch takes one step."""

import math
from typing import Any

import numpy as np

from motivcore import records
from motivcore.jit import LINKED, kernel, rule

RUN = records.layout(
    [("clock", "f8"), ("step", "i8"), ("episode", "i8"), ("who", "i4"), ("is_over", "?"), ("terminated", "?")]
)
PLAN = records.layout(
    [
        *((name, "i8") for name in ("rounds", "steps", "n_states", "n_actions", "n_cues")),
        ("time_away", "i8"),  # its place among the numbers, or -1
        *((name, "f8") for name in ("until", "shortest", "longest")),
        *((name, "i8", (records.MAX_CUES,)) for name in ("cue_flags", "cue_numbers")),  # places, or -1
        ("trial_flag", "i8"),  # the place of `TRIAL_ENDED`, or -1
        ("spans_episodes", "?"),
    ]
)

act = observe = step_envs = reset_envs = LINKED


@rule
def _is_due(run: Any, plan: Any) -> Any:
    return not run.is_over and run.clock < plan.until


@rule
def _is_sound_choice(step: Any, plan: Any) -> Any:
    return 0 <= step.action < plan.n_actions and plan.shortest <= step.latency <= plan.longest


@rule
def _is_sound_answer(step: Any, plan: Any) -> Any:
    return 0 <= step.next_state < plan.n_states and math.isfinite(step.reward + step.duration)


@rule
def _pass_cues(env: Any, step: Any, plan: Any) -> None:
    for k in range(plan.n_cues):
        if plan.cue_flags[k] >= 0:
            step.cues[k] = env.info_flags[plan.cue_flags[k]]
        elif plan.cue_numbers[k] >= 0:
            step.cues[k] = env.info_numbers[plan.cue_numbers[k]]


@rule
def _pass_trial_ends(envs: Any, steps: Any, runs: Any, flag: int) -> None:
    """Show agents the end of a trial as a terminated step, and keep what the env said."""
    for env, step, run in zip(envs, steps, runs):
        run.terminated, step.trial_ended = step.terminated, env.info_flags[flag] != 0
        step.terminated |= step.trial_ended


@rule
def _note(entry: Any, run: Any, step: Any) -> None:
    entry.who, entry.episode, entry.step, entry.time = run.who, run.episode, run.step, run.clock
    entry.state, entry.action, entry.latency = step.state, step.action, step.latency
    entry.reward, entry.duration, entry.next_state = step.reward, step.duration, step.next_state
    entry.terminated, entry.truncated = step.terminated, step.truncated


@rule
def _log_step(log: Any, row: Any, run: Any, step: Any, env: Any, floats: Any, offsets: Any) -> None:
    entries, flags, numbers, internals = log
    _note(entries[row], run, step)
    for k in range(len(env.info_flags)):
        flags[row][k] = env.info_flags[k]
    for k in range(len(env.info_numbers)):
        numbers[row][k] = env.info_numbers[k]
    for k in range(len(offsets)):
        internals[row, k] = floats[offsets[k]]


@rule
def _goes_on_to_new_episode(run: Any, step: Any, env: Any, plan: Any) -> Any:
    """Move the run's clock past this step, and say whether its env must be reset."""
    run.step += 1
    run.clock += step.duration
    if plan.time_away >= 0:
        run.clock += env.info_numbers[plan.time_away]
    ended = step.terminated or step.truncated
    run.is_over = run.step == plan.steps or (ended and not plan.spans_episodes)
    if run.is_over or not ended:
        return False
    run.episode += 1
    step.terminated = step.truncated = False
    return True


@kernel
def run_rounds(agent: Any, env: Any, steps: Any, runs: Any, plans: Any, recorded: Any, log: Any) -> int:
    """Step every subject that is due, for some rounds. Return the entries logged, or -1 - i if i errs."""
    (agents, agent_shared), (envs, env_shared), (agent_floats, offsets) = agent, env, recorded
    plan, count, logged = plans[0], len(runs), 0
    for _ in range(plan.rounds):
        before, first = logged, 0
        while first < count:
            # Kernels get each unbroken stretch of due subjects, and so need no mask.
            stop = first
            while stop < count and _is_due(runs[np.uint64(stop)], plan):
                step = steps[np.uint64(stop)]
                if not 0 <= step.next_state < plan.n_states:
                    return -1 - stop
                step.state = step.next_state
                step.features[0], step.features[1] = step.next_features[0], step.next_features[1]
                stop += 1
            due, places = steps[first:stop], range(np.uint32(first), np.uint32(stop))  # unsigned is quicker
            act(agents[first:stop], agent_shared, due)
            for i in places:
                if not _is_sound_choice(steps[i], plan):
                    return -1 - int(i)
            step_envs(envs[first:stop], env_shared, due)
            for i in places:
                if not _is_sound_answer(steps[i], plan):
                    return -1 - int(i)
            if plan.n_cues:
                for i in places:
                    _pass_cues(envs[i], steps[i], plan)
            if plan.trial_flag >= 0:
                _pass_trial_ends(envs[first:stop], due, runs[first:stop], plan.trial_flag)
            observe(agents[first:stop], agent_shared, due)
            for i in places:
                run, step = runs[i], steps[i]
                if plan.trial_flag >= 0:
                    step.terminated = run.terminated
                _log_step(log, np.uint64(logged), run, step, envs[i], agent_floats[i], offsets)
                logged += 1
                if _goes_on_to_new_episode(run, step, envs[i], plan):
                    reset_envs(envs[i : i + 1], env_shared, steps[i : i + 1])
            first = stop + 1
        if logged == before:
            break
    return logged
