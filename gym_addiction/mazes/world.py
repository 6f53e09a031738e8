"""The map of a world: its states, its actions, and the parameters that no phase changes."""

import math
from dataclasses import dataclass, fields

from gym_addiction.mazes.phases import reward
from motivcore import checks

MAX_NEUTRAL = 100
MAX_AFTEREFFECT = 3_000
GOAL = 0  # the action, and the state at the corridor's healthy end


@dataclass(frozen=True)
class World:
    """States count from the healthy goal, along the corridor, round the ring and then up the third arm."""

    has_third_arm: bool
    n_neutral: int
    n_aftereffect: int
    goal_reward: float
    move_chance: float
    jump_chance: float
    jump_reward: float
    wait_up_chance: float
    drug_up_chance: float
    exit_chance: float
    escape_reward: float

    def __post_init__(self) -> None:
        # In a shorter corridor both of the Y-maze's ends would lie beside the start.
        shortest = 3 if self.has_third_arm else 1
        checked: dict[str, float] = {
            "n_neutral": checks.integer("n_neutral", self.n_neutral, shortest, MAX_NEUTRAL),
            "n_aftereffect": checks.integer("n_aftereffect", self.n_aftereffect, 1, MAX_AFTEREFFECT),
        }
        for name in (field.name for field in fields(self) if field.type is float):
            check = checks.probability if name.endswith("_chance") else reward
            checked[name] = check(name, getattr(self, name))
        vars(self).update(checked)

    @property
    def start(self) -> int:
        return math.ceil(self.n_neutral / 2)

    @property
    def corridor(self) -> range:
        return range(1, self.n_neutral + 1)

    @property
    def ring(self) -> range:
        """The after-effect states. The first is the addictive state."""
        return range(self.corridor.stop, self.corridor.stop + self.n_aftereffect)

    @property
    def way_out(self) -> int:
        return self.ring[math.ceil(self.n_aftereffect / 2) - 1]

    @property
    def third_arm(self) -> range:
        """The Y-maze's extra neutral states, from the start outwards, and then its end."""
        return range(self.ring.stop, self.ring.stop + self.start * self.has_third_arm)

    @property
    def ends(self) -> dict[int, int]:
        """Each state that can be the healthy goal, with the state beside it."""
        return {GOAL: 1} | ({self.third_arm[-1]: self.third_arm[-2]} if self.has_third_arm else {})

    @property
    def wait(self) -> int:
        return self.n_neutral + 1

    @property
    def drug(self) -> int:
        return self.n_neutral + 2

    @property
    def moves(self) -> dict[int, int]:
        """The action that heads for each neutral state."""
        arm = {state: self.drug + 1 + i for i, state in enumerate(self.third_arm[:-1])}
        return {state: state for state in self.corridor} | arm

    @property
    def paths(self) -> list[tuple[int, int]]:
        """The pairs of neighbours outside the ring."""
        line, arm = [GOAL, *self.corridor], [self.start, *self.third_arm]
        return [(way[i], way[i + 1]) for way in (line, arm) for i in range(len(way) - 1)]

    @property
    def n_states(self) -> int:
        return self.third_arm.stop

    @property
    def n_actions(self) -> int:
        return len(self.moves) + 3

    def healthy_goal(self, swapped: bool) -> int:
        return self.third_arm[-1] if swapped else GOAL

    def state_labels(self) -> list[str]:
        labels = {state: f"neutral {state}" for state in self.moves}
        labels |= {state: f"after-effect {state}" for state in self.ring}
        labels |= {self.way_out: "way out", self.ring[0]: "addictive", self.start: "start"}
        names = ("first goal", "second goal") if self.has_third_arm else ("healthy goal",)
        labels |= dict(zip(self.ends, names))
        return [labels[state] for state in range(self.n_states)]

    def action_labels(self) -> list[str]:
        labels = {action: f"move to {state}" for state, action in self.moves.items()}
        labels |= {GOAL: "goal", self.wait: "wait", self.drug: "drug"}
        return [labels[action] for action in range(self.n_actions)]
