"""`motivlab scorecard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import motivlab
from motivlab.cli import options as shared
from motivlab.cli.experiments import AGENTS_HELP, entrant

THEORIES = ("q-learning", "sarsa", "dyna-q", "successor", "redish", "dual", "homeostatic", "homeostatic-dual")


def scorecard(
    agents: Annotated[
        list[str] | None,
        Argument(metavar="[AGENT]...", help=f"{AGENTS_HELP} [default: {', '.join(THEORIES)}]"),
    ] = None,
    phenomenon: Annotated[
        list[str] | None, Option(help="Only this one. Repeat it. [default: all nine]")
    ] = None,
    protocol: Annotated[str, Option(help="Or low-dose, high-dose or long-days.")] = "standard",
    subjects: shared.Subjects = 24,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    out: Annotated[Path, Option(help="The report's folder.")] = Path("scorecard"),
) -> None:
    """Put theories of addiction through nine phenomena of drug self-administration, and write a report."""
    from motivlab.analysis.tables import show

    card = motivlab.scorecard(
        [entrant(each) for each in agents or THEORIES],
        subjects=subjects,
        phenomena=phenomenon or None,
        protocol=protocol,
        seed=seed,
        workers=workers,
        out=out,
    )
    show(card.verdicts)
    print(card)
    if card.page and card.page.parent != out:
        print(f"The report in {out} has results that this one lacks, and was kept.")
    print(f"The report is {card.page}")
