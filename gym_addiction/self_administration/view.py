"""What `motivlab.watch` shows of the drug box."""

from motivcore import views
from motivcore.views import Panel, Plot, Recording, Series, View

_EVENTS = {"inactive": "inactive lever", "press": "drug lever", "dose": "infusion"}
_RARER_EVENTS = {"food": "food", "shock": "shock"}


def _panels(run: Recording) -> list[Panel]:
    shown = _EVENTS | {flag: name for flag, name in _RARER_EVENTS.items() if run.steps[flag].any()}
    so_far = run.steps.groupby(["episode", "day"])["dose"].cumsum()
    infusions = Plot("Infusions so far in the day", [Series("infusions", run.starts, so_far, "steps")])
    return [infusions, *_levels(run), views.events(run, shown)]


def _levels(run: Recording) -> list[Panel]:
    # A day's last step reports the level of the next morning, and not of that moment.
    level = Series("drug level", run.ends, run.steps["level"].mask(run.steps["away"] > 0))
    title = "Drug level and set point, in mg/kg"
    if "set_point" not in run.agent:
        return [Plot(title, [level], note="This agent has no set point.")]
    if "unit_dose" not in run.agent:
        own = Series("set point", run.ends, run.agent["set_point"])
        return [Plot("Drug level, in mg/kg", [level]), Plot("Set point, in the agent's own unit", [own])]
    set_point = run.agent["set_point"] * run.agent["unit_dose"]  # the agent counts in unit doses
    return [Plot(title, [level, Series("set point", run.ends, set_point)])]


VIEW = View(_panels, internals=("set_point", "unit_dose"))
