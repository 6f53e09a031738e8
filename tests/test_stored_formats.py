"""Files as each format version wrote them. They are never regenerated, and must open in every release."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
import motivlab

STORED = Path(__file__).parent / "stored"
CHAMBER_AGENTS = ("r-learning", "vigor")  # their own tests check their migrations


@pytest.mark.parametrize(
    "file",
    sorted(file for file in STORED.glob("*/*.npz") if not file.stem.startswith(CHAMBER_AGENTS)),
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
def test_a_saved_agent_opens_whole(file):
    env = gym.make("AddictionLinear-v0")
    agent = agents.load(file, env)
    assert agent.learning_rate == 0.2
    with np.load(file) as arrays:
        names = set(arrays) - {"header.json"}
        if (file.parent.name, file.stem) == ("format-1", "dual"):  # test_dual.py checks its migrated model
            names = {name for name in names if agent.is_in_record(name)} | {"stream"}
        for name in names:
            saved, loaded = arrays[name], agent.memory[name]
            if (file.stem, name) == ("sarsa", "last"):  # format 1 had room for a whole step, mostly unused
                saved = saved[list(loaded.dtype.names)]
            np.testing.assert_equal(loaded, saved)


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/result")), ids=lambda folder: folder.parent.name)
def test_a_result_folder_opens_whole(folder):
    result = motivlab.load(folder)
    assert [len(each) for each in (result.subjects, result.windows, result.curve, result.steps)] == [
        1,
        2,
        2,
        100,
    ]
    assert result.summary()["agent.epsilon"].tolist() == [0.5]
    assert result.steps["reward"].sum() == pytest.approx(result.subjects["total_reward"][0])


def test_a_fresh_process_finds_an_agents_class(python):
    file = STORED / "format-1" / "r-learning.npz"
    env = "gymnasium.make('gym_vigor:FreeOperant-v0')"
    code = f"import agents, gymnasium; print(agents.load({str(file)!r}, {env}))"
    assert "RLearningAgent" in python("-c", code).stdout
