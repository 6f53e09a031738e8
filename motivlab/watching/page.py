"""The views as one web page, drawn by Bokeh and played by `player.js.jinja`.

Titles and legends are plain HTML, since Bokeh would read some users' text as mathematics.
"""

import math
from typing import Any

import jinja2
import numpy as np
from bokeh import models, plotting
from bokeh.document import Document
from bokeh.embed import components
from bokeh.models.annotations.geometry import BoxAnnotation
from bokeh.resources import Resources

from motivcore.views import Map, Plot
from motivlab.watching import layout as shared
from motivlab.watching import maps
from motivlab.watching.layout import Column, Layout
from motivlab.watching.panels import thinned

_POINTS_A_PAGE, _POINTS_A_SERIES = 150_000, 20_000  # with Bokeh itself, under 5 MB
_MOST_MOVES = 50_000
_PLOT_HEIGHT = 170
_VEIL: Any = {
    "level": "overlay",
    "fill_color": "white",
    "fill_alpha": 0.85,
    "line_alpha": 0.5,
}  # on the future


def html(layout: Layout) -> str:
    count = sum(len(each.series) for each in layout.panels() if isinstance(each, Plot))
    most = min(_POINTS_A_SERIES, _POINTS_A_PAGE // max(1, count))
    end = layout.end / layout.clock.size
    times = models.Range1d(start=0, end=end, bounds=(0, end))
    cells: dict[tuple[str, int], dict[str, Any]] = {}
    subjects = []
    for place, column in enumerate(layout.columns):
        moving: dict[str, Any] = {"veils": [], "maps": [], "windows": list(column.windows.items())}
        for panel in column.panels:
            if isinstance(panel, Map):
                drawn = _map(layout, column, panel, moving)
            else:
                drawn = _plot(layout, column, panel := thinned(panel, most), times, moving)
            cells[panel.title, place] = {"figure": drawn, "note": panel.note, "key": layout.key(panel)}
        if moving["maps"]:
            stride = math.ceil(len(column.run.ends) / _MOST_MOVES)
            when, states = (np.r_[each[:-1:stride], each[-1]] for each in column.walk)
            moving |= {"times": when, "states": states.astype(np.int32), "frames": column.run.frame_times}
            moving["trail"] = shared.TRAIL if stride == 1 else 1
        subjects.append(moving)
    document = Document()
    for cell in cells.values():
        document.add_root(cell["figure"])
    given = {"subjects": subjects, "clock": layout.clock._asdict() | {"end": layout.end}}
    document.js_on_event(
        "document_ready", models.CustomJS(args=given, code="player(subjects, clock)", module=False)
    )
    script, divs = components([cell["figure"] for cell in cells.values()])
    for cell, div in zip(cells.values(), divs):
        cell["div"] = div
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    library = Resources(mode="inline", components=["bokeh"], log_level="warn").render_js()
    return templates.get_template("watch.html.jinja").render(
        layout=layout, cells=cells, library=library, script=script
    )


def height(layout: Layout) -> int:
    """Guess the page's height in a notebook, in pixels. The page scrolls if that is too little."""
    rows = len(layout.titles) if len(layout.columns) > 1 else math.ceil(len(layout.titles) / 2)
    return min(1_000, 200 + rows * (_PLOT_HEIGHT + 100))


def _plot(layout: Layout, column: Column, plot: Plot, times: Any, moving: dict[str, Any]) -> Any:
    size, limits = layout.clock.size, layout.limits(plot)
    drawn: Any = plotting.figure(
        height=max(_PLOT_HEIGHT, 60 + 14 * len(shared.row_labels(plot)) if plot.rows else 0),
        sizing_mode="stretch_width",
        x_range=times,
        y_range=models.Range1d(start=limits[0], end=limits[1]),
        y_axis_type="log" if plot.log else "linear",
        x_axis_label=layout.clock.unit,
        tools="xbox_zoom,xpan,reset",
        active_drag="xbox_zoom",
        min_border_left=90,
    )
    drawn.toolbar.logo, drawn.grid.visible, drawn.axis.axis_label_text_font_style = None, False, "normal"
    drawn.axis.minor_tick_line_color, drawn.yaxis.formatter = None, models.BasicTickFormatter()
    for place, (_, when, values, style) in enumerate(plot.series):
        x, colour = (when / size).astype(np.float32), shared.colour(place)
        if style == "dots":
            drawn.scatter(x, values, size=3, color=colour, alpha=0.6, line_color=None)
        elif style == "ticks":
            drawn.scatter(x, values, marker="dash", angle=math.pi / 2, size=10, color=colour)
        elif style == "steps":
            drawn.step(x, values, mode="after", color=colour, line_width=1.5)
        else:
            drawn.line(x, values, color=colour, line_width=1.5)
    if starts := [start / size for start in column.windows.values() if start]:
        drawn.vspan(x=starts, color="#cccccc", level="underlay")
    if names := column.window_labels(layout.end):
        x = np.array(list(names.values())) / size
        drawn.text(
            x, limits[1], list(names), x_offset=3, y_offset=2, text_baseline="top", text_font_size="10px"
        )
    if plot.log:  # Bokeh's own ticks leave the foot of a short range bare
        powers = range(math.floor(math.log10(limits[0])), math.ceil(math.log10(limits[1])))
        drawn.yaxis.ticker = [
            10.0**power * each for power in powers for each in ((1, 3) if len(powers) < 5 else (1,))
        ]
    if plot.rows:
        labels = shared.row_labels(plot)
        drawn.yaxis.ticker = list(labels)
        drawn.yaxis.major_label_overrides = {row: models.PlainText(text=name) for row, name in labels.items()}
    veil = BoxAnnotation(left=times.end, **_VEIL)
    drawn.add_layout(veil)
    moving["veils"].append(veil)
    return drawn


def _map(layout: Layout, column: Column, panel: Map, moving: dict[str, Any]) -> Any:
    (left, foot), (right, top) = maps.bounds(panel)
    drawn: Any = plotting.figure(
        width=600,
        height=round(600 * (top - foot) / (right - left)),
        sizing_mode="scale_width",
        x_range=models.Range1d(start=left, end=right),
        y_range=models.Range1d(start=foot, end=top),
        tools="",
        toolbar_location=None,
        outline_line_color=None,
        min_border=0,
    )
    drawn.axis.visible = drawn.grid.visible = False
    curves = [each.round(2 - math.floor(math.log10(panel.radius))) for each in maps.arrows(panel)]
    none = np.zeros(len(curves))
    xs, ys = ([each[:, axis].tolist() for each in curves] for axis in (0, 1))
    links = models.ColumnDataSource(data={"xs": xs, "ys": ys, "alpha": none, "width": none})
    drawn.multi_line("xs", "ys", source=links, color=shared.LINK)
    drawn.multi_line("xs", "ys", source=links, color=shared.ARROW, alpha="alpha", line_width="width")
    fills, texts = layout.faces(panel, len(column.run.frames))
    remarks = np.full(fills.shape, "") if panel.remarks is None else panel.remarks
    tables = {"fill": fills, "text": texts, "remark": remarks}
    x, y = panel.places.T
    states = models.ColumnDataSource(
        data={"x": x, "y": y, "name": list(panel.names), "trail": np.zeros(len(x))}
        | {name: table[-1].tolist() for name, table in tables.items()}
    )
    at: dict[str, Any] = {"x": "x", "y": "y", "source": states}
    drawn.circle(**at, radius=1.4 * panel.radius, color=shared.SUBJECT, fill_alpha="trail", line_alpha=0)
    discs = drawn.circle(**at, radius=panel.radius, fill_color="fill", line_color="#777777", line_width=0.5)
    if maps.has_room_for_text(panel):
        drawn.text(**at, text="text", anchor="center", text_font_size="9px", text_color="black")
    if labels := maps.labels_under(panel):
        drawn.text(*map(list, zip(*labels)), anchor="top_center", text_font_size="10px", text_color="black")
    drawn.add_tools(models.HoverTool(renderers=[discs], tooltips="<b>@name</b><br>@remark"))
    flows = np.zeros((len(fills), len(curves))) if panel.flows is None else panel.flows
    strengths = np.rint(255 * maps.arrow_strengths(flows)).astype(np.uint8).ravel()
    coded = {name: _coded(table) for name, table in tables.items()}
    moving["maps"].append({"states": states, "links": links, "strengths": strengths, "tables": coded})
    return drawn


def _coded(table: Any) -> dict[str, Any]:
    """Store each distinct text once."""
    texts, codes = np.unique(np.asarray(table, str), return_inverse=True)
    return {"texts": texts.tolist(), "codes": codes.ravel().astype(np.int32)}
