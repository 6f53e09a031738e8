"""Running studies and writing their report: one page, with a figure and tables for each study."""

import base64
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd

from motivcore import checks
from motivcore.files import replacing
from motivlab.analysis.tables import write_csv
from motivlab.experiments.storage import provenance
from motivlab.parallel import workers
from motivlab.studies.base import Claim, Collection, StudyResult, StudySettings

_DOTS_AN_INCH = 160
_SIGNATURE = '<meta name="generator" content="motivlab">'


class Part(NamedTuple):
    name: str
    collection: Collection
    finding: StudyResult


def write(collections: Sequence[Collection], settings: StudySettings, folder: Path) -> list[Part]:
    checks.integer("seed", settings.seed, 0, 2**32 - 1)
    workers.count(settings.workers)
    page = folder / "index.html"
    if page.exists() and _SIGNATURE.encode() not in page.read_bytes():
        raise checks.InputError(f"{page} is not a report of motivlab's; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    parts = []
    for collection in collections:
        for name, study in collection.studies.items():
            began = time.monotonic()
            parts.append(Part(name, collection, study(settings)))
            print(f"{name}: {time.monotonic() - began:.1f} s", file=sys.stderr)
    # Nothing is written until all has run, so a stopped run can't mix its files into an older report.
    images = {part.name: _save(part, folder) for part in parts}
    write_csv(claims(parts), folder / "claims.csv")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = templates.get_template("index.html.jinja").render(
        collections=collections,
        parts=parts,
        images=images,
        settings=settings,
        verdicts=Counter(claims(parts)["verdict"]),
        versions=provenance.versions(),
    )
    with replacing(page) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return parts


def claims(parts: Sequence[Part]) -> pd.DataFrame:
    rows = [(part.name, *map(str, claim)) for part in parts for claim in part.finding.claims]
    return pd.DataFrame(rows, columns=["study", *Claim._fields])


def _save(part: Part, folder: Path) -> str:
    """Write a study's files, and return its picture for the page."""
    write_csv(part.finding.table, folder / f"{part.name}.csv")
    for name, table in part.finding.more_tables.items():
        write_csv(table, folder / f"{part.name}-{name}.csv")
    picture = folder / f"{part.name}.png"
    with replacing(picture) as scratch:
        part.finding.figure.savefig(scratch, format="png", dpi=_DOTS_AN_INCH)
    return base64.b64encode(picture.read_bytes()).decode()
