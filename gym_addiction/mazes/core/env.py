"""The env behind every maze, ours or a user's. It draws its steps from a table for each phase."""

from collections.abc import Sequence
from typing import Any

from gym_addiction.mazes.core import dynamics, edits, measures
from gym_addiction.mazes.core.rules import DOSE, Rules
from gym_addiction.mazes.core.solution import drug_is_optimal
from gym_addiction.mazes.phases import numbered
from motivcore import records
from motivcore.checks import InputError
from motivcore.env import DiscreteKernelEnv
from motivcore.kernels import EnvKernels, is_batched
from motivcore.mdp.table import GymTable, Table
from motivcore.options import readout
from motivcore.tasks import Columns, Totals

PAPER_DISCOUNT = 0.9

_action = records.packer("action")


class TableEnv(DiscreteKernelEnv):
    """One episode is every phase in turn, ended by truncation."""

    headline: Sequence[str] = measures.HEADLINE
    measure_descriptions = measures.DESCRIPTIONS

    _BOUND = (*DiscreteKernelEnv._BOUND, "_draw")  # type: ignore[assignment]

    def __init__(
        self, phases: Sequence[Any], rules: tuple[Rules, ...], start: int, render_mode: str | None
    ) -> None:
        """Each phase has a `name`, its `steps`, and an entry in `rules`. Set `info_flags` first."""
        self._phases, self._start, self._lengths = tuple(phases), start, tuple(each.steps for each in phases)
        self.episode_steps, self.info_labels = sum(self._lengths), {"phase": [each.name for each in phases]}
        self._given = self._rules = rules  # before and after any edits to P
        self._phase_tables: list[tuple[int, Table]] = []
        self._edits, self._is_due = edits.Edits(), False
        self._overrides_P = type(self).P is not TableEnv.P
        shared = dynamics.shared(rules, self._lengths, self.info_flags)
        kernels = EnvKernels(
            dynamics.record(start, len(self.info_flags)), shared, dynamics.reset, dynamics.step
        )
        super().__init__(kernels, rules[0].table.n_states, rules[0].table.n_actions, render_mode)

    @readout
    def phases(self) -> tuple[Any, ...]:
        return self._phases

    @readout
    def start(self) -> int:
        return self._start

    @readout
    def state(self) -> int:
        return self._field("state")

    @readout
    def phase(self) -> Any:
        """The phase in which the next step will be taken."""
        return self.phases[self._field("phase")]

    @property
    def P(self) -> GymTable:
        """The current phase's table: `P[state][action]` lists (probability, next state, reward, terminated).

        A row that you write in it holds in every phase.
        """
        table: GymTable = self._handout().P
        return table

    @P.setter
    def P(self, table: GymTable) -> None:
        handout = self._handout()
        self._collect()
        before, handout.P = handout.P, table
        try:
            self._collect()
        except InputError:
            handout.P = before
            raise

    @readout
    def schedule(self) -> list[tuple[str, int]]:
        """Each phase's name in `transition_table`, and its steps."""
        return list(zip(numbered(self.info_labels["phase"], self._given), self._lengths))

    def transition_table(self) -> Any:
        """Return a DataFrame to edit, from which AddictionCustom-v0 builds this world again."""
        from gym_addiction.mazes.core.frames import as_frame

        return as_frame(
            dict(zip((name for name, _ in self.schedule), self._in_force())), self.start, *self._names()
        )

    def kernels(self) -> EnvKernels | None:
        self._collect()
        return None if self._overrides_P else self._kernels

    def phase_tables(self) -> list[tuple[int, Table]]:
        """Return each phase's steps and table: the very same list, until a table changes."""
        rules = self._in_force()
        if not self._phase_tables:
            self._phase_tables = [(steps, each.table) for steps, each in zip(self._lengths, rules)]
        return self._phase_tables

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        windows, start = dict[str, tuple[float, float]](), 0
        for name, steps in zip(numbered(self.info_labels["phase"], range(len(self.phases))), self._lengths):
            windows[name], start = (start, start + steps), start + steps
        return windows

    def measures(self, totals: Totals) -> Columns:
        return measures.measures(totals, self.info_flags)

    def facts(self, agent: Any) -> dict[str, Any]:
        if DOSE not in self.info_flags or not is_batched(self.step):  # a subclass may pay other rewards
            return {}
        discount = getattr(agent, "discount", None)
        discount = PAPER_DISCOUNT if discount is None else discount
        return {
            "drug_optimal": any(
                drug_is_optimal(each.table, self.start, discount) for each in self._in_force()
            )
        }

    def _names(self) -> tuple[Sequence[Any], Sequence[Any]]:
        """Return what `transition_table` calls the states and the actions."""
        return range(self._given[0].table.n_states), range(self._n_actions)

    def _caption(self) -> str:
        return f"step {self._field('age')}, {' '.join(self.phase.name.split())} phase"

    def _field(self, name: str) -> int:
        return int(self._kernels.records[name].item())

    def _change(self, given: tuple[Rules, ...]) -> None:
        """Take new tables, for `configure`."""
        self._collect()
        for state, action in () if self._overrides_P else self._edits.rows:
            if any(
                a.table.outcomes(state, action) != b.table.outcomes(state, action)
                for a, b in zip(given, self._given)
            ):
                raise InputError(
                    f"This change would set P[{state}][{action}], which has been edited and so holds in "
                    "every phase. Set that row by options, or build AddictionCustom-v0 on transition_table()"
                )
        self._given = given
        self._apply_edits()

    def _apply_edits(self) -> None:
        edited = {each: each.edited(self._edits.rows) for each in set(self._given)}
        self._use(tuple(edited[each] for each in self._given))

    def _use(self, rules: tuple[Rules, ...]) -> None:
        self._rules, self._phase_tables = rules, []
        self._share(dynamics.shared(self._rules, self._lengths, self.info_flags))

    def _handout(self) -> Any:
        given = self._given[self._field("phase")]
        if given not in self._edits.handed_out:
            self._collect()
            self._edits.hand_out(given)
            self._is_due = True
            self._share(self._kernels.shared)  # steps are watched from now on
        return self._edits.handed_out[given]

    def _collect(self) -> None:
        if self._edits.handed_out and self._edits.collect():
            self._apply_edits()

    def _in_force(self) -> tuple[Rules, ...]:
        """Return each phase's rules as `P` now has them."""
        self._collect()
        if self._overrides_P:
            record, now, found = self._kernels.records, self._field("phase"), []
            try:
                for index, given in enumerate(self._given):
                    record["phase"] = index
                    found.append(given.edited(edits.differences(self.P, given.table)))
            finally:
                record["phase"] = now
            self._use(tuple(found))
        return self._rules

    def _rules_now(self) -> Rules:
        return self._in_force()[self._field("phase")]

    def _restart(self, seed: int | None) -> None:
        self._collect()
        super()._restart(seed)

    def _bind(self) -> None:
        super()._bind()
        self._draw = self._advance
        if self._overrides_P or self._edits.handed_out:  # so that the usual step pays nothing
            self._advance = self._advance_by_P

    def _advance_by_P(self) -> None:
        state, (action,) = self.state, _action.unpack_from(self._buffer)
        if self._overrides_P:
            table = self._rules[self._field("phase")].table
            is_kept = edits.checked(self.P, (state, action), table) == table.outcomes(state, action)
        else:
            is_kept = self._edits.have_kept(state, action)
        if self._is_due or not is_kept:
            self._in_force()
            self._is_due = False
            _action.pack_into(self._buffer, 0, action)  # new tables come with a new buffer
        self._draw()
