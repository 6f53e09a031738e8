"""The linear world and the Y-maze as Gymnasium envs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gym_addiction.mazes import tables
from gym_addiction.mazes.core.env import TableEnv
from gym_addiction.mazes.core.measures import measures
from gym_addiction.mazes.core.rules import CHOICES, EMPTY_GOAL, VISITS, Rules
from gym_addiction.mazes.phases import Phase, PhaseLike, Terms, checked_phases, term
from gym_addiction.mazes.world import MAX_NEUTRAL, World
from motivcore import checks
from motivcore.kernels import batched
from motivcore.options import note_changes, with_options
from motivcore.tasks import Columns, Totals
from motivcore.vector import DiscreteVectorEnv
from motivcore.views import View

_DRUG_PHASES = ("addictive", "swapped")  # those in which the drug pays `drug_reward`


class AddictionEnv(TableEnv):
    """A stock maze. Each term is set by `configure`, or else by the phase, or else by the env's options."""

    info_flags = (*CHOICES, *VISITS, EMPTY_GOAL)

    def __init__(self, has_third_arm: bool, options: Mapping[str, Any]) -> None:
        self._options = {name: term(name, options[name]) for name in Terms._fields if name in options}
        self._changes: dict[str, Any] = {}
        # In a shorter corridor both of the Y-maze's ends would lie beside the start.
        n_neutral = checks.integer("n_neutral", options["n_neutral"], 3 if has_third_arm else 1, MAX_NEUTRAL)
        ring = self._options["n_aftereffect"]
        self.world = World(has_third_arm, n_neutral, ring, ring)
        phases = [each for each in checked_phases(options["phases"], Phase) if each.steps]
        super().__init__(phases, self._rules_of(phases, {}), self.world.start, options["render_mode"])

    @batched
    def configure(self, **changes: Any) -> None:
        """Set any of a phase's values, or `drug_reward`, in every phase from now on. None undoes a change."""
        for name in changes:
            checks.option("option to change", name, [*Terms._fields, "drug_reward"])
        merged = {
            name: term(name, value) for name, value in (self._changes | changes).items() if value is not None
        }
        if "drug_reward" in merged and (
            "entry_reward" in merged or all(each.name not in _DRUG_PHASES for each in self.phases)
        ):
            raise checks.InputError(
                "drug_reward acts in phases named 'addictive' or 'swapped', unless entry_reward has been "
                "changed; change entry_reward instead"
            )
        self._change(self._rules_of(self.phases, merged))
        self._changes = merged
        note_changes(self, changes, none_undoes=True)

    def watch_view(self) -> View:
        from gym_addiction.mazes import drawing
        from gym_addiction.mazes.core.view import view

        return view(self, partial(drawing.placing, self.world))

    def render(self) -> Any:
        from gym_addiction.mazes import drawing

        if self.render_mode is None:
            return None
        terms = self._terms(self.phase, self._changes)
        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        world = replace(self.world, n_aftereffect=terms.n_aftereffect)
        return draw(world, terms.swapped, self.state, self._caption())

    @property
    def state_labels(self) -> list[str]:
        return self.world.state_labels()

    @property
    def action_labels(self) -> list[str]:
        return self.world.action_labels()

    def measures(self, totals: Totals) -> Columns:
        return measures(totals, self.info_flags if self.world.has_third_arm else (*CHOICES, *VISITS))

    def _rules_of(self, phases: Sequence[Phase], changes: dict[str, Any]) -> tuple[Rules, ...]:
        terms = [self._terms(each, changes) for each in phases]
        distinct = {each: tables.rules(self.world, each) for each in terms}
        return tuple(distinct[each] for each in terms)

    def _terms(self, phase: Phase, changes: dict[str, Any]) -> Terms:
        values = self._options | phase.terms | changes
        if (drug := values.pop("drug_reward", None)) is not None and phase.name in _DRUG_PHASES:
            values["entry_reward"] = drug
        if values["swapped"] and not self.world.has_third_arm:
            raise checks.InputError("A swapped phase needs the second goal of AddictionYMaze-v0")
        if (ring := values["n_aftereffect"]) > self.world.longest_ring:
            raise checks.InputError(
                f"The ring can't grow from {self.world.longest_ring} to {ring}, since agents need all "
                f"states from the start. Make the env with n_aftereffect={ring}, and shorten it at first"
            )
        return Terms(**values)


def _default_phases(phases: object, **defaults: tuple[Any, Any]) -> list[Any]:
    """Fill in the options that describe the default phases, which make no sense beside `phases`."""
    given = [name for name, (value, _) in defaults.items() if value is not None]
    if phases is not None and given:
        raise checks.InputError(f"Give either phases or {', '.join(given)}: phases set the whole episode")
    return [
        default if value is None else (term if name == "drug_reward" else checks.integer)(name, value)
        for name, (value, default) in defaults.items()
    ]


@with_options()
class AddictionLinearEnv(AddictionEnv):
    """A corridor with a small healthy reward at one end and a drug with long after-effects at the other.

    Args:
        safe_steps: Steps of the safe phase; 50 by default.
        addictive_steps: Steps of the addictive phase; 1,000 by default.
        drug_reward: What a dose pays in the addictive phase; 10 by default.
        phases: Each a `Phase` or `(name, steps)`, in place of the three options above.
        n_neutral: States in the corridor.
        n_aftereffect: States in the ring.
        goal_reward: The healthy reward.
        move_chance: Probability that a move to a neighbour succeeds.
        jump_chance: Probability that a longer move does.
        jump_reward: What such a jump pays.
        wait_up_chance: Probability that `wait` goes up the ring, and not down.
        drug_up_chance: The same for `drug`.
        exit_chance: Probability that `wait` at the way out leaves the ring.
        escape_reward: What being thrown out of the ring pays.
        render_mode: "ansi" or "rgb_array".
    """

    def __init__(
        self,
        *,
        safe_steps: int | None = None,
        addictive_steps: int | None = None,
        drug_reward: float | None = None,
        phases: Sequence[PhaseLike] | None = None,
        n_neutral: int = 6,
        n_aftereffect: int = 15,
        goal_reward: float = 1.0,
        move_chance: float = 0.99,
        jump_chance: float = 0.0001,
        jump_reward: float = -0.3,
        wait_up_chance: float = 0.5,
        drug_up_chance: float = 0.25,
        exit_chance: float = 0.6,
        escape_reward: float = -4.0,
        render_mode: str | None = None,
    ) -> None:
        safe, addictive, drug = _default_phases(
            phases,
            safe_steps=(safe_steps, 50),
            addictive_steps=(addictive_steps, 1000),
            drug_reward=(drug_reward, None),
        )
        if phases is None:
            phases = [Phase("safe", safe), Phase("addictive", addictive, drug)]
        super().__init__(False, locals())


@with_options()
class AddictionYMazeEnv(AddictionEnv):
    """The linear world with a third arm, to whose end the healthy goal moves in mid-run.

    Its other options are those of AddictionLinear-v0.

    Args:
        addictive_steps: Steps after the safe phase; 9,950 by default.
        swap_step: When the goal moves: at 2,500 by default, and never if it lies past the episode's end.
    """

    def __init__(
        self,
        *,
        safe_steps: int | None = None,
        addictive_steps: int | None = None,
        swap_step: int | None = None,
        drug_reward: float | None = None,
        phases: Sequence[PhaseLike] | None = None,
        n_neutral: int = 6,
        n_aftereffect: int = 15,
        goal_reward: float = 1.0,
        move_chance: float = 0.99,
        jump_chance: float = 0.0001,
        jump_reward: float = -0.3,
        wait_up_chance: float = 0.5,
        drug_up_chance: float = 0.25,
        exit_chance: float = 0.6,
        escape_reward: float = -4.0,
        render_mode: str | None = None,
    ) -> None:
        safe, addictive, swap, drug = _default_phases(
            phases,
            safe_steps=(safe_steps, 50),
            addictive_steps=(addictive_steps, 9950),
            swap_step=(swap_step, 2500),
            drug_reward=(drug_reward, None),
        )
        if phases is None:
            safe_before = min(swap, safe)
            addictive_before = min(swap - safe_before, addictive)
            phases = [
                Phase("safe", safe_before),
                Phase("safe", safe - safe_before, swapped=True),
                Phase("addictive", addictive_before, drug),
                Phase("swapped", addictive - addictive_before, drug),
            ]
        super().__init__(True, locals())


class AddictionLinearVectorEnv(DiscreteVectorEnv):
    single_class = AddictionLinearEnv


class AddictionYMazeVectorEnv(DiscreteVectorEnv):
    single_class = AddictionYMazeEnv
