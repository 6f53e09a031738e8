"""The copies of `P` that an env has handed out, and the rows that users have written in them.

They are plain dicts and lists, so an edit is found by comparing one with how it was left.
"""

import copy
from itertools import chain, product
from operator import is_
from typing import Any

from gym_addiction.mazes.core.rules import Rules
from gym_addiction.mazes.phases import reward
from motivcore.checks import InputError
from motivcore.mdp.table import GymTable, Outcome, Table, checked_row, row_of

Row = tuple[int, int]  # a state and an action

_MOST_WATCHED = 64


def all_rows(P: Any, table: Table) -> dict[Row, list[Any]]:
    """Return each row of `P`, which must have this table's states and actions and no others."""
    rows = {row: row_of(P, *row) for row in product(range(table.n_states), range(table.n_actions))}
    wide = [f"P[{state}]" for state in range(table.n_states) if len(P[state]) > table.n_actions]
    if wide or len(P) > table.n_states:
        raise InputError(
            f"{wide[0] if wide else 'P'} has too many entries: the env has states 0 to "
            f"{table.n_states - 1} and actions 0 to {table.n_actions - 1}. AddictionCustom-v0 takes others"
        )
    return rows


def checked(P: Any, row: Row, table: Table) -> list[Outcome]:
    return checked_row(P, *row, range(table.n_states), reward)


def differences(P: Any, table: Table) -> dict[Row, list[Outcome]]:
    """Return the rows of `P` that aren't the table's."""
    return {
        row: checked(P, row, table)
        for row, each in all_rows(P, table).items()
        if each != table.outcomes(*row)
    }


def _are_same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(is_, first, second))


class _Handout:
    """One phase's `P`. Writing a row with the values that it had is an edit too: other phases have others."""

    def __init__(self, table: Table, edited: dict[Row, list[Outcome]]) -> None:
        self.table = table
        self.P: Any = table.as_dict()
        self.original = all_rows(self.P, table)
        self.show(edited)

    def show(self, rows: dict[Row, Any]) -> None:
        """Write in rows that were edited elsewhere, with None for the table's own, and note how P now is."""
        for (state, action), outcomes in rows.items():
            self.P[state][action] = list(outcomes or self.original[state, action])
        self._objects = all_rows(self.P, self.table)
        self._flat = list(chain.from_iterable(self._objects.values()))
        self._values: GymTable = {state: {} for state in range(self.table.n_states)}
        for (state, action), outcomes in self._objects.items():
            self._values[state][action] = list(map(copy.copy, outcomes))

    def has_kept(self, state: int, action: int) -> bool:
        try:
            row = list(self.P[state][action])
            return _are_same(row, self._objects[state, action]) and row == self._values[state][action]
        except (LookupError, TypeError, ValueError):
            return False

    def is_untouched(self) -> bool:
        try:
            rows = chain.from_iterable(map(dict.values, self.P.values()))
            return self._values == self.P and _are_same(list(chain.from_iterable(rows)), self._flat)
        except (AttributeError, TypeError, ValueError):
            return False

    def written(self) -> dict[Row, list[Outcome] | None]:
        """Return the rows written since `show`, with None for one that was put back as it first was."""
        rows = all_rows(self.P, self.table)
        found = {row: checked(self.P, row, self.table) for row in rows if not self.has_kept(*row)}
        is_rebuilt = len(found) == len(rows)  # as by a comprehension, which can't mean to fix every row
        if is_rebuilt:
            found = {row: new for row, new in found.items() if new != self._values[row[0]][row[1]]}
        return {row: None if _are_same(rows[row], self.original[row]) else new for row, new in found.items()}


class Edits:
    def __init__(self) -> None:
        self.rows: dict[Row, list[Outcome]] = {}  # each holds in every phase
        self.handed_out: dict[Rules, _Handout] = {}

    def hand_out(self, rules: Rules) -> None:
        """Make the `P` of these rules. Call `collect` first."""
        if len(self.handed_out) == _MOST_WATCHED:
            del self.handed_out[next(iter(self.handed_out))]
        self.handed_out[rules] = _Handout(rules.table, self.rows)

    def have_kept(self, state: int, action: int) -> bool:
        return all(each.has_kept(state, action) for each in self.handed_out.values())

    def collect(self) -> bool:
        """Take in what has been written, and return whether there was anything."""
        found = {each: each.written() for each in self.handed_out.values() if not each.is_untouched()}
        written = {row: new for rows in found.values() for row, new in rows.items()}
        self.rows = {row: new for row, new in (self.rows | written).items() if new}
        for each in self.handed_out.values() if written else found:
            each.show({row: new for row, new in written.items() if found.get(each, {}).get(row, ()) != new})
        return bool(written)
