"""What `motivlab.watch` shows of a maze, ours or a user's."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gym_addiction.mazes.core.canvas import COLOURS
from gym_addiction.mazes.core.env import TableEnv
from gym_addiction.mazes.core.measures import offers_choice
from gym_addiction.mazes.core.rules import DOSE, HEALTHY_REWARD, RARE, Rules
from motivcore import views
from motivcore.mdp.table import Table
from motivcore.views import AgentTables, Floats, Map, Panel, Recording, View

MOST_STATES = MOST_LINKS = 600  # more couldn't be told apart on a map
_LEAST_RADIUS = 5.0  # crowded states overlap, rather than vanish
_TIE = 1e-12  # values that differ by less than this share are equal but for rounding
_EVENTS = {HEALTHY_REWARD: "healthy reward", DOSE: "dose"}
_PAIR = {"Healthy": "healthy", "Hooked": "addicted_by_doses"}

# Given the tables that were in force, this returns each state's centre on a canvas, and their radius.
Placing = Callable[[Sequence[Rules]], tuple[Floats, float]]


class _Opinion(NamedTuple):
    """What one part of an agent makes of each state."""

    values: Floats | None
    choices: Floats | None  # [state, action]: how often it would pick the action


class _Frame(NamedTuple):
    rules: Rules
    policy: _Opinion
    habit: _Opinion
    plan: _Opinion


def _greedy(tables: Floats | None) -> _Opinion:
    """V(s) = max over a of Q(s, a), and the best actions with ties shared. Both are means over the tables."""
    if tables is None:
        return _Opinion(None, None)
    best = tables.max(-1, keepdims=True)
    is_best = np.where(np.isfinite(best), np.isclose(tables, best, rtol=_TIE, atol=0), np.nan)
    return _Opinion(best[..., 0].mean(0), (is_best / is_best.sum(-1, keepdims=True)).mean(0))


def view(env: TableEnv, placing: Placing) -> View:
    names, actions = (list(map(str, getattr(env, each))) for each in ("state_labels", "action_labels"))
    has_choice = offers_choice(env.info_flags)
    events = _EVENTS if has_choice else {each: each for each in env.info_flags}

    def frame(agent: AgentTables) -> _Frame:
        habit = _greedy(None if agent.q is None else agent.q[None])
        return _Frame(env._rules_now(), _Opinion(None, agent.policy), habit, _greedy(agent.plans))

    def panels(run: Recording) -> list[Panel]:
        path = views.path(run, names)
        plots = [views.total_reward(run), *([views.events(run, events)] if events else [])]
        if not run.frames:
            return [path._replace(note=f"A world of over {MOST_STATES} states has no map."), *plots]
        maps = [each._replace(labels=env._names()[0]) for each in _maps(run.frames, placing, names, actions)]
        return [*maps, path, *plots]

    return View(panels, frame=frame if len(names) <= MOST_STATES else None, pair=_PAIR if has_choice else {})


def _maps(frames: Sequence[_Frame], placing: Placing, names: list[str], actions: list[str]) -> list[Map]:
    in_force = list(dict.fromkeys(each.rules for each in frames))
    (places, radius), links = placing(in_force), _links([each.table for each in in_force])
    blank = Map("", places * (1, -1), max(radius, _LEAST_RADIUS), names, links[:MOST_LINKS])
    cut = f" Only the likeliest {MOST_LINKS} moves have arrows." * (len(links) > MOST_LINKS)

    def filled(title: str, opinions: list[_Opinion], note: str) -> Map:
        unknown = np.full((len(names), len(actions)), np.nan)
        choices = [unknown if each.choices is None else each.choices for each in opinions]
        flows = [_flows(each.rules.table, chosen, blank.links) for each, chosen in zip(frames, choices)]
        values = [unknown[:, 0] if each.values is None else each.values for each in opinions]
        remarks = [[_favourite(row, actions) for row in each] for each in choices]
        tables: dict[str, Any] = {"flows": flows, "values": values, "remarks": remarks}
        return blank._replace(title=title, note=note + cut, **tables)

    policy, habit, plan = (list(each) for each in list(zip(*frames))[1:])
    has_policy, has_habit, has_plan = (
        any(each.choices is not None for each in opinions) for opinions in (policy, habit, plan)
    )
    note = "The darker an arrow, the likelier the move. The black ring is the subject."
    first = filled("Place and policy", policy, note if has_policy else "This agent doesn't tell its policy.")
    maps = [
        first._replace(values=None, roles=np.array([each.rules.roles for each in frames]), colours=COLOURS)
    ]
    note = "Each state's best action: its value, and where it leads."
    if has_habit:
        maps.append(filled("The habit's values" if has_plan else "Learned values", habit, note))
    if has_plan:
        maps.append(filled("The plan's values", plan, f"{note} Means over fresh plans."))
    return maps


def _links(tables: Sequence[Table]) -> Any:
    """Return the pairs of states between which some action may move, the likeliest first."""
    likeliest = np.zeros((tables[0].n_states,) * 2)
    for table in tables:
        np.maximum.at(likeliest, (table.state, table.next_state), table.probability)
    np.fill_diagonal(likeliest, 0)
    links = np.argwhere(likeliest >= RARE)
    return links[np.argsort(-likeliest[*links.T], kind="stable")]


def _flows(table: Table, choices: Floats, links: Any) -> Floats:
    """P(s' | s) = sum over a of P(a | s) P(s' | s, a), for each link from s to s'."""
    moves = np.zeros((table.n_states, table.n_states))
    np.add.at(moves, (table.state, table.next_state), choices.ravel()[table.row] * table.probability)
    flows: Floats = moves[*links.T]
    return flows


def _favourite(choices: Floats, actions: list[str]) -> str:
    if not np.isfinite(top := choices.max()):
        return "choice unknown"
    best = np.flatnonzero(choices >= top * (1 - _TIE))
    return f"{actions[best[0]]}: {top:.0%}" if len(best) == 1 else f"{len(best)} actions tie: {top:.0%} each"
