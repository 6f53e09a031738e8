"""Finding what a task declares about its trials."""

import gymnasium as gym

from motivcore.checks import InputError
from motivcore.tasks import Task
from motivcore.trials import TrialDesign
from motivlab.experiments.engine import envs


def find(task: envs.EnvLike) -> tuple[Task, TrialDesign]:
    found = Task(envs.make(envs.resolve(task), {}))
    if (design := found.hook("trial_design")) is None:
        known = [each for each in envs.own_ids() if hasattr(envs.creator(gym.spec(each)), "trial_design")]
        raise InputError(f"{task} has no trial_design, and so no trials. These have: {', '.join(known)}")
    return found, design
