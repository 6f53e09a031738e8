"""The agent of custom_agent.py with its rules as kernels, so that populations run in the compiled loop."""

import numpy as np

import motivlab
from agents import DiscreteAgent, check_agent
from motivcore.jit import kernel
from motivcore.streams import below


@kernel
def act(subjects, shared, steps):
    for me, step in zip(subjects, steps):
        values = me.q[step.state]
        best = np.flatnonzero(values == values.max())
        step.action = best[below(me, len(best))]


@kernel
def observe(subjects, shared, steps):
    for me, step in zip(subjects, steps):
        future = 0.0 if step.terminated else 0.9 * me.q[step.next_state].max()
        at = step.state, step.action
        me.q[at] += 0.5 * (step.reward + future - me.q[at])


class CompiledOptimist(DiscreteAgent):
    act_kernel, observe_kernel = act, observe

    def __init__(self, env, *, hope=1.0, seed=None):
        shape = env.observation_space.n, env.action_space.n
        super().__init__(env, seed=seed, fields=[("q", "f8", shape)])  # `me` has these fields
        self.memory["q"] = hope


if __name__ == "__main__":
    check_agent(CompiledOptimist)
    print(motivlab.run("AddictionLinear-v0", CompiledOptimist, subjects=5_000))
