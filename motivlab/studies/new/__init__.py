"""This project's own studies. They use only the public API, so they also serve as examples of it."""

from motivlab.studies.base import Collection
from motivlab.studies.new import breakpoints, complexity, relapse, treatments

COLLECTION = Collection(
    title="New studies",
    introduction="These questions and designs are this project's. They test no claim of either paper.",
    studies={
        "complexity": complexity.study,
        "relapse": relapse.study,
        "treatments": treatments.study,
        "breakpoints": breakpoints.study,
    },
)
