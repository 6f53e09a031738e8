"""A real rat's events as steps in the drug box, so that agents can be fitted to them."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gym_addiction.self_administration import dynamics
from gym_addiction.self_administration.box import Box
from gym_addiction.self_administration.days import DAY, HOUR, Day, DayLike, checked_days
from gym_addiction.self_administration.env import SelfAdministrationEnv
from gym_vigor.events import Session, sessions
from motivcore import checks
from motivcore.checks import InputError
from motivcore.operant.schedules import Lever, ProgressiveRatio, Schedule
from motivcore.reading.text import some
from motivlab.fitting import tables
from motivlab.readers import dates

_INFO = ("dose", "amount", "drug_reward", "level", "away")
# Of several responses in one step, the last in this list is the action.
_ACTIONS = {
    dynamics.INACTIVE_LEVER: ("inactive",),
    dynamics.FOOD_LEVER: ("food",),
    dynamics.DRUG_LEVER: ("press", "active"),
}


class _AsRecorded(Schedule):
    """Pays when the real box did."""

    owed = 0

    def chance(self, lever: Lever) -> float:
        self.owed -= (pays := self.owed > 0)
        return pays


def steps_from_events(events: pd.DataFrame, days: DayLike | Sequence[DayLike], **box: float) -> pd.DataFrame:
    """Replay each subject's presses and infusions in SelfAdministration-v0, and return the steps for `fit`.

    Args:
        events: An event table with `press` and `infusion` (or `reward`), and perhaps `inactive` and `food`.
        days: The `Day` that describes every session, or a list with one for each of a subject's sessions.
        box: Options of the env, such as `timeout_seconds` and `elimination`.
    """
    checks.options("option of the box", Box, box)
    described = checked_days(days if isinstance(days, Sequence) else [days])
    by_subject, counts, parts = defaultdict(list), Counter[str](), []
    for session in sessions(events, by=[]):
        by_subject[session.labels["subject"]].append(session)
    calendars = _calendars(events)
    for subject, own in by_subject.items():
        if isinstance(days, Sequence) and len(own) != len(described):
            raise InputError(f"Subject {subject} has {len(own)} sessions, and days lists {len(described)}")
        own_days = described * (len(own) // len(described))
        steps = _replayed(own, own_days, _days_skipped(own, calendars), Box(**box), counts)
        parts.append(steps.assign(subject=subject))
    table = pd.concat(parts, ignore_index=True)
    table.attrs["notes"] = [f"{count:,} {what}." for what, count in counts.items() if count]
    return table


def _replayed(
    own: Sequence[Session], days: Sequence[Day], days_off: Sequence[float], box: Box, counts: Counter[str]
) -> pd.DataFrame:
    schedule, rows = _AsRecorded(), list[list[Any]]()
    paid = [_payments(session, day, box) for session, day in zip(own, days)]
    lived = [
        dataclasses.replace(day, schedule=schedule, hours=_hours(session, day, times, box))
        for session, day, times in zip(own, days, paid)
    ]
    env = SelfAdministrationEnv(days=lived, **dataclasses.asdict(box))
    state, _ = env.reset(seed=0)
    for number, (session, day, times, skipped) in enumerate(zip(own, lived, paid, days_off), 1):
        if len(session.times) and session.times[-1] > day.hours * HOUR + box.step_seconds:
            raise InputError(
                f"{session.name} has an event at {session.times[-1]:g} s, after its day's {day.hours:g} "
                "hours; state its length, as in Day(hours=6)"
            )
        actions = np.zeros(box.steps_in(day), int)
        for lever, names in _ACTIONS.items():
            actions[_places(session.when(*names), len(actions), box)] = lever
        responses = sum(len(session.when(*names)) for names in _ACTIONS.values())
        kept = int(np.count_nonzero(actions))
        counts["presses shared a step with another, and are left out"] += responses - kept
        payments = np.bincount(_places(times, len(actions), box), minlength=len(actions))
        for action, due in zip(actions, payments):
            schedule.owed += due
            action = dynamics.DRUG_LEVER if schedule.owed and not state else action
            after, reward, _, _, info = env.step(action)
            rows.append([number, state, action, reward, after, box.step_seconds, *map(info.get, _INFO)])
            state = after
        rows[-1][-1] += skipped * DAY
        counts["infusions fell in a session's last timeout, and are left out"] += schedule.owed
        schedule.owed = 0
    return pd.DataFrame(rows, columns=["day", "state", "action", "reward", "next_state", "duration", *_INFO])


def _places(times: Any, count: int, box: Box) -> Any:
    return np.minimum(times // box.step_seconds, count - 1).astype(int)


def _payments(session: Session, day: Day, box: Box) -> Any:
    """Return when the schedule paid. In a cue test only the cue shows it."""
    if day.shock and 0 < day.shock_chance < 1:
        raise InputError(f"A replayed day's shock_chance must be 0 or 1; got {day.shock_chance}")
    if not (kind := next((name for name in ("infusion", "reward") if name in session.names), None)):
        raise InputError(f"The events have no 'infusion' or 'reward', only {', '.join(session.names)}")
    times = session.when("cue" if day.dose == 0 and "cue" in session.names else kind)
    if day.cue and (gap := np.diff(times).min(initial=np.inf)) < box.timeout_seconds - box.step_seconds:
        raise InputError(
            f"{session.name} has infusions {gap:g} s apart, within the timeout of {box.timeout_seconds:g} s; "
            "state timeout_seconds, or Day(cue=False) if there was none"
        )
    return times


def _hours(session: Session, day: Day, paid: Any, box: Box) -> float:
    """A session on a progressive ratio ended when the rat gave up."""
    if not isinstance(day.schedule, ProgressiveRatio):
        return day.hours
    end = session.times.max(initial=paid.max(initial=0) + box.give_up_seconds)
    return min(day.hours, float(end) / HOUR)


def _days_skipped(own: Sequence[Session], calendars: Sequence[pd.Series]) -> list[float]:
    """Return the days without a session, such as weekends, that follow each. They must be in order."""
    labels, gaps = pd.DataFrame([session.labels for session in own]), np.ones(len(own) - 1)
    for name in labels.select_dtypes("number").columns.intersection(["session", "day"]):
        steps = np.diff(labels[name])
        gaps = steps if name == "day" else np.minimum(steps, gaps)
    if "date" in labels and not tables.is_blank(labels["date"]).any() and len(own) > 1:
        gaps = _days_between(labels["date"], calendars)
    if (gaps < 1).any():
        raise InputError(
            f"{own[int((gaps < 1).argmax()) + 1].name} is not on a later day than the session before it. "
            "Sort the table by date, with one session a day"
        )
    return [*(gaps - 1), 0]


def _calendars(events: pd.DataFrame) -> list[pd.Series]:
    """Return each way of reading all of the table's dates, as a day for each."""
    given = events.get("date", pd.Series()).drop_duplicates()
    if (given := given[~tables.is_blank(given)]).empty:
        return []
    written = pd.Series([re.sub(r"[ T]\d+:\d\d.*", "", str(each)) for each in given], given)
    if written.str.fullmatch(r"\d{5}").all():  # Excel's count of days
        return [pd.to_datetime(written.astype(int), unit="D", origin="1899-12-30")]
    return [days for days in dates.readings(written).values() if days.notna().all()]


def _days_between(written: pd.Series, calendars: Sequence[pd.Series]) -> Any:
    found = {tuple(written.map(days).diff().dt.days.iloc[1:]) for days in calendars}
    if len(found) != 1:
        cause = "could have the day or the month first" if found else "aren't all dates of one form"
        raise InputError(f"The dates {some(written)} {cause}; write them as in 2026-01-31")
    return np.array(found.pop())
