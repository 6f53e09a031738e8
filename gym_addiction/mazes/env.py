"""The linear world and the Y-maze as Gymnasium envs."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gym_addiction.mazes import dynamics, tables
from gym_addiction.mazes.measures import DESCRIPTIONS, HEADLINE, measures
from gym_addiction.mazes.phases import Phase, PhaseLike, life, reward
from gym_addiction.mazes.world import World
from motivcore import checks
from motivcore.env import DiscreteKernelEnv
from motivcore.tasks import Columns, Totals
from motivcore.vector import DiscreteVectorEnv

PAPER_DISCOUNT = 0.9


class AddictionEnv(DiscreteKernelEnv):
    """One episode is one life: every phase in turn, ended by truncation."""

    info_flags = tables.EVENTS
    headline, measure_descriptions = HEADLINE, DESCRIPTIONS

    def __init__(self, world: World, phases: Sequence[PhaseLike], render_mode: str | None) -> None:
        self.world, self.phases = world, life(phases)
        if not world.has_third_arm and any(phase.terms.swapped for phase in self.phases):
            raise checks.InputError("A swapped phase needs the second goal of AddictionYMaze-v0")
        super().__init__(dynamics.kernels(world, self.phases), world.n_states, world.n_actions, render_mode)
        self.episode_steps = sum(phase.steps for phase in self.phases)
        self.info_labels = {"phase": [phase.name for phase in self.phases]}

    def render(self) -> Any:
        from gym_addiction.mazes import drawing

        if self.render_mode is None:
            return None
        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        return draw(self.world, self.phase, self.state, self._kernels.records["age"].item())

    @property
    def state(self) -> int:
        return int(self._kernels.records["state"].item())

    @property
    def phase(self) -> Phase:
        """The phase in which the next step will be taken."""
        return self.phases[int(self._kernels.records["phase"].item())]

    @property
    def P(self) -> tables.GymTable:
        """The current phase's table: `P[state][action]` lists (probability, next state, reward, False)."""
        if self.phase not in self._gym_tables:
            self._gym_tables[self.phase] = tables.table(self.world, self.phase.terms).as_dict()
        return self._gym_tables[self.phase]

    @functools.cached_property
    def _gym_tables(self) -> dict[Phase, tables.GymTable]:
        return {}

    @property
    def state_labels(self) -> list[str]:
        return self.world.state_labels()

    @property
    def action_labels(self) -> list[str]:
        return self.world.action_labels()

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        windows: dict[str, tuple[float, float]] = {}
        start, seen = 0, Counter[str]()
        for phase in self.phases:
            name = phase.name
            while name in windows:
                seen[phase.name] += 1
                name = f"{phase.name} {seen[phase.name] + 1}"
            windows[name] = start, start + phase.steps
            start += phase.steps
        return windows

    def measures(self, totals: Totals) -> Columns:
        extra = {"empty_goal_entries": totals["entered_empty_goal"]} if self.world.has_third_arm else {}
        return measures(totals) | extra

    def facts(self, agent: Any) -> dict[str, Any]:
        from gym_addiction.mazes.solution import drug_is_optimal

        discount = getattr(agent, "discount", None)
        discount = PAPER_DISCOUNT if discount is None else discount
        terms = {phase.terms for phase in self.phases}
        return {"drug_optimal": any(drug_is_optimal(self.world, each, discount) for each in terms)}


def _life_options(phases: object, **defaults: tuple[Any, Any]) -> list[Any]:
    """Fill in the options that describe the default life, which make no sense beside `phases`."""
    given = [name for name, (value, _) in defaults.items() if value is not None]
    if phases is not None and given:
        raise checks.InputError(f"Give either phases or {', '.join(given)}: phases set the whole life")
    values = {name: default if value is None else value for name, (value, default) in defaults.items()}
    return [(reward if name == "drug_reward" else checks.integer)(name, values[name]) for name in values]


def _world(has_third_arm: bool, options: Mapping[str, Any]) -> World:
    names = list(World.__dataclass_fields__)[1:]
    return World(has_third_arm, *(options[name] for name in names))


class AddictionLinearEnv(AddictionEnv):
    """A corridor with a small healthy reward at one end and a drug with long after-effects at the other.

    By default a life has 50 `safe_steps` and 1,000 `addictive_steps`, with a `drug_reward` of 10.
    docs/addiction-worlds.md describes the spaces, rewards and options.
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
        safe, addictive, drug = _life_options(
            phases,
            safe_steps=(safe_steps, 50),
            addictive_steps=(addictive_steps, 1000),
            drug_reward=(drug_reward, 10.0),
        )
        if phases is None:
            phases = [Phase("safe", safe), Phase("addictive", addictive, drug)]
        super().__init__(_world(False, locals()), phases, render_mode)


class AddictionYMazeEnv(AddictionEnv):
    """The linear world with a third arm, to whose end the healthy goal moves in mid-life.

    By default a life has 50 `safe_steps` and 9,950 `addictive_steps`, with a `drug_reward` of 10. The
    goal moves at `swap_step` 2,500, or never if that lies past the life's end.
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
        safe, addictive, swap, drug = _life_options(
            phases,
            safe_steps=(safe_steps, 50),
            addictive_steps=(addictive_steps, 9950),
            swap_step=(swap_step, 2500),
            drug_reward=(drug_reward, 10.0),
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
        super().__init__(_world(True, locals()), phases, render_mode)


class AddictionLinearVectorEnv(DiscreteVectorEnv):
    single_class = AddictionLinearEnv


class AddictionYMazeVectorEnv(DiscreteVectorEnv):
    single_class = AddictionYMazeEnv
