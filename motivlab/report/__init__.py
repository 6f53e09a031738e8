"""The report of some studies: one page, with a figure and tables for each study."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from motivcore import checks
from motivcore.output.files import Output
from motivlab.analysis.tables import write_csv
from motivlab.parallel import workers
from motivlab.report import pages
from motivlab.report.earlier import CLAIMS, PAGE, QUICK_COLUMN, QUICK_NOTICE, EarlierReport
from motivlab.report.parts import Part, run_studies
from motivlab.studies.base import Collection, StudySettings


class Report(NamedTuple):
    page: Path
    parts: list[Part]


def write(
    collections: Sequence[Collection], settings: StudySettings, folder: Path, label: str = "part"
) -> Report:
    """Run the studies, and write their report in `folder`.

    If a report there has more studies or larger samples, this one goes in a subfolder: `quick`, or `label`.
    """
    checks.integer("seed", settings.seed, 0, 2**32 - 1)
    workers.count(settings.workers)
    names = [name for each in collections for name in each.studies]
    earlier = EarlierReport(folder)
    while not earlier.is_covered_by(names, quick=settings.quick):
        folder /= "quick" if settings.quick and not earlier.is_quick else label
        earlier = EarlierReport(folder)
    earlier.adopt()
    output = Output(folder)
    output.claim(PAGE, CLAIMS, *(f"{name}.{kind}" for name in names for kind in ("csv", "png", "pdf")))
    parts = run_studies(collections, settings)
    # Nothing is written until all has run, so a stopped run can't mix its files into an older report.
    written = _save(output, collections, parts, settings)
    output.remove(*set(earlier.files) - written)
    return Report(folder / PAGE, parts)


def claims(parts: Sequence[Part]) -> pd.DataFrame:
    rows = [
        (part.name, claim, paper, ". ".join(map(str, filter(None, [figures, measured]))), str(verdict))
        for part in parts
        for claim, paper, measured, verdict, figures in part.result.claims
    ]
    return pd.DataFrame(rows, columns=["study", "claim", "paper", "measured", "verdict"])


def one_line_each(parts: Sequence[Part]) -> list[str]:
    """Give each claim's verdict. A study that tests no paper's claim gives its title."""
    rows = [
        (part.name, verdict, text)
        for part in parts
        for verdict, text in [(str(each.verdict), each.claim) for each in part.result.claims]
        or [("see the report", part.result.title)]
    ]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    return [f"{name:{widths[0]}}  {verdict:{widths[1]}}  {text}" for name, verdict, text in rows]


def _save(
    output: Output, collections: Sequence[Collection], parts: Sequence[Part], settings: StudySettings
) -> set[str]:
    """Write the report's files, and return their names."""
    written = set()

    def free(name: str) -> str:
        # Some names are known only now, and finished studies are not thrown away over a name.
        written.add(name := output.free_name(name))
        return name

    def save_table(name: str, table: pd.DataFrame) -> str:
        with output.writing(name := free(name)) as scratch:
            write_csv(table.assign(**{QUICK_COLUMN: True}) if settings.quick else table, scratch)
        return name

    images, pdfs, tables = {}, {}, {}
    for name, result, png, pdf in parts:
        images[name], pdfs[name] = pages.write_png(output, free(f"{name}.png"), png), free(f"{name}.pdf")
        output.write(pdfs[name], pdf)
        own = {name: result.table} | {f"{name}-{more}": table for more, table in result.more_tables.items()}
        tables[name] = [save_table(f"{stem}.csv", table) for stem, table in own.items()]
    save_table(CLAIMS, claims(parts))
    pages.write_page(
        output,
        PAGE,
        "studies.html.jinja",
        title="motivlab report",
        collections=collections,
        parts=parts,
        images=images,
        pdfs=pdfs,
        tables=tables,
        settings=settings,
        quick_notice=QUICK_NOTICE,
        verdicts=Counter(claims(parts)["verdict"]),
    )
    return written
