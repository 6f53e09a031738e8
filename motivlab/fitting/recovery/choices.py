"""The choices of agents with known parameters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from motivlab.experiments.draws import Draw
from motivlab.experiments.engine import envs
from motivlab.experiments.running import run
from motivlab.fitting.choices.parameters import FreeParameters
from motivlab.fitting.groups.scales import Scale
from motivlab.fitting.models import Model
from motivlab.fitting.ranges import Range, stated_ranges
from motivlab.fitting.recovery.populations import Simulated, truths, with_true

DEFAULT_ENV = "AddictionLinear-v0"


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
    typical = usual(models, env, env_kwargs)
    definite = {
        name: replace(model, free=dict.fromkeys(typical[name]) | stated_ranges(model.free or []))
        for name, model in models.items()
    }
    simulated = Simulated(definite, {}, {}, {"env": env, "env_kwargs": env_kwargs})
    for name, population in with_true(typical, true).items():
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


def usual(
    models: Mapping[str, Model],
    env: envs.EnvLike = DEFAULT_ENV,
    env_kwargs: Mapping[str, Any] | None = None,
    **_: Any,
) -> dict[str, dict[str, tuple[Draw, Scale]]]:
    """Return, by model and free parameter, the values that are simulated by default, and their scale."""
    world, found = envs.make(envs.resolve(env), dict(env_kwargs or {})), {}
    for name, model in models.items():
        free = FreeParameters(model, world)
        ranges = free.ranges(*free.noises[:1])  # where the choice rule is open, the agent's first
        found[name] = {key: (_draw(free, key, each), Scale.of(each)) for key, each in ranges.items()}
    return found


def _draw(free: FreeParameters, name: str, searched: Range) -> Draw:
    """Draw over the range that the user gave, or else over the values that are declared typical."""
    kind = "integers" if searched.is_whole else "loguniform" if searched.is_logarithmic else "uniform"
    declared = free.declared.get(name)
    if free.stated.get(name) or not (declared and declared.typical):
        return Draw(kind, searched.low, searched.high)
    return Draw("uniform" if kind == "loguniform" and declared.scale != "log" else kind, *declared.typical)
