import gymnasium as gym
import pytest

import motivlab
from motivlab import Change


class Shifts(gym.Env):
    """Three shifts, 100 s apart, of one, two and three steps of 2 s. Each step pays `pay`."""

    observation_space = action_space = gym.spaces.Discrete(1)
    info_numbers, time_away, episode_seconds, pay = ("rest",), "rest", 300.0, 1.0

    def reset(self, *, seed=None, options=None):
        self.rests = [98, 0, 96, 0, 0, 94]
        return 0, {}

    def step(self, action):
        rest = self.rests.pop(0)
        return 0, self.pay, False, not self.rests, {"duration": 2.0} | ({"rest": rest} if rest else {})

    def configure(self, pay):
        self.pay = pay

    def phase_windows(self):
        return {"first": (0, 100), "second": (100, 200), "third": (200, 300)}


def test_time_away_moves_the_clock_and_counts_in_no_rate():
    result = motivlab.run(Shifts, "random", subjects=1, workers=1, protocol=[Change(200, env={"pay": 3})])
    assert result.windows.duration.tolist() == [2, 4, 6]
    assert result.windows.time_away.tolist() == [98, 96, 94]
    assert result.windows.reward_rate.tolist() == [0.5, 0.5, 1.5]
    assert result.subjects.reward_rate.tolist() == [1]
    assert not result.notes


def test_time_away_must_be_a_declared_number():
    with pytest.raises(ValueError, match=r"'rest'.*Allowed: none"):
        motivlab.run(type("Undeclared", (Shifts,), {"info_numbers": ()}), "random")
