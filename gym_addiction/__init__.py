"""The addiction worlds of Ognibene, Fiore & Gu (2019). Importing this package registers their ids."""

from gym_addiction.mazes.phases import Phase
from motivcore.registration import register

__all__ = ["Phase"]

register("AddictionLinear", "gym_addiction.mazes.env")
register("AddictionYMaze", "gym_addiction.mazes.env")
