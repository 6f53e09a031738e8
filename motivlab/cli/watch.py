"""`motivlab watch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import motivlab
from motivlab.cli import options as shared
from motivlab.cli.experiments import AGENTS_HELP, Env, entrant
from motivlab.cli.options import assignments


def watch(
    env: Env,
    agent: Annotated[str, Argument(metavar="AGENT", help=AGENTS_HELP)],
    agent_settings: shared.AgentSettings = None,
    env_settings: shared.EnvSettings = None,
    subject: Annotated[
        list[str] | None,
        Option(
            help="Its number, or a yes-or-no measure such as stuck. Repeat it for up to four. [default: 0]"
        ),
    ] = None,
    pair: Annotated[bool, Option("--pair", help="In a maze, a healthy subject beside a hooked one.")] = False,
    seed: shared.Seed = 0,
    steps: shared.Steps = None,
    internal: Annotated[list[str] | None, Option(help="An internal value to plot too. Repeat it.")] = None,
    frames: Annotated[int | None, Option(help="Moments at which a map's values are taken.")] = None,
    out: Annotated[Path, Option(help="The page, or a still: .png, .pdf or .svg.")] = Path("watch.html"),
) -> None:
    """Write a page that plays a subject's run, and shows why it acts as it does."""
    name, inline = entrant(agent)
    replay = motivlab.watch(
        env,
        name,
        agent_kwargs=inline | assignments(agent_settings),
        env_kwargs=assignments(env_settings),
        subject=[int(each) if each.removeprefix("-").isdecimal() else each for each in subject or ()] or None,
        pair=pair,
        seed=seed,
        steps=steps,
        record=internal or (),
        frames=frames,
        out=out,
    )
    print(replay)
    print(f"Saved as {out}")
