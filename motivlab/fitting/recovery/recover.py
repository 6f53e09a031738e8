"""`recover`: simulate subjects with known parameters, fit them, and see what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivlab.experiments.engine import envs
from motivlab.fitting.fit import are_distributions, fit, taken_by
from motivlab.fitting.models import Models, named
from motivlab.fitting.parallel import Parallel
from motivlab.fitting.recovery import choices, groups, latencies
from motivlab.fitting.recovery.power import GroupRecovery
from motivlab.fitting.recovery.result import Recovery
from motivlab.parallel import workers as pools

MAX_SUBJECTS = 100_000
MAX_STUDIES, DEFAULT_STUDIES = 100_000, 100


def recover(
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    true: Mapping[str, Any] | None = None,
    subjects: int | Sequence[int] = 50,
    hierarchical: bool = False,
    difference: Mapping[str, float] | None = None,
    studies: int | None = None,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    steps: int | None = None,
    schedule: Any = None,
    presses: int | None = None,
    resolution: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Recovery | GroupRecovery:
    """Simulate each model, and fit every model to every simulated subject.

    Args:
        model: As in `fit`, and so are `free` and `fixed`.
        true: The simulated subjects' parameters, each a value, a (low, high) or a `Draw`.
        subjects: How many of each model. In a hierarchical study, how many in each group, or a list of such
            sizes.
        hierarchical: Whether to simulate whole studies of two groups, and give each a group fit. A (low,
            high) in `true` then holds the middle 95% of the first group.
        difference: How far the second group's parameters lie above the first's, on their fitting scales.
        studies: How many studies of each model and size; 100 by default.
        env: Where agents make their choices; the linear addiction world by default.
        env_kwargs: The options of that env, or of the chamber.
        steps: The length of each subject's run; one episode by default.
        schedule: For response times: RR10 by default.
        presses: For response times: how many each subject makes; 200 by default.
        resolution: For response times: the tick of the clock in seconds. By default times are exact.
    """
    models = named(model, free, fixed)
    running: dict[str, Any] = {"seed": checks.seed(seed), "workers": workers, "progress": progress}
    options = {
        "env": env,
        "env_kwargs": env_kwargs,
        "steps": steps,
        "schedule": schedule,
        "presses": presses,
        "resolution": resolution,
    }
    kind: Any
    kind, data_name = (latencies, "response times") if are_distributions(models) else (choices, "choices")
    options = taken_by(kind.simulate, data_name, options)
    if hierarchical:
        sizes = [
            checks.integer("subjects", each, 2, MAX_SUBJECTS) for each in np.ravel(subjects).tolist() or [0]
        ]
        count = checks.integer("studies", DEFAULT_STUDIES if studies is None else studies, 1, MAX_STUDIES)
        populations = groups.populations(kind.usual(models, **options), true)
        study = groups.Study(
            kind.simulate, options, models, populations, groups.differences(difference, populations), seed
        )
        jobs = [(size, number) for size in sorted(set(sizes)) for number in range(count)]
        found = Parallel(pools.count(workers), progress).map(
            "simulated studies", study, jobs, in_threads=False
        )
        rows, winners = (pd.concat(each, ignore_index=True) for each in zip(*found))
        return GroupRecovery(rows, winners, populations, study.difference)
    if difference is not None or studies is not None:
        raise InputError("difference and studies need hierarchical=True (--hierarchical)")
    made = kind.simulate(
        models, true, checks.integer("subjects", subjects, 1, MAX_SUBJECTS), running, **options
    )
    fits = {name: fit(data, made.models, **made.fit_options, **running) for name, data in made.data.items()}
    return Recovery(fits, made.truths)
