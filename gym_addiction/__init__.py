"""The worlds of addiction research. Importing this package registers their ids."""

from gym_addiction.mazes.phases import Phase
from gym_addiction.self_administration.days import Day
from motivcore.registration import register

__all__ = ["Day", "Phase"]

register("AddictionLinear", "gym_addiction.mazes.env")
register("AddictionYMaze", "gym_addiction.mazes.env")
register("AddictionCustom", "gym_addiction.mazes.custom.env")
register("SelfAdministration", "gym_addiction.self_administration.env")
register("TwoStep", "gym_addiction.human.two_step")
register("ReversalBandit", "gym_addiction.human.reversal")
register("IowaGambling", "gym_addiction.human.iowa")
