"""`motivlab reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from motivlab.cli import options as shared


def reproduce(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME]...", help="addiction, vigor, new, or single studies. [default: both papers]"
        ),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Small samples, for a first look.")] = False,
    out: Annotated[Path, Option(help="The report's folder.")] = Path("results"),
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
) -> None:
    """Run the papers' studies, and write a report that sets each claim beside what was measured."""
    from motivlab import report, studies
    from motivlab.analysis.tables import show
    from motivlab.studies.base import StudySettings

    parts = report.write(studies.select(names or studies.PAPERS), StudySettings(quick, seed, workers), out)
    if not (claims := report.claims(parts)).empty:
        show(claims, lines=True)
    for part in parts:
        for remark in part.finding.remarks:
            print(f"{part.name}: {remark}")
    if quick:
        print("These are small samples. Leave out --quick for figures to quote.")
    print(f"The report is {out / 'index.html'}")
