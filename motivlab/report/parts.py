"""Running studies, and drawing their figures."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from motivlab.parallel import progress, workers
from motivlab.report import pages
from motivlab.report.earlier import QUICK_NOTICE
from motivlab.studies.base import Collection, StudyResult, StudySettings


class Part(NamedTuple):
    name: str
    result: StudyResult
    png: bytes
    pdf: bytes


def run_studies(collections: Sequence[Collection], settings: StudySettings) -> list[Part]:
    """Compiling and drawing keep only one core busy. So, given all cores, two collections run at once."""
    at_once = 1 if settings.workers else min(2, workers.count(None))
    # Two progress bars would write over each other.
    later = dataclasses.replace(settings, progress=settings.progress and at_once == 1)
    items = [(each, later if place else settings) for place, each in enumerate(collections)]
    with contextlib.closing(workers.in_processes(_run_collection, items, at_once)) as finished:
        found = dict(finished)
    return [part for place in sorted(found) for part in found[place]]


def _run_collection(item: tuple[Collection, StudySettings], pulse: Callable[[float], None]) -> list[Part]:
    (collection, settings), parts = item, []
    for name, study in collection.studies.items():
        began = time.monotonic()
        result = study(settings)
        png = pages.as_png(result.figure, QUICK_NOTICE if settings.quick else None)
        parts.append(Part(name, result, png, pages.as_pdf(result.figure)))
        progress.say(f"{name}: {time.monotonic() - began:.1f} s")
        pulse(0)
    return parts
