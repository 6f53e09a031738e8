"""The studies that `motivlab reproduce` runs. Each package here lists its own in a `COLLECTION`."""

import importlib
from collections.abc import Sequence

from motivcore import checks
from motivlab.studies.base import Collection

PAPERS = ("addiction", "vigor")
_COLLECTIONS = (*PAPERS, "new")


def _collection(name: str) -> Collection:
    found: Collection = importlib.import_module(f"{__name__}.{name}").COLLECTION
    return found


def collections() -> dict[str, Collection]:
    return {name: _collection(name) for name in _COLLECTIONS}


def select(names: Sequence[str]) -> list[Collection]:
    """Return the collections that hold these collections' or studies' names, cut down to them."""
    if set(names) <= set(_COLLECTIONS):
        return [_collection(name) for name in _COLLECTIONS if name in names]
    found = collections()
    for name in names:
        checks.one_of("study", name, [*found, *(study for each in found.values() for study in each.studies)])
    chosen = [
        each._replace(studies={name: run for name, run in each.studies.items() if {name, whole} & set(names)})
        for whole, each in found.items()
    ]
    return [each for each in chosen if each.studies]
