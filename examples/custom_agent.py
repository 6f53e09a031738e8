"""A custom agent in fifteen lines, checked and then compared with the zoo."""

import numpy as np

import motivlab
from agents import Agent, check_agent


class Optimist(Agent):
    """Q-learning that explores because it expects too much of untried actions."""

    def __init__(self, env, *, hope=1.0, seed=None):
        super().__init__(env, seed=seed)
        self.q = np.full((self.observation_space.n, self.action_space.n), float(hope))

    def act(self, observation):
        values = self.q[observation]
        return self.rng.choice(np.flatnonzero(values == values.max()))

    def observe(self, transition):
        future = 0 if transition.terminated else 0.9 * self.q[transition.next_observation].max()
        at = transition.observation, transition.action
        self.q[at] += 0.5 * (transition.reward + future - self.q[at])


if __name__ == "__main__":
    check_agent(Optimist)
    print(motivlab.compare("AddictionLinear-v0", [Optimist, "dual", "q-learning"], subjects=30))
