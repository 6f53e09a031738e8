"""`scorecard`: any agents, through the same phenomena."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gym_addiction.self_administration.box import Box
from gym_addiction.self_administration.days import checked_days
from motivcore import checks
from motivcore.tasks import Columns
from motivlab.experiments.comparing import Entrant, named
from motivlab.experiments.engine import memory
from motivlab.experiments.engine.condition import Condition
from motivlab.parallel import workers as pools
from motivlab.parallel.progress import Progress
from motivlab.scorecards import report
from motivlab.scorecards.branching import Experiment, Job, simulate
from motivlab.scorecards.card import Cell, Scorecard, Settings
from motivlab.scorecards.evidence import SHOWN, Group, Phenomenon
from motivlab.scorecards.phenomena import PHENOMENA, takes_drug
from motivlab.scorecards.protocols import PROTOCOLS, Protocol

DEFAULT_SUBJECTS = 24
MAX_SUBJECTS = 100_000


def scorecard(
    agents: Sequence[Entrant] | Mapping[str, Entrant],
    *,
    subjects: int = DEFAULT_SUBJECTS,
    phenomena: Sequence[str] | Mapping[str, Phenomenon] | None = None,
    protocol: str | Protocol = "standard",
    seed: int = 0,
    workers: int | None = None,
    out: str | Path | None = None,
    progress: bool = True,
) -> Scorecard:
    """Put each agent through the phenomena of drug self-administration, with one set of parameters.

    Args:
        agents: As for `compare`: names, classes, or pairs of those and parameters. A dict gives them names.
        subjects: How many of each agent, and at least 2. The same subjects go through every experiment.
        phenomena: Names of some of the nine, or a dict of `Phenomenon`s of your own. By default all nine.
        protocol: A `Protocol` with other doses, hours and numbers of days, or the name of one in `PROTOCOLS`.
        seed: The seed of the whole run.
        workers: Cores to use; all by default. The result is the same with any number.
        out: A folder for the report, its figures and its tables.
        progress: Whether a long run shows its progress.
    """
    subjects, workers = checks.integer("subjects", subjects, 2, MAX_SUBJECTS), pools.count(workers)
    if not isinstance(protocol, Protocol):
        protocol = PROTOCOLS[checks.one_of("protocol", protocol, PROTOCOLS)]
    chosen, entrants = _chosen(phenomena), named(agents)
    plans = {name: _experiments(each, protocol) for name, each in chosen.items()}
    experiments = [days for plan in plans.values() for days in plan.values()]
    memory.require_rows(len(entrants) * subjects * sum(map(len, experiments)))
    every_day = list({id(day): day for days in experiments for day in days}.values())
    conditions = {}
    for name, (agent, own) in entrants.items():
        conditions[name] = Condition(
            "SelfAdministration-v0", agent, agent_kwargs=own, env_kwargs={"days": every_day}, seed=seed
        )
        conditions[name].check_draws(range(subjects))
    settings = Settings(list(entrants), chosen, subjects, checks.seed(seed), protocol)
    if out is not None:
        report.claim(Path(out), settings)
    # One figure for all rows, so that an agent that paces its learning by it has the same first days in each.
    usual = [days for each in PHENOMENA.values() for days in _experiments(each, protocol).values()]
    longest = max(sum(map(Box().steps_in, days)) for days in (*usual, *experiments))
    cells = {}
    with contextlib.closing(Progress("Simulating", subjects * len(conditions), shown=progress)) as bar:
        for place, (name, condition) in enumerate(conditions.items()):
            jobs = [
                Job(condition, each, experiments, longest) for each in condition.subjects(range(subjects))
            ]
            results = iter(_run(jobs, workers, bar, place * subjects))
            for row, plan in plans.items():
                groups = {
                    key: Group(days, protocol.training_days, next(results)) for key, days in plan.items()
                }
                cells[name, row] = _judged(chosen[row], groups)
    card = Scorecard(cells, settings)
    if out is not None:
        card.page = report.write(card, Path(out))
    return card


def _chosen(phenomena: Sequence[str] | Mapping[str, Phenomenon] | None) -> dict[str, Phenomenon]:
    if phenomena is None:
        return dict(PHENOMENA)
    if isinstance(phenomena, str) or not isinstance(phenomena, Sequence | Mapping) or not phenomena:
        raise checks.InputError(f"phenomena must be a list, such as ['escalation']; got {phenomena!r}")
    if not isinstance(phenomena, Mapping):
        return {name: PHENOMENA[checks.one_of("phenomenon", name, PHENOMENA)] for name in phenomena}
    for name, each in phenomena.items():  # a name becomes that of a file
        if not (
            isinstance(name, str) and re.fullmatch(r"[\w -]{1,80}", name) and isinstance(each, Phenomenon)
        ):
            raise checks.InputError(
                "phenomena must map names of letters, digits, spaces and hyphens to Phenomenon(function, "
                f"groups); got {name!r}: {each!r}"
            )
    return dict(phenomena)


def _experiments(phenomenon: Phenomenon, protocol: Protocol) -> dict[str, Experiment]:
    groups = phenomenon.groups(protocol) if callable(phenomenon.groups) else phenomenon.groups
    if not (
        isinstance(groups, Mapping) and groups and all(isinstance(v, list | tuple) for v in groups.values())
    ):
        raise checks.InputError(f"A phenomenon's groups must map names to lists of days; got {groups!r}")
    return {name: checked_days([*protocol.training(), *days]) for name, days in groups.items()}


def _run(jobs: Sequence[Job], workers: int, bar: Progress, done: int) -> list[Columns]:
    """Return each experiment's measures, by subject and day."""
    share_out = pools.in_threads if jobs[0].condition.is_compiled else pools.in_processes
    found: dict[int, list[Columns]] = {}
    finished = share_out(simulate, jobs, workers, lambda running: bar.update(done + len(found) + running))
    with contextlib.closing(finished):
        found.update(finished)
    by_experiment = zip(*(found[subject] for subject in range(len(jobs))))
    return [{name: np.stack([each[name] for each in rats]) for name in rats[0]} for rats in by_experiment]


def _judged(phenomenon: Phenomenon, groups: Mapping[str, Group]) -> Cell:
    evidence, rats = phenomenon.judge(groups), next(iter(groups.values()))
    if phenomenon.needs_acquisition:
        measured, acquired = evidence.measured, takes_drug(rats)
        if acquired.verdict != SHOWN:
            measured += (
                f"; {rats.trained('infusions').mean():.1f} infusions after training, and 10 are needed"
            )
        evidence = evidence._replace(measured=measured, criteria=[acquired, *evidence.criteria])
    return Cell(evidence, groups)
