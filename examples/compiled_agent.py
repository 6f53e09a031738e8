"""The agent of custom_agent.py with its rules as kernels, so that populations run in the compiled loop."""

import numpy as np

import motivlab
from agents import DiscreteAgent, check_agent
from motivcore.jit import kernel
from motivcore.streams import below


@kernel
def act(subjects, shared, steps):
    for agent, step in zip(subjects, steps):
        values = agent.q[step.state]
        best = np.flatnonzero(values == values.max())
        step.action = best[below(agent, len(best))]


@kernel
def observe(subjects, shared, steps):
    for agent, step in zip(subjects, steps):
        future = 0.0 if step.terminated else 0.9 * agent.q[step.next_state].max()
        at = step.state, step.action
        agent.q[at] += 0.5 * (step.reward + future - agent.q[at])


class CompiledOptimist(DiscreteAgent):
    act_kernel, observe_kernel = act, observe

    def __init__(self, env, *, hope=1.0, seed=None):
        shape = env.observation_space.n, env.action_space.n
        super().__init__(env, seed=seed, fields=[("q", "f8", shape)])  # `agent` has these fields
        self.memory["q"] = hope


if __name__ == "__main__":
    check_agent(CompiledOptimist)
    print(motivlab.run("AddictionLinear-v0", CompiledOptimist, subjects=5_000))
