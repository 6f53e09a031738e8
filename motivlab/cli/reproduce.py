"""`motivlab reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from motivlab.cli import options as shared

_LONGEST_LABEL = 80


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
    from motivlab.studies.base import StudySettings

    chosen, label = studies.select(names or studies.PAPERS), "+".join(sorted(set(names or ["papers"])))
    page, parts = report.write(chosen, StudySettings(quick, seed, workers), out, label[:_LONGEST_LABEL])
    for line in report.one_line_each(parts):
        print(line)
    if quick:
        print("These are small samples. Leave out --quick for figures to quote.")
    if page.parent != out:
        print(f"The report in {out} has more studies or larger samples, and was kept.")
    print(f"The report is {page}")
