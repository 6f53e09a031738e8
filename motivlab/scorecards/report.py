"""The scorecard's report: one page, with its figures and tables beside it."""

import dataclasses
import inspect
import itertools
import json
from pathlib import Path
from typing import Any

from motivcore.output.files import Output
from motivlab.analysis.tables import write_csv
from motivlab.scorecards.card import Scorecard, Settings

PAGE, _SETTINGS = "scorecard.html", "scorecard.json"
_TABLES = ("verdicts", "criteria", "days")


def _figure_files(phenomenon: str | None) -> tuple[str, str]:
    stem = "scorecard" if phenomenon is None else f"phenomenon-{phenomenon}"
    return f"{stem}.png", f"{stem}.pdf"


def _described(settings: Settings) -> dict[str, Any]:
    return settings._asdict() | {
        "phenomena": list(settings.phenomena),
        "protocol": dataclasses.asdict(settings.protocol),
    }


def _may_replace(output: Output, new: dict[str, Any]) -> bool:
    """Whether this run has all that the report in a folder has."""
    if not ((file := output.folder / _SETTINGS).is_file() and output.may_write(_SETTINGS)):
        return True  # `claim` refuses files that are not ours
    old = json.loads(file.read_bytes())
    return (
        all(set(old[name]) <= set(new[name]) for name in ("agents", "phenomena"))
        and all(old[name] == new[name] for name in ("seed", "protocol"))
        and old["subjects"] <= new["subjects"]
    )


def claim(folder: Path, settings: Settings) -> Output:
    """Find the report's place: `folder`, or a numbered subfolder if a report there would be lost."""
    places = map(Output, itertools.chain([folder], (folder / str(number) for number in itertools.count(2))))
    output = next(each for each in places if _may_replace(each, _described(settings)))
    figures = [file for name in (None, *settings.phenomena) for file in _figure_files(name)]
    output.claim(PAGE, _SETTINGS, *(f"{name}.csv" for name in _TABLES), *figures)
    return output


def write(card: Scorecard, folder: Path) -> Path:
    from motivlab.report import pages  # Matplotlib is slow to import

    settings, output = _described(card.settings), claim(folder, card.settings)
    with output.writing(_SETTINGS) as scratch:
        scratch.write_text(json.dumps(settings, indent=1, default=float), encoding="utf-8")
    for name in _TABLES:
        with output.writing(f"{name}.csv") as scratch:
            write_csv(getattr(card, name), scratch)

    def image(phenomenon: str | None) -> str:
        (png, pdf), figure = _figure_files(phenomenon), card.plot(phenomenon)
        output.write(pdf, pages.as_pdf(figure))
        return pages.write_png(output, png, pages.as_png(figure))

    rows = [
        {
            "name": name,
            "seen_by": phenomenon.seen_by,
            "criterion": inspect.getdoc(phenomenon.judge) or "",
            "image": image(name),
            "verdicts": card.verdicts[card.verdicts["phenomenon"] == name].to_dict("records"),
        }
        for name, phenomenon in card.settings.phenomena.items()
    ]
    values = {"settings": settings, "grid": image(None), "rows": rows, "tables": _TABLES}
    pages.write_page(output, PAGE, "scorecard.html.jinja", title="Scorecard of addiction theories", **values)
    return output.folder / PAGE
