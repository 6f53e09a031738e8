"""Opening a dual agent that was saved in format 1.

There each state lists its successors, and `counts[state, action, slot]` goes by place in that list.
`seen_slot` and `seen_reward` are a ring of each action's latest outcomes, where slot -1 ends the episode.
"""

import math
from typing import Any

import numpy as np

from agents.dual import kernels, model, planner
from agents.dual.model import episode_end, find_transition, note_outcome, summarise
from motivcore import records
from motivcore.jit import kernel

_OLD_TABLES = ("successor", "counts", "total_count", "seen_slot", "seen_reward", "n_seen")
_KEPT = ("total_count", "largest_reward", "fading", "fading_when_tried")
_ROUNDING = 1e-12


def from_format_1(agent: Any, arrays: dict[str, Any]) -> dict[str, Any]:
    """Return the saved fields, with the model in today's form."""
    sizes, old = (agent.n_states, agent.n_actions), tuple(arrays[name][0] for name in _OLD_TABLES)
    is_met = arrays["counts"][0] > 0
    states, actions, places = np.nonzero(np.arange(is_met.shape[2]) < arrays["n_seen"][0, ..., None])
    slots = arrays["seen_slot"][0, states, actions, places]
    is_met[states[slots >= 0], actions[slots >= 0], slots[slots >= 0]] = True
    most = int(is_met.sum() + np.count_nonzero(arrays["total_count"]))  # as if each may end the episode too
    if model.capacity(*sizes, agent.max_successors) <= most:
        _enlarge(agent, math.ceil((most + 1) / agent.n_states))
    memory = agent.memory
    for name in _KEPT:
        memory[name] = arrays[name]
    memory["mean_reward"] = arrays["total_reward"] / np.where(arrays["total_count"], arrays["total_count"], 1)
    _copy_model(memory, old)
    fields = *model.fields(*sizes, agent.max_successors), *planner.fields(*sizes), *kernels.fields(sizes[1])
    new = {name: memory[name].copy() for name, *_ in fields}
    return arrays | new | {"max_successors": np.array([agent.max_successors])}


def _enlarge(agent: Any, max_successors: int) -> None:
    """Format 1 gave each action that much room, where all of a state's actions now share it."""
    old = agent.memory
    fields: dict[str, Any] = {name: (name, old[name].dtype, old[name].shape[1:]) for name in old.dtype.names}
    fields |= {each[0]: each for each in model.fields(agent.n_states, agent.n_actions, max_successors)}
    del fields["stream"]
    vars(agent).update(max_successors=max_successors, memory=records.subject(list(fields.values())))
    agent.memory["n_states"], agent.memory["n_actions"] = agent.n_states, agent.n_actions


@kernel
def _copy_model(subjects: Any, old: Any) -> None:
    agent, (successor, counts, total_count, seen_slot, seen_reward, n_seen) = subjects[0], old
    room, end = counts.shape[2], episode_end(agent)
    for state in range(agent.n_states):
        for action in range(agent.n_actions):
            ending = 1.0 if total_count[state, action] else 0.0
            for slot in range(room):
                if counts[state, action, slot] > 0:
                    transition = find_transition(agent, state, action, successor[slot, state])
                    agent.probability[transition] = counts[state, action, slot] / total_count[state, action]
                    ending -= agent.probability[transition]
            if ending > _ROUNDING:
                agent.probability[find_transition(agent, state, action, end)] = ending
            for note in range(max(0, n_seen[state, action] - room), n_seen[state, action]):
                slot = seen_slot[state, action, note % room]
                transition = find_transition(
                    agent, state, action, successor[slot, state] if slot >= 0 else end
                )
                note_outcome(agent, transition, seen_reward[state, action, note % room])
        summarise(agent, state)
