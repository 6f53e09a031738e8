"""What we rely on behind Stable-Baselines3's public interface. Run this first on a new release of it."""

import ast
from pathlib import Path

import gymnasium as gym
import pytest
import stable_baselines3 as sb3

import agents.sb3
import motivlab
from agents.sb3 import private


def test_no_other_file_touches_a_private_attribute():
    def foreign(path):
        nodes = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute))
        hidden = (node for node in nodes if node.attr.startswith("_") and not node.attr.endswith("__"))
        return any(ast.unparse(node.value) != "self" for node in hidden)

    files = Path(agents.sb3.__file__).parent.glob("*.py")
    assert [path.name for path in files if foreign(path)] == ["private.py"]


@pytest.mark.parametrize("algorithm", [sb3.A2C, sb3.DQN])
def test_the_private_attributes_mean_what_we_take_them_to(algorithm):
    env = gym.make("FrozenLake-v1")
    settings = {"n_steps": 4} if algorithm is sb3.A2C else {"train_freq": 4, "learning_starts": 0}
    agent = agents.SB3Agent(env, algorithm, seed=0, learning_rate=lambda left: left / 100, **settings)
    agent.begin(16)
    motivlab.train(env, agent, 12)
    model = agent.model
    assert private.updates(model) == 3
    assert private.learning_rate(model) == model.policy.optimizer.param_groups[0]["lr"] == 0.25 / 100
    assert private.was_normalized(model) is False
    assert not private.has_stepped_in_its_env(model)  # it waits for the next stretch's first observation
    private.start_episode(model)
    assert private.has_stepped_in_its_env(model)
    private.set_learning_rate(model, 0.5)
    motivlab.train(env, agent, 4)
    assert model.policy.optimizer.param_groups[0]["lr"] == 0.5
