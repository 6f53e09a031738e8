"""Showing an object as text on a terminal, and as HTML in a notebook."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


class Displayed:
    """Has both reprs, from one list of lines and DataFrames. Users' text in them stays text."""

    def _shown(self) -> Sequence[Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        parts = self._shown()
        return "\n".join(each if isinstance(each, str) else each.to_string(index=False) for each in parts)

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{html.escape(each)}</p>" if isinstance(each, str) else each.to_html(index=False, border=0)
            for each in self._shown()
        ]
        return _block("".join(parts))


def html_list(title: str, rows: Iterable[Sequence[object]]) -> str:
    """Return a small table under a title."""
    cell = '<td style="text-align:left">{}</td>'.format
    body = "".join(f"<tr>{''.join(cell(html.escape(str(each))) for each in row)}</tr>" for row in rows)
    return _block(f"<p><b>{html.escape(title)}</b></p><table>{body}</table>")


def _block(content: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'  # or notebooks read $ as mathematics
