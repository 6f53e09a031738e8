"""The dual agent learns the slippery FrozenLake, in a loop of your own."""

import gymnasium as gym

from agents import DualAgent, Transition

env = gym.make("FrozenLake-v1")
# The lake never changes, so the model need not forget. Its one reward is far off, so the agent plans longer.
agent = DualAgent(env, planning_budget=500, model_decay=0, discount=0.99, seed=0)


def episode(learning):
    observation, _ = env.reset()
    while True:
        action = agent.act(observation) if learning else agent.best_action(observation)
        after, reward, terminated, truncated, info = env.step(action)
        if learning:
            agent.observe(Transition(observation, action, reward, after, terminated, truncated, info))
        if terminated or truncated:
            return reward
        observation = after


env.reset(seed=0)
for learned in range(0, 801, 200):
    print(
        f"After {learned} episodes it crosses in {sum(episode(False) for _ in range(100)):.0f} of 100 tries"
    )
    for _ in range(200):
        episode(True)
