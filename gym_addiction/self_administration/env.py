"""Drug self-administration as a Gymnasium env."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from gym_addiction.self_administration import dynamics
from gym_addiction.self_administration.box import Box
from gym_addiction.self_administration.days import DAY, Day, DayLike, checked_days, window_names
from gym_addiction.self_administration.view import VIEW
from motivcore import checks
from motivcore.env import DiscreteKernelEnv
from motivcore.kernels import EnvKernels, batched
from motivcore.operant import schedules
from motivcore.operant.schedules import Lever
from motivcore.options import readout, with_options
from motivcore.tasks import Columns, EventTable, Measure, Totals
from motivcore.vector import DiscreteVectorEnv
from motivcore.views import View

_EVENTS = {name: "infusion" if name == "dose" else name for name in dynamics.FLAGS[:6]}
_WEEK = (Day(),) * 7


@with_options()
class SelfAdministrationEnv(DiscreteKernelEnv):
    """A rat presses a lever for intravenous drug. One episode is the whole experiment, ended by truncation.

    The actions are 0 rest, 1 the drug lever, 2 the inactive lever and 3 the food lever. The observation is
    0 while the levers are live, and counts up from 1 through a timeout. See docs/self-administration.md.

    Args:
        days: A `Day`, or a dict of its fields, for each day. By default seven of `Day()`.
        step_seconds: The length of a step.
        timeout_seconds: How long the cue is on and the levers do nothing.
        press_cost: What any press takes off the reward.
        unit_dose: The dose whose reward is 1, in mg/kg.
        absorption: The share of the depot that reaches the brain in 4 s.
        elimination: The share of the drug level that is cleared in 4 s.
        give_up_seconds: A day on a progressive ratio ends after this long without an infusion.
        render_mode: "ansi" or "rgb_array".
    """

    info_flags, info_numbers, time_away = dynamics.FLAGS, dynamics.NUMBERS, "away"
    headline = ("infusions", "intake", "active_presses", "inactive_presses", "breakpoint")
    measure_descriptions = MappingProxyType({"active_presses": Measure(beside="inactive_presses")})
    event_table = EventTable(_EVENTS, time="day_seconds", session="day")

    def __init__(
        self,
        *,
        days: Sequence[DayLike] = _WEEK,
        step_seconds: float = Box.step_seconds,
        timeout_seconds: float = Box.timeout_seconds,
        press_cost: float = Box.press_cost,
        unit_dose: float = Box.unit_dose,
        absorption: float = Box.absorption,
        elimination: float = Box.elimination,
        give_up_seconds: float = Box.give_up_seconds,
        render_mode: str | None = None,
    ) -> None:
        given = locals()
        self.box = Box(**{name: given[name] for name in Box.__dataclass_fields__})
        kernels = dynamics.kernels(self._adopt(checked_days(days)))
        super().__init__(kernels, self.box.timeout_steps + 1, len(dynamics.ACTIONS), render_mode)

    @batched
    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._is_in_python and self._running and np.array_equal(action, dynamics.DRUG_LEVER):
            self._tell_probability()
        return DiscreteKernelEnv.step(self, action)

    def kernels(self) -> EnvKernels | None:
        return None if self._is_in_python else self._kernels

    def replan(self, days: Sequence[DayLike]) -> None:
        """Replace the list of days, as when a copy of a trained rat goes on to another test."""
        days, record = checked_days(days), self._kernels.records[0]
        begun = record.day + (record.day_step > 0) if self._running else 0
        if days[:begun] != self.days[:begun] or (self._running and len(days) <= record.day):
            raise checks.InputError(f"The new days must start with the {begun} that have begun, and go on")
        self._share(self._adopt(days))

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        return {name: (i * DAY, (i + 1) * DAY) for i, name in enumerate(self._window_names)}

    def measures(self, totals: Totals) -> Columns:
        return {
            "day": totals["day_max"],
            "infusions": totals["dose"],
            "first_hour_infusions": totals["first_hour_dose"],
            "active_presses": totals["press"],
            "inactive_presses": totals["inactive"],
            "intake": totals["amount"],
            "breakpoint": np.where(totals["progressive"] > 0, totals["completed_ratio_max"], np.nan),
            "food_rewards": totals["food"],
            "shocks": totals["shock"],
        }

    def watch_view(self) -> View:
        return VIEW

    def render(self) -> Any:
        from gym_addiction.self_administration import drawing

        if self.render_mode is None:
            return None
        record = self._kernels.records[0]
        today = min(record.day, len(self.days) - 1)
        steps = record.day_step if today == record.day else self.box.steps_in(self.days[today])
        scene = drawing.Scene(
            today + 1,
            self.days[today],
            steps * self.box.step_seconds,
            record.level,
            bool(record.timeout),
            [name for name, is_set in zip(self.info_flags, record.info_flags) if is_set],
        )
        return drawing.as_text(scene) if self.render_mode == "ansi" else drawing.as_image(scene)

    @readout
    def days(self) -> tuple[Day, ...]:
        return self._days

    @readout
    def level(self) -> float:
        """The drug level, in mg/kg."""
        return float(self._kernels.records["level"].item())

    @property
    def state_labels(self) -> list[str]:
        return ["live", *(f"timeout {i + 1}" for i in range(self.box.timeout_steps))]

    @property
    def action_labels(self) -> list[str]:
        return list(dynamics.ACTIONS)

    def _adopt(self, days: tuple[Day, ...]) -> Any:
        """Take on these days, and return the kernels' tables for them."""
        _, rows, _ = tables = self.box.tables(days)
        self._window_names, self._days = window_names(days), days
        self.episode_steps, self.episode_seconds = int(rows["steps"].sum()), len(days) * DAY
        self._is_in_python = schedules.IN_PYTHON in rows["kind"]
        return tables

    def _tell_probability(self) -> None:
        record = self._kernels.records[0]
        if not record.timeout:
            presses, *rest = (record[name].item() for name in Lever._fields)
            schedule = schedules.read(self.days[record.day].schedule)
            record.told_probability = schedules.answer(schedule, "chance", Lever(presses + 1, *rest))


class SelfAdministrationVectorEnv(DiscreteVectorEnv):
    single_class = SelfAdministrationEnv
