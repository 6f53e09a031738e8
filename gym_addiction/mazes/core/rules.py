"""A world's rules in one phase: its table, and the states that the measures of addiction look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from motivcore.mdp.solver import reachable
from motivcore.mdp.table import Mask, Outcome, Table

CHOICES = DOSE, HEALTHY_REWARD = "dose", "healthy_reward"
VISITS = ("in_addictive_state", "in_healthy_goal", "in_aftereffects")
EMPTY_GOAL = "entered_empty_goal"
RARE = 0.01  # in a picture, less likely moves would hide the rest


@dataclass(frozen=True, eq=False)
class Rules:
    table: Table
    addictive: Mask  # these three mark states
    goals: Mask
    aftereffects: Mask

    @cached_property
    def events(self) -> dict[str, Mask]:
        """The table's events, and the visits. A dose or reward with no state of its own is itself a visit."""
        table = self.table
        visits = (
            self.addictive[table.next_state] | (table.happens(DOSE) & ~self.addictive.any()),
            self.goals[table.next_state] | (table.happens(HEALTHY_REWARD) & ~self.goals[table.state]),
            self.aftereffects[table.next_state],
        )
        return {**dict(zip(VISITS, visits)), **table.events}

    @cached_property
    def roles(self) -> list[str]:
        """What a picture shows each state as."""
        marks = [self.addictive, self.goals, self.aftereffects]
        return list(np.select(marks, ["addictive", "healthy goal", "after-effect"], "neutral"))

    def edited(self, rows: Mapping[tuple[int, int], list[Outcome]]) -> Self:
        """Put in rows from `P`, which has no events. Each outcome takes them from the row it replaces."""
        if not rows:
            return self
        old, new = self.table, Table.from_rows(self.table.n_states, self.table.n_actions, rows)
        events = {name: np.zeros(len(new.row), bool) for name in old.events}
        for place, row in enumerate(new.row):
            state, action = divmod(row, old.n_actions)
            places = np.arange(*old.places(state, action).indices(len(old.row)))
            alike = places[old.next_state[places] == new.next_state[place]]
            same = alike[old.reward[alike] == new.reward[place]]
            does_nothing = new.next_state[place] == state and new.reward[place] == 0
            for name, happens in old.events.items():
                if len(same) or (len(alike) and not does_nothing):
                    events[name][place] = happens[same if len(same) else alike].all()
                elif not does_nothing and name not in (*VISITS, EMPTY_GOAL):
                    events[name][place] = happens[places].all()
        return replace(self, table=old.replaced(replace(new, events=events)))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # they never change


def inferred(tables: Sequence[Table], start: int) -> list[Rules]:
    """Find the states of each phase from its doses and healthy rewards.

    After-effects can be reached only through a dose, and one that a dose leads to is an addictive state.
    A healthy goal is a state, other than the start, that offers the healthy reward and no dose.
    """
    sober = [reachable(table, start, ~table.happens(DOSE)) for table in tables]
    # A subject may stay in the after-effects into a phase that has no way in.
    drugged, entered = np.zeros((2, tables[0].n_states), bool)
    for table, without in zip(tables, sober):
        drugged |= reachable(table, start, table.probability > 0) & ~without
        entered[table.next_state[table.happens(DOSE)]] = True
    found = []
    for table, without in zip(tables, sober):
        goals, aftereffects = np.zeros(table.n_states, bool), drugged & ~without
        goals[table.state[table.happens(HEALTHY_REWARD)]] = True
        goals[[start, *table.state[table.happens(DOSE)]]] = False
        found.append(Rules(table, entered & aftereffects, goals, aftereffects))
    return found
