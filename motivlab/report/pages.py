"""Writing a web page that stands alone. Its template lies in this folder and extends `page.html.jinja`."""

import base64
import io
from typing import Any

import jinja2
from matplotlib.figure import Figure

from motivcore.output.files import Output
from motivlab.experiments.storage.source import versions

_DOTS_AN_INCH = 160


def write_page(output: Output, name: str, template: str, *, title: str, **values: Any) -> None:
    """Fill in a template, in which users' text stays text, and save it as the file `name`."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("motivlab.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    text = templates.get_template(template).render(title=title, versions=versions(), **values)
    output.write(name, text.encode())


def as_png(figure: Figure, notice: str | None = None) -> bytes:
    """Draw a figure for a page, under any notice."""
    png = io.BytesIO()
    if notice:
        figure.text(0.5, 1.0, notice, ha="center", va="bottom", color="#b03a00", weight="bold")
    figure.savefig(
        png,
        format="png",
        dpi=_DOTS_AN_INCH,
        bbox_inches="tight" if notice else None,
        metadata={"Warning": notice},
    )
    return png.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """Draw a figure for a paper. With no date, equal figures are equal files."""
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})
    return pdf.getvalue()


def write_png(output: Output, name: str, png: bytes) -> str:
    """Save a picture as the file `name`, and return it as the `src` of a page's image."""
    output.write(name, png)
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
