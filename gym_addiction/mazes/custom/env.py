"""A world from a user's table."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from gym_addiction.mazes.core import measures
from gym_addiction.mazes.core.env import TableEnv
from gym_addiction.mazes.core.rules import CHOICES, VISITS, Rules, inferred
from gym_addiction.mazes.custom.reading import EVERY_PHASE, Transitions, label, read
from gym_addiction.mazes.phases import PhaseLike, Stretch, checked_phases
from motivcore.checks import InputError
from motivcore.kernels import batched
from motivcore.mdp.table import Table, staying
from motivcore.options import note_changes, with_options
from motivcore.reading.text import some
from motivcore.vector import DiscreteVectorEnv
from motivcore.views import View

DEFAULT_STEPS = 1_000


@with_options()
class AddictionCustomEnv(TableEnv):
    """A world of your own, with the measures of the stock mazes. docs/addiction-worlds.md has examples.

    Args:
        transitions: A DataFrame, or a CSV or Excel file, with a row an outcome: `state`, `action`,
            `next_state`, `probability`, `reward`, and optionally `phase`, `event` and `terminated`.
        start: The state in which an episode starts.
        phases: Each phase's name and steps. A table without phases runs for 1,000 steps by default.
        decimal: The decimal mark, where the table leaves it in doubt.
        sheet: Which sheet of a workbook, where several hold such a table.
        encoding: That of a file, where it isn't UTF-8, UTF-16 or Windows-1252.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(
        self,
        *,
        transitions: Any = None,
        start: Any = None,
        phases: Sequence[PhaseLike] | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._reading = {"decimal": decimal, "sheet": sheet, "encoding": encoding}
        self._transitions = found = read(transitions, **self._reading)
        self.state_labels, self.action_labels = list(found.states), list(found.actions)
        if start is None or label(start) not in (states := list(map(label, found.states))):
            raise InputError(f"start must be one of the table's states, {some(found.states)}; got {start!r}")
        if phases is None and (named := [each for each in found.tables if each != EVERY_PHASE]):
            example = [(name, DEFAULT_STEPS) for name in named]
            raise InputError(f"The table has phases; state their order and steps, such as phases={example}")
        self._listed = tuple(checked_phases([("all", DEFAULT_STEPS)] if phases is None else phases, Stretch))
        has_choice = measures.offers_choice(found.events)
        self.info_flags = tuple(dict.fromkeys([*((*CHOICES, *VISITS) if has_choice else ()), *found.events]))
        if not has_choice and self.headline is measures.HEADLINE:
            self.headline = ()
        first = states.index(label(start))
        lasting = [each for each in self._listed if each.steps]
        super().__init__(lasting, _rules(found, found, self._listed, first), first, render_mode)

    @batched
    def configure(self, *, transitions: Any) -> None:
        """Take another table, with no new states, actions or events. None brings back the first."""
        found = self._transitions if transitions is None else read(transitions, **self._reading)
        for kind in ("states", "actions", "events"):
            known = set(map(label, getattr(self._transitions, kind)))
            if new := [each for each in getattr(found, kind) if label(each) not in known]:
                raise InputError(
                    f"The new table has {kind} that the first lacks: {some(new)}. Give each a row in the "
                    "first table too, if need be with a probability of 0"
                )
        self._change(_rules(found, self._transitions, self._listed, self.start))
        note_changes(self, {"transitions": transitions}, none_undoes=True)

    def watch_view(self) -> View:
        from gym_addiction.mazes.core.view import view
        from gym_addiction.mazes.custom import drawing

        return view(self, functools.partial(drawing.placing, self.start))

    def render(self) -> Any:
        from gym_addiction.mazes.custom import drawing

        if self.render_mode is None:
            return None
        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        return draw(self._rules_now(), self.state_labels, self.start, self.state, self._caption())

    def _names(self) -> tuple[Sequence[Any], Sequence[Any]]:
        return self.state_labels, self.action_labels


@functools.lru_cache(maxsize=16)
def _rules(
    found: Transitions, first: Transitions, phases: tuple[Stretch, ...], start: int
) -> tuple[Rules, ...]:
    """Return the rules of each phase that has steps, with the numbering of the `first` table."""
    tables = {label(name): _renumbered(table, found, first) for name, table in found.tables.items()}
    listed = {label(each.name) for each in phases}
    unused = [name for name in found.tables if label(name) not in (*listed, EVERY_PHASE)]
    for phase in phases:
        # A phase may have only the rows of every phase, unless it could be a misspelling.
        if label(phase.name) not in tables and (unused or EVERY_PHASE not in tables):
            remedy = " If it is meant to have only the rows without a phase, list the others with 0 steps."
            raise InputError(
                f"Unknown phase {phase.name!r}. The table has {some(filter(None, found.tables))}."
                + remedy * (EVERY_PHASE in tables)
            )
        if label(phase.name) not in tables and (near := get_close_matches(label(phase.name), tables, 1, 0.8)):
            raise InputError(
                f"Unknown phase {phase.name!r}. Did you mean {near[0]!r}? If it is meant to have only the "
                "rows without a phase, give it a name less like that one"
            )
    # States keep their roles in a run that leaves out the phase with the drug.
    own = dict(zip(tables, inferred(list(tables.values()), start)))
    return tuple(own.get(label(each.name)) or own[EVERY_PHASE] for each in phases if each.steps)


def _renumbered(table: Table, found: Transitions, first: Transitions) -> Table:
    if found is first:
        return table
    states, actions = (
        np.array(list(map({label(each): place for place, each in enumerate(old)}.get, map(label, new))))
        for new, old in ((found.states, first.states), (found.actions, first.actions))
    )
    spelt = {label(each): each for each in first.events}
    moved = replace(
        table,
        row=states[table.state] * len(first.actions) + actions[table.row % table.n_actions],
        next_state=states[table.next_state],
        events={spelt[label(name)]: marks for name, marks in table.events.items()},
    )
    return staying(len(first.states), len(first.actions)).replaced(moved)


class AddictionCustomVectorEnv(DiscreteVectorEnv):
    single_class = AddictionCustomEnv
