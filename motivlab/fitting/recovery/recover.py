"""`recover`: simulate subjects with known parameters, fit them, and see what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any

from motivcore import checks
from motivlab.experiments.engine import envs
from motivlab.fitting.fit import are_distributions, fit, taken_by
from motivlab.fitting.models import Models, named
from motivlab.fitting.recovery import choices, latencies
from motivlab.fitting.recovery.result import Recovery

MAX_SUBJECTS = 100_000


def recover(
    model: Models,
    *,
    free: Sequence[str] | Mapping[str, Any] | None = None,
    fixed: Mapping[str, Any] | None = None,
    true: Mapping[str, Any] | None = None,
    subjects: int = 50,
    env: envs.EnvLike | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    steps: int | None = None,
    schedule: Any = None,
    presses: int | None = None,
    resolution: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
) -> Recovery:
    """Simulate each model, and fit every model to every simulated subject.

    Args:
        model: As in `fit`, and so are `free` and `fixed`.
        true: The simulated subjects' parameters, each a value, a (low, high) or a `Draw`.
        subjects: How many of each model.
        env: Where agents make their choices; the linear addiction world by default.
        env_kwargs: The options of that env, or of the chamber.
        steps: The length of each subject's run; one episode by default.
        schedule: For response times: RR10 by default.
        presses: For response times: how many each subject makes; 200 by default.
        resolution: For response times: the tick of the clock in seconds. By default times are exact.
    """
    models, subjects = named(model, free, fixed), checks.integer("subjects", subjects, 1, MAX_SUBJECTS)
    running: dict[str, Any] = {"seed": checks.seed(seed), "workers": workers, "progress": progress}
    options = {
        "env": env,
        "env_kwargs": env_kwargs,
        "steps": steps,
        "schedule": schedule,
        "presses": presses,
        "resolution": resolution,
    }
    simulate: Any
    simulate, data_name = (
        (latencies.simulate, "response times") if are_distributions(models) else (choices.simulate, "choices")
    )
    made = simulate(models, true, subjects, running, **taken_by(simulate, data_name, options))
    fits = {name: fit(data, made.models, **made.fit_options, **running) for name, data in made.data.items()}
    return Recovery(fits, made.truths)
