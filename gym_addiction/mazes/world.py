"""The map of a stock maze: its states and its actions."""

import math
from dataclasses import dataclass

MAX_NEUTRAL = 100
GOAL = 0  # the action, and the state at the corridor's healthy end


@dataclass(frozen=True)
class World:
    """States count from the healthy goal, along the corridor, round the ring and then up the third arm."""

    has_third_arm: bool
    n_neutral: int
    longest_ring: int
    n_aftereffect: int  # a shorter ring leaves the last of its states unused, so that no number changes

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
    def unused(self) -> range:
        return range(self.ring.stop, self.ring.start + self.longest_ring)

    @property
    def way_out(self) -> int:
        return self.ring[math.ceil(self.n_aftereffect / 2) - 1]

    @property
    def third_arm(self) -> range:
        """The Y-maze's extra neutral states, from the start outwards, and then its end."""
        return range(self.unused.stop, self.unused.stop + self.start * self.has_third_arm)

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
