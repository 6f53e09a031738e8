"""Options that several commands share."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from motivcore.checks import InputError

AgentSettings = Annotated[
    list[str] | None, Option("--agent", "-a", metavar="NAME=VALUE", help="An agent parameter. Repeat it.")
]
EnvSettings = Annotated[
    list[str] | None, Option("--env", "-e", metavar="NAME=VALUE", help="An env option. Repeat it.")
]
Seed = Annotated[int, Option(help="The seed of the whole run.")]
Subjects = Annotated[int, Option(help="How many subjects in each condition.")]
Steps = Annotated[int | None, Option(help="A budget that spans episodes. [default: one episode]")]
Workers = Annotated[int | None, Option(help="Cores to use. [default: all]")]
Out = Annotated[Path | None, Option(help="A folder for the tables and a figure. The same command resumes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def assignments(given: Iterable[str] | None) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a Python literal, true or false, or else text."""
    values = {}
    for each in given or ():
        name, equals, text = (part.strip() for part in each.partition("="))
        if not (name and equals):
            raise InputError(f"Expected NAME=VALUE, such as mb_weight=0.6; got {each!r}")
        if name in values:
            raise InputError(f"{name} is given twice")
        try:
            values[name] = ast.literal_eval(text.title() if text.lower() in ("true", "false") else text)
        except (ValueError, SyntaxError, TypeError):
            values[name] = text
    return values
