"""The choices of agents with known parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from motivlab.experiments.draws import Draw
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.choices.fittable import free_parameters
from motivlab.fitting.models import Model
from motivlab.fitting.ranges import Range, checked_ranges
from motivlab.fitting.recovery.populations import Simulated, truths, with_true

DEFAULT_ENV = "AddictionLinear-v0"
# Whom recovery simulates unless it is told otherwise. Other parameters are drawn over their search range.
AGENT_POPULATION = {
    "learning_rate": Draw("uniform", 0.05, 0.8),
    "inverse_temperature": Draw("loguniform", 1, 10),
    "epsilon": Draw("uniform", 0.05, 0.3),
    "discount": Draw("uniform", 0.5, 0.95),
    "model_decay": Draw("uniform", 0, 0.1),
    "dopamine_surge": Draw("uniform", 0.2, 3),
}


def simulate(
    models: Mapping[str, Model],
    true: Mapping[str, Any] | None,
    subjects: int,
    running: Mapping[str, Any],
    *,
    env: envs.EnvLike = DEFAULT_ENV,
    env_kwargs: Mapping[str, Any] | None = None,
    steps: int | None = None,
) -> Simulated:
    models = {name: _with_first_rule(each) for name, each in models.items()}
    simulated = Simulated(models, {}, {}, {"env": env, "env_kwargs": env_kwargs})
    for name, population in with_true(
        {name: _population(each) for name, each in models.items()}, true
    ).items():
        simulated.data[name] = run(
            env,
            models[name].agent,
            agent_kwargs={**models[name].fixed, **population},
            env_kwargs=env_kwargs,
            subjects=subjects,
            steps=steps,
            record=True,
            **running,
        ).steps
        simulated.truths[name] = truths(population, running["seed"], subjects)
    return simulated


def _with_first_rule(model: Model) -> Model:
    free, noises = free_parameters(model)
    return replace(model, free=free | dict.fromkeys(noises[:1]))


def _population(model: Model) -> dict[str, Any]:
    """Draw each free parameter over the range that the user gave it, or else as is usual."""
    assert isinstance(model.free, Mapping)
    usual = {name: each for name, each in AGENT_POPULATION.items() if not model.free.get(name)}
    return {name: usual.get(name) or _over(scale) for name, scale in checked_ranges(model.free).items()}


def _over(scale: Range) -> Draw:
    kind = "integers" if scale.is_whole else "loguniform" if scale.is_logarithmic else "uniform"
    return Draw(kind, scale.low, scale.high)
