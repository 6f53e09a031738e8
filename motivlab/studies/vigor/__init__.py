"""The claims of Niv, Daw, Joel & Dayan (2007), and the classic findings that its model is known for."""

from motivlab.studies.base import Collection
from motivlab.studies.vigor import (
    dopamine,
    latencies,
    learners,
    limits,
    matching,
    motivation,
    schedules,
    time_course,
)

COLLECTION = Collection(
    "Response vigor (Niv, Daw, Joel & Dayan 2007)",
    "An animal chooses what to do and how fast. Speed costs effort, and slowness forgoes the average reward "
    "rate, which tonic dopamine reports. The equations are the paper's. Every parameter is this project's "
    "own choice, as are the eating time and the utility of doing something else, because only the paper's "
    "abstract and appendix were at hand. The reproduction is therefore qualitative, and the criteria are "
    "ours too. Exact long-run values stand beside simulated animals, each of which has one 30-minute session "
    "and a 95% interval over animals. A claim must hold for both.",
    {
        "vigor-latencies": latencies.study,
        "vigor-dopamine": dopamine.study,
        "vigor-time-course": time_course.study,
        "vigor-hyperbola": schedules.hyperbola,
        "vigor-matching": matching.study,
        "vigor-ratios": schedules.ratios,
        "vigor-motivation": motivation.study,
        "vigor-learners": learners.study,
        "vigor-limits": limits.study,
    },
    (
        "Depletion nearly stops the model on RI30, where rats are little affected.",
        "Pre-feeding spares FR1 in the model as depletion does, where rats slow at every ratio.",
        "A steady flow of free reward cancels in Eq. 2 and changes nothing.",
        "An irrelevant drive does nothing on RR10, and hunger doesn't quicken every action on RI30.",
        "The hyperbola's bend comes from the eating time, and pressing falls again on richer intervals.",
        "On small ratios the model presses faster than a rat can.",
    ),
)
